"""From a method's quantiles to a forecast that holds and can come true."""

from dataclasses import dataclass

import numpy as np

from railcast.delay.intervals import Intervals
from railcast.delay.models.base import LEVELS, P50, Method, plain_spread
from railcast.delay.outlook import Outlook
from railcast.delay.spans import APART, pick
from railcast.methods.quantiles import chance_below
from railcast.storable import storable

SOMETIMES_MEASURED = 0.05
USUAL_HOLD_MIN = 15.0
NO_LIMIT_MIN = 1e6


def modelled(outlook: Outlook) -> np.ndarray:
    """The rows that a method answers. It has learned from measured events only, so it would hold a train to "not
    before now" at a point that the train may well have passed unseen."""
    return outlook.usually_measured | ((outlook.share >= SOMETIMES_MEASURED) & (outlook.overdue < outlook.last_delay))


@storable("delay-forecaster")
@dataclass(frozen=True)
class Forecaster:
    """A method, its intervals, and three habits of the railway.

    resolution_s: the step in which actual times are recorded.
    leaves_early: whether trains leave stops before their time.
    longest_hold_min: about the most that a train loses behind another before it is let past.
    """

    method: Method
    intervals: Intervals
    resolution_s: int = 1
    leaves_early: bool = True
    longest_hold_min: float = USUAL_HOLD_MIN

    def quantiles(self, outlook: Outlook) -> np.ndarray:
        """Rows × LEVELS of delay in minutes, for every row of the outlook."""
        answered = np.ones(len(outlook.event), dtype=bool) if self.method.baseline else modelled(outlook)
        rows, delay = np.flatnonzero(answered), np.zeros((len(answered), len(LEVELS)))
        if len(rows):
            raw = self.method.quantiles(self.method.inputs(outlook, rows))
            delay[rows] = self.intervals.apply(raw, outlook.carried[rows], outlook.minutes_ahead[rows])
        if self.method.baseline:
            return in_order(outlook, delay)
        # The median of a time that is recorded in steps is one of those steps.
        middle = self._on_clock(outlook, delay[:, P50], np.rint)[:, None]
        delay = np.hstack([np.minimum(delay[:, :P50], middle), middle, np.maximum(delay[:, P50 + 1 :], middle)])
        delay = np.maximum(delay, self._on_clock(outlook, outlook.overdue, np.ceil)[:, None])
        # An overdue point may have been passed unreported, so where its time clashes with a later one, that one stands.
        delay = in_order(outlook, np.where(answered[:, None], delay, NO_LIMIT_MIN), bring_forward=True)
        delay[~answered] = self._between(outlook, delay, answered)
        last_report = pick(outlook.events.actual, outlook.questions.last, 0)[outlook.question]
        return in_order(outlook, np.maximum(delay, (last_report - outlook.events.planned[outlook.event])[:, None] / 60))

    def chance_by(self, quantiles: np.ndarray, planned: np.ndarray, deadline: np.ndarray) -> np.ndarray:
        """The chance that each event is recorded no later than its deadline. Times are in seconds."""
        last_step = np.floor(deadline / self.resolution_s) * self.resolution_s
        return chance_below(quantiles, LEVELS, (last_step + self.resolution_s / 2 - planned) / 60)

    def _on_clock(self, outlook: Outlook, delay: np.ndarray, rounding: np.ufunc) -> np.ndarray:
        offset = outlook.events.planned[outlook.event] % self.resolution_s
        return (rounding((delay * 60 + offset).round(4) / self.resolution_s) * self.resolution_s - offset) / 60

    def _between(self, outlook: Outlook, delay: np.ndarray, answered: np.ndarray) -> np.ndarray:
        """The other rows, in proportion between the answered ones on either side, or the last report."""
        events, rows = outlook.events, np.flatnonzero(~answered)
        before, after = outlook.rows.latest(answered)[rows], outlook.rows.coming(answered)[rows]
        planned = events.planned[outlook.event]
        start = np.maximum(outlook.questions.last, events.runs.start[outlook.questions.run])[outlook.question[rows]]
        since = pick(planned, before, events.planned[start])
        gone = np.maximum(planned[rows] - since, 0) / 60
        left = np.where(before[:, None] >= 0, delay[before], outlook.last_delay[rows, None])
        part = np.clip(gone / np.maximum((planned[after] - since) / 60, 0.01), 0, 1)[:, None]
        filled = np.where(after[:, None] >= 0, left + part * (delay[after] - left), left + plain_spread(gone))
        waits = (events.departs & events.stops)[outlook.event[rows]] & (not self.leaves_early)
        return np.where(waits[:, None], np.maximum(filled, 0), filled)


def in_order(outlook: Outlook, delay: np.ndarray, bring_forward: bool = False) -> np.ndarray:
    """No level's time goes backwards along a run: later events are put back, or earlier ones brought forward."""
    planned = outlook.events.planned[outlook.event]
    # In hundredths of a second, which are exact, with each question lifted clear of the one before.
    planned = ((planned - planned[outlook.rows.first][outlook.question]) * 100 + outlook.question * APART)[:, None]
    times = planned + np.rint(delay * 6000).astype(np.int64)
    times = np.minimum.accumulate(times[::-1])[::-1] if bring_forward else np.maximum.accumulate(times)
    return (times - planned) / 6000
