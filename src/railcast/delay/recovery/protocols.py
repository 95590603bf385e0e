"""The two ways to split the cases, and every model's forecasts and scores under each."""

from datetime import date
from functools import partial

import numpy as np
import polars as pl

from railcast import parallel
from railcast.delay.recovery.models import NO_RECOVERY, Models, StudySettings, matrix
from railcast.evaluation.scores import ERROR, score
from railcast.evaluation.splits import TEST_SHARE
from railcast.language import Text

PAPER, HONEST = "paper", "honest"
OTHER_ROUTES = "other routes"
FEWEST_TO_FIT = 10
TOLERANCES_MIN = range(1, 11)


def paper_split(cases: pl.DataFrame, settings: StudySettings, seed: int) -> pl.DataFrame:
    """Only trains whose delay never grew, with ZC as it turned out, split at random within each route."""
    kept = cases.filter(~pl.col("grew")).with_columns(ZC="crossed_late")
    kept = kept.with_columns(protocol=pl.lit(PAPER), test=np.random.default_rng(seed).random(kept.height))
    return kept.with_columns((pl.col("test").rank() > (pl.len() * settings.train_share).round()).over("route"))


def honest_split(cases: pl.DataFrame, first_test_day: date | None) -> pl.DataFrame:
    """All late trains, tested from that day on. Cases without dates are taken to be in order of time."""
    later = pl.int_range(pl.len()).over("route") >= pl.len().over("route") * (1 - TEST_SHARE)
    test = later if first_test_day is None else pl.col("date") >= first_test_day
    return cases.with_columns(protocol=pl.lit(HONEST), test=test)


def usable(split: pl.DataFrame) -> bool:
    return bool(split["test"].any()) and (~split["test"]).sum() >= FEWEST_TO_FIT


def forecasts_of(cases: pl.DataFrame, models: Models, settings: StudySettings, seed: int) -> pl.DataFrame:
    """The test cases of each protocol, once per model, with `forecast_RT`.

    `fitted_on` is the case's route, or OTHER_ROUTES where that has too few training cases for a model of its own.
    """
    enough = (~pl.col("test")).sum().over("protocol", "route") >= settings.route_cases
    alone = pl.col("route").n_unique().over("protocol") == 1
    cases = cases.with_columns(fitted_on=pl.when(enough | alone).then("route").otherwise(pl.lit(OTHER_ROUTES)))
    tasks = []
    for split in cases.partition_by("protocol"):
        for group in split.partition_by("fitted_on"):
            past = (group if (~group["test"]).sum() >= settings.route_cases else split).filter(~pl.col("test"))
            tasks += [(past, group.filter("test"))] if group["test"].any() else []
    work = partial(_forecast, models=models, settings=settings, seed=seed)
    return pl.concat(parallel.map(work, tasks, Text("Fitting each route")))


def _forecast(
    task: tuple[pl.DataFrame, pl.DataFrame], models: Models, settings: StudySettings, seed: int
) -> pl.DataFrame:
    past, test = task
    return pl.concat(
        test.with_columns(model=pl.lit(name), forecast_RT=model(*matrix(past), matrix(test)[0], settings, seed))
        for name, model in models.items()
    )


def scores_of(forecasts: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Per protocol, `by` and model: cases, mae, rmse, mape, gain on no recovery, two shares, largest_error_min."""
    keys = ["protocol", *by]
    forecasts = forecasts.with_columns(actual="RT", p50="forecast_RT")
    own = forecasts.group_by(*keys, "model").agg(_within(1), _within(3), largest_error_min=ERROR.abs().max())
    scores = score(forecasts, keys, ("cases", "mae", "rmse", "mape"), [NO_RECOVERY])
    return scores.join(own, on=[*keys, "model"], maintain_order="left")


def tolerance_table(forecasts: pl.DataFrame) -> pl.DataFrame:
    """The share of forecasts within 1, 2, 3… minutes."""
    groups = forecasts.with_columns(actual="RT", p50="forecast_RT").group_by("protocol", "model", maintain_order=True)
    return pl.concat(
        groups.agg(pl.lit(limit).alias("tolerance_min"), _within(limit).alias("cases_share"))
        for limit in TOLERANCES_MIN
    )


def _within(limit_min: int) -> pl.Expr:
    return (ERROR.abs().round(6) <= limit_min).mean().alias(f"share_within_{limit_min}_min")
