"""Every choice model, fitted on some people and scored on the others."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from railcast.choice.cases import read_cases
from railcast.choice.comparison import GIVES_IT_AWAY, compare, person_splits, score_sections, verdict
from railcast.choice.models import BASELINES, MODELS
from railcast.language import Text
from railcast.report import Report, Section, charts
from railcast.settings import Overrides, lineup, recorded
from railcast.tables import Source

BINS = 10
# A bin with fewer is too noisy to draw.
FEWEST_OFFERS = 20


def backtest(
    source: Source,
    *,
    target: str | None = None,
    models: Sequence[str] | None = None,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
) -> Report:
    """Cross-validate over four folds of the people or, with `test_from`, test on the cases from that day on.

    Tables: `scores` (a row per model), `by_option`, `calibration` and `forecasts` (every prediction).
    """
    chosen = lineup(MODELS, models, BASELINES, settings)
    cases = read_cases(source, target, holidays).in_order()
    compared = compare(cases, person_splits(cases, test_from, seed), chosen, seed)
    scores, by_option, calibration = compared.scores(), compared.by_option(), _calibration(compared.forecasts)
    findings, figures = verdict(scores)
    steady = calibration.filter(pl.col("offers") >= FEWEST_OFFERS)
    honesty = Section(
        Text("Do the probabilities hold?"),
        [Text("Options given a probability of 30% should be chosen 30% of the time, and so on along the diagonal.")],
        [charts.lines(steady, "probability", "actual_share", Text("Share chosen at each probability"), "model")],
    )
    return Report(
        Text("Choice backtest"),
        [*findings, *([GIVES_IT_AWAY] if target else []), *compared.notes],
        [*score_sections(scores, by_option), honesty],
        {"scores": scores, "by_option": by_option, "calibration": calibration, "forecasts": compared.forecasts},
        subtitle=Text("{count:,} cases of {people:,} people", count=len(cases), people=int(cases.people.max()) + 1),
        figures=figures,
        settings={"target": target, "test_from": test_from, "seed": seed, "holidays": holidays} | recorded(chosen),
        simulated=cases.simulated,
    )


def _calibration(forecasts: pl.DataFrame) -> pl.DataFrame:
    bins = forecasts.group_by(
        "model", bin=(pl.col("probability") * BINS).floor().clip(0, BINS - 1), maintain_order=True
    )
    table = bins.agg(pl.col("probability").mean(), actual_share=pl.col("chosen").mean(), offers=pl.len())
    return table.sort("bin", maintain_order=True).drop("bin")
