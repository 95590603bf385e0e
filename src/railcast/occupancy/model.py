"""A fitted model of load factor, and its forecasts."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.methods.quantiles import LEVELS, chance_below
from railcast.occupancy.models import Predictor
from railcast.occupancy.versions import with_service
from railcast.storable import storable
from railcast.store import Model
from railcast.tables import Source, labelled, read
from railcast.tables.train_days import FULL, PLANNED_DAYS, Unit

if TYPE_CHECKING:
    from railcast.report import Report

QUANTILE_COLUMNS = ["load_factor_p10", "load_factor_p50", "load_factor_p90"]
OVERFULL_PERCENT, EMPTY_PERCENT = 100.0, 30.0
MOST_DAYS_AWAY = 3660
DECIMALS: dict[Unit, int] = {"percent": 2, "fraction": 4}


@storable("occupancy-model")
@dataclass(frozen=True)
class OccupancyModel(Model):
    """`unit` is that of the load factors it was fitted on, and so of its forecasts. `trains` are those it has seen."""

    job: ClassVar[str] = "occupancy"
    predictor: Predictor
    unit: Unit
    trains: list[str]

    def predict(self, source: Source, *, full: float = OVERFULL_PERCENT, empty: float = EMPTY_PERCENT) -> pl.DataFrame:
        """A row for each planned train day, in order of date, train and departure. Any load factors in it are ignored.

        date, train: as given.
        load_factor_p10, load_factor_p50, load_factor_p90: in the unit that the model was fitted in.
        overfull_chance, empty_chance: of a load factor above `full` and below `empty`, which are always in percent.
        new_train: true if the train has no record, so that the forecast comes from similar trains.
        """
        table = read(source, PLANNED_DAYS)
        return labelled(self.forecast(with_service(table.frame), full, empty), table.simulated or self.about.simulated)

    def report(self, source: Source, *, full: float = OVERFULL_PERCENT, empty: float = EMPTY_PERCENT) -> "Report":
        """The forecasts as a page: trains likely to be overfull or nearly empty, and a heat map by train and date."""
        from railcast.occupancy.outlook import outlook_report

        return outlook_report(self, self.predict(source, full=full, empty=empty), full, empty)

    def forecast(
        self, days: pl.DataFrame, full: float = OVERFULL_PERCENT, empty: float = EMPTY_PERCENT
    ) -> pl.DataFrame:
        """`predict` for a frame that is already read and has `service`."""
        if not 0 <= empty < full <= 500:
            raise InputError("--empty and --full are percentages from 0 to 500, and --empty is the lower.")
        for day in days.filter((pl.col("date") - self.about.last_day).dt.total_days().abs() > MOST_DAYS_AWAY)[
            "date"
        ].head(1):
            raise InputError(
                "{day} is over ten years from the model's records, which end on {last}.",
                day=day,
                last=self.about.last_day,
            )
        quantiles, per_percent = self.predictor.quantiles(days), FULL[self.unit] / 100
        rounded = np.round(quantiles, DECIMALS[self.unit])
        return days.select(
            "date",
            "train",
            *(pl.Series(name, column) for name, column in zip(QUANTILE_COLUMNS, rounded.T, strict=True)),
            overfull_chance=pl.Series(1 - chance_below(quantiles, LEVELS, full * per_percent)).round(6),
            empty_chance=pl.Series(chance_below(quantiles, LEVELS, empty * per_percent)).round(6),
            new_train=~pl.col("train").is_in(self.trains),
        )


load = OccupancyModel.load
