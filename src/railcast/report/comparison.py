"""What every backtest says first: how the models did beside the naive baselines."""

from collections.abc import Sequence

import polars as pl

from railcast.language import Text
from railcast.report import charts
from railcast.report.content import Chart, Figure, Section, View

NOMINAL_COVERAGE = 0.8
COVERAGE_SLACK = 0.06


def verdict(scores: pl.DataFrame, baselines: Sequence[str], unit: str) -> tuple[list[str], list[Figure]]:
    """Findings and headline figures for the first model of `scores`, which has `mae` and `coverage_80` per model.

    `unit` follows each error, as in `Text("min")`.
    """
    lead = scores.row(0, named=True)
    error, inside = f"{lead['mae']:,.2f}", f"{lead['coverage_80']:.0%}"
    figures = [Figure(Text("{error} {unit}", error=error, unit=unit), Text("mean absolute error"))]
    findings: list[str] = []
    for naive in scores.filter(pl.col("model").is_in(list(baselines))).sort("mae").head(1).iter_rows(named=True):
        gain = 1 - lead["mae"] / naive["mae"] if naive["mae"] else 0.0
        facts = {"model": lead["model"], "error": error, "unit": unit, "baseline": naive["model"]}
        facts |= {"naive": f"{naive['mae']:,.2f}", "gain": gain}
        findings.append(
            Text(
                "The {model} model is off by {error} {unit} on average: {gain:.0%} less than the best naive answer "
                "({baseline}, {naive} {unit}).",
                **facts,
            )
            if gain > 0
            else Text(
                "The {model} model does not beat the best naive answer here: it is off by {error} {unit} on average, "
                "against {naive} {unit} for {baseline}.",
                **facts,
            )
        )
        figures.append(Figure(f"{gain:z.0%}", Text("less error than the best naive answer")))
    gap = lead["coverage_80"] - NOMINAL_COVERAGE
    judged = Text("about right")
    if abs(gap) > COVERAGE_SLACK:
        judged = Text("wider than needed") if gap > 0 else Text("too narrow")
    findings.append(
        Text("Its 80% interval held {inside} of the outcomes, which is {judged}.", inside=inside, judged=judged)
    )
    return findings, [*figures, Figure(inside, Text("of outcomes inside the 80% interval"))]


def periods(past: pl.Series, later: pl.Series) -> Text:
    """A backtest's subtitle, from the dates or times that were fitted on and tested on."""
    first, last, start, end = (day for days in (past, later) for day in (days.dt.date().min(), days.dt.date().max()))
    return Text(
        "Fitted on {first} to {last}, tested on {start} to {end}.", first=first, last=last, start=start, end=end
    )


def overall(scores: pl.DataFrame, table: str = "scores") -> Section:
    """Each model's error and coverage. `table` is the name of `scores` in the report."""
    coverage = charts.bars(scores, "model", "coverage_80", Text("Outcomes inside the 80% interval"))
    coverage["layer"].append(charts.rule(x=NOMINAL_COVERAGE))
    return Section(
        Text("Every model on the same cases"),
        [
            Text(
                "Each model was fitted on the past and scored on what followed. "
                "Pinball loss scores p10, p50 and p90 together; lower is better."
            )
        ],
        [charts.bars(scores, "model", "mae", Text("Mean absolute error")), coverage],
        [View(table)],
    )


def breakdown(scores: pl.DataFrame, by: str) -> list[Chart]:
    """Error and coverage along `by`, a line per model."""
    return [
        charts.lines(scores, by, "mae", Text("Mean absolute error"), "model"),
        charts.lines(scores, by, "coverage_80", Text("Outcomes inside the 80% interval"), "model", at=NOMINAL_COVERAGE),
    ]
