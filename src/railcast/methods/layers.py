"""What the neural networks share. Each is written once and runs on NumPy arrays to predict, on JAX arrays to train."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
Weights: TypeAlias = dict[str, Array]


def random_matrix(rng: np.random.Generator, inputs: int, outputs: int, gain: float = 1.0) -> np.ndarray:
    """Weights that pass on the variance of their inputs, times `gain`."""
    return rng.standard_normal((inputs, outputs), np.float32) * np.float32(np.sqrt(gain / inputs))


def relu(x: Array) -> Array:
    return x.__array_namespace__().where(x > 0, x, 0)


def start_dense(rng: np.random.Generator, inputs: int, widths: Sequence[int]) -> Weights:
    """Weights of ReLU layers of these widths, and of the one output that follows them."""
    sizes = [inputs, *widths]
    weights = {"output": random_matrix(rng, sizes[-1], 1, gain=0.01)[:, 0], "output_bias": np.zeros(1, np.float32)}
    for layer, (before, after) in enumerate(pairwise(sizes)):
        weights[f"dense{layer}"] = random_matrix(rng, before, after, gain=2)
        weights[f"dense{layer}_bias"] = np.zeros(after, np.float32)
    return weights


def dense(weights: Weights, x: Array) -> Array:
    """One number for each row of `x`."""
    for name in layer_names(weights, "dense"):
        x = relu(x @ weights[name] + weights[f"{name}_bias"])
    return x @ weights["output"] + weights["output_bias"]


def layer_names(weights: Weights, kind: str) -> list[str]:
    """`kind0`, `kind1` and so on, as far as `weights` has them."""
    return [f"{kind}{layer}" for layer in range(len(weights)) if f"{kind}{layer}" in weights]
