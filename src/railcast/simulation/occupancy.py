"""Invented timetable revisions and load factors, in which the changes that matter are known."""

from collections.abc import Mapping
from datetime import date, timedelta

import numpy as np
import polars as pl

from railcast.methods.calendar import calendar
from railcast.tables.times import DAY_MIN
from railcast.tables.train_days import clock_text

PLANTED_MIN = {"emu": 30.0, "conventional": 60.0}
CITIES = ("Alder", "Birch", "Cedar", "Elm")
SHIFT_EDGES_MIN = np.array([1, 10, 20, 30, 60, 90, 120, 180])
RETIMED_SHARE, RESTOPPED_SHARE = 0.5, 0.15
VERSION_DAYS = 56
# In points of load factor.
MATERIAL_JUMP, PER_STOP = 10.0, 5.0
WEEKDAYS = np.array([-1.0, -6, -6, -3, 9, 0, 7])


def timetable_records(
    trains: int = 400, versions: int = 12, *, planted: Mapping[str, float] | None = PLANTED_MIN, seed: int = 0
) -> pl.DataFrame:
    """A record per train and version: train, class, version, origin, destination, departure, stops, days, seats,
    passengers, load_factor (percent) and simulated.

    A retiming moves demand only from its class's `planted` minutes on, and a stop only on conventional trains. With
    `planted=None` no change has any effect.
    """
    rng = np.random.default_rng(seed)
    records = _versions(trains, versions, planted, rng)
    days = pl.Series(rng.integers(14, 90, records.height))
    seats = days * records["capacity"]
    passengers = ((records["level"] + rng.normal(0, 2, records.height)).clip(1) * seats / 100).round().cast(pl.Int64)
    return records.drop("level", "capacity").with_columns(
        departure=clock_text(pl.col("departure")),
        days=days,
        seats=seats,
        passengers=passengers,
        load_factor=(100 * passengers / seats).round(2),
        simulated=True,
    )


def train_days(trains: int = 120, days: int = 730, *, start: date = date(2024, 1, 1), seed: int = 0) -> pl.DataFrame:
    """A train-days table in percent, with seasons, weekdays, China's holidays, drift and a revision every 8 weeks."""
    rng = np.random.default_rng(seed)
    versions = _versions(trains, days // VERSION_DAYS + 1, PLANTED_MIN, rng)
    demand = _demand(pl.date_range(start, start + timedelta(days - 1), eager=True), rng)
    rows = demand.join(versions, on="version", maintain_order="left_right")
    liveliness = rng.uniform(0.5, 1.4, trains)[np.arange(rows.height) % trains]
    wanted = (rows["level"] + rows["season"] + rows["peak"] * liveliness).to_numpy() + rng.normal(0, 5, rows.height)
    # Standing tickets are limited, so demand beyond the seats fills a train only a little further.
    load = np.where(wanted > 100, 100 + (wanted - 100) * 0.4, wanted).clip(2)
    return rows.select(
        "date",
        "train",
        "class",
        "origin",
        "destination",
        departure=clock_text(pl.col("departure")),
        stops="stops",
        capacity="capacity",
        load_factor=pl.Series(load.round(1)),
        simulated=True,
    )


def _versions(trains: int, count: int, planted: Mapping[str, float] | None, rng: np.random.Generator) -> pl.DataFrame:
    number = np.arange(trains)
    emu, origin = number % 2 == 0, rng.integers(len(CITIES), size=trains)
    destination = (origin + rng.integers(1, len(CITIES), trains)) % len(CITIES)
    fixed = pl.DataFrame(
        {
            "train": [f"{'K' if index % 2 else 'G'}{101 + index}" for index in number],
            "class": np.where(emu, "emu", "conventional"),
            "origin": np.take(CITIES, origin),
            "destination": np.take(CITIES, destination),
            "capacity": np.where(emu, 576, 1080),
        }
    )
    matters_from = fixed["class"].replace_strict(planted or {}, default=np.inf, return_dtype=pl.Float64).to_numpy()
    departure, stops = rng.integers(360, 1320, trains), rng.integers(6, 16, trains)
    usual = 58 + 4 * origin + 3 * destination + rng.normal(0, 7, trains)
    level, parts = usual + _time_of_day(departure), []
    for version in range(count):
        parts.append(fixed.with_columns(version=version + 1, departure=departure, stops=stops, level=level))
        draw, band = rng.random(trains), rng.integers(len(SHIFT_EDGES_MIN) - 1, size=trains)
        shift = rng.integers(SHIFT_EDGES_MIN[band], SHIFT_EDGES_MIN[band + 1]) * (draw < RETIMED_SHARE)
        added = rng.choice([-1, 1], trains) * (draw > 1 - RESTOPPED_SHARE)
        added = np.where(stops + added < 3, 1, added)
        departure, stops = (departure + shift * rng.choice([-1, 1], trains)) % DAY_MIN, stops + added
        towards = np.sign(usual + _time_of_day(departure) - level)
        level = level + MATERIAL_JUMP * towards * (shift >= matters_from) + PER_STOP * added * (~emu & bool(planted))
    columns = ["train", "class", "version", "origin", "destination", "departure", "stops", "capacity", "level"]
    return pl.concat(parts).select(columns)


def _time_of_day(departure: np.ndarray) -> np.ndarray:
    return 14 * np.cos(2 * np.pi * (departure - 13 * 60) / DAY_MIN) - 8


def _demand(dates: pl.Series, rng: np.random.Generator) -> pl.DataFrame:
    days, index = calendar(dates, "CN"), np.arange(len(dates))
    drift = np.convolve(rng.normal(0, 0.5, len(dates) + 199), 0.98 ** np.arange(200), "valid")
    festival = days["days_from_spring_festival"].fill_null(99).to_numpy()
    rush = np.interp(festival, [-18, -4, -1, 1, 5, 22], [0, 22, -30, -25, 25, 0])
    holiday = 16 * ((days["days_to_holiday"] <= 1).to_numpy() & (np.abs(festival) > 10))
    return days.select(
        "date",
        version=pl.Series(index // VERSION_DAYS + 1),
        season=pl.Series(drift + 7 * np.cos(2 * np.pi * (dates.dt.ordinal_day().to_numpy() - 205) / 365)),
        peak=pl.Series(WEEKDAYS[days["weekday"].to_numpy() - 1] + rush + holiday + rng.normal(0, 2, len(dates))),
    )
