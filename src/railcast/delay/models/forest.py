"""The recovery forest of Huang, Peng, Wen and Yang, applied to each event ahead in place of the last station."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from railcast.delay.models.base import Lesson, Method, plain_spread
from railcast.delay.outlook import Outlook
from railcast.delay.recovery.buffers import Buffers
from railcast.methods.forest import Forest, fit_forest
from railcast.settings import setting
from railcast.storable import storable


@dataclass(frozen=True)
class ForestSettings:
    """The trees are as published."""

    trees: int = setting(125, 1, 2_000)
    inputs_per_split: int = setting(2, 1, 4)
    min_split: int = setting(6, 2, 100_000)
    cases: int = setting(20_000, 100, 1_000_000)


@storable("delay-forest")
@dataclass(frozen=True)
class RecoveryForest(Method):
    buffers: Buffers
    forest: Forest | None = None

    @classmethod
    def begin(cls, outlook: Outlook, holidays: str | None) -> Self:
        return cls(Buffers.fit(outlook.events.calls))

    def inputs(self, outlook: Outlook, rows: np.ndarray) -> np.ndarray:
        events, event = outlook.events, outlook.event[rows]
        calls = np.unique(events.call[outlook.usual.runs.index])
        marks = self.buffers.marks(events.calls[calls])

        def at(event: np.ndarray) -> np.ndarray:
            return marks[np.searchsorted(calls, events.call[event]), events.departs[event].astype(int)]

        start = np.maximum(outlook.questions.last, events.runs.start[outlook.questions.run])[outlook.question[rows]]
        return np.column_stack([outlook.last_delay[rows], at(event) - at(start), outlook.minutes_ahead[rows]])

    def input_names(self) -> list[str]:
        return ["PD", "TD", "RB", "ZC"]

    def learn(self, lesson: Lesson, settings: ForestSettings, seed: int) -> tuple[Self, Self]:
        x, recovered = lesson.x[~lesson.held_back, :4], (lesson.x[:, 0] - lesson.outcome)[~lesson.held_back]
        options = {name: getattr(settings, name) for name in ("trees", "inputs_per_split", "min_split")}
        fitted = replace(self, forest=fit_forest(x, recovered, seed=seed, **options))
        return fitted, fitted

    def quantiles(self, x: np.ndarray) -> np.ndarray:
        """The paper gives one figure; the interval around it comes from calibration."""
        assert self.forest is not None
        distinct, which = np.unique(x[:, :4], axis=0, return_inverse=True)
        return (x[:, 0] - self.forest.predict(distinct)[which])[:, None] + plain_spread(x[:, 4])
