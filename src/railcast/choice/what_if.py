"""Each hub's share before and after a change to fares, times or the options on offer."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from railcast.choice.cases import Cases, on_offer
from railcast.choice.inputs import LIKE
from railcast.choice.model import ChoiceModel, load
from railcast.choice.models import Uncertain
from railcast.choice.scenario import HUB, apply
from railcast.errors import InputError
from railcast.language import Text
from railcast.report import Chart, Figure, Report, Section, View, charts
from railcast.tables import Source

SHOWN_HUBS = 15
# A finding is made when a change takes more than this share of the rows outside the range that was fitted on.
OUTSIDE = 0.02


def whatif(
    model: ChoiceModel | str | Path,
    source: Source,
    changes: Sequence[str] | str = (),
    *,
    add: Mapping[str, str] | None = None,
    remove: Sequence[str] | str = (),
    after: Source | None = None,
) -> Report:
    """What the travellers of the choices table `source` would do.

    changes: each `OPTION:COLUMN=VALUE`, or `COLUMN=VALUE` for all. `+30` and `-10%` move a value; `450` sets it.
    add: each new option's name, and the option that it starts as a copy of. `changes` may then alter it.
    remove: options or hubs that are no longer offered.
    after: the same travellers' options as another table, such as one made from a revised timetable.

    The table `shares` has one row per hub (the `hub` column, or else the option), with before_share, after_share and
    change_share as fractions of the travellers, and each one's 80% interval, as in change_p10_share and
    change_p90_share. The intervals cover what the fitted cases leave uncertain about preferences.
    """
    model = model if isinstance(model, ChoiceModel) else load(model)
    predictor = _able_to_answer(model)
    changes, remove = ([words] if isinstance(words, str) else list(words) for words in (changes, remove))
    if not (changes or add or remove or after is not None):
        raise InputError("Say what changes, with --change, --add, --remove or --after.")
    table = model.read(source)
    now = on_offer(table.frame)
    if now.is_empty():
        raise InputError("No option is left to choose.")
    start = now if after is None else on_offer(model.read(after).frame)
    if not start["case"].is_in(now["case"].implode()).all():
        raise InputError("The table given with --after has cases that the first table lacks. Give the same travellers.")
    then, notes = apply(start, model.inputs, changes, add or {}, remove)
    before, later = model.cases(now), model.cases(then)
    model.tell_unseen(later)
    shares = _shares(model, predictor, before, later)
    asked = [
        *(Text("add {new}, a copy of {like}", new=new, like=like) for new, like in (add or {}).items()),
        *changes,
        *(Text("remove {option}", option=option) for option in remove),
        *([] if after is None else [Text("the options of a second table")]),
    ]
    moved = shares.sort(pl.col("change_share").abs(), descending=True, maintain_order=True)
    return Report(
        Text("What if"),
        [*(_finding(row) for row in moved.head(4).iter_rows(named=True)), *notes, *_cautions(model, before, later)],
        [_section(moved.head(SHOWN_HUBS).sort("before_share", descending=True))],
        {"shares": shares},
        subtitle=Text("{changes}, for {count:,} travellers", changes=asked, count=len(before)),
        figures=[
            Figure(Text("{points:+z.1f} points", points=100 * change), hub)
            for hub, change in moved["hub", "change_share"].rows()[:4]
        ],
        settings={"model": model.about.name, "changes": changes, "add": dict(add or {}), "remove": remove},
        simulated=table.simulated or model.about.simulated,
    )


def _able_to_answer(model: ChoiceModel) -> Uncertain:
    if model.target is not None:
        raise InputError(
            "This model was fitted on bookings, which say nothing of the options passed over. "
            "Add those with `railcast choice itineraries --bookings`, and fit on the result."
        )
    if not isinstance(model.predictor, Uncertain):
        raise InputError(
            "The {model} model cannot answer what-if questions. Fit the default model or the logit.",
            model=model.about.name,
        )
    return model.predictor


def _hubs(cases: Cases) -> pl.Series:
    """An added option is a hub of its own."""
    frame = cases.frame
    if frame.schema.get(HUB) != pl.String:
        return frame["option"]
    added = pl.col(LIKE) != pl.col("option") if LIKE in frame.columns else pl.lit(False)
    return frame.select(pl.when(added | pl.col(HUB).is_null()).then("option").otherwise(HUB)).to_series()


def _shares(model: ChoiceModel, predictor: Uncertain, before: Cases, after: Cases) -> pl.DataFrame:
    from scipy.special import stdtrit

    hubs = pl.concat([_hubs(before), _hubs(after)]).unique(maintain_order=True)

    def totals(cases: Cases) -> np.ndarray:
        """For each hub, its share and then the share's deviations."""
        codes = _hubs(cases).cast(pl.Enum(hubs)).to_physical().to_numpy()
        columns = np.column_stack(predictor.with_deviations(model.inputs, cases)).T
        return np.column_stack([np.bincount(codes, column, len(hubs)) for column in columns]) / len(before)

    first, second = totals(before), totals(after)
    table: dict[str, pl.Series | np.ndarray] = {"hub": hubs}
    for name, own, least in (("before", first, 0), ("after", second, 0), ("change", second - first, -1)):
        margin = stdtrit(predictor.degrees_of_freedom, 0.9) * np.linalg.norm(own[:, 1:], axis=1)
        ends = {f"{name}_p10_share": own[:, 0] - margin, f"{name}_p90_share": own[:, 0] + margin}
        table |= {f"{name}_share": own[:, 0]} | {column: end.clip(least, 1) for column, end in ends.items()}
    middles = ("before_share", "after_share", "change_share", "change_p10_share", "change_p90_share")
    return (
        pl.DataFrame(table)
        .select("hub", *middles, pl.exclude("hub", *middles))
        .sort("before_share", descending=True, maintain_order=True)
    )


