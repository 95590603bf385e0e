"""What the backtest and the study share: one split by day, and every model's forecasts on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.util import find_spec
from typing import Any

import polars as pl

from railcast import parallel
from railcast.errors import InputError
from railcast.evaluation import first_test_day
from railcast.freight.fitting import FINISHED, finished, fit_trips, require_extras
from railcast.freight.forecaster import FEWEST_TRIPS
from railcast.freight.guard import choose_inputs
from railcast.freight.model import FreightModel
from railcast.freight.models import MODELS
from railcast.freight.sources import Trips
from railcast.language import Text, notify
from railcast.methods.boosting import lightgbm
from railcast.methods.calendar import check_country
from railcast.report import comparison
from railcast.settings import recorded
from railcast.tables import Kind
from railcast.tables.trips import START, minutes

QUANTILES = {f"transit_p{level}_min": f"p{level}" for level in (10, 50, 90)}


@dataclass(frozen=True)
class Split:
    """`past` arrived before `first_day`. `later` were planned to leave on or after it, and have finished."""

    past: Trips
    later: Trips
    first_day: date
    kinds: dict[str, Kind]
    seed: int
    holidays: str | None

    @classmethod
    def of(
        cls,
        trips: Trips,
        test_from: date | str | None,
        seed: int,
        holidays: str | None,
        inputs: Sequence[str],
        ignore: Sequence[str],
    ) -> "Split":
        done = finished(trips.frame)
        first_day = first_test_day(done["planned_departure"], test_from)
        is_later = pl.col("planned_departure").dt.date() >= first_day
        past = done.filter(~is_later, pl.col("actual_arrival").dt.date() < first_day)
        if past.height < FEWEST_TRIPS:
            raise InputError("Too few trips had arrived by {day}. Choose a later --test-from.", day=first_day)
        kinds = choose_inputs(pl.concat([past, trips.frame.filter(~FINISHED)]), trips.further, inputs, ignore)
        before, after = (replace(trips, frame=frame, reports=None) for frame in (past, done.filter(is_later)))
        return cls(before, after, first_day, kinds, seed, check_country(holidays))

    def fit(self, named: tuple[str, Any]) -> FreightModel:
        return fit_trips(self.past, self.kinds, *named, self.seed, self.holidays)

    def forecasts(self, model: FreightModel, *, departed: bool = True, promise: float | None = None) -> pl.DataFrame:
        """The long table that `evaluation.score` takes, as of each departure or, unless `departed`, before it."""
        trips = self.later.frame.with_columns(actual_departure=pl.when(departed).then("actual_departure"))
        known = trips.select(
            "train",
            date=pl.col("planned_departure").dt.date(),
            actual=minutes("actual_arrival", START),
            on_time=pl.col("actual_arrival") <= pl.col("planned_arrival"),
        )
        made = (
            model.forecast(replace(self.later, frame=trips), promise)
            .rename(QUANTILES)
            .drop("remaining_p50_min", "status")
        )
        return made.hstack(known).select(pl.lit(model.about.name).alias("model"), pl.all())

    @property
    def subtitle(self) -> Text:
        return comparison.periods(self.past.frame["planned_departure"], self.later.frame["planned_departure"])

    def settings(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        own = {"test_from": self.first_day, "seed": self.seed, "holidays": self.holidays, "inputs": list(self.kinds)}
        return own | recorded(chosen)


def runnable_models() -> list[str]:
    """Every model, less the deep ones if their extra is not installed."""
    if find_spec("jax") and find_spec("optax"):
        return list(MODELS)
    notify('The neural networks are left out. To add them, run in the railcast folder: pip install ".[deep]"')
    return [name for name, recipe in MODELS.items() if not recipe.deep]


def fit_all(split: Split, chosen: Mapping[str, Any]) -> list[FreightModel]:
    require_extras(chosen)
    lightgbm()
    return parallel.map(split.fit, chosen.items(), Text("Fitting the models"))
