"""Rows grouped into cases, of which each chose one row: the shape that every choice model works on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np


@dataclass(frozen=True)
class ChoiceSets:
    """`case` numbers each row's case: from 0, in order, without gaps."""

    case: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray) -> Self:
        """From any key per row, with each case's rows together."""
        return cls(np.cumsum(np.diff(keys, prepend=keys[:1]) != 0))

    @cached_property
    def starts(self) -> np.ndarray:
        """Each case's first row."""
        return np.flatnonzero(np.diff(self.case, prepend=-1))

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.case))

    def __len__(self) -> int:
        return len(self.starts)

    def only(self, rows: np.ndarray | slice) -> Self:
        return self.of(self.case[rows])

    def blocks(self, cases: int) -> list[slice]:
        """The rows, so many whole cases at a time."""
        edges = [*self.starts[::cases], len(self.case)]
        return list(map(slice, edges, edges[1:]))

    def total(self, values: np.ndarray) -> np.ndarray:
        """Each case's sum over its rows."""
        if values.ndim == 1:
            return np.bincount(self.case, values)
        return np.add.reduceat(values.T, self.starts, axis=1).T

    def probabilities(self, utility: np.ndarray) -> np.ndarray:
        """The softmax within each case."""
        if np.abs(utility).max(initial=0) > 40:
            utility = utility - np.maximum.reduceat(utility, self.starts)[self.case]
        weight = np.exp(utility)
        return weight / self.total(weight)[self.case]

    def loss(self, utility: np.ndarray, chosen: np.ndarray) -> float:
        """The negative log-likelihood of the chosen rows."""
        return -float(np.log(self.probabilities(utility)[chosen].clip(1e-300)).sum())

    def highest(self, values: np.ndarray) -> np.ndarray:
        """Each case's row with the highest value: the first, in a tie."""
        return np.lexsort((-values, self.case))[self.starts]

    def lowest_rival(self, values: np.ndarray) -> np.ndarray:
        """For each row, the lowest value among the other rows of its case. A row alone is its own rival."""
        lowest = np.minimum.reduceat(values, self.starts)[self.case]
        is_lowest = values == lowest
        second = np.minimum.reduceat(np.where(is_lowest, np.inf, values), self.starts)[self.case]
        only_lowest = is_lowest & (self.total(is_lowest)[self.case] == 1) & np.isfinite(second)
        return np.where(only_lowest, second, lowest)
