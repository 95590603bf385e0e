"""Boosted trees by LightGBM, kept as its text format."""

import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from threading import Lock
from types import ModuleType
from typing import Any

import numpy as np

from railcast import parallel
from railcast.errors import SetupError
from railcast.storable import storable

# Set by the command line, where nobody else uses LightGBM's scikit-learn or pandas interface.
OWN_PROCESS = "RAILCAST_OWN_PROCESS"
# Fixed layout and summing order give the same trees whatever the number of threads.
REPEATABLE = {"verbose": -1, "deterministic": True, "force_col_wise": True}
# Below this many cells, waking a second thread costs more than it saves.
CELLS_PER_THREAD = 200_000
_importing = Lock()


@cache
def lightgbm() -> ModuleType:
    """The LightGBM module. It spends a second importing scikit-learn and pandas, so the command line hides them."""
    unused = ("sklearn", "pandas", "matplotlib", "dask") if os.environ.get(OWN_PROCESS) else ()
    with _importing:
        # Hiding a module while other threads run could fail one of their imports.
        hidden = [name for name in unused if name not in sys.modules and parallel.alone()]
        sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
        try:
            import lightgbm
        except OSError as error:
            raise SetupError(
                "LightGBM needs the system's OpenMP library: `apt install libgomp1` or `brew install libomp`."
            ) from error
        finally:
            for name in hidden:
                del sys.modules[name]
    return lightgbm


def parameters(cells: int, seed: int, own: Mapping[str, Any]) -> dict[str, Any]:
    """LightGBM parameters for a matrix of so many cells: quiet, repeatable, and with as many threads as pay."""
    return REPEATABLE | {"seed": seed, "num_threads": _threads(cells)} | dict(own)


def _threads(cells: int) -> int:
    return min(parallel.threads(), 1 + cells // CELLS_PER_THREAD)


@storable("boosted-trees")
@dataclass(frozen=True)
class BoostedTrees:
    text: str

    @classmethod
    def fit(cls, x: np.ndarray, y: np.ndarray, rounds: int, *, seed: int = 0, **own: Any) -> "BoostedTrees":
        """Further keywords are LightGBM's own, such as `objective="quantile", alpha=0.9`."""
        settings = parameters(x.size, seed, own)
        data = lightgbm().Dataset(x, y, params=settings)
        return cls.of(lightgbm().train(settings, data, rounds, keep_training_booster=True))

    @classmethod
    def of(cls, booster: Any) -> "BoostedTrees":
        """Keep a booster that was trained some other way, up to its best round."""
        return cls(booster.model_to_string())

    @cached_property
    def booster(self) -> Any:
        return lightgbm().Booster(model_str=self.text)

    def predict(self, x: np.ndarray, **options: Any) -> np.ndarray:
        """`options` are those of LightGBM's `predict`, such as `pred_contrib=True`."""
        return self.booster.predict(x, num_threads=_threads(x.size * 10), **options) if len(x) else np.empty(0)

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self.text}
