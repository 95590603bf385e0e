"""Keeping the delay model's history in step with the days that the store holds."""

import threading
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from typing import Any

import polars as pl

from railcast import delay
from railcast.delay.history import WINDOW_DAYS
from railcast.live.store import EventStore

BLOCK_ROWS = 200_000
# A day's history includes the ends of runs that began on the days before.
OVERLAP = timedelta(days=2)


class Memory:
    """`model` is the fitted model with the stored days folded in, as `delay predict` folds in its file's."""

    def __init__(self, store: EventStore, fitted: Any) -> None:
        self.model, self._store = fitted, store
        self._fitted: Any = None
        self._open_day = date.min
        self._changed: list[date] = []
        self._lock = threading.Lock()

    @property
    def caught_up(self) -> bool:
        return self._fitted is not None

    def changed(self, day: date) -> None:
        """Records of this service day changed after it had gone into the history."""
        with self._lock:
            self._changed.append(day)

    def step(self, fitted: Any, now: datetime) -> None:
        open_day, noted = delay.history_day(now), len(self._changed)
        if fitted is self._fitted and open_day == self._open_day and not noted:
            return
        remembered = [day for day in self._store.dates() if day < open_day][-WINDOW_DAYS:]
        model, first = fitted, min(remembered, default=open_day)
        if fitted is self._fitted:
            model, first = self.model, max(first, min([self._open_day, *self._changed]))
        for block in _blocks(self._store.days(first - OVERLAP, open_day, further=())):
            model = model.remember(delay.Events.of(block), now)
        self.model, self._fitted, self._open_day = model, fitted, open_day
        with self._lock:
            del self._changed[:noted]


def _blocks(days: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Days end to end. A block begins with the earlier days that run into it, so each calendar day is whole in one."""
    block: list[pl.DataFrame] = []
    new_rows = 0
    for day in days:
        if new_rows >= BLOCK_ROWS:
            yield pl.concat(block, rechunk=True)
            runs_into = (pl.max_horizontal("planned_arrival", "planned_departure").dt.date() >= day["date"][0]).any()
            block, new_rows = [earlier for earlier in block if earlier.select(runs_into).item()], 0
        block.append(day)
        new_rows += day.height
    if block:
        yield pl.concat(block, rechunk=True)
