"""The default: a few small quantile networks that learn how the delay will differ from the carried one."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from railcast import parallel
from railcast.delay.inputs import inputs
from railcast.delay.models.base import LEVELS, P50, Lesson, Method
from railcast.delay.outlook import Outlook
from railcast.delay.spans import known
from railcast.language import Text
from railcast.methods.quantile_network import BATCH_ROWS, QuantileNetwork, Squashing, Training
from railcast.settings import setting
from railcast.storable import storable

# Up to about this many minutes a delay is of the everyday kind.
EVERYDAY_MIN = 6
FEWEST_STEPS = 100
# Networks on few cases differ more and cost little, so several times as many are averaged.
FEW_CASES, MORE_NETWORKS = 100_000, 3
# Rows go through a network this many at a time, which keeps its layers in the processor's cache.
PASS_ROWS = 2_048


@dataclass(frozen=True)
class NetworkSettings:
    """`passes` is how often each network sees each case. Every second network is fitted without the latest days."""

    cases: int = setting(1_000_000, 100, 5_000_000)
    networks: int = setting(2, 2, 32)
    passes: float = setting(1.8, 0.01, 100)
    layers: tuple[int, ...] = setting((128, 64), 1, 1_024)
    learning_rate: float = setting(0.003, 1e-5, 0.03)
    weight_decay: float = setting(0.7, 0, 10)
    dropout: float = setting(0.1, 0, 0.9)


@storable("delay-networks")
@dataclass(frozen=True)
class Networks(Method):
    """`groups` names the inputs in the order that the networks take them."""

    groups: dict[str, list[str]]
    holidays: str | None = None
    squashing: Squashing | None = None
    networks: list[QuantileNetwork] = field(default_factory=list)

    @classmethod
    def begin(cls, outlook: Outlook, holidays: str | None) -> Self:
        figures = inputs(outlook, np.arange(1), holidays)
        return cls({group: list(names) for group, names in figures.items()}, holidays)

    def inputs(self, outlook: Outlook, rows: np.ndarray) -> np.ndarray:
        figures = inputs(outlook, rows, self.holidays)
        columns = [figures[group][name] for group, names in self.groups.items() for name in names]
        return np.array(columns, dtype=np.float32).T

    def input_names(self) -> list[str]:
        return [name for names in self.groups.values() for name in names]

    def learn(self, lesson: Lesson, settings: NetworkSettings, seed: int) -> tuple[Self, Self]:
        squashing = Squashing.fit(lesson.x)
        z, anchors = np.empty(lesson.x.shape, dtype=np.float32), self._anchors(lesson.x)
        for part in _parts(len(z)):
            z[part] = squashing.apply(lesson.x[part])
        change = (lesson.outcome - self._column(lesson.x, "carried")).astype(np.float32)
        training = Training(
            max(FEWEST_STEPS, round(settings.passes * len(z) / BATCH_ROWS)),
            settings.layers,
            settings.learning_rate,
            settings.weight_decay,
            settings.dropout,
            lesson.resolution_min,
        )

        def train(number: int) -> QuantileNetwork:
            rows = np.arange(len(z)) if number % 2 else np.flatnonzero(~lesson.held_back)
            return QuantileNetwork.fit(z, anchors, change, rows, LEVELS, training, seed * 100 + number)

        count = settings.networks * (MORE_NETWORKS if len(z) < FEW_CASES < settings.cases else 1)
        networks = parallel.map(train, range(count), Text("Training"), local=True)
        fitted = replace(self, squashing=squashing, networks=networks)
        return replace(fitted, networks=networks[::2]), fitted

    def quantiles(self, x: np.ndarray) -> np.ndarray:
        return self._column(x, "carried")[:, None] + np.vstack([self._change(x[part]) for part in _parts(len(x))])

    def effects(self, x: np.ndarray) -> pl.DataFrame:
        """The groups are revealed one after another, from not known, so that their effects add up."""
        effects, shown, before = {}, list[str](), np.zeros(len(x))
        for group, names in self.groups.items():
            shown += names
            median = self.quantiles(np.where(np.isin(self.input_names(), shown), x, np.nan))[:, P50]
            effects[group], before = median - before, median
        return pl.DataFrame(effects)

    def _change(self, x: np.ndarray) -> np.ndarray:
        assert self.squashing is not None
        # In double precision a row's result does not depend, to any visible digit, on the rows beside it.
        z, anchors = self.squashing.apply(x).astype(np.float64), self._anchors(x)
        return np.mean([network.predict(z, anchors) for network in self.networks], axis=0)

    def _anchors(self, x: np.ndarray) -> np.ndarray:
        """The minutes that the networks may mix. Stored weights depend on their order.

        An everyday delay fades and a long one mostly stays, so the two parts are mixed separately. The time overdue is
        last, to be switched: the train is either that late, or has passed the point unreported.
        """
        overdue = known(self._column(x, "carried_more"))
        delays = known(np.array([self._column(x, "last_delay"), self._column(x, "own_usual") + overdue]))
        everyday = EVERYDAY_MIN * np.tanh(delays / EVERYDAY_MIN)
        changes = [
            known(self._column(x, name)) for name in ("own_change", "rolled_running", "lost_recently", "leader_push")
        ]
        return np.column_stack([*everyday, *(delays - everyday), *changes, -overdue])

    def _column(self, x: np.ndarray, name: str) -> np.ndarray:
        return x[:, self.input_names().index(name)]


def _parts(rows: int) -> list[slice]:
    return [slice(start, start + PASS_ROWS) for start in range(0, max(rows, 1), PASS_ROWS)]
