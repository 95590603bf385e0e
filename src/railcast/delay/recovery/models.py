"""The paper's forest, its two rivals, and the naive answer. Each takes training cases and forecasts RT for others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from railcast.delay.recovery.buffers import LATE_MIN
from railcast.delay.recovery.cases import INPUTS
from railcast.methods.boosting import BoostedTrees
from railcast.methods.forest import fit_forest
from railcast.methods.svm import fit_svr
from railcast.settings import setting

# Support vector regression takes time by the square of its rows.
MOST_SVR_CASES = 4_000
NO_RECOVERY = "no recovery"


@dataclass(frozen=True)
class StudySettings:
    """The first five are the paper's. R does not split nodes of 5, which is `min_split` 6.

    growth_min: the rise in lateness from which a delay counts as having grown.
    route_cases: a route with fewer training cases shares one model with the other such routes.
    routes: how many routes, the busiest first, get the paper's further studies.
    repeats, repeat_trees: how often each training share is tried, and with how large a forest.
    most_trees: how far the error against trees is followed.
    """

    late_min: float = setting(LATE_MIN, 0, 1440)
    trees: int = setting(125, 1, 2000)
    inputs_per_split: int = setting(2, 1, len(INPUTS))
    min_split: int = setting(6, 2, 1000)
    train_share: float = setting(0.7, 0.1, 0.9)
    growth_min: float = setting(1.0, 0.01, 1440)
    route_cases: int = setting(50, 10, 1_000_000)
    routes: int = setting(2, 1, 20)
    repeats: int = setting(100, 2, 1000)
    repeat_trees: int = setting(25, 1, 500)
    most_trees: int = setting(500, 2, 2000)

    def forest(self, seed: int, **changes: int) -> dict[str, Any]:
        """Options for `fit_forest`."""
        own = {"trees": self.trees, "inputs_per_split": self.inputs_per_split, "min_split": self.min_split}
        return own | {"seed": seed} | changes


def matrix(cases: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return cases.select(INPUTS).to_numpy(), cases["RT"].to_numpy()


def _forest(x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: StudySettings, seed: int) -> np.ndarray:
    return fit_forest(x, y, **settings.forest(seed)).predict(new)


def _linear(x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: StudySettings, seed: int) -> np.ndarray:
    centre = x.mean(axis=0)
    return y.mean() + (new - centre) @ np.linalg.lstsq(x - centre, y - y.mean(), rcond=1e-9)[0]


def _svr(x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: StudySettings, seed: int) -> np.ndarray:
    kept = np.random.default_rng(seed).permutation(len(x))[:MOST_SVR_CASES]
    return fit_svr(x[kept], y[kept]).predict(new)


def _boosted(x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: StudySettings, seed: int) -> np.ndarray:
    own = {"objective": "l1", "learning_rate": 0.08, "num_leaves": 12, "min_data_in_leaf": 10}
    return BoostedTrees.fit(x, y, 200, seed=seed, **own).predict(new)


def _no_recovery(x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: StudySettings, seed: int) -> np.ndarray:
    return np.zeros(len(new))


Models = dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray, StudySettings, int], np.ndarray]]
MODELS: Models = {"forest": _forest, "svr": _svr, "linear": _linear, NO_RECOVERY: _no_recovery}
# A ready table lacks the records that railcast's default reads, so a boosted median on the four inputs stands in.
READY_MODELS: Models = {"boosted": _boosted} | MODELS
