"""Training the neural networks with JAX and optax. A trained one predicts with NumPy alone."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from railcast import parallel
from railcast.errors import InputError, require
from railcast.language import Text
from railcast.methods import deep_rivals, xdeepfm
from railcast.methods.layers import Array, Weights
from railcast.methods.scaling import Scaling
from railcast.settings import setting
from railcast.storable import storable

# How each kind of network starts, and what it computes.
KINDS: dict[str, tuple[Callable[..., Weights], Callable[[Weights, Array, Array], Array]]] = {
    "xdeepfm": (xdeepfm.start, xdeepfm.forward),
    "dnn": (deep_rivals.start_dnn, deep_rivals.dnn),
    "cnn": (deep_rivals.start_cnn, deep_rivals.cnn),
    "lstm": (deep_rivals.start_lstm, deep_rivals.lstm),
}
ROWS_PER_BLOCK = 2_048
# xDeepFM cubes its inputs and more, so one wild value would otherwise give a wild forecast.
MOST_SPREADS = 6
# Averaging the last few batches' weights removes the jitter that would otherwise take many epochs to wait out.
AVERAGING = 0.15
REAL_IMPROVEMENT = 0.005


@dataclass(frozen=True)
class Training:
    """Adam on squared error plus `l1` times the weights' absolute sum.

    With `early_stopping`, a running average of the weights is scored on the held-out rows after each epoch, and the
    best is kept. Training ends after `patience` batches without a real improvement.
    """

    epochs: int = setting(150, 1, 10_000)
    batch: int = setting(800, 1, 100_000)
    learning_rate: float = setting(1e-3, 1e-7, 1)
    l1: float = setting(1e-5, 0, 1)
    early_stopping: bool = True
    patience: int = setting(40, 1, 1_000_000)


@storable("neural-network")
@dataclass(frozen=True)
class NeuralNetwork:
    """`levels` gives each input column's number of categories, whose codes it holds, or 0 for a numeric column."""

    kind: str
    weights: Weights
    levels: list[int]
    inputs: Scaling
    outcome: Scaling
    epochs_run: int = 0

    def predict(self, x: np.ndarray) -> np.ndarray:
        forward = KINDS[self.kind][1]
        blocks = np.array_split(x, len(x) // ROWS_PER_BLOCK + 1)
        scaled = [forward(self.weights, *self.fields(block)) for block in blocks if len(block)]
        return np.concatenate([np.empty(0), *scaled]) * self.outcome.spread + self.outcome.centre

    def fields(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The numeric columns standardised, and the categories' codes counted on from field to field."""
        levels = np.array(self.levels)
        numbers = self.inputs.apply(x)[:, levels == 0].clip(-MOST_SPREADS, MOST_SPREADS)
        codes = (x + np.cumsum(levels) - levels)[:, levels > 0]
        return numbers.astype(np.float32), np.nan_to_num(codes, nan=-1).astype(np.int32)


def fit_network(
    kind: str,
    x: np.ndarray,
    y: np.ndarray,
    held_out: tuple[np.ndarray, np.ndarray],
    shape: Mapping[str, Any],
    training: Training,
    *,
    levels: Sequence[int] | None = None,
    seed: int = 0,
) -> NeuralNetwork:
    """Train one of KINDS, whose `start` takes `shape`. `held_out` is the `x` and `y` that early stopping watches."""
    rng = np.random.default_rng(seed)
    levels = list(levels or [0] * x.shape[1])
    weights = KINDS[kind][0](rng, levels.count(0), [count for count in levels if count], **shape)
    network = NeuralNetwork(kind, weights, levels, Scaling.fit(x), Scaling.fit(y[:, None]))

    def cases(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, ...]:
        return *network.fields(x), network.outcome.apply(y[:, None])[:, 0].astype(np.float32)

    epochs = _train(kind, weights, cases(x, y), training, rng)
    if training.early_stopping:
        error, watched = _compiled(kind, training.learning_rate, training.l1).error, cases(*held_out)
        weights, epochs_run = _best(epochs, lambda weights: float(error(weights, *watched)), training.patience)
    else:
        weights, epochs_run = deque(epochs, maxlen=1)[0][0], training.epochs
    if not weights or not np.isfinite(weights["output"]).all():
        raise InputError("Training diverged. Lower the learning rate, as in --set learning_rate=0.0001.")
    return replace(network, weights={name: np.array(weight) for name, weight in weights.items()}, epochs_run=epochs_run)


def _train(
    kind: str, weights: Weights, cases: Sequence[np.ndarray], training: Training, rng: np.random.Generator
) -> Iterator[tuple[Weights, int]]:
    """After each epoch, the weights and the number of batches so far."""
    compiled = _compiled(kind, training.learning_rate, training.l1)
    state, average, steps = compiled.start(weights), weights, 0
    for batches in parallel.progress(_epochs(len(cases[0]), training, rng), training.epochs, Text("Training")):
        for rows in batches:
            weights, state = compiled.step(weights, state, *(part[rows] for part in cases))
            steps += 1
            if training.early_stopping:
                average = compiled.blend(weights, average, max(AVERAGING, 1 / steps))
        yield average if training.early_stopping else weights, steps


def _best(
    epochs: Iterator[tuple[Weights, int]], error: Callable[[Weights], float], patience: int
) -> tuple[Weights, int]:
    """The weights with the least error, and how many epochs were run to find them."""
    best: Weights = {}
    least, to_beat, improved_at, epochs_run = np.inf, np.inf, 0, 0
    for weights, steps in epochs:
        now, epochs_run = error(weights), epochs_run + 1
        if now < least:
            best, least = weights, now
        if now < to_beat:
            to_beat, improved_at = now * (1 - REAL_IMPROVEMENT), steps
        if steps - improved_at >= patience:
            break
    return best, epochs_run


def _epochs(rows: int, training: Training, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each epoch's batches of row numbers. Rows left over lead the next epoch, so that one shape is compiled."""
    batch, waiting = min(training.batch, rows), np.empty(0, int)
    for _ in range(training.epochs):
        waiting = np.concatenate([waiting, rng.permutation(rows)])
        taken, waiting = np.split(waiting, [len(waiting) // batch * batch])
        yield taken.reshape(-1, batch)


@cache
def _compiled(kind: str, learning_rate: float, l1: float) -> SimpleNamespace:
    """The optimiser's `start` and `step`, a `blend` of two sets of weights, and the mean squared `error`."""
    jax, optax = require("jax", "deep"), require("optax", "deep")
    optimiser = optax.adam(learning_rate)

    def error(weights: Weights, numbers: Array, codes: Array, y: Array) -> Array:
        return ((KINDS[kind][1](weights, numbers, codes) - y) ** 2).mean()

    def loss(weights: Weights, *batch: Array) -> Array:
        size = sum(abs(weight).sum() for name, weight in weights.items() if not name.endswith("bias"))
        return error(weights, *batch) + l1 * size

    def step(weights: Weights, state: Any, *batch: Array) -> tuple[Weights, Any]:
        changes, state = optimiser.update(jax.grad(loss)(weights, *batch), state)
        return optax.apply_updates(weights, changes), state

    return SimpleNamespace(
        start=jax.jit(optimiser.init),
        step=jax.jit(step, donate_argnums=(0, 1)),
        blend=jax.jit(optax.incremental_update),
        error=jax.jit(error),
    )
