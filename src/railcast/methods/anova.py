"""One-way analysis of variance, and the size of an effect with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Anova:
    """The usual table: sums of squares, degrees of freedom, mean squares, F, its p value and its critical value."""

    ss_between: float
    ss_within: float
    df_between: int
    df_within: int
    ms_between: float
    ms_within: float
    f_ratio: float
    p_value: float
    f_critical: float


@dataclass(frozen=True)
class Effect:
    """A mean or a difference of means, with its confidence interval."""

    effect: float
    effect_low: float
    effect_high: float

    @property
    def reach(self) -> float:
        """The largest size, either way, that the interval leaves possible."""
        return max(-self.effect_low, self.effect_high)

    @property
    def clear(self) -> bool:
        return self.effect_low > 0 or self.effect_high < 0


def one_way(groups: Sequence[np.ndarray], alpha: float = 0.05) -> Anova:
    """Whether the groups' means differ. There must be more values than groups."""
    from scipy.special import fdtrc, fdtri

    sizes, means = np.array([len(group) for group in groups]), np.array([group.mean() for group in groups])
    between = float(sizes @ (means - np.average(means, weights=sizes)) ** 2)
    within = float(sum(((group - mean) ** 2).sum() for group, mean in zip(groups, means, strict=True)))
    df = len(groups) - 1, int(sizes.sum()) - len(groups)
    squares = between / df[0], within / df[1]
    ratio = squares[0] / squares[1] if within else np.inf if between else 0.0
    return Anova(between, within, *df, *squares, ratio, float(fdtrc(*df, ratio)), float(fdtri(*df, 1 - alpha)))


def mean_effect(values: np.ndarray, alpha: float = 0.05) -> Effect:
    """The mean of at least two values, with Student's interval."""
    return _around(float(values.mean()), values.var(ddof=1) / len(values), len(values) - 1, alpha)


def difference(first: np.ndarray, second: np.ndarray, alpha: float = 0.05) -> Effect:
    """The second mean less the first, with Welch's interval."""
    variances = np.array([group.var(ddof=1) / len(group) for group in (first, second)])
    spread = variances**2 @ [1 / (len(first) - 1), 1 / (len(second) - 1)]
    df = variances.sum() ** 2 / spread if spread else 1
    return _around(float(second.mean() - first.mean()), variances.sum(), df, alpha)


def correlation(x: np.ndarray, y: np.ndarray) -> float | None:
    """Pearson's, or None where either does not vary."""
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and np.ptp(x) and np.ptp(y) else None


def _around(centre: float, variance: float, df: float, alpha: float) -> Effect:
    from scipy.special import stdtrit

    margin = float(stdtrit(df, 1 - alpha / 2) * np.sqrt(variance))
    return Effect(centre, centre - margin, centre + margin)
