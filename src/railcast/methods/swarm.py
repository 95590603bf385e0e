"""Particle swarm optimisation (Kennedy and Eberhart, 1995), with Clerc and Kennedy's (2002) constants."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

INERTIA = 0.7298
PULL = 1.4962


@dataclass(frozen=True)
class Search:
    """The `best` position found, and the least cost so far at the start and after each move."""

    best: np.ndarray
    progress: np.ndarray


def minimise(
    cost: Callable[[np.ndarray], float],
    low: np.ndarray,
    high: np.ndarray,
    *,
    particles: int = 20,
    moves: int = 50,
    seed: int = 0,
) -> Search:
    """Search the box from `low` to `high` by `v ← ωv + c₁r₁(own best − x) + c₂r₂(swarm's best − x)`, `x ← x + v`."""
    rng = np.random.default_rng(seed)
    position = rng.uniform(low, high, (particles, len(low)))
    velocity = (rng.uniform(low, high, position.shape) - position) / 2
    own_best, own_cost = position.copy(), np.array([cost(point) for point in position])
    progress = [own_cost.min()]
    for _ in range(moves):
        to_own, to_swarm = PULL * rng.random((2, *position.shape))
        velocity = (
            INERTIA * velocity + to_own * (own_best - position) + to_swarm * (own_best[own_cost.argmin()] - position)
        )
        moved = np.clip(position + velocity, low, high)
        velocity, position = moved - position, moved
        costs = np.array([cost(point) for point in position])
        better = costs < own_cost
        own_best[better], own_cost[better] = position[better], costs[better]
        progress.append(own_cost.min())
    return Search(own_best[own_cost.argmin()], np.array(progress))
