"""What the recovery study's page says: the two protocols side by side, then each busy route's own studies."""

from datetime import date

import polars as pl

from railcast.delay.recovery.models import NO_RECOVERY, StudySettings
from railcast.delay.recovery.protocols import HONEST, PAPER
from railcast.delay.recovery.route_pages import route_sections
from railcast.delay.recovery.selection import Selection
from railcast.language import Text
from railcast.report import Figure, Report, Section, View, charts

Tables = dict[str, pl.DataFrame]


def page(tables: Tables, settings: StudySettings, first_test_day: date | None, selection: Selection) -> Report:
    routes = tables["importance"]["route"].unique(maintain_order=True).to_list() if "importance" in tables else []
    sections = [_protocols(tables, settings, first_test_day), *_routes(tables)]
    sections += [section for route in routes for section in route_sections(tables, route, settings)]
    sections += _correlations(tables)
    scores = {(row["protocol"], row["model"]): row for row in tables["scores"].iter_rows(named=True)}
    credit = Text("After Huang Ping, Peng Qiyuan, Wen Chao and Yang Yuxiang")
    return Report(
        Text("How much of a delay is regained?"),
        _findings(tables, scores),
        sections,
        tables,
        subtitle=selection.subtitle(credit),
        figures=_figures(scores),
    )


def _findings(tables: Tables, scores: dict[tuple[str, str], dict]) -> list[str]:
    found: list[str] = []
    if (HONEST, "forest") in scores:
        late = tables["cases"].filter(protocol=HONEST)
        found.append(
            Text(
                "{count:,} trains became late. {regained:.0%} of them were less late at their last station, and "
                "{grew:.0%} lost time again on the way.",
                count=late.height,
                regained=(late["RT"] > 0).mean(),
                grew=late["grew"].mean(),
            )
        )
    settings = {
        PAPER: Text("As published, on trains whose delay never grew and with a random split"),
        HONEST: Text("On all late trains and later dates"),
    }
    for protocol, setting in settings.items():
        if (protocol, "forest") not in scores:
            found.append(Text("{setting}, there are too few cases to test.", setting=setting))
            continue
        found.append(
            Text(
                "{setting}, the forest is off by {mae:.2f} minutes on average, and within 1 minute for "
                "{share_within_1_min:.0%} of trains. Assuming no recovery is off by {naive:.2f}.",
                setting=setting,
                naive=scores[protocol, NO_RECOVERY]["mae"],
                **scores[protocol, "forest"],
            )
        )
    return found + _best(tables["scores"].filter(protocol=HONEST))


def _best(honest: pl.DataFrame) -> list[str]:
    if honest.is_empty():
        return []
    ours, best = honest.row(0, named=True), honest.sort("mae", maintain_order=True).row(0, named=True)
    if best["model"] == NO_RECOVERY or not best["gain"]:
        return [Text("On later dates no model beats assuming no recovery.")]
    if best == ours:
        return [
            Text(
                "On later dates the {model} model is best: off by {mae:.2f} minutes, {gain:.0%} less than no recovery.",
                **best,
            )
        ]
    return [
        Text(
            "On later dates the {model} model is best, off by {mae:.2f} minutes. The {ours} model is off by "
            "{error:.2f}.",
            ours=ours["model"],
            error=ours["mae"],
            **best,
        )
    ]


def _figures(scores: dict[tuple[str, str], dict]) -> list[Figure]:
    labels = {
        (PAPER, "forest"): Text("forest's error, as published"),
        (HONEST, "forest"): Text("forest's error, on later dates"),
        (HONEST, "default"): Text("default model's error, on later dates"),
        (HONEST, NO_RECOVERY): Text("error of no recovery, on later dates"),
    }
    return [
        Figure(Text("{error} {unit}", error=f"{scores[key]['mae']:.2f}", unit=Text("min")), label)
        for key, label in labels.items()
        if key in scores
    ]


def _protocols(tables: Tables, settings: StudySettings, first_test_day: date | None) -> Section:
    scores = tables["scores"]
    later = Text("from {day} on", day=first_test_day) if first_test_day else Text("on the table's last quarter")
    text = [
        Text(
            "A case is a train at the first point where it is more than {late:g} minutes late. PD is that delay; TD "
            "and RB are the dwell and running buffer still ahead; ZC says whether the section where late trains "
            "regain most lies ahead. The target, RT, is PD less the delay at the last station.",
            late=settings.late_min,
        ),
        Text(
            "The paper keeps only trains whose delay never grew again, which nobody knows when the forecast is needed, "
            "and tests on a random {share:.0%} of them. The honest protocol keeps every late train and tests {later}.",
            share=1 - settings.train_share,
            later=later,
        ),
        Text(
            "The default model reads the whole records, not just the four inputs, and is never told that a delay will "
            "not grow. That is why it can lose under the paper's protocol."
        )
        if "default" in scores["model"]
        else Text("The default model needs running records. Boosted trees on the same four inputs stand in for it."),
    ]
    titles = {PAPER: Text("The paper's protocol"), HONEST: Text("The honest protocol")}
    shown = {protocol: title for protocol, title in titles.items() if protocol in scores["protocol"]}
    errors = [
        charts.bars(
            scores.filter(protocol=protocol), "model", "mae", Text("{protocol}: mean error in minutes", protocol=title)
        )
        for protocol, title in shown.items()
    ]
    within = [
        charts.lines(
            tables["tolerances"].filter(protocol=protocol),
            *("tolerance_min", "cases_share", Text("{protocol}: forecasts within so many minutes", protocol=title)),
            "model",
        )
        for protocol, title in shown.items()
    ]
    return Section(Text("The two protocols"), text, [*errors, *within], [View("scores")])


def _routes(tables: Tables) -> list[Section]:
    if tables["scores_by_route"]["route"].n_unique() == 1:
        return []
    text = Text("The paper's models are fitted on each route by itself. Routes with few cases share one model.")
    columns = ("protocol", "route", "model", "cases", "mae", "share_within_1_min", "share_within_3_min", "gain")
    return [Section(Text("Each route"), [text], views=[View("scores_by_route", rows=20, columns=columns)])]


def _correlations(tables: Tables) -> list[Section]:
    if "partial_correlations" not in tables:
        return []
    text = Text(
        "Each pair's correlation once the other three variables are held fixed. A dash means that one never varies."
    )
    return [Section(Text("Partial correlations"), [text], views=[View("partial_correlations", rows=100)])]
