"""Which runs are forecast as of which moments."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from railcast.delay.events import Events, wall_seconds
from railcast.delay.history import open_day
from railcast.delay.spans import Spans, pick

# A run that never reports its last event is given up this long after its planned end.
GIVEN_UP_S = 14 * 3600
DUE_SOON_MIN = 5
BATCH_EVENTS = 60_000


@dataclass(frozen=True)
class Questions:
    """Each has a run, a moment, the furthest event known by then (or -1), and the day that its history ends before."""

    run: np.ndarray
    moment: np.ndarray
    last: np.ndarray
    open_day: np.ndarray

    @classmethod
    def of(cls, events: Events, run: np.ndarray, moment: np.ndarray) -> Self:
        return cls(run, moment, events.last_known(run, moment), open_day(wall_seconds(as_times(moment, events.zone))))

    def __len__(self) -> int:
        return len(self.run)

    def __getitem__(self, which: np.ndarray | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    def ahead(self, events: Events) -> Spans:
        """The events that each question is about."""
        return Spans(np.where(self.last >= 0, self.last + 1, events.runs.start[self.run]), events.runs.stop[self.run])

    def last_delay(self, events: Events) -> np.ndarray:
        return pick(events.delay, self.last, 0)

    def batches(self, events: Events) -> Iterator[Self]:
        """In parts small enough for their arrays to stay in the processor's cache."""
        ahead = self.ahead(events)
        edges = [*np.flatnonzero(np.diff(ahead.first // BATCH_EVENTS, prepend=-1)), len(self)]
        return (self[start:stop] for start, stop in pairwise(edges))


def as_times(moments: np.ndarray, zone: str | None) -> pl.Series:
    times = pl.Series(np.rint(moments).astype(np.int64) * 1_000_000).cast(pl.Datetime("us"))
    return times if zone is None else times.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


def current(events: Events, moments: np.ndarray, within_min: float, runs: np.ndarray | None = None) -> Questions:
    """At each of the rising `moments`: every run that is under way, overdue to start, or due within so many minutes."""
    runs = np.arange(len(events.due)) if runs is None else runs
    begins = np.minimum(events.due[runs] - round(within_min * 60), events.first_report[runs])
    ends = np.minimum(events.reported[events.runs.stop[runs] - 1], events.due_to_end[runs] + GIVEN_UP_S)
    first = np.searchsorted(moments, begins)
    pairs = Spans(first, np.maximum(np.searchsorted(moments, ends), first))
    order = np.argsort(pairs.index, kind="stable")
    return Questions.of(events, runs[pairs.owner[order]], moments[pairs.index[order]])


def sampled(
    events: Events, runs: np.ndarray, count: int, rng: np.random.Generator, early_share: float = 0
) -> Questions:
    """About `count` questions with a known answer, spread evenly over the time that these runs were under way.

    `early_share` of them are moved to a moment up to half a day before their run was due.
    """
    last_report = np.maximum.reduceat(np.where(events.measured, events.actual, 0), events.runs.start)[runs]
    begins = np.minimum(events.due[runs] - DUE_SOON_MIN * 60, events.first_report[runs])
    length = np.maximum(np.minimum(last_report, events.due_to_end[runs] + GIVEN_UP_S) - begins, 0)
    elapsed = np.cumsum(length)
    # More than a question a minute would only repeat itself.
    count = min(count, int(length.sum()) // 60)
    drawn = ((np.arange(count) + rng.random(count)) * (length.sum() / max(count, 1))).astype(np.int64)
    which = np.searchsorted(elapsed, drawn, side="right")
    moment = begins[which] + drawn - (elapsed - length)[which]
    notice = np.exp(rng.uniform(np.log(60), np.log(12 * 3600), count)).astype(np.int64)
    moment = np.where(rng.random(count) < early_share, begins[which] - notice, moment)
    order = np.argsort(moment, kind="stable")
    return Questions.of(events, runs[which[order]], moment[order])
