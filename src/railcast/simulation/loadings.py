"""Daily wagon loadings at invented stations, on China's calendar."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from railcast.methods.calendar import calendar

NAMES = [
    "Alder", "Birch", "Cedar", "Dogwood", "Elm", "Fir", "Ginkgo", "Hazel", "Ironwood", "Juniper", "Katsura", "Larch",
    "Maple", "Nutmeg", "Oak", "Pine", "Quince", "Rowan", "Spruce", "Teak", "Umbrella", "Viburnum", "Willow", "Yew",
]  # fmt: skip
BUREAUS = ["North", "Central", "South"]
WEEKEND_DIP = np.array([0, 0, 0, 0, 0.1, 0.7, 1.0])


def daily_loadings(
    stations: int = 24, days: int = 800, *, last: date = date(2026, 2, 8), ahead: int = 0, seed: int = 0
) -> pl.DataFrame:
    """A row per station and day up to `last`, then `ahead` more days whose `loadings` are still empty.

    Each station has its own size, weekly and yearly pattern, drift, and dip at holidays and the Spring Festival.
    Some shift their level, and every twelfth opens late. `ordered` (wagons asked for) and `closed` are known ahead.
    """
    rng = np.random.default_rng(seed)
    dates = pl.date_range(last - timedelta(days - 1), last + timedelta(ahead), eager=True)
    shape, number = (stations, len(dates)), np.arange(stations)
    bureau = number % len(BUREAUS)
    drift = _wander(rng, shape, 0.98, 0.15) + _wander(rng, (len(BUREAUS), len(dates)), 0.8, 0.06)[bureau]
    shifted = np.arange(len(dates)) >= rng.integers(0, 3 * days, (stations, 1))
    level = rng.lognormal(3.6, 1.1, (stations, 1)) * np.exp(drift + shifted * rng.normal(0, 0.4, (stations, 1)))
    demand = level * _pattern(rng, stations, dates) * rng.gamma(60, 1 / 60, shape)
    closed = _closures(rng, shape)
    names = [NAMES[n % len(NAMES)] + (f" {n // len(NAMES) + 1}" if n >= len(NAMES) else "") for n in number]
    opens = np.where(number % 12 == 11, days * 7 // 8, 0)
    series, day = np.nonzero(np.arange(len(dates)) >= opens[:, None])
    ordered = rng.poisson(1.15 * demand)
    frame = pl.DataFrame(
        {
            "date": dates.gather(day),
            "station": pl.Series(names).gather(series),
            "bureau": pl.Series(BUREAUS).gather(bureau[series]),
            "loadings": (rng.binomial(ordered, 0.87) * ~closed)[series, day],
            "ordered": rng.poisson(ordered * rng.gamma(100, 0.01, shape))[series, day],
            "closed": closed[series, day].astype(np.int64),
        }
    )
    return frame.with_columns(loadings=pl.when(pl.col("date") <= last).then("loadings"), simulated=True)


def _pattern(rng: np.random.Generator, stations: int, dates: pl.Series) -> np.ndarray:
    days = calendar(dates, "CN")

    def strength(most: float) -> np.ndarray:
        return rng.uniform(0, most, (stations, 1))

    weekday = np.where(days["make_up_day"], 0, WEEKEND_DIP[days["weekday"].to_numpy() - 1])
    rest = np.where(days["holiday"], 1.0, weekday)
    from_festival = days["days_from_spring_festival"].fill_null(99).to_numpy()
    festival = np.exp(-0.5 * ((from_festival - 2) / 6) ** 2)
    season = np.sin(2 * np.pi * (dates.dt.ordinal_day().to_numpy() / 365.25 + strength(1)))
    return (1 - strength(0.45) * rest) * (1 - (0.2 + strength(0.5)) * festival) * (1 + strength(0.25) * season)


def _wander(rng: np.random.Generator, shape: tuple[int, int], memory: float, spread: float) -> np.ndarray:
    path = rng.normal(0, spread, shape[::-1])
    for day in range(1, len(path)):
        path[day] = memory * path[day - 1] + (1 - memory**2) ** 0.5 * path[day]
    return path.T


def _closures(rng: np.random.Generator, shape: tuple[int, int]) -> np.ndarray:
    """Three days of track work, about twice a year."""
    starts = rng.random(shape) < 2 / 365
    return starts | np.roll(starts, 1, axis=1) | np.roll(starts, 2, axis=1)
