"""The naive answers that every score stands beside."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from railcast.delay.models.base import Method, plain_spread
from railcast.delay.outlook import Outlook
from railcast.storable import storable


class Baseline(Method):
    baseline: ClassVar[bool] = True

    @abstractmethod
    def delay(self, outlook: Outlook) -> np.ndarray: ...

    def inputs(self, outlook: Outlook, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([self.delay(outlook)[rows], outlook.minutes_ahead[rows]])

    def input_names(self) -> list[str]:
        return ["delay", "minutes_ahead"]

    def quantiles(self, x: np.ndarray) -> np.ndarray:
        return x[:, :1] + plain_spread(x[:, 1])


@storable("delay-timetable")
@dataclass(frozen=True)
class Timetable(Baseline):
    """Every train will be on time."""

    def delay(self, outlook: Outlook) -> np.ndarray:
        return np.zeros(len(outlook.event))


@storable("delay-persistence")
@dataclass(frozen=True)
class Persistence(Baseline):
    """Every train keeps its last measured delay."""

    def delay(self, outlook: Outlook) -> np.ndarray:
        return outlook.last_delay


@storable("delay-carried")
@dataclass(frozen=True)
class Carried(Baseline):
    """The last delay, or the time overdue at the next usually measured point if that is greater."""

    def delay(self, outlook: Outlook) -> np.ndarray:
        return outlook.carried
