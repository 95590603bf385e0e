"""The experiments of Jiang, Ge, Chen and Mi on the user's trips, with the timetable and the default beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from railcast.evaluation import score
from railcast.freight.comparing import Split, fit_all
from railcast.freight.models import MODELS
from railcast.freight.noise_floor import NOISE_FLOOR, noise_floor
from railcast.freight.route_inputs import TWELVE
from railcast.freight.sensitivity import SCORES, sensitivity
from railcast.freight.sources import read_trips
from railcast.language import Text
from railcast.report import Chart, Figure, Report, Section, View, charts
from railcast.settings import Overrides, configure_each, setting
from railcast.simulation import Rules
from railcast.tables import Source

PAPERS_MODELS = ("xdeepfm", "lssvm", "forest", "dnn", "cnn", "lstm")
POINTS_DRAWN = 600
CURVES = {
    "cin_depth": Text("Layers of the CIN"),
    "cin_width": Text("Width of the CIN"),
    "network_depth": Text("Layers of the network"),
    "network_width": Text("Width x of the network [2x, 2x, x, x]"),
    "batch_size": Text("Trips in a batch"),
    "seed": Text("The seed alone"),
}


@dataclass(frozen=True)
class StudySettings:
    """`sensitivity_trips`: how many the curves are fitted on; 0 leaves them out. `simulations`: for the noise floor."""

    sensitivity_trips: int = setting(3_000, 0, 1_000_000)
    simulations: int = setting(40, 0, 1_000)


def study(
    source: Source,
    *,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
    network: Source = None,
    plan: Source = None,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> Report:
    """The paper's comparison and sensitivity study, split by day. It needs the extra `deep`. Options are as in `fit`.

    scores: MSE, RMSE, MAE and MAPE of each model, in minutes. For simulated records with their `network`, the row
        `noise_floor` is the simulator's own forecast; give it the records' rules through `settings`.
    sensitivity: xDeepFM's scores with one setting `varied` at a time. forecasts: every forecast.
    """
    names = ["default", *PAPERS_MODELS, "timetable"]
    defaults = {name: MODELS[name].settings for name in names} | {"study": StudySettings(), "rules": Rules()}
    chosen = configure_each(defaults, settings)
    own, rules = chosen["study"], chosen.pop("rules")
    trips = read_trips(source, network=network, plan=plan)
    split = Split.of(trips, test_from, seed, holidays, inputs, ignore)
    parts = [split.forecasts(model) for model in fit_all(split, {name: chosen[name] for name in names})]
    if trips.simulated and trips.network and trips.plan is not None and own.simulations:
        parts.append(noise_floor(split, trips.network, trips.plan, rules, own.simulations))
        chosen["rules"] = rules
    forecasts = pl.concat(parts, how="diagonal")
    tables = {"scores": score(forecasts, names=("cases", *SCORES, "coverage_80"), baselines=["timetable"])}
    sections = [_comparison(tables["scores"], split), _against_actual(forecasts)]
    if own.sensitivity_trips:
        tables["sensitivity"] = sensitivity(split, chosen["xdeepfm"], max(own.sensitivity_trips, 10))
        sections.append(_curves(tables["sensitivity"], min(own.sensitivity_trips, split.past.frame.height)))
    scores = {row["model"]: row for row in tables["scores"].iter_rows(named=True)}
    shown = {
        "default": Text("default"),
        "xdeepfm": "xDeepFM",
        "timetable": Text("timetable"),
        NOISE_FLOOR: Text("noise floor"),
    }
    figures = [
        Figure(
            Text("{error} {unit}", error=f"{scores[name]['mae']:,.2f}", unit=Text("min")),
            Text("mean absolute error: {model}", model=label),
        )
        for name, label in shown.items()
        if name in scores
    ]
    return Report(
        Text("Freight transit times: xDeepFM and its rivals"),
        _findings(scores, trips.simulated),
        sections,
        tables | {"forecasts": forecasts},
        split.subtitle,
        figures,
        split.settings(chosen),
        trips.simulated,
    )


def _findings(scores: dict[str, dict], simulated: bool) -> list[str]:
    ranked = sorted(set(scores) - {NOISE_FLOOR}, key=lambda name: (scores[name]["mae"], name))
    by_mse = min(ranked, key=lambda name: scores[name]["mse"])

    def against_lstm(name: str) -> float:
        return scores["xdeepfm"][name] / scores["lstm"][name] - 1 if scores["lstm"][name] else 0.0

    findings: list[str] = [
        Text(
            "The lowest mean absolute error is that of {best}, {error:,.2f} min against the timetable's {naive:,.2f}. "
            "The lowest squared error is that of {by_mse}.",
            best=ranked[0],
            error=scores[ranked[0]]["mae"],
            naive=scores["timetable"]["mae"],
            by_mse=by_mse,
        ),
        Text(
            "xDeepFM is number {rank} of {count} by mean absolute error. Against the LSTM its MSE is {mse:+.1%} and "
            "its MAPE {mape:+.1%}; the paper reports -31.1% and -60.3%.",
            rank=ranked.index("xdeepfm") + 1,
            count=len(ranked),
            mse=against_lstm("mse"),
            mape=against_lstm("mape"),
        ),
    ]
    if NOISE_FLOOR in scores:
        floor = scores[NOISE_FLOOR]["mae"]
        findings.append(
            Text(
                "The simulator's own forecast is off by {floor:,.2f} min: about that much error is pure chance.",
                floor=floor,
            )
        )
    elif simulated:
        findings.append(Text("To see the simulation's noise floor, give its running records and --network."))
    return findings


def _comparison(scores: pl.DataFrame, split: Split) -> Section:
    inputs = Text(
        "The table lacks the paper's twelve inputs, so its models take the default's. --network adds the twelve."
    )
    if set(TWELVE) <= set(split.kinds):
        inputs = Text(
            "Unless all_inputs is set, the paper's models take its twelve inputs alone. "
            "The default also knows the timetable, the train and how late it started."
        )
    return Section(
        Text("The paper's comparison"),
        [
            inputs,
            Text(
                "The paper's models aim at the mean, which suits MSE. The default aims at the median, which suits MAE."
            ),
        ],
        [
            charts.bars(scores, "model", "mae", Text("Mean absolute error")),
            charts.bars(scores, "model", "rmse", Text("Root mean squared error")),
        ],
        [View("scores")],
    )


def _against_actual(forecasts: pl.DataFrame) -> Section:
    def drawn(name: str, own: pl.DataFrame) -> Chart:
        # A few trips that took many hours would squeeze all the others into a corner.
        own = own.filter(pl.col("actual") <= pl.col("actual").quantile(0.995, "higher"))
        points = own.select(actual_transit_min="actual", forecast_transit_min="p50").gather_every(
            own.height // POINTS_DRAWN + 1
        )
        return charts.scatter(points, "actual_transit_min", "forecast_transit_min", name, diagonal=True)

    models = forecasts.filter(pl.col("model") != NOISE_FLOOR).group_by("model", maintain_order=True)
    return Section(
        Text("Predicted against actual"),
        [Text("A sample of the test trips, without the slowest 0.5%. A perfect forecast lies on the dashed line.")],
        [drawn(name, own) for (name,), own in models],
    )


def _curves(table: pl.DataFrame, trips: int) -> Section:
    one_scale = list(table.select(pl.col("mae").min() * 0.95, pl.col("rmse").max() * 1.05).row(0))

    def curve(name: str, title: str) -> Chart:
        points = table.filter(varied=name).unpivot(
            ["rmse", "mae"], index="value", variable_name="error_kind", value_name="error_min"
        )
        chart = charts.lines(points, "value", "error_min", title, "error_kind")
        chart["layer"][0]["encoding"]["x"] |= {"type": "ordinal", "title": None, "axis": {"labelAngle": 0}}
        chart["layer"][0]["encoding"]["y"]["scale"] = {"domain": one_scale, "zero": False}
        return chart

    return Section(
        Text("How much do xDeepFM's settings matter?"),
        [
            Text(
                "One setting at a time, fitted on the latest {trips:,} trips. A change no larger than the seed's "
                "is chance. These are scores on the test days: do not choose settings by them.",
                trips=trips,
            )
        ],
        [curve(name, title) for name, title in CURVES.items()],
        [View("sensitivity", rows=table.height)],
    )
