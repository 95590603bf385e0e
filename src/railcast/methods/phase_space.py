"""Delay embedding, with its delay and dimension chosen by the C-C method (Kim, Eykholt and Salas, 1999)."""

from dataclasses import dataclass

import numpy as np

DIMENSIONS = (2, 3, 4, 5)
RADII_IN_SIGMA = np.array([0.5, 1.0, 1.5, 2.0])
# Each of the t subseries needs enough points to have pairs in the largest dimension.
POINTS_PER_SUBSERIES = 8


@dataclass(frozen=True)
class Curves:
    """S̄(t) and ΔS̄(t) for t = 1, 2, …"""

    mean: np.ndarray
    spread: np.ndarray

    @property
    def combined(self) -> np.ndarray:
        return self.spread + np.abs(self.mean)

    @property
    def delay(self) -> int:
        """τ: the first zero of S̄ or the first local minimum of ΔS̄, whichever is sooner; failing both, ΔS̄'s least."""
        zeros = np.flatnonzero(self.mean * self.mean[0] <= 0)
        inner = self.spread[1:-1]
        minima = 1 + np.flatnonzero((inner < self.spread[:-2]) & (inner <= self.spread[2:]))
        return 1 + int(min([*zeros[:1], *minima[:1]], default=self.spread.argmin()))

    @property
    def window(self) -> int:
        """τw, which minimises ΔS̄ + |S̄|."""
        return 1 + int(self.combined.argmin())

    @property
    def dimension(self) -> int:
        """m from τw = (m − 1)τ, rounded and at least 2."""
        return max(2, int(self.window / self.delay + 1.5))


def cc_curves(series: np.ndarray, most_delay: int = 20) -> Curves:
    """The curves up to `most_delay`, or as far as the series' length allows."""
    radii = RADII_IN_SIGMA * series.std()
    delays = range(1, max(1, min(most_delay, len(series) // POINTS_PER_SUBSERIES)) + 1)
    statistic = np.array([cc_statistic(series, delay, radii) for delay in delays])
    return Curves(statistic.mean(axis=(1, 2)), np.ptp(statistic, axis=2).mean(axis=1))


def cc_statistic(series: np.ndarray, delay: int, radii: np.ndarray) -> np.ndarray:
    """S(m, r, t) = C(m, r) − C(1, r)ᵐ, averaged over the t interleaved subseries: a row per m, a column per r."""
    length = len(series) // delay
    subseries = series[: length * delay].reshape(length, delay).T
    near = np.abs(subseries[:, None, :, None] - subseries[:, None, None, :]) <= radii[:, None, None]
    single, within, rows = _pair_share(near), near, []
    for dimension in DIMENSIONS:
        # In the maximum norm, two points are near if they were in one dimension fewer and the next values are too.
        within = within[..., :-1, :-1] & near[..., dimension - 1 :, dimension - 1 :]
        rows.append((_pair_share(within) - single**dimension).mean(axis=0))
    return np.array(rows)


def delay_vectors(series: np.ndarray, dimension: int, delay: int) -> np.ndarray:
    """A row (x[i], x[i + τ], …, x[i + (m − 1)τ]) for every i that has one."""
    return np.lib.stride_tricks.sliding_window_view(series, (dimension - 1) * delay + 1)[:, ::delay]


def _pair_share(near: np.ndarray) -> np.ndarray:
    points = near.shape[-1]
    return (near.sum(axis=(-2, -1)) - points) / (points * (points - 1))
