"""What the history says about each event of some runs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from railcast.delay.events import Events, joint_key
from railcast.delay.history import WINDOW_DAYS, History, Ledger, planned_day
from railcast.delay.spans import Spans, known, pick

USUALLY_MEASURED = 0.5
RECENT_DAYS = 7
# A figure from fewer days than this is not trusted.
FEWEST_DAYS = 3


def quantiles(windows: np.ndarray, *levels: float, fewest: int = 1) -> np.ndarray:
    """Levels × rows: the quantiles of each row's values, or NaN where it has too few."""
    ordered = np.sort(windows, axis=1)
    count = counted(ordered)
    place = np.array(levels, dtype=np.float32)[:, None] * np.maximum(count - 1, 0)
    below = place.astype(np.int32)
    part, flat, start = place - np.floor(place), ordered.ravel(), np.arange(len(ordered)) * ordered.shape[1]
    low, high = flat[start + below], flat[start + below + (part > 0)]
    return np.where(count >= fewest, low + part * (high - low), np.nan)


def middle(windows: np.ndarray, fewest: int = 1) -> np.ndarray:
    """A median that can fall between whole minutes."""
    return quantiles(windows, 0.3, 0.43, 0.57, 0.7, fewest=fewest).mean(axis=0)


def counted(windows: np.ndarray) -> np.ndarray:
    return total((windows == windows).astype(np.float32))


def total(windows: np.ndarray) -> np.ndarray:
    """Row sums. On short rows this is several times quicker than `sum`."""
    return np.einsum("ij->i", windows)


@dataclass(frozen=True)
class Usual:
    """One item per event of each of `runs`, each run seen from a day on which the history ends.

    share: how often the event is measured.
    days: the train's delay there on each day of the window, oldest first, lined up by the day its run began.
    point: the delay of all trains there, over the window and of late.
    link: the minutes lost since the last usually measured point, by several accounts.
    """

    runs: Spans
    share: np.ndarray
    days: np.ndarray
    point: dict[str, np.ndarray]
    link: dict[str, np.ndarray]

    @classmethod
    def of(cls, history: History, events: Events, run: np.ndarray, open_day: np.ndarray) -> Self:
        runs = Spans(events.runs.start[run], events.runs.stop[run])
        event, end = runs.index, np.searchsorted(history.days, open_day)[runs.owner]
        measured, days = history.trains.windows(events.own[event], history.days, end)
        _line_up(days, planned_day(events)[event] - events.service_day[event])

        (_, kind_share, _), kind = _shared(history.points, joint_key(events.kind[event]), history.days, end)
        (_, shares, delays), point = _shared(history.points, events.point[event], history.days, end)
        share = known(_share(shares)[point], known(_share(kind_share)[kind], 1))
        share = known((_share(measured) * 4 + share) / 5, share)
        at_point = {
            "usual": middle(delays, FEWEST_DAYS)[point],
            "recent": middle(delays[:, -RECENT_DAYS:])[point],
            "share": _share(shares[:, -2:])[point],
        }
        start = pick(event, runs.latest(share >= USUALLY_MEASURED), -1)
        return cls(runs, share, days, at_point, _links(history, events, start, event, end))


def _share(daily: np.ndarray) -> np.ndarray:
    """The mean of each row, in which a day counts half as much after a fortnight."""
    weight = (0.5 ** (np.arange(daily.shape[1])[::-1] / 14)).astype(np.float32)
    seen = total((daily == daily) * weight)
    return total(np.fmax(daily, 0) * weight) / np.where(seen > 0, seen, np.nan)


def _line_up(days: np.ndarray, nights: np.ndarray) -> None:
    """Move the events after midnight back to the day on which their run began."""
    for shift in np.unique(nights[(nights > 0) & (nights < WINDOW_DAYS)]):
        rows = nights == shift
        days[rows, :-shift], days[rows, -shift:] = days[rows, shift:], np.nan


def _shared(ledger: Ledger, keys: np.ndarray, days: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The windows of keys that many events share, once each, and which is each event's."""
    _, first, which = np.unique(keys + end, return_index=True, return_inverse=True)
    return ledger.windows(keys[first], days, end[first]), which


def _links(
    history: History, events: Events, start: np.ndarray, event: np.ndarray, end: np.ndarray
) -> dict[str, np.ndarray]:
    keys = np.where(start >= 0, joint_key(events.point[start], events.point[event]), 0)
    (_, shortest, taken, lost, lost_late), link = _shared(history.links, keys, history.days, end)
    allowed = (events.planned[event] - events.planned[start]) / 60
    return {
        "fast": quantiles(shortest, 0.25, fewest=FEWEST_DAYS)[0][link] - allowed,
        "running": middle(taken, FEWEST_DAYS)[link] - allowed,
        "lost": middle(lost, FEWEST_DAYS)[link],
        "lost_late": middle(lost_late, FEWEST_DAYS)[link],
        "lost_recently": middle(lost[:, -RECENT_DAYS:])[link],
        "lost_yesterday": lost[link, -1],
        "lost_last_days": middle(lost[:, -3:])[link],
        "running_recently": middle(taken[:, -RECENT_DAYS:])[link] - allowed,
        "lost_spread": np.diff(quantiles(lost, 0.2, 0.8, fewest=FEWEST_DAYS), axis=0)[0][link],
    }
