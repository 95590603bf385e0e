"""Cases to learn from: moments drawn from the past, what was known then, and what came about."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Self

import numpy as np

from railcast import parallel
from railcast.delay.events import Events
from railcast.delay.forecaster import modelled
from railcast.delay.history import History
from railcast.delay.models import Method
from railcast.delay.outlook import Outlook
from railcast.delay.questions import Questions, sampled
from railcast.language import Text

# Some cases are of trains long before they start, and some are seen through an old history, as from today's rows alone.
EARLY_SHARE = 0.04
STALE_SHARE = 0.08
MOST_STALE_DAYS = 45
# The events of one question are much alike, so only some are kept, and fewer of those far ahead.
KEPT_SHARE = 0.4
NEAR_EVENTS = 15
FAR_SHARE = 0.25
MOST_QUESTIONS_PER_EVENT = 2


@dataclass(frozen=True)
class Cases:
    """One row per question and event: the method's inputs, the outcome, and what calibration and scoring need."""

    x: np.ndarray
    outcome: np.ndarray
    carried: np.ndarray
    minutes_ahead: np.ndarray
    day: np.ndarray
    run: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


def draw_cases(method: Method, history: History, events: Events, count: int, seed: int) -> list[Cases]:
    """About `count` cases from these events, in parts."""
    rng = np.random.default_rng(seed)
    measured = np.add.reduceat(events.measured, events.runs.start, dtype=int)
    rows_per_question = KEPT_SHARE * np.average(np.minimum((measured + 1) / 2, NEAR_EVENTS), weights=measured + 1e-9)
    wanted = min(round(count / rows_per_question), MOST_QUESTIONS_PER_EVENT * int(measured.sum()))
    questions = sampled(events, np.arange(len(measured)), max(wanted, 1), rng, EARLY_SHARE)
    stale = (rng.random(len(measured)) < STALE_SHARE) * rng.integers(1, MOST_STALE_DAYS, len(measured))
    questions = replace(questions, open_day=np.maximum(questions.open_day - stale[questions.run], 0))
    work = partial(_cases, method, history, events, seed)
    return parallel.map(work, enumerate(questions.batches(events)), Text("Building inputs"), local=True)


def _cases(method: Method, history: History, events: Events, seed: int, batch: tuple[int, Questions]) -> Cases:
    outlook, rng = Outlook(history, events, batch[1]), np.random.default_rng([seed, batch[0]])
    measured = ~np.isnan(outlook.outcome)
    chance = np.where(outlook.rows.running_sum(measured) <= NEAR_EVENTS, KEPT_SHARE, KEPT_SHARE * FAR_SHARE)
    rows = np.flatnonzero(measured & modelled(outlook) & (rng.random(len(measured)) < chance))
    x, event = np.ascontiguousarray(method.inputs(outlook, rows)), outlook.event[rows]
    outcome, carried, ahead = outlook.outcome[rows], outlook.carried[rows], outlook.minutes_ahead[rows]
    return Cases(x, outcome, carried, ahead, events.service_day[event], events.run[event])
