"""What every kind of delay model has."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl

from railcast.delay.outlook import Outlook

LEVELS = (0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99)
P10, P50, P90 = (LEVELS.index(level) for level in (0.1, 0.5, 0.9))


@dataclass(frozen=True)
class NoSettings:
    cases: ClassVar[int] = 60_000


@dataclass(frozen=True)
class Lesson:
    """Cases to learn from: inputs, the delay that came about, which rows are held back, and the step of the clocks."""

    x: np.ndarray
    outcome: np.ndarray
    held_back: np.ndarray
    resolution_min: float


class Method(ABC):
    """A way from an outlook to quantiles of delay. Each is a storable dataclass."""

    # A baseline's median is reported as it is, even where it cannot come true.
    baseline: ClassVar[bool] = False

    @classmethod
    def begin(cls, outlook: Outlook, holidays: str | None) -> Self:
        """The method before it has learned, able to build its inputs. `outlook` is a sample of the records."""
        return cls()

    @abstractmethod
    def inputs(self, outlook: Outlook, rows: np.ndarray) -> np.ndarray:
        """A row of numbers for each of these rows of the outlook."""

    @abstractmethod
    def input_names(self) -> list[str]: ...

    def learn(self, lesson: Lesson, settings: Any, seed: int) -> tuple[Self, Self]:
        """The method fitted without the rows held back, to be judged on them, and the one to keep."""
        return self, self

    @abstractmethod
    def quantiles(self, x: np.ndarray) -> np.ndarray:
        """Rows × LEVELS of delay in minutes, before calibration."""

    def effects(self, x: np.ndarray) -> pl.DataFrame:
        """Minutes that each group of inputs adds to the median, a column per group, where the method can tell."""
        return pl.DataFrame()


def plain_spread(minutes_ahead: np.ndarray) -> np.ndarray:
    """Rows × LEVELS about zero: a skewed spread that grows with the root of the time ahead."""
    odds = np.log(np.array(LEVELS) / (1 - np.array(LEVELS)))
    return np.sqrt(minutes_ahead + 1)[:, None] * np.where(odds < 0, 0.12, 0.2) * odds
