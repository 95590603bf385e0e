"""Robust group effects, each shrunk towards the coarser groups fitted before it.

A term gives every group of one category column its own coefficients on some numeric columns. Terms are fitted in
turn to what the earlier ones left, by reweighted least squares on a loss that is nearly absolute error. A group of
three cases then stays close to its parent, and one of three hundred follows its own median.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import polars as pl

from railcast.methods.encoding import Encoding
from railcast.storable import storable

# A term: the column that names the groups, or None for one group, and each numeric column's prior weight in cases.
Term = tuple[str | None, Mapping[str, float]]
CONSTANT = "constant"
# The pull towards zero stops growing beyond a coefficient of this size, so that a group which really differs may.
PRIOR_KNEE = 0.5
REWEIGHTINGS = 2


@storable("effect")
@dataclass(frozen=True)
class Effect:
    """`coefficients` has a row per group, then one of zeros for unseen groups, and a column for each of `columns`."""

    group: str | None
    columns: list[str]
    coefficients: np.ndarray


@storable("effects")
@dataclass(frozen=True)
class Effects:
    groups: Encoding
    effects: list[Effect]

    def predict(self, frame: pl.DataFrame) -> np.ndarray:
        codes, total = _codes(self.groups, frame), np.zeros(frame.height)
        for effect in self.effects:
            total += _value(effect.coefficients, codes[effect.group], _matrix(frame, effect.columns))
        return total


def fit_effects(
    frame: pl.DataFrame, y: np.ndarray, weight: np.ndarray, terms: Sequence[Term], knee: float, sweeps: int = 1
) -> Effects:
    """`y` should have a spread near 1. The loss is squared for errors under `knee`, and absolute beyond."""
    groups = Encoding.fit(frame, list(dict.fromkeys(group for group, _ in terms if group)))
    codes, left = _codes(groups, frame), y.astype(float)
    effects = [
        Effect(group, list(priors), np.zeros((len(groups.categories[group]) + 1 if group else 2, len(priors))))
        for group, priors in terms
    ]
    matrices = [_matrix(frame, effect.columns) for effect in effects]
    for _ in range(sweeps):
        for effect, (_, priors), x in zip(effects, terms, matrices, strict=True):
            for _ in range(REWEIGHTINGS):
                robust = weight / np.sqrt(1 + (left / knee) ** 2)
                step = _step(effect, codes[effect.group], x, left, robust, np.array(list(priors.values())))
                effect.coefficients[:] += step
                left -= _value(step, codes[effect.group], x)
    return Effects(groups, effects)


def _step(
    effect: Effect, code: np.ndarray | None, x: np.ndarray, left: np.ndarray, weight: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """The change in every group's coefficients that solves its weighted ridge regression."""
    groups, width = effect.coefficients.shape
    weighted, normal, pull = x * weight, np.zeros((groups, width, width)), np.zeros((groups, width))
    if code is None:
        normal[0], pull[0] = weighted @ x.T, weighted @ left
    else:
        for i, j in combinations_with_replacement(range(width), 2):
            normal[:, i, j] = normal[:, j, i] = np.bincount(code, weighted[i] * x[j], groups)
        pull = np.column_stack([np.bincount(code, row * left, groups) for row in weighted])
    ridge = prior / np.sqrt(1 + (effect.coefficients / PRIOR_KNEE) ** 2)
    normal[:, range(width), range(width)] += ridge
    step = np.linalg.solve(normal, (pull - ridge * effect.coefficients)[..., None])[..., 0]
    step[-1] = 0
    return step


def _value(coefficients: np.ndarray, code: np.ndarray | None, x: np.ndarray) -> np.ndarray:
    return coefficients[0] @ x if code is None else np.einsum("ij,ij->j", coefficients.T.take(code, axis=1), x)


def _matrix(frame: pl.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A row for each column, with 0 for a missing value."""
    rows = [np.ones(frame.height) if name == CONSTANT else frame[name].fill_null(0).to_numpy() for name in columns]
    return np.array(rows, float)


def _codes(groups: Encoding, frame: pl.DataFrame) -> dict[str | None, np.ndarray | None]:
    """Each row's group in each column. A missing or unseen one comes after the known ones."""
    known = zip(groups.columns, groups.codes(frame).T, strict=True)
    return {None: None} | {
        name: np.nan_to_num(code, nan=len(groups.categories[name])).astype(np.intp) for name, code in known
    }
