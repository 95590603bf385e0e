"""Fitting a freight model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import polars as pl

from railcast.errors import InputError, require
from railcast.freight.forecaster import FEWEST_TRIPS, fit_forecaster
from railcast.freight.guard import choose_inputs
from railcast.freight.model import FreightModel
from railcast.freight.models import MODELS
from railcast.freight.sources import Trips, read_trips
from railcast.freight.under_way import fit_remainder
from railcast.freight.usual import described
from railcast.language import notify
from railcast.methods.calendar import check_country
from railcast.settings import Overrides, choose, configure
from railcast.store.model import About
from railcast.tables import Kind, Source

FINISHED = pl.col("actual_departure").is_not_null() & pl.col("actual_arrival").is_not_null()


def fit(
    source: Source,
    *,
    model: str = "default",
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
    network: Source = None,
    plan: Source = None,
    inputs: Sequence[str] = (),
    ignore: Sequence[str] = (),
) -> FreightModel:
    """Learn transit times from a trips table or from running records.

    network, plan: add the paper's twelve inputs. The model keeps the network.
    inputs: further columns to use although they look known only after departure. ignore: further columns not to use.
    """
    chosen, holidays = configure(choose(MODELS, model).settings, settings), check_country(holidays)
    require_extras([model])
    trips = read_trips(source, network=network, plan=plan)
    done = finished(trips.frame)
    if done.height < trips.frame.height:
        notify(
            "{count:,} trips lack an actual departure or arrival, so they are not learned from.",
            count=trips.frame.height - done.height,
        )
    fitted = fit_trips(trips, choose_inputs(trips.frame, trips.further, inputs, ignore), model, chosen, seed, holidays)
    return (
        fitted
        if trips.reports is None
        else replace(fitted, remainder=fit_remainder(done, trips.reports, holidays, seed))
    )


def require_extras(models: Iterable[str]) -> None:
    if any(MODELS[name].deep for name in models):
        require("optax", "deep")


def finished(trips: pl.DataFrame) -> pl.DataFrame:
    """The trips to learn from, in an order that does not depend on the file's."""
    done = trips.filter(FINISHED).sort("planned_departure", "trip", "actual_departure", "actual_arrival")
    if done.height < FEWEST_TRIPS:
        raise InputError(
            "Fitting needs at least {fewest} trips with both actual_departure and actual_arrival, not {count}. "
            "If a column goes by another name, add --column actual_arrival=NAME.",
            fewest=FEWEST_TRIPS,
            count=done.height,
        )
    return done


def fit_trips(
    trips: Trips, kinds: Mapping[str, Kind], name: str, settings: Any, seed: int, holidays: str | None
) -> FreightModel:
    """As `fit`, on trips already read, and with no model of the remainder."""
    done = described(finished(trips.frame), kinds, holidays)
    forecaster = fit_forecaster(done, MODELS[name], settings, seed)
    about = About(
        name,
        done.height,
        list(kinds),
        done["date"][0],
        done["date"][-1],
        seed,
        asdict(settings),
        forecaster.scores,
        trips.zone,
        trips.simulated,
        holidays=holidays,
    )
    return FreightModel(about, forecaster, dict(kinds), trips.network)
