"""Running records as flat arrays, one item per planned arrival or departure."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Self

import numpy as np
import polars as pl

from railcast.delay.spans import Spans, known, pick
from railcast.delay.timeline import NEVER, TIME_BITS, Timeline
from railcast.tables.runs import EVENTS, RUN, starts_run


def seconds(times: pl.Series) -> np.ndarray:
    """Instants as seconds since 1970, and NEVER for none."""
    return times.dt.epoch("s").fill_null(NEVER).to_numpy()


def wall_seconds(times: pl.Series) -> np.ndarray:
    """The same by the local clock, for days and hours."""
    return seconds(times.dt.replace_time_zone(None))


def name_keys(names: pl.Series) -> np.ndarray:
    """A number for each name that is the same in every file and release, so that no list of names is kept."""
    distinct = names.unique()
    keys = [int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), "big", signed=True) for name in distinct]
    return np.array(keys, dtype=np.int64)[names.cast(pl.Enum(distinct)).to_physical().to_numpy()]


def joint_key(*parts: np.ndarray) -> np.ndarray:
    """One key from several, in order. Stored histories depend on this arithmetic."""
    key = np.zeros(len(parts[0]), dtype=np.int64)
    for part in parts:
        key = (key ^ (key >> 29) ^ part) * 0x2545F4914F6CDD1D + 1
    return key


@dataclass(frozen=True, eq=False)
class Events:
    """The events of every call that is not cancelled, in order of run and travel.

    `frame` has date, train, run, seq, station, event, stop, planned and actual. In the arrays, times are seconds,
    `reported` is when the actual time became known, and `call` is the row in `calls`, the running records.
    """

    calls: pl.DataFrame
    frame: pl.DataFrame
    call: np.ndarray
    runs: Spans
    departs: np.ndarray
    planned: np.ndarray
    actual: np.ndarray
    reported: np.ndarray

    @classmethod
    def of(cls, runs: pl.DataFrame) -> Self:
        """From running records as the reader gives them."""
        has = runs.select(pl.col(f"planned_{event}").is_not_null() & ~pl.col("cancelled") for event in EVENTS)
        call, side = np.nonzero(has.to_numpy())
        either = call + side * runs.height
        frame = runs.select(*RUN, "seq", "station", "stop")[call].with_columns(
            pl.Series("event", EVENTS).gather(side),
            *(
                pl.concat([runs[f"{time}_{event}"] for event in EVENTS]).gather(either).alias(time)
                for time in ("planned", "actual")
            ),
        )
        edges = np.append(np.flatnonzero(frame.select(starts_run()).to_series().to_numpy()), frame.height)
        actual = seconds(frame["actual"])
        spans = Spans(edges[:-1], edges[1:])
        return cls(runs, frame, call, spans, side == 1, seconds(frame["planned"]), actual, actual)

    def __len__(self) -> int:
        return self.frame.height

    @property
    def zone(self) -> str | None:
        return getattr(self.frame["planned"].dtype, "time_zone", None)

    @property
    def run(self) -> np.ndarray:
        return self.runs.owner

    @cached_property
    def measured(self) -> np.ndarray:
        return self.actual != NEVER

    @cached_property
    def delay(self) -> np.ndarray:
        """Minutes late, or NaN. It holds the future too: read it only at events known by the moment in hand."""
        return np.where(self.measured, (self.actual - self.planned) / 60, np.nan).astype(np.float32)

    @cached_property
    def stops(self) -> np.ndarray:
        return self.frame["stop"].to_numpy()

    @cached_property
    def wall(self) -> np.ndarray:
        return wall_seconds(self.frame["planned"])

    @cached_property
    def service_day(self) -> np.ndarray:
        return self.frame["date"].cast(pl.Int64).to_numpy()

    @cached_property
    def station(self) -> np.ndarray:
        return name_keys(self.frame["station"])

    @cached_property
    def kind(self) -> np.ndarray:
        """Arrival or departure, at a stop or a passing point: 0 to 3."""
        return self.departs * 2 + self.stops

    @cached_property
    def point(self) -> np.ndarray:
        """The key of a kind of event at a station."""
        return joint_key(self.station, self.kind)

    @cached_property
    def trains(self) -> pl.Series:
        """Each run's train number."""
        return self.frame["train"].gather(self.runs.start)

    @cached_property
    def own(self) -> np.ndarray:
        """The key of this train at this point. A second visit, or a second run that day, has its own."""
        train = name_keys(self.trains)[self.run]
        key = joint_key(train, self.point)
        visit = pl.DataFrame({"key": joint_key(key, self.service_day)}).select(pl.col("key").cum_count().over("key"))
        return joint_key(key, visit.to_series().to_numpy().astype(np.int64))

    @cached_property
    def track(self) -> np.ndarray:
        """The key of an event at a station in one direction: by the station before it, or after it if it departs."""
        beside = np.clip(np.arange(len(self)) + self.departs * 2 - 1, 0, len(self) - 1)
        return joint_key(self.station, self.departs, np.where(self.run[beside] == self.run, self.station[beside], 0))

    @cached_property
    def before(self) -> np.ndarray:
        """For a measured event, the nearest earlier one of its run that was known by then, or -1."""
        earlier = self.runs.latest(self.measured)
        before = np.where(self.measured, earlier, -1)
        doubtful = np.flatnonzero(before >= 0)
        while len(
            doubtful := doubtful[(before[doubtful] >= 0) & (self.actual[before[doubtful]] > self.actual[doubtful])]
        ):
            before[doubtful] = earlier[before[doubtful]]
        return before

    @cached_property
    def step(self) -> np.ndarray:
        """Minutes lost since the event `before`."""
        return self.delay - pick(self.delay, self.before)

    @cached_property
    def reached(self) -> np.ndarray:
        """The run, and from when it was known to have reached this event or a later one, as one rising number."""
        return np.minimum.accumulate(((self.run << TIME_BITS) + self.reported)[::-1])[::-1].copy()

    def runs_of(self, trains: list[str]) -> np.ndarray:
        """The runs of these train numbers."""
        return np.flatnonzero(self.trains.is_in([str(train) for train in trains]).to_numpy())

    def last_known(self, run: np.ndarray, moment: np.ndarray) -> np.ndarray:
        """The furthest event of each run reported by its moment, or -1."""
        last = np.searchsorted(self.reached, (run << TIME_BITS) + moment, side="right") - 1
        return np.where(last >= self.runs.start[run], last, -1)

    @cached_property
    def due(self) -> np.ndarray:
        """Each run's earliest planned time."""
        return np.minimum.reduceat(self.planned, self.runs.start)

    @cached_property
    def due_to_end(self) -> np.ndarray:
        return np.maximum.reduceat(self.planned, self.runs.start)

    @cached_property
    def first_report(self) -> np.ndarray:
        """When each run was first heard of, or NEVER."""
        return self.reached[self.runs.start] & NEVER

    @cached_property
    def timeline(self) -> Timeline:
        """The measured events by their actual time."""
        return Timeline.of(np.zeros(len(self), dtype=np.int64), self.actual, self.measured)

    @cached_property
    def passed(self) -> Timeline:
        """The measured events of each track by their actual time."""
        return Timeline.of(self.track, self.actual, self.measured)

    @cached_property
    def passed_station(self) -> Timeline:
        return Timeline.of(self.station, self.actual, self.measured)

    @cached_property
    def queue(self) -> Timeline:
        """The events of each track by their planned time."""
        return Timeline.of(self.track, self.planned, np.ones(len(self), dtype=bool))

    @cached_property
    def terminating(self) -> Timeline:
        """The runs that end at each station, by their planned time."""
        return Timeline.of(self.station, self.planned, np.arange(len(self)) == self.runs.stop[self.run] - 1)

    @cached_property
    def lateness(self) -> np.ndarray:
        """Running totals along `timeline` of seconds late and seconds lost, each held to what is ordinary."""
        order = self.timeline.event[1:-1]
        minutes = np.column_stack([self.delay[order].clip(-5, 30), known(self.step[order]).clip(-3, 6)])
        return np.vstack([[0, 0], np.rint(minutes * 60).astype(np.int64).cumsum(axis=0)])
