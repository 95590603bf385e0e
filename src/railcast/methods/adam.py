"""Adam (Kingma and Ba, 2015) with decoupled weight decay, for the small networks that run on NumPy alone."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np


class Adam:
    """`weights` start as copies of `start`. They and `slopes` are views of two flat arrays, so a step is few calls."""

    def __init__(self, start: Sequence[np.ndarray], epsilon: float) -> None:
        edges = np.cumsum([0, *(array.size for array in start)])
        self.value, self.slope, self.mean, self.square = np.zeros((4, edges[-1]), dtype=np.float32)
        self.value[:] = np.concatenate([array.ravel() for array in start])
        self.weights, self.slopes = (
            [flat[a:b].reshape(array.shape) for (a, b), array in zip(pairwise(edges), start, strict=True)]
            for flat in (self.value, self.slope)
        )
        self.epsilon, self.steps = epsilon, 0

    def step(self, rate: float, slopes: Sequence[np.ndarray] = (), decay: float = 0) -> None:
        """Move against `slopes` or, with none given, against what was written into `self.slopes`."""
        for own, given in zip(self.slopes, slopes, strict=bool(slopes)):
            own[:] = given
        self.steps += 1
        # This keeps a dead unit's figures from decaying into subnormal numbers, which are very slow.
        trace = (self.epsilon / 100) ** 2
        self.mean += 0.1 * (self.slope - self.mean) + trace
        self.square += 0.01 * (self.slope * self.slope - self.square) + trace
        self.value *= 1 - rate * decay
        unbiased = rate * (1 - 0.99**self.steps) ** 0.5 / (1 - 0.9**self.steps)
        self.value -= unbiased * self.mean / (np.sqrt(self.square) + self.epsilon)