def _finding(row: dict) -> Text:
    points = {
        name: 100 * row[f"change{end}_share"] for name, end in (("change", ""), ("low", "_p10"), ("high", "_p90"))
    }
    return Text(
        "{hub} goes from {before_share:.1%} to {after_share:.1%} of travellers: "
        "{change:+z.1f} points (80% interval {low:+z.1f} to {high:+z.1f}).",
        **row,
        **points,
    )


def _cautions(model: ChoiceModel, before: Cases, after: Cases) -> list[Text]:
    cautions = []
    if len(after) < len(before):
        cautions.append(
            Text(
                "{count:,} travellers are left with no option, and count towards no hub.",
                count=len(before) - len(after),
            )
        )
    values = [model.inputs.values(cases) for cases in (before, after)]
    for term in (term for term in model.inputs.terms if term.is_number):
        was, now = (
            len(own.filter(~pl.col(term.input).is_between(term.lowest, term.highest))) / len(own) for own in values
        )
        if now > was + OUTSIDE:
            cautions.append(
                Text(
                    "This takes {column} outside the range that was fitted on ({low:g} to {high:g}), "
                    "where the result is less sure than its interval.",
                    column=term.input,
                    low=term.lowest,
                    high=term.highest,
                )
            )
    return cautions


def _section(shares: pl.DataFrame) -> Section:
    def part(name: str) -> pl.DataFrame:
        ends = {"low_share": f"{name}_p10_share", "high_share": f"{name}_p90_share"}
        return shares.select("hub", scenario=pl.lit(name), share=f"{name}_share", **ends)

    change = part("change").rename({"share": "change_share"})
    return Section(
        Text("Each hub's share"),
        [
            Text(
                "The lines are 80% intervals. They cover what the fitted cases leave uncertain; "
                "the number of travellers is taken as fixed."
            )
        ],
        [
            _bars_with_intervals(
                pl.concat([part("before"), part("after")]), "share", Text("Before and after"), "scenario"
            ),
            _bars_with_intervals(change, "change_share", Text("Change in share"), None),
        ],
        [View("shares")],
    )


def _bars_with_intervals(data: pl.DataFrame, value: str, title: Text, color: str | None) -> Chart:
    chart = charts.bars(data, "hub", value, title, color, height=90 + 44 * data["hub"].n_unique())
    bar = chart["layer"][0]["encoding"]
    bar["x"]["title"] = None
    place = {name: bar[name] for name in ("y", "yOffset") if name in bar}
    mark = {"type": "errorbar", "color": charts.INK, "ticks": {"size": 8}}
    interval = {
        "mark": mark,
        "encoding": place | {"x": charts.channel(data, "low_share", title=None), "x2": {"field": "high_share"}},
    }
    return chart | {"data": data, "layer": [*chart["layer"], interval]}
