"""What recent days were like, per train, point and link: the bounded summary that a model keeps.

A day's entry holds the events planned on that day and measured before 03:00 on the next. A forecast reads only the
entries that had closed by its moment, so a history may hold later days without leaking them.
"""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Self

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from railcast.delay.events import Events, joint_key
from railcast.delay.spans import Spans, pick
from railcast.storable import storable
from railcast.tables.times import DAY_S

WINDOW_DAYS = 56
CLOSES_S = 3 * 3600
LATE_MIN = 2.5
DAY_MASK = 0xFFFF


def history_day(moment: datetime) -> date:
    """The first day that is still open at this moment, by the railway's clock."""
    return (moment.replace(tzinfo=None) - timedelta(seconds=CLOSES_S)).date()


def open_day(wall: np.ndarray) -> np.ndarray:
    """`history_day` for seconds on the local clock, as days since 1970."""
    return (wall - CLOSES_S) // DAY_S


@storable("delay-ledger")
@dataclass(frozen=True)
class Ledger:
    """Figures per key and day. A cell is a key with the day in its last 16 bits. Figure 0 counts measurements."""

    cells: np.ndarray
    figures: np.ndarray

    @classmethod
    def of(cls, cells: np.ndarray, figures: np.ndarray) -> Self:
        """Of entries for the same cell, the one with more measurements counts, or else the later one."""
        order = np.argsort(cells, kind="stable")
        cells, counts = cells[order], figures[order, 0]
        twin = np.flatnonzero(cells[1:] == cells[:-1])
        keep = np.ones(len(cells), dtype=bool)
        keep[twin + (counts[twin + 1] < counts[twin])] = False
        return cls(cells[keep], figures[order[keep]].astype(np.float16))

    def merged(self, newer: Self) -> Self:
        return self.of(np.concatenate([self.cells, newer.cells]), np.concatenate([self.figures, newer.figures]))

    def since(self, day: int) -> Self:
        keep = self.cells & DAY_MASK >= day
        return type(self)(self.cells[keep], self.figures[keep])

    def windows(self, keys: np.ndarray, days: np.ndarray, end: np.ndarray) -> np.ndarray:
        """Figures × keys × days: each key's entries on the WINDOW_DAYS of `days` before position `end`, or NaN."""
        distinct, row = np.unique(keys & ~DAY_MASK, return_inverse=True)
        low, high = end.min() - WINDOW_DAYS, end.max()
        table = np.full((self.figures.shape[1], len(distinct), high - low), np.nan, dtype=np.float32)
        wanted = days[max(low, 0) : high]
        if len(wanted):
            entries = Spans(*(np.searchsorted(self.cells, distinct + day) for day in (wanted[0], wanted[-1] + 1)))
            column = np.searchsorted(days, self.cells[entries.index] & DAY_MASK) - low
            table[:, entries.owner, column] = self.figures[entries.index].T
        return sliding_window_view(table, WINDOW_DAYS, axis=2)[:, row, end - end.min()]


@storable("delay-history")
@dataclass(frozen=True)
class History:
    """`days` are those with any record. The ledgers' figures, after the count of measurements, are:

    trains: the delay of one train at one point.
    points: the share of events measured, and their typical delay. Each kind of event has an entry too.
    links: from one measured point to the next, the shortest and typical minutes taken, and the typical minutes lost by
    all trains and by late ones.
    """

    days: np.ndarray
    trains: Ledger
    points: Ledger
    links: Ledger

    @classmethod
    def of(cls, events: Events, before: int = DAY_MASK) -> Self:
        """The entries of these events, for the days before `before`."""
        day = planned_day(events)
        closes = (day + 1) * DAY_S + CLOSES_S + events.planned - events.wall
        # A run that nobody heard of says nothing about which points are measured.
        kept = np.flatnonzero((events.first_report[events.run] < closes) & (day < before))
        measured = (events.actual < closes)[kept]
        delay = np.where(measured, events.delay[kept], np.nan)

        def cells(keys: np.ndarray) -> np.ndarray:
            return keys & ~DAY_MASK | day[kept]

        points = pl.DataFrame({"delay": delay}, nan_to_null=True)
        points = pl.concat(points.with_columns(cell=cells(key[kept])) for key in (events.point, joint_key(events.kind)))
        start = events.before[kept]
        links = pl.DataFrame(
            {
                "cell": cells(joint_key(events.point[start], events.point[kept])),
                "taken": (events.actual[kept] - events.actual[start]) / 60,
                "lost": events.step[kept],
                "late": pick(events.delay, start) > LATE_MIN,
            }
        ).filter(measured & (start >= 0))
        late_by, taken, lost = pl.col("delay"), pl.col("taken"), pl.col("lost")
        lost_late = pl.when("late").then(lost)
        return cls(
            np.unique(day[kept]),
            Ledger.of(cells(events.own[kept]), np.column_stack([measured, delay])),
            _daily(points, late_by.count(), late_by.is_not_null().mean(), _typical(late_by)),
            _daily(links, pl.len(), taken.min(), _typical(taken), _typical(lost), _typical(lost_late)),
        )

    @classmethod
    def empty(cls) -> Self:
        none = np.zeros(0, dtype=np.int64)
        return cls(none, *(Ledger.of(none, np.zeros((0, figures))) for figures in (2, 3, 5)))

    def merged(self, newer: Self) -> Self:
        if not len(newer.days):
            return self
        ledgers = (getattr(self, name).merged(getattr(newer, name)) for name in ("trains", "points", "links"))
        return type(self)(np.union1d(self.days, newer.days), *ledgers)

    def trimmed(self, day: int) -> Self:
        """Without what no forecast needs once `day` is the open day."""
        first = int(np.searchsorted(self.days, day)) - WINDOW_DAYS
        if first <= 0:
            return self
        ledgers = (ledger.since(self.days[first]) for ledger in (self.trains, self.points, self.links))
        return type(self)(self.days[first:], *ledgers)


def planned_day(events: Events) -> np.ndarray:
    return events.wall // DAY_S


def _typical(minutes: pl.Expr) -> pl.Expr:
    """A mean that outliers cannot move far. Unlike a median, it sees changes finer than the clock's step."""
    return minutes.median() + (minutes - minutes.median()).clip(-1.5, 1.5).mean()


def _daily(rows: pl.DataFrame, *figures: pl.Expr) -> Ledger:
    table = rows.group_by("cell").agg(figure.cast(pl.Float32).alias(str(n)) for n, figure in enumerate(figures))
    # Figures are kept in 16 bits.
    return Ledger.of(table["cell"].to_numpy(), table.drop("cell").to_numpy().clip(-60_000, 60_000))
