"""One model with its intervals, for trips that have left and for those that have not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from railcast import parallel
from railcast.freight.models.interface import FreightRecipe, Point
from railcast.freight.models.naive import Naive
from railcast.freight.pressure import Starts
from railcast.freight.spread import LEVELS, P50, Spread, fit_spread
from railcast.freight.usual import Usual, before_departure
from railcast.language import notify
from railcast.storable import storable

BLOCKS, NO_BLOCK = 5, -1
FEWEST_TRIPS = 10


@storable("freight-forecaster")
@dataclass(frozen=True)
class Forecaster:
    """`departed` counts from the actual departure. `waiting` counts from the planned one, a late start included.

    `refined` says whether the spread's median improves on the model's own answer. `scores` are from held-out trips.
    `any_trip` has the quantiles of all trips, for one with a new route and no planned arrival.
    """

    starts: Starts
    usual: Usual
    point: Point
    departed: Spread
    waiting: Spread
    refined: bool
    scores: dict[str, float]
    any_trip: np.ndarray

    def forecast(self, trips: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
        """For `described` trips: their inputs with the answer, `point_min`, and their minutes at `spread.LEVELS`."""
        inputs = self.usual.inputs(self.starts.with_pressure(trips))
        inputs = inputs.with_columns(point_min=self.point.predict(inputs))
        left = inputs["left_s"].is_not_null().to_numpy()
        quantiles = np.empty((inputs.height, len(self.departed.shape)))
        for spread, rows in ((self.departed, left), (self.waiting, ~left)):
            if rows.any():
                quantiles[rows] = spread.quantiles(inputs.filter(rows))
        # No train beats the record by much, though one that has not left may yet leave early.
        fastest = 0.9 * self.usual.fastest_share * inputs["reference_min"].to_numpy() * left
        quantiles = np.maximum(quantiles, fastest[:, None])
        quantiles[(inputs["planned_min"].is_null() & inputs["route_median_min"].is_null()).to_numpy()] = self.any_trip
        point = quantiles[:, P50] if self.refined else np.maximum(inputs["point_min"].to_numpy(), 0)
        return inputs.with_columns(point_min=point), quantiles


def fit_forecaster(
    trips: pl.DataFrame, recipe: FreightRecipe, settings: Any, seed: int, *, quiet: bool = False
) -> Forecaster:
    """From finished trips, `described` and in order of planned departure. `quiet` keeps a fallback to itself."""
    starts = Starts.fit(trips)
    trips, block = starts.with_pressure(trips), day_blocks(trips)

    def without(number: int) -> tuple[Usual, Point, pl.DataFrame]:
        """The model fitted without one block, and that block's trips with its answers."""
        unseen = block == number
        usual = Usual.fit(trips.filter(~unseen))
        inputs = usual.inputs(trips)
        held_out = inputs.filter(unseen).with_columns(latest=number == block[-1])
        point = recipe.fit(inputs.filter(~unseen), held_out, settings, seed)
        if held_out.height:
            both = point.predict(pl.concat([held_out, before_departure(held_out)])).reshape(2, -1)
            held_out = held_out.with_columns(point_min=both[0], on_time_min=both[1])
        return usual, point, held_out

    numbers = [*(np.unique(block) if recipe.refined else block[-1:]), *[NO_BLOCK] * recipe.refit]
    # Only the default is light enough to share the cores: the others use them all by themselves.
    fitted = parallel.map(without, numbers, local=True) if recipe.refined else list(map(without, numbers))
    usual, point, _ = fitted[-1]
    held_out, refined = pl.concat(own for *_, own in fitted if own.height), recipe.refined
    scores = _scores(held_out)
    if refined and scores["mae"] > scores["baseline_mae"]:
        if not quiet:
            notify(
                "On these trips nothing learned beats the timetable, so the default keeps to it and adds the intervals."
            )
        point, refined = Naive(), False
        held_out = held_out.with_columns(point_min="baseline_min", on_time_min="baseline_min")
    from_plan = held_out.with_columns(point_min="on_time_min", transit_min=pl.col("transit_min") + pl.col("late_min"))
    departed = fit_spread(held_out, shifted=not refined, rounds=settings.rounds if refined else 0, seed=seed)
    waiting, any_trip = fit_spread(before_departure(from_plan), shifted=True), np.quantile(trips["transit_min"], LEVELS)
    return Forecaster(starts, usual, point, departed, waiting, refined, scores, any_trip)


def day_blocks(trips: pl.DataFrame) -> np.ndarray:
    """Each trip's block, from 0 to BLOCKS - 1. A day's trips share their weather, so days stay whole if they can."""
    day = trips["date"].to_physical().to_numpy()
    by_day = np.searchsorted(day, day) * BLOCKS // len(day)
    even = np.bincount(by_day, minlength=BLOCKS).min() * 2 * BLOCKS >= len(day)
    return by_day if even else np.arange(len(day)) * BLOCKS // len(day)


def _scores(held_out: pl.DataFrame) -> dict[str, float]:
    def mae(column: str) -> pl.Expr:
        return (pl.col("transit_min") - pl.col(column)).abs().mean()

    return held_out.select(mae=mae("point_min"), baseline_mae=mae("baseline_min"), held_out=pl.len()).row(0, named=True)
