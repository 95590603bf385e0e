"""A fitted freight model, and its forecasts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import polars as pl

import railcast.freight.models  # noqa: F401 (a stored model may hold any of them)
from railcast.errors import InputError
from railcast.freight.forecaster import Forecaster
from railcast.freight.from_runs import COUNTED
from railcast.freight.route_inputs import ROUTE_INPUTS
from railcast.freight.sources import Trips, read_trips
from railcast.freight.spread import LEVELS, P10, P50, P90
from railcast.freight.under_way import Remainder, last_reports, remaining
from railcast.freight.usual import described
from railcast.language import notify
from railcast.methods.quantiles import at_level, chance_below
from railcast.storable import storable
from railcast.store.model import Model
from railcast.tables import Kind, Source, labelled
from railcast.tables.network import Network
from railcast.tables.trips import START, after, minutes

STATUS = pl.coalesce(
    pl.when(pl.col("remaining_p50_min").is_not_null()).then(pl.lit("under way")),
    pl.when(pl.col("left_s").is_not_null()).then(pl.lit("departed")),
    pl.lit("planned"),
)
HISTORY = pl.coalesce(
    pl.when(pl.col("service_trips") > 0).then(pl.lit("train")),
    pl.when(pl.col("route_median_min").is_not_null()).then(pl.lit("route")),
    pl.lit("none"),
)


@storable("freight-model")
@dataclass(frozen=True)
class FreightModel(Model):
    """`kinds` are the further columns that it takes. `remainder` is there if it was fitted on running records."""

    job: ClassVar[str] = "freight"
    forecaster: Forecaster
    kinds: dict[str, Kind] = field(default_factory=dict)
    network: Network | None = None
    remainder: Remainder | None = None

    def predict(
        self, source: Source, *, promise: float | None = None, network: Source = None, plan: Source = None
    ) -> pl.DataFrame:
        """One row per trip of a trips table, running records or a plan, in order. No actual arrival is used.

        trip, origin, destination: as they came.
        transit_p10_min, transit_p50_min, transit_p90_min: from the actual departure or, while that is empty, from the
            planned one, a late start included.
        forecast_arrival: at p50. on_time_chance: of arriving by the planned time; null if there is none.
        promise_min, promised_arrival: with `promise`, the time that will be met that often.
        baseline_min: the timetable's time or, with no planned arrival, the route's median.
        remaining_p50_min: from the last report of a train under way; else null.
        status: `planned`, `departed`, or `under way` if a later report was used.
        history: `train` if fitting saw this train on this route, `route` if only others, `none` if the route is new.
        """
        if promise is not None and not 0.5 <= promise <= LEVELS[-1]:
            raise InputError("The promise is a share from 0.5 to 0.999, such as 0.95, not {value}.", value=promise)
        if promise is not None and (1 - promise) * self.about.scores["held_out"] < 1:
            notify(
                "A promise of {promise} is an extrapolation: the model's errors were measured on only {count:,} trips.",
                promise=promise,
                count=self.about.scores["held_out"],
            )
        network = self.network if network is None else network
        trips = read_trips(source, network=network, plan=plan, kinds=self.kinds, timezone=self.about.timezone)
        return labelled(self.forecast(trips, promise), trips.simulated or self.about.simulated)

    def forecast(self, trips: Trips, promise: float | None = None) -> pl.DataFrame:
        """As `predict`, for trips already read."""
        facts, quantiles = self.distribution(trips)
        point, frame = facts["point_min"].to_numpy(), trips.frame
        allowed = frame.select(minutes("planned_arrival", START)).to_series().to_numpy()
        columns: dict[str, Any] = {
            "transit_p10_min": np.minimum(quantiles[:, P10], point),
            "transit_p50_min": point,
            "transit_p90_min": np.maximum(quantiles[:, P90], point),
            "forecast_arrival": after(START, pl.lit(pl.Series(point))).dt.round("1m"),
            "on_time_chance": pl.Series(chance_below(quantiles, LEVELS, allowed)).fill_nan(None),
        }
        if promise is not None:
            # Rounded up to a whole minute of the clock, as a contract would have it.
            level = pl.lit(pl.Series(at_level(quantiles, LEVELS, promise)))
            promised = (after(START, level) + pl.duration(seconds=59)).dt.truncate("1m")
            columns |= {"promise_min": minutes(promised, START), "promised_arrival": promised}
        return frame.select("trip", "origin", "destination", **columns).hstack(facts.drop("point_min"))

    def distribution(self, trips: Trips) -> tuple[pl.DataFrame, np.ndarray]:
        """Each trip's `point_min`, baseline, remainder, status and history, and its minutes at LEVELS."""
        inputs, quantiles = self.forecaster.forecast(
            described(self._with_inputs(trips.frame), self.kinds, self.about.holidays)
        )
        point, rest = inputs["point_min"].to_numpy().copy(), np.full(inputs.height, np.nan)
        running = last_reports(trips, inputs["reference_min"], self.forecaster.usual, self.remainder)
        if running.height:
            rows = running["row"].to_numpy()
            elapsed, to_go = remaining(running, quantiles[rows], self.remainder, self.about.holidays)
            quantiles[rows], rest[rows] = elapsed[:, None] + to_go, to_go[:, P50]
            point[rows] = quantiles[rows, P50]
        inputs = inputs.with_columns(point_min=point, remaining_p50_min=pl.Series(rest).fill_nan(None))
        facts = inputs.select("point_min", "baseline_min", "remaining_p50_min", status=STATUS, history=HISTORY)
        return facts, quantiles

    def _with_inputs(self, trips: pl.DataFrame) -> pl.DataFrame:
        missing = [name for name in self.kinds if name not in trips]
        if self.network and set(missing) & set(ROUTE_INPUTS):
            raise InputError("This model takes inputs from the trains' plan. Give the plan itself, or add --plan.")
        if set(missing) - set(COUNTED):
            raise InputError(
                "This model takes the columns {missing}, which the table lacks. Add them, or fit again with --ignore.",
                missing=missing,
            )
        if missing:
            notify("The table lacks {missing}, so each train is taken to have its usual number.", missing=missing)
        return trips.with_columns(pl.lit(None, pl.Float64).alias(name) for name in missing)


def load(path: str | Path) -> FreightModel:
    """Open a model written by `save` or `railcast freight fit`."""
    return FreightModel.load(path)
