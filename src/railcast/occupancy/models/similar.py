"""How alike two trains are, so that one with little or no record can borrow from the others."""

import numpy as np
import polars as pl

from railcast.occupancy.versions import shift_min
from railcast.tables.times import DAY_MIN

# Departures this far apart are about a third as alike as two at the same time.
ALIKE_MIN, SAME_TRAIN_MIN = 120, 180
# What is left of a likeness for each difference.
OTHER_CLASS, OTHER_END, OTHER_HOUR, OTHER_ROUTE, RETURN_TRIP = 0.05, 0.05, 0.03, 0.5, 0.05
PROVEN_DAYS = 14
PAIRS_AT_ONCE = 2_000_000


def closest(versions: pl.DataFrame, known: pl.DataFrame) -> pl.DataFrame:
    """For each version: `known`, the row number there of its service's nearest version, and `continuity`, from 1 if
    they are the same to 0 if the train is new or changed beyond recognition."""
    pairs = versions.with_row_index().join(known.with_row_index("known"), on="service", how="left", suffix="_known")
    ends = [
        pl.when(pl.col(end) == pl.col(f"{end}_known")).then(1).otherwise(OTHER_ROUTE)
        for end in ("origin", "destination")
    ]
    continuity = (-((shift_min("departure_known", "departure") / SAME_TRAIN_MIN) ** 2)).exp() * ends[0] * ends[1]
    pairs = pairs.select(
        "index", "known", continuity=continuity.fill_null(0), stops=(pl.col("stops") - pl.col("stops_known")).abs()
    )
    pairs = pairs.sort("index", "continuity", "stops", "known", descending=[False, True, False, False])
    return pairs.filter(pl.col("index").is_first_distinct()).select("known", "continuity")


def borrowed(versions: pl.DataFrame, trains: pl.DataFrame, values: np.ndarray) -> np.ndarray:
    """For each version, the mean of the other trains' rows of `values`, weighted by likeness. Zeros if there are none.

    `trains` has a row per service: its latest version, and the `days` it has run.
    """
    both = pl.concat([frame.select("service", "class", "origin", "destination") for frame in (versions, trains)])
    stations = pl.concat([both["origin"], both["destination"]]).rank("dense").to_numpy().reshape(2, -1)
    departure, stops = (np.concatenate([versions[name], trains[name]]) for name in ("departure", "stops"))
    named = both.select(pl.col("service", "class").rank("dense")).to_numpy().T
    facts = np.vstack([named, stations, departure % DAY_MIN, np.log1p(stops)]).astype(np.float32)
    wanted, others = facts[:, : versions.height, None], facts[:, versions.height :]
    proven = (trains["days"] / (trains["days"] + PROVEN_DAYS)).to_numpy()
    step, parts = max(PAIRS_AT_ONCE // trains.height, 1), [values[:0]]
    for start in range(0, versions.height, step):
        weights = _likeness(wanted[:, start : start + step], others) * proven
        parts.append(weights @ values / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))
    return np.vstack(parts)


def _likeness(wanted: np.ndarray, others: np.ndarray) -> np.ndarray:
    service, kind, origin, destination = wanted[:4] == others[:4, None]
    gap, stops = np.abs(wanted[4:] - others[4:, None])
    returning = (wanted[2] == others[3]) & (wanted[3] == others[2])
    route = (origin + np.float32(OTHER_END)) * (destination + np.float32(OTHER_END)) + np.float32(
        RETURN_TRIP
    ) * returning
    hour = np.exp(-((np.minimum(gap, DAY_MIN - gap) / ALIKE_MIN) ** 2)) + OTHER_HOUR
    return route * hour * np.exp(-2 * stops) * (kind + np.float32(OTHER_CLASS)) * ~service
