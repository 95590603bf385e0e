"""The road ahead of each train asked about, and where the train stands on it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from railcast.delay.events import Events
from railcast.delay.history import DAY_MASK, History
from railcast.delay.questions import Questions
from railcast.delay.spans import Spans, pick
from railcast.delay.usual import USUALLY_MEASURED, Usual


@dataclass(frozen=True, eq=False)
class Outlook:
    """All that a model may know: a history, the events and the questions. A row per question and event ahead."""

    history: History
    events: Events
    questions: Questions

    @cached_property
    def rows(self) -> Spans:
        return self.questions.ahead(self.events)

    @property
    def event(self) -> np.ndarray:
        return self.rows.index

    @property
    def question(self) -> np.ndarray:
        return self.rows.owner

    @cached_property
    def _views(self) -> tuple[np.ndarray, np.ndarray]:
        """Questions about one run on one day see the same history."""
        return np.unique(self.questions.run << 16 | self.questions.open_day, return_inverse=True)

    @cached_property
    def usual(self) -> Usual:
        return Usual.of(self.history, self.events, self._views[0] >> 16, self._views[0] & DAY_MASK)

    def in_usual(self, event: np.ndarray) -> np.ndarray:
        """Where an event of each question's run stands in `usual`. -1 stays -1."""
        runs, view = self.usual.runs, self._views[1]
        return np.where(event >= 0, event - runs.start[view] + runs.first[view], -1)

    @cached_property
    def item(self) -> np.ndarray:
        """Where each row stands in `usual`."""
        return self.in_usual(self.rows.start)[self.question] + self.rows.position

    @cached_property
    def share(self) -> np.ndarray:
        return self.usual.share[self.item]

    @cached_property
    def usually_measured(self) -> np.ndarray:
        return self.share >= USUALLY_MEASURED

    @cached_property
    def now(self) -> np.ndarray:
        """Per question: its moment, or the time of an assumed event if that is later."""
        return np.maximum(self.questions.moment, pick(self.events.actual, self.questions.last, 0))

    @cached_property
    def last_delay(self) -> np.ndarray:
        return self.questions.last_delay(self.events)[self.question]

    @cached_property
    def overdue(self) -> np.ndarray:
        """The delay that the event would have if it happened now."""
        return (self.now[self.question] - self.events.planned[self.event]) / 60

    @cached_property
    def next_measured(self) -> np.ndarray:
        """Per question: the row of its next usually measured event, or -1."""
        return self.rows.coming(self.usually_measured)[self.rows.first]

    @cached_property
    def carried(self) -> np.ndarray:
        """The last delay, or from the next usually measured point onwards the time overdue there if that is greater."""
        first = self.next_measured[self.question]
        beyond = np.where(np.arange(len(first)) >= first, first, -1)
        return np.fmax(self.last_delay, pick(self.overdue, beyond))

    @cached_property
    def minutes_ahead(self) -> np.ndarray:
        """How long until the event, at the carried delay."""
        return np.maximum(self.carried - self.overdue, 0)

    @cached_property
    def outcome(self) -> np.ndarray:
        """The delay that came about, or NaN: for fitting and scoring only."""
        return self.events.delay[self.event]
