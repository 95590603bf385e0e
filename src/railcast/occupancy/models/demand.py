"""The demand that all trains share on a day, and its forecast."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.occupancy.models.day_inputs import DayInputs
from railcast.storable import storable

WANDERING = ["year", "fast", "slow"]
# What their expected sizes may be multiplied by, and the spread of the prior belief in the factor's logarithm.
WANDERING_FACTORS, FACTOR_DOUBT = (0.125, 0.25, 0.5, 1), 0.7


@storable("occupancy-shared-demand")
@dataclass(frozen=True)
class SharedDemand:
    """A Bayesian ridge regression on `inputs`. `covariance` is that of the `weights`, in units of `noise`."""

    inputs: DayInputs
    weights: np.ndarray
    covariance: np.ndarray
    noise: float

    @classmethod
    def fit(cls, inputs: DayInputs, dates: pl.Series, demand: np.ndarray) -> "SharedDemand":
        """Some railways' demand wanders and others' is steady: take the size of wandering that the days bear out."""
        x, wandering = inputs.matrix(dates), np.isin(inputs.groups(), WANDERING)
        squares, together, choices = x.T @ x, x.T @ demand, []
        for factor in WANDERING_FACTORS:
            size = np.where(wandering, factor, 1)
            precision = squares * np.outer(size, size) + np.eye(len(size))
            weights = np.linalg.solve(precision, together * size)
            noise = max(float(demand @ demand - together * size @ weights), 1e-12) / len(demand)
            # Minus twice the log of the marginal likelihood, and of a prior belief that the factor is near 1.
            cost = len(demand) * np.log(noise) + np.linalg.slogdet(precision)[1] + (np.log(factor) / FACTOR_DOUBT) ** 2
            choices.append((cost, factor, weights, precision, noise))
        _, factor, weights, precision, noise = min(choices, key=lambda choice: choice[0])
        return cls(inputs.scaled(dict.fromkeys(WANDERING, factor)), weights, np.linalg.inv(precision), noise)

    def forecast(self, dates: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Each date's expected demand, and the variance of that expectation."""
        x = self.inputs.matrix(dates)
        doubt = ((x @ self.covariance) * x).sum(axis=1) + self.inputs.unseen_variance(dates)
        return x @ self.weights, self.noise * doubt


def shared_by_day(values: np.ndarray, unit: np.ndarray, day: np.ndarray, rounds: int = 10) -> np.ndarray:
    """Each day's mean, net of the levels of the units that ran, so that trains coming and going do not move it."""
    by_day = np.zeros(day.max() + 1)
    per_unit, per_day = np.maximum(np.bincount(unit), 1), np.maximum(np.bincount(day), 1)
    for _ in range(rounds):
        levels = np.bincount(unit, values - by_day[day]) / per_unit
        by_day = np.bincount(day, values - levels[unit]) / per_day
    return by_day
