"""How many other trains are planned on a trip's route while it runs."""

from itertools import pairwise

import numpy as np
import polars as pl

from railcast.tables.network import first_call

COUNTS = [
    f"{priority}_priority_{direction}"
    for priority in ("same", "higher", "lower")
    for direction in ("same_way", "opposing")
]
PAIRS_PER_BLOCK = 1_000_000


def conflict_counts(calls: pl.DataFrame) -> pl.DataFrame:
    """The six COUNTS for each run of `calls`, in order. `calls` is a plan as `tables.legs` gives it.

    Another train counts, once, if it is planned on a section of this trip's route at some moment between this trip's
    planned departure and arrival. One that shares sections in both directions counts as going the same way.
    """
    legs = (
        calls.with_columns(trip=first_call().cum_sum().cast(pl.Int64) - 1)
        .drop_nulls("section")
        .select("trip", "section", "forward", "priority", pl.col("planned_departure", "next_arrival").dt.epoch("s"))
    )
    trips = legs.group_by("trip", maintain_order=True).agg(
        pl.col("priority").first(), pl.col("planned_departure").min(), pl.col("next_arrival").max()
    )
    trip, section, forward, _, enters, leaves = (column.to_numpy() for column in legs)
    _, priority, starts, ends = (column.to_numpy() for column in trips)

    # With each section on a stretch of the time axis of its own, one search finds the legs that may overlap a trip.
    offset = section * (leaves.max() - enters.min() + 1)
    order = np.argsort(offset + enters)
    other_trip, other_forward, other_leaves = trip[order], forward[order], (offset + leaves)[order]
    opens = offset + starts[trip]
    first = np.searchsorted(np.maximum.accumulate(other_leaves), opens, side="right")
    found = np.maximum(np.searchsorted((offset + enters)[order], offset + ends[trip]) - first, 0)

    counts = np.zeros(trips.height * len(COUNTS), np.int64)
    for block in _blocks(trip, found):
        own = np.repeat(np.arange(block.start, block.stop), found[block])
        other = np.arange(len(own)) + np.repeat(first[block] - (found[block].cumsum() - found[block]), found[block])
        meets = (other_leaves[other] > opens[own]) & (other_trip[other] != trip[own])
        own, other = own[meets], other[meets]
        pairs = np.sort((trip[own] * trips.height + other_trip[other]) * 2 + (forward[own] != other_forward[other]))
        pairs = pairs[np.diff(pairs // 2, prepend=-1) > 0]
        ours, theirs = np.divmod(pairs // 2, trips.height)
        rank = (priority[theirs] < priority[ours]) + 2 * (priority[theirs] > priority[ours])
        counts += np.bincount(ours * len(COUNTS) + rank * 2 + pairs % 2, minlength=len(counts))
    return pl.DataFrame(counts.reshape(-1, len(COUNTS)), COUNTS, orient="row")


def _blocks(trip: np.ndarray, found: np.ndarray) -> list[slice]:
    """Slices of whole trips' legs, with few enough pairs each to bound the memory."""
    full = np.searchsorted(found.cumsum(), np.arange(PAIRS_PER_BLOCK, found.sum(), PAIRS_PER_BLOCK))
    cuts = np.unique([0, *np.searchsorted(trip, trip[full]), len(trip)])
    return [slice(start, stop) for start, stop in pairwise(cuts)]
