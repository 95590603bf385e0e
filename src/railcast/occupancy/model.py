"""Fitting a model of load factor, and its forecasts."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.language import notify
from railcast.methods.calendar import check_country
from railcast.methods.quantiles import LEVELS, chance_below
from railcast.occupancy.models import MODELS, Predictor
from railcast.occupancy.versions import VERSION, with_service
from railcast.settings import Overrides, choose, configure
from railcast.storable import storable
from railcast.store import About, Model
from railcast.tables import Source, labelled, read
from railcast.tables.train_days import FULL, PLANNED_DAYS, TRAIN_DAYS, Unit, unit_of

if TYPE_CHECKING:
    from railcast.report import Report

QUANTILE_COLUMNS = ["load_factor_p10", "load_factor_p50", "load_factor_p90"]
OVERFULL_PERCENT, EMPTY_PERCENT = 100.0, 30.0
MOST_DAYS_AWAY = 3660
DECIMALS: dict[Unit, int] = {"percent": 2, "fraction": 4}


@storable("occupancy.model")
@dataclass(frozen=True)
class OccupancyModel(Model):
    """`unit` is that of the load factors it was fitted on, and so of its forecasts. `trains` are those it has seen."""

    job: ClassVar[str] = "occupancy"
    predictor: Predictor
    unit: Unit
    trains: list[str]
    holidays: str | None = None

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


def fit(
    source: Source, *, model: str = "default", seed: int = 0, settings: Overrides = None, holidays: str | None = None
) -> OccupancyModel:
    """Fit on a train-days table. `holidays` is a country code such as CN; without it only weekends are known."""
    configure(choose(MODELS, model).settings, settings)
    table = read(source, TRAIN_DAYS)
    if holidays is None and model == "default":
        notify("No public holidays are known to the model. Add --holidays with your country's code, such as CN.")
    return fit_days(with_service(table.frame), model, seed, settings, holidays, table.simulated)


def fit_days(
    days: pl.DataFrame, model: str, seed: int, settings: Overrides, holidays: str | None, simulated: bool
) -> OccupancyModel:
    recipe, country = choose(MODELS, model), check_country(holidays)
    chosen = configure(recipe.settings, settings)
    predictor, scores = recipe.fit(days, chosen, seed, country)
    inputs = [name for name in ("date", "train", *VERSION, "capacity") if name in days.columns]
    about = About(
        model, days.height, inputs, days["date"][0], days["date"][-1], seed, asdict(chosen), scores, simulated=simulated
    )
    return OccupancyModel(
        about, predictor, unit_of(days["load_factor"]), days["train"].unique().sort().to_list(), country
    )


load = OccupancyModel.load
