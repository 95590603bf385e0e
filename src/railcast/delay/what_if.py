"""Forecasts as if a train left a station so many minutes late.

No record shows a delay that was known before it happened, so no model can have learned what one does to other trains.
That part is a rule: trains keep their order and their distance. The model forecasts each train onwards from there.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from railcast.delay.answers import answers
from railcast.delay.events import Events
from railcast.delay.forecaster import Forecaster, in_order
from railcast.delay.history import History
from railcast.delay.inputs import HEADWAY_MIN
from railcast.delay.models.base import P50
from railcast.delay.outlook import Outlook
from railcast.delay.questions import Questions, current
from railcast.delay.timeline import NEVER

# Trains due this long after an assumed event may still be held up by it.
KNOCK_ON_MIN = 180
SMALLEST_HOLD_MIN = 0.5
MOST_ROUNDS = 100


@dataclass(frozen=True)
class WhatIf:
    """`assumed` gives minutes of delay by the number of the event."""

    forecaster: Forecaster
    history: History
    events: Events
    moment: int
    assumed: dict[int, float]

    def forecast(self, within_min: float, late_min: float, explain: bool) -> pl.DataFrame:
        """The usual trains and any others that are affected, with `effect_min`: how far each median has moved."""
        events, moments = self.events, np.array([self.moment])
        notice = (events.planned[list(self.assumed)].max() - self.moment) / 60 + max(self.assumed.values())
        outlook = Outlook(self.history, events, current(events, moments, max(notice + KNOCK_ON_MIN, within_min)))
        plain = self.forecaster.quantiles(outlook)
        delay = self._knocked_on(outlook, plain, self._assuming(outlook, plain))

        run, effect = events.run[outlook.event], delay[:, P50] - plain[:, P50]
        shown = np.r_[current(events, moments, within_min).run, events.run[list(self.assumed)], run[effect != 0]]
        table = answers(self.forecaster, outlook, delay, late_min, explain, effect)
        return table.with_columns(effect_min=effect.round(2) + 0.0).filter(np.isin(run, shown))

    def _assuming(self, outlook: Outlook, plain: np.ndarray) -> np.ndarray:
        delay, planned = plain.copy(), self.events.planned[outlook.event]
        for event, minutes in sorted(self.assumed.items()):
            leading = (self.events.run[outlook.event] == self.events.run[event]) & (outlook.event <= event)
            latest = minutes + (self.events.planned[event] - planned[leading, None]) / 60
            delay[leading] = np.minimum(delay[leading], latest)
            delay[outlook.event == event] = minutes
            rows, onwards = self._onwards(outlook, delay, np.array([event]), np.array([minutes]))
            delay[rows] = onwards
        return delay

    def _knocked_on(self, outlook: Outlook, plain: np.ndarray, delay: np.ndarray) -> np.ndarray:
        """Holds each train at its first conflict, forecasts it from there, and looks again."""
        planned = self.events.planned[outlook.event] / 60
        before, leader = planned + plain[:, P50], _leaders(outlook, planned + plain[:, P50])
        distance = np.minimum(before - before[leader], HEADWAY_MIN)
        free = leader >= 0
        for event in self.assumed:
            free &= (self.events.run[outlook.event] != self.events.run[event]) | (outlook.event > event)
        for _ in range(MOST_ROUNDS):
            earliest = (planned + delay[:, P50])[leader] + distance
            held_to = np.minimum(earliest, before + self.forecaster.longest_hold_min) - planned
            first = outlook.rows.coming(free & (held_to > delay[:, P50] + SMALLEST_HOLD_MIN))[outlook.rows.first]
            if not len(held := first[first >= 0]):
                break
            delay[held] += (held_to[held] - delay[held, P50])[:, None]
            rows, onwards = self._onwards(outlook, delay, outlook.event[held], held_to[held])
            delay[rows] = np.maximum(delay[rows], onwards)
        return in_order(outlook, delay)

    def _onwards(
        self, outlook: Outlook, delay: np.ndarray, last: np.ndarray, minutes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows after each of the events `last`, and their forecast had the train been reported there so late."""
        events, reached = self.events, np.full(len(self.events.due), -1)
        reached[events.run[last]] = last
        leading = outlook.event <= reached[events.run[outlook.event]]
        actual = np.where(events.actual <= self.moment, events.actual, NEVER)
        actual[outlook.event[leading]] = events.planned[outlook.event[leading]] + np.rint(delay[leading, P50] * 60)
        actual[last] = events.planned[last] + np.rint(minutes * 60)
        world = replace(
            events, actual=actual, reported=np.where(actual != NEVER, np.minimum(actual, self.moment), NEVER)
        )
        runs = events.run[last[last + 1 < events.runs.stop[events.run[last]]]]
        if not len(runs):
            return runs, delay[:0]
        ahead = Outlook(self.history, world, Questions.of(world, runs, np.full(len(runs), self.moment)))
        return np.searchsorted(outlook.event, ahead.event), self.forecaster.quantiles(ahead)


def _leaders(outlook: Outlook, times: np.ndarray) -> np.ndarray:
    """For each row, the row of the train just before it on its track, or -1."""
    track = outlook.events.track[outlook.event]
    order, leader = np.lexsort((times, track)), np.full(len(times), -1)
    leader[order[1:]] = np.where(track[order[1:]] == track[order[:-1]], order[:-1], -1)
    return leader
