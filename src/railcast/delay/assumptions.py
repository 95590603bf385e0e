"""Reading `--assume TRAIN,STATION,MINUTES`: which event is meant, and how late."""

import re
from collections.abc import Iterable

import numpy as np

from railcast.delay.events import Events
from railcast.delay.questions import GIVEN_UP_S
from railcast.errors import InputError

Assumption = str | tuple[str, str, float]
MOST_MINUTES = 24 * 60


def assumed_delays(events: Events, assume: Assumption | Iterable[Assumption], moment: int) -> dict[int, float]:
    """The minutes of delay by the number of the event."""
    one = isinstance(assume, str) or (isinstance(assume, tuple) and isinstance(assume[-1], int | float))
    parsed = [_parse(item) for item in ([assume] if one else assume)]  # type: ignore[arg-type]
    return {_find(events, train, station, moment): minutes for train, station, minutes in parsed}


def _parse(assumption: Assumption) -> tuple[str, str, float]:
    text = assumption if isinstance(assumption, str) else ",".join(map(str, assumption))
    # A station's name may itself hold a comma.
    found = re.fullmatch(r"\s*(.+?)\s*[,，]\s*(.+?)\s*[,，]\s*([+-]?\d+\.?\d*)\s*", text)
    if not found or abs(float(found[3])) > MOST_MINUTES:
        raise InputError(
            "--assume takes TRAIN,STATION,MINUTES, such as G554,郴州西,+15, up to {limit:,} minutes; not '{value}'.",
            limit=MOST_MINUTES,
            value=text,
        )
    return found[1], found[2], float(found[3])


def _find(events: Events, train: str, station: str, moment: int) -> int:
    """The departure meant: that of the run under way or next to start. At a terminus, the arrival."""
    runs = events.runs_of([train])
    runs = runs[
        (events.reported[events.runs.stop[runs] - 1] > moment) & (events.due_to_end[runs] + GIVEN_UP_S > moment)
    ]
    if not len(runs):
        raise InputError("Train {train} is not running or due in these records at that moment.", train=train)
    # A run whose last report never came stays open for hours, so the one nearest to its planned span is meant.
    run = runs[np.argmin(np.maximum(events.due[runs] - moment, moment - events.due_to_end[runs]))]
    route = np.arange(events.runs.start[run], events.runs.stop[run])
    stations = events.frame["station"].gather(route)
    there = route[(stations == station).to_numpy()]
    if not len(there):
        known = stations.unique(maintain_order=True).to_list()
        raise InputError(
            "Train {train} does not call at {station}, only at {known}.", train=train, station=station, known=known
        )
    there = there[there >= events.last_known(np.array([run]), np.array([moment]))[0]]
    if not len(there):
        raise InputError("Train {train} has already been reported beyond {station}.", train=train, station=station)
    return int(there[events.call[there] == events.call[there[0]]][-1])
