"""Events in order of place and time, to find the ones just before or after a moment."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# Times are whole seconds since 1970 and fit in this many bits, so that a place and a time make one sortable number.
TIME_BITS = 34
NEVER = 2**TIME_BITS - 1


@dataclass(frozen=True)
class Timeline:
    """`event` lists some events in the order of `stamp`, between two blanks. `place` is given for all events."""

    place: np.ndarray
    stamp: np.ndarray
    event: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, times: np.ndarray, included: np.ndarray) -> Self:
        place = (np.unique(keys, return_inverse=True)[1] + 1) << TIME_BITS
        events = np.flatnonzero(included)
        stamps = place[events] + times[events]
        order = np.argsort(stamps, kind="stable")
        return cls(place, np.r_[0, stamps[order], 2**62], np.r_[-1, events[order], -1])

    def position(self, event: np.ndarray, moment: np.ndarray) -> np.ndarray:
        """Where the latest entry by `moment` at the place of `event` stands."""
        return np.searchsorted(self.stamp, self.place[event] + moment, side="right") - 1

    def near(self, event: np.ndarray, moment: np.ndarray, steps: tuple[int, ...], reach_s: int) -> list[np.ndarray]:
        """For each step, an event at the place of `event`: 0 is the latest by `moment`, -1 the one before, 1 the next.

        -1 stands for none within `reach_s` of the moment.
        """
        position, wanted = self.position(event, moment), self.place[event] + moment
        found = [np.clip(position + step, 0, len(self.stamp) - 1) for step in steps]
        return [np.where(np.abs(self.stamp[at] - wanted) <= reach_s, self.event[at], -1) for at in found]
