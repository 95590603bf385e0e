"""Fitting a model of load factor."""

from dataclasses import asdict
from typing import Any

import polars as pl

from railcast.language import notify
from railcast.methods.calendar import check_country
from railcast.occupancy.model import OccupancyModel
from railcast.occupancy.models import MODELS
from railcast.occupancy.versions import VERSION, with_service
from railcast.settings import Overrides, choose, configure
from railcast.store import About
from railcast.tables import Source, read
from railcast.tables.train_days import TRAIN_DAYS, unit_of


def fit(
    source: Source, *, model: str = "default", seed: int = 0, settings: Overrides = None, holidays: str | None = None
) -> OccupancyModel:
    """Fit on a train-days table. `holidays` is a country code such as CN; without it only weekends are known."""
    chosen = configure(choose(MODELS, model).settings, settings)
    table = read(source, TRAIN_DAYS)
    if holidays is None and model == "default":
        notify("No public holidays are known to the model. Add --holidays with your country's code, such as CN.")
    return fit_days(with_service(table.frame), model, chosen, seed, holidays, table.simulated)


def fit_days(
    days: pl.DataFrame, name: str, settings: Any, seed: int, holidays: str | None, simulated: bool = False
) -> OccupancyModel:
    """As `fit`, on days already read that have `service`."""
    country = check_country(holidays)
    predictor, scores = MODELS[name].fit(days, settings, seed, country)
    inputs = [column for column in ("date", "train", *VERSION, "capacity") if column in days.columns]
    first, last = days["date"][0], days["date"][-1]
    about = About(
        name, days.height, inputs, first, last, seed, asdict(settings), scores, holidays=country, simulated=simulated
    )
    return OccupancyModel(about, predictor, unit_of(days["load_factor"]), days["train"].unique().sort().to_list())
