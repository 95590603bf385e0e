"""Arithmetic on flat arrays that hold many consecutive spans, such as every run's events end to end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

# Running figures are kept in whole parts of this size, so that a span's result does not depend on those before it.
PARTS = 4096
APART = 2**40


@dataclass(frozen=True)
class Spans:
    """The ranges `start[i]:stop[i]` of some array, laid end to end."""

    start: np.ndarray
    stop: np.ndarray

    @cached_property
    def first(self) -> np.ndarray:
        """Where each span begins among the items."""
        return np.cumsum(self.stop - self.start) - (self.stop - self.start)

    @cached_property
    def owner(self) -> np.ndarray:
        """Each item's span."""
        return np.repeat(np.arange(len(self.start)), self.stop - self.start)

    @cached_property
    def _own_first(self) -> np.ndarray:
        return self.first[self.owner]

    @cached_property
    def position(self) -> np.ndarray:
        """Each item's place in its span, from 0."""
        return np.arange(len(self.owner)) - self._own_first

    @cached_property
    def index(self) -> np.ndarray:
        """Each item's place in the array."""
        return self.position + self.start[self.owner]

    def running_sum(self, values: np.ndarray) -> np.ndarray:
        parts = (values * np.float32(PARTS)).astype(np.int64)
        total = parts.cumsum()
        return (total - (total - parts)[self._own_first]).astype(np.float32) / PARTS

    def running_max(self, values: np.ndarray) -> np.ndarray:
        lift = self.owner * APART
        parts = (values * np.float32(PARTS)).astype(np.int64)
        return (np.maximum.accumulate(parts + lift) - lift).astype(np.float32) / PARTS

    def latest(self, marked: np.ndarray) -> np.ndarray:
        """For each item, the nearest marked item before it in its span, or -1."""
        found = np.full(len(marked), -1)
        found[1:] = np.maximum.accumulate(np.where(marked, np.arange(len(marked)), -1))[:-1]
        return np.where(found >= self._own_first, found, -1)

    def coming(self, marked: np.ndarray) -> np.ndarray:
        """For each item, the nearest marked item from it onwards in its span, or -1."""
        found = np.minimum.accumulate(np.where(marked, np.arange(len(marked)), len(marked))[::-1])[::-1]
        return np.where(found < (self.first + self.stop - self.start)[self.owner], found, -1)


def pick(values: np.ndarray, index: np.ndarray, otherwise: float | np.ndarray = np.nan) -> np.ndarray:
    """`values[index]`, where an index of -1 stands for none."""
    return np.where(index >= 0, values[index], otherwise)


def known(values: np.ndarray, otherwise: float | np.ndarray = 0) -> np.ndarray:
    """`values` with their gaps filled."""
    return np.where(np.isnan(values), otherwise, values)
