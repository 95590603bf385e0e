"""The model of Kong et al.: nearest neighbours by route, departure time and stops."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.evaluation import first_test_day
from railcast.methods.neighbours import Neighbours, fit_neighbours
from railcast.methods.quantiles import conformal
from railcast.settings import setting
from railcast.storable import storable
from railcast.tables.times import DAY_MIN

RECORDS = ("raw", "versions", "resampled", "consolidated", "preset")
INPUTS = ["origin", "destination", "departure", "stops"]
TRIED_K = (1, 2, 3, 5, 10, 25, 50, 100)
ONE_HOT_ROUTES, ROUTE_DIMENSIONS = 64, 24


@dataclass(frozen=True)
class Settings:
    """`k=0` chooses k on the last quarter of the history. `records` is one of RECORDS."""

    k: int = setting(0, 0, 1000)
    records: str = "consolidated"


@storable("occupancy-places")
@dataclass(frozen=True)
class Places:
    """Puts trains where distance means difference: a corner per route, the clock as a circle, and stops in 0..1."""

    routes: pl.DataFrame
    corners: np.ndarray
    stops_range: float

    @classmethod
    def fit(cls, records: pl.DataFrame, seed: int) -> "Places":
        routes = records.select("origin", "destination").unique().sort(pl.all())
        # Random directions lie about as far apart as one-hot corners do, in far fewer columns.
        directions = np.random.default_rng(seed).normal(size=(routes.height, ROUTE_DIMENSIONS))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        corners = np.eye(routes.height) if routes.height <= ONE_HOT_ROUTES else directions
        return cls(routes, np.vstack([corners, 0 * corners[:1]]), max(float(np.ptp(records["stops"].to_numpy())), 1))

    def of(self, records: pl.DataFrame) -> np.ndarray:
        found = records.join(self.routes.with_row_index(), on=self.routes.columns, how="left", maintain_order="left")
        angle = records["departure"].to_numpy() * 2 * np.pi / DAY_MIN
        corners = self.corners[found["index"].fill_null(self.routes.height).to_numpy()]
        return np.column_stack([corners, np.cos(angle) / 2, np.sin(angle) / 2, records["stops"] / self.stops_range])


@storable("occupancy-knn")
@dataclass(frozen=True)
class Knn:
    """The paper gives no interval. Here it is `margin` either side, which held 80% of the last quarter's outcomes."""

    places: Places
    neighbours: Neighbours
    margin: float = 0.0

    @classmethod
    def of(cls, records: pl.DataFrame, k: int, seed: int, margin: float = 0.0) -> "Knn":
        # A train's days tie for distance. Unshuffled, its earliest would always win.
        records = records.sample(fraction=1, shuffle=True, seed=seed)
        places = Places.fit(records, seed)
        return cls(
            places,
            fit_neighbours(places.of(records), records["load_factor"].to_numpy(), k=k, standardise=False),
            margin,
        )

    def running_means(self, days: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """For each distinct train, the mean of its 1, 2 … k nearest records; and which of them each row is."""
        distinct = days.select(INPUTS).unique(maintain_order=True)
        row = days.select(INPUTS).join(distinct.with_row_index(), on=INPUTS, maintain_order="left")["index"]
        outcomes = self.neighbours.outcomes[self.neighbours.nearest(self.places.of(distinct))]
        return outcomes.cumsum(axis=1) / np.arange(1, outcomes.shape[1] + 1), row.to_numpy()

    def quantiles(self, days: pl.DataFrame) -> np.ndarray:
        means, row = self.running_means(days)
        return (means[row, -1:] + self.margin * np.array([-1, 0, 1])).clip(0)


def fit(days: pl.DataFrame, settings: Settings, seed: int, country: str | None) -> tuple[Knn, dict[str, float]]:
    k, margin = choose_k(days, settings, seed)
    records = training_records(days, settings.records, seed)
    return Knn.of(records, k, seed, margin), {"k": min(k, records.height), "records": records.height}


def choose_k(days: pl.DataFrame, settings: Settings, seed: int) -> tuple[int, float]:
    """The k that does best on the last quarter of the days, and the error that 80% of them stay within."""
    if days["date"].n_unique() < 2:
        return settings.k or 1, float(days["load_factor"].to_numpy().std())
    earlier = pl.col("date") < first_test_day(days["date"])
    later, tried = days.filter(~earlier), (settings.k,) if settings.k else TRIED_K
    trial = Knn.of(training_records(days.filter(earlier), settings.records, seed), max(tried), seed)
    means, row = trial.running_means(later)
    misses = {k: np.abs(means[row, min(k, means.shape[1]) - 1] - later["load_factor"].to_numpy()) for k in tried}
    best = min(misses, key=lambda k: misses[k].mean())
    return best, conformal(misses[best], 0.8)


def training_records(days: pl.DataFrame, kind: str, seed: int) -> pl.DataFrame:
    """raw: every day. versions: a record per train and version. resampled: those, with each train cut at random to the
    usual train's number. consolidated: merged by the thresholds found in them. preset: by the published ones."""
    from railcast.occupancy.consolidating import merge
    from railcast.occupancy.gathering import gather
    from railcast.occupancy.limits import find_limits

    if kind not in RECORDS:
        raise InputError("The setting records cannot be '{value}'. Choose from: {known}.", value=kind, known=RECORDS)
    if kind == "raw":
        return days.select(*INPUTS, "load_factor")
    records = gather(days)
    if kind == "versions":
        return records.frame
    if kind == "resampled":
        usual = np.ceil(np.median(records.frame["train"].unique_counts()))
        shuffled = records.frame.sample(fraction=1, shuffle=True, seed=seed)
        return shuffled.filter(pl.int_range(pl.len()).over("train") < usual)
    return merge(records, find_limits(records, preset="china-railway" if kind == "preset" else None))[0]
