"""A small neural network that gives many quantiles at once, trained by pinball loss in plain NumPy.

Each quantile is a learned mix of some inputs in their own unit (the anchors), plus the sinh of a free output. The mix
lets it carry large values through unbent, and the sinh lets it be fine near zero and still reach a long tail.
The last anchor goes through a switch from 0 to 1, for an amount that applies either in full or not at all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from railcast.methods.adam import Adam
from railcast.storable import storable

SINGLE = np.float32
# Outputs and inputs are straight up to about these sizes, and logarithmic beyond.
OUTPUT_BEND, INPUT_BEND = 1.0, 2.0
OUTPUT_LIMIT, INPUT_LIMIT = 8.0, 8.0
MIX_RATE, SWITCH_RATE = 0.3, 3.0
MEDIAN_WEIGHT = 5
# A rare large anchor would otherwise swamp a step.
MIX_PULL_LIMIT, SWITCH_PULL_LIMIT = 10.0, 30.0
BATCH_ROWS = 512
WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class Training:
    """`blur` is the step in which outcomes were recorded: they are spread over it, so that quantiles fall between."""

    steps: int
    layers: tuple[int, ...] = (128, 64)
    rate: float = 3e-3
    decay: float = 0.5
    dropout: float = 0.0
    blur: float = 0.0


@storable("input-squashing")
@dataclass(frozen=True)
class Squashing:
    """Heavy-tailed inputs on one scale. A missing value becomes the centre."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, x: np.ndarray) -> Self:
        bent = np.ma.masked_invalid(_bent(x[:: len(x) // 20_000 + 1]))
        return cls(bent.mean(axis=0).filled(0).astype(SINGLE), bent.std(axis=0).filled(0).astype(SINGLE) + SINGLE(0.03))

    def apply(self, x: np.ndarray) -> np.ndarray:
        z = _bent(x)
        z -= self.centre
        z /= self.spread
        z[z != z] = 0
        return z.clip(-INPUT_LIMIT, INPUT_LIMIT, out=z)


@storable("quantile-network")
@dataclass(frozen=True)
class QuantileNetwork:
    """`weights` alternate between a layer's matrix and its bias. The last layer gives the levels, then the mix."""

    weights: list[np.ndarray]

    @classmethod
    def fit(
        cls,
        z: np.ndarray,
        anchors: np.ndarray,
        y: np.ndarray,
        rows: np.ndarray,
        levels: Sequence[float],
        training: Training,
        seed: int,
    ) -> Self:
        """Fit on these `rows` of the squashed inputs `z`. `levels` include 0.5, which counts most."""
        rng, level = np.random.default_rng(seed), np.array(levels, dtype=SINGLE)
        sizes = [z.shape[1], *training.layers, len(levels) + anchors.shape[1]]
        adam = Adam([np.zeros(shape) for a, b in pairwise(sizes) for shape in ((a, b), (b,))], epsilon=1e-4)
        for matrix in adam.weights[:-2:2]:
            matrix[:] = rng.standard_normal(matrix.shape) / np.sqrt(len(matrix))
        adam.weights[-1][: len(levels)] = np.quantile(np.arcsinh(y[rows] / OUTPUT_BEND), levels)
        network = cls(adam.weights)
        masks = (rng.random((8 * BATCH_ROWS, z.shape[1])) >= training.dropout) / SINGLE(1 - training.dropout)
        for step in range(training.steps):
            batch, mask = rows[rng.integers(0, len(rows), BATCH_ROWS)], rng.integers(7 * BATCH_ROWS)
            layers = network._layers(z.take(batch, axis=0) * masks[mask : mask + BATCH_ROWS])
            outcome = y[batch] + (rng.random(BATCH_ROWS, dtype=SINGLE) - 0.5) * training.blur
            network._backward(layers, _output_slope(layers[-1], anchors[batch], outcome, level), adam.slopes)
            done = step / training.steps
            pace = min((done + 1 / training.steps) / WARM_UP_SHARE, (1 - done) / (1 - WARM_UP_SHARE))
            adam.step(training.rate * pace, decay=training.decay)
        return network

    def predict(self, z: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Rows × levels, in rising order."""
        return np.sort(_quantiles(self._layers(z)[-1], anchors), axis=1)

    def _layers(self, z: np.ndarray) -> list[np.ndarray]:
        layers = [z]
        for matrix, bias in zip(self.weights[::2], self.weights[1::2], strict=True):
            if len(layers) > 1:
                np.maximum(layers[-1], 0, out=layers[-1])
            layers.append(layers[-1] @ matrix)
            layers[-1] += bias
        return layers

    def _backward(self, layers: list[np.ndarray], slope: np.ndarray, slopes: list[np.ndarray]) -> None:
        ones = np.ones(len(slope), dtype=SINGLE)
        for depth in reversed(range(len(layers) - 1)):
            np.matmul(layers[depth].T, slope, out=slopes[2 * depth])
            np.matmul(ones, slope, out=slopes[2 * depth + 1])
            if depth:
                slope = slope @ self.weights[2 * depth].T
                slope *= layers[depth] > 0


def _bent(x: np.ndarray) -> np.ndarray:
    """The inverse sinh, spelled out because NumPy's own is several times slower."""
    size = np.abs(x) / SINGLE(INPUT_BEND)
    return np.copysign(np.log(size + np.sqrt(size * size + 1)), x)


def _switch(output: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-SWITCH_RATE * output[:, -1].clip(-20, 20)))


def _quantiles(output: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    free, mix = np.split(output, [output.shape[1] - anchors.shape[1]], axis=1)
    mixed = MIX_RATE * np.einsum("ij,ij->i", mix[:, :-1], anchors[:, :-1]) + _switch(output) * anchors[:, -1]
    return OUTPUT_BEND * np.sinh(free.clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)) + mixed[:, None]


def _output_slope(output: np.ndarray, anchors: np.ndarray, y: np.ndarray, level: np.ndarray) -> np.ndarray:
    """The slope of the pinball loss, in which cases far out count by the square root of their scale."""
    scale = np.sqrt(np.cosh(output[:, : len(level)].clip(-OUTPUT_LIMIT, OUTPUT_LIMIT)))
    pull = ((_quantiles(output, anchors) > y[:, None]) - level) * (level == 0.5).choose(
        np.array([1, MEDIAN_WEIGHT], SINGLE)
    )
    lever, switch = MIX_RATE * anchors.clip(-MIX_PULL_LIMIT, MIX_PULL_LIMIT), _switch(output)
    # A little slope is left where the switch is fully thrown, so that it can still be thrown back.
    lever[:, -1] = (
        SWITCH_RATE * (switch * (1 - switch) + 0.02) * anchors[:, -1].clip(-SWITCH_PULL_LIMIT, SWITCH_PULL_LIMIT)
    )
    return np.hstack([pull * scale, np.einsum("ij->i", pull / scale)[:, None] * lever / OUTPUT_BEND])
