"""Quantiles as a learned blend of candidate forecasts, whose weights depend on the case (Montero-Manso et al., 2020).

A few small networks, each with one hidden layer, read a case's context and give each candidate a weight and the
interval its two half-widths. They start from no weight on anything and are trained on pinball loss by Adam.
"""

from dataclasses import dataclass

import numpy as np

from railcast.methods.adam import Adam
from railcast.methods.quantiles import LEVELS

BATCH = 256
ROWS_PER_BLOCK = 4096
# The outputs that follow the candidates' weights: the logarithms of the lower and upper half-widths.
WIDTHS = 2
WIDEST_LOG = 5.0
# Weights move more slowly than widths, since many candidates point the same way.
WEIGHT_RATE = 0.1


@dataclass(frozen=True)
class Cases:
    """A row per case. Forecasts are measured from a first guess, in units of that guess's usual error.

    `context` should be of the order of 1. `floor` is the least possible outcome.
    """

    candidates: np.ndarray
    context: np.ndarray
    floor: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Cases":
        return Cases(self.candidates[rows], self.context[rows], self.floor[rows])


@dataclass(frozen=True)
class Blend:
    """`inner` is networks × context × hidden. `outer` is networks × hidden × outputs, and `bias` what they start at."""

    inner: np.ndarray
    outer: np.ndarray
    bias: np.ndarray

    @classmethod
    def untrained(cls, cases: Cases, networks: int, hidden: int, rng: np.random.Generator) -> "Blend":
        inputs, outputs = cases.context.shape[1], cases.candidates.shape[1] + WIDTHS
        inner = rng.standard_normal((networks, inputs, hidden), np.float32) / np.float32(inputs**0.5)
        return cls(
            inner, np.zeros((networks, hidden, outputs), np.float32), np.zeros((networks, 1, outputs), np.float32)
        )

    def predict(self, cases: Cases) -> np.ndarray:
        """p10, p50 and p90 of each case: the mean of the networks'."""
        blocks = (cases[start : start + ROWS_PER_BLOCK] for start in range(0, len(cases.floor), ROWS_PER_BLOCK))
        return np.concatenate([self._forward(block)[0].mean(1).T for block in blocks])

    def trained(
        self, cases: Cases, actual: np.ndarray, steps: int, rate: float, decay: float, rng: np.random.Generator
    ) -> "Blend":
        """The blend after `steps` more batches, at a `rate` that falls to zero. `decay` draws the networks to zero."""
        adam = Adam([self.inner, self.outer, self.bias], epsilon=1e-6)
        blend, pulls = Blend(*adam.weights), (decay, decay, decay / 10)
        # Rows are dealt into batches once, since gathering them takes as long as a step. Each network gets its own.
        dealt = np.resize(rng.permutation(len(actual)), (len(actual) // BATCH + 16, BATCH))
        cases, actual = cases[dealt], actual[dealt]
        for step in range(steps):
            rows = rng.integers(len(actual), size=len(self.inner))
            parts = zip(blend.slopes(cases[rows], actual[rows]), pulls, adam.weights, strict=True)
            adam.step(rate * (1 - step / steps), [slope + pull * weight for slope, pull, weight in parts])
        return blend

    def slopes(self, cases: Cases, actual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The gradient of each network's mean pinball loss, summed over the levels, by `inner`, `outer` and `bias`."""
        quantiles, hidden = self._forward(cases)
        low, middle, high = quantiles
        by_quantile = (quantiles > actual) - np.array(LEVELS, np.float32)[:, None, None]
        # A forecast under the floor is raised to it, so where the outcome is the floor there is nothing to gain.
        by_quantile *= ((quantiles > cases.floor) | (actual > cases.floor)) / np.float32(actual.shape[-1])
        by_weight = WEIGHT_RATE * by_quantile.sum(0)[..., None] * cases.candidates
        by_width = np.stack([by_quantile[0] * (low - middle), by_quantile[2] * (high - middle)], axis=-1)
        by_output = np.concatenate([by_weight, by_width], axis=-1)
        by_hidden = (by_output @ self.outer.mT) * (hidden > 0)
        return cases.context.mT @ by_hidden, hidden.mT @ by_output, by_output.sum(1, keepdims=True)

    def _forward(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """Levels × networks × cases, and the hidden layer."""
        hidden = np.maximum(cases.context @ self.inner, 0)
        output = hidden @ self.outer + self.bias
        middle = WEIGHT_RATE * np.einsum("...k,...k->...", output[..., :-WIDTHS], cases.candidates)
        below, above = (np.exp(np.minimum(output[..., side], WIDEST_LOG)) for side in (-2, -1))
        return np.stack([middle - below, middle, middle + above]), hidden
