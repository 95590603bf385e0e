"""The conditional logit (McFadden, 1974) by Newton steps. `x` has a row per option and a column per coefficient."""

import numpy as np

from railcast.methods.choice_sets import ChoiceSets

MOST_STEPS = 60
# Where there are many more cases than this, the first steps are taken on a sample of about so many.
WARM_UP_CASES = 4_000
# So many stay in the processor's cache.
CASES_PER_BLOCK = 1_000
# A column counts as a mix of others when all but this share of its variance, such as rounding, is theirs.
REDUNDANT = 1e-4


def fit_logit(
    x: np.ndarray,
    chosen: np.ndarray,
    sets: ChoiceSets,
    penalty: np.ndarray,
    *,
    prior: np.ndarray | None = None,
    positive: np.ndarray | None = None,
    start: np.ndarray | None = None,
    tolerance: float = 1e-6,
) -> np.ndarray:
    """Coefficients that maximise the log-likelihood less `Σ penalty · (coefficient − prior)² / 2`.

    Those marked `positive` stay at zero or above. It stops when a step promises less than `tolerance`.
    """
    centre = np.zeros(x.shape[1]) if prior is None else prior
    lowest = np.full(x.shape[1], -np.inf) if positive is None else np.where(positive, 0, -np.inf)

    def judged(coefficients: np.ndarray) -> tuple[np.ndarray, float]:
        probability = sets.probabilities(x @ coefficients)
        loss = -np.log(probability[chosen].clip(1e-300)).sum()
        return probability, loss + penalty @ (coefficients - centre) ** 2 / 2

    coefficients = centre if start is None else start
    if start is None and len(sets) > 5 * WARM_UP_CASES:
        rows = np.flatnonzero(sets.case % (len(sets) // WARM_UP_CASES) == 0)
        coefficients = fit_logit(
            x[rows], chosen[rows], sets.only(rows), penalty + 0.1, prior=prior, positive=positive, tolerance=1
        )
    probability, loss = judged(coefficients)
    for _ in range(MOST_STEPS):
        slope = (chosen - probability) @ x - penalty * (coefficients - centre)
        step = _newton_step(information(x, probability, sets) + np.diag(penalty), slope, coefficients <= lowest)
        for length in 0.5 ** np.arange(20):
            trial = np.maximum(coefficients + length * step, lowest)
            probability, trial_loss = judged(trial)
            if trial_loss <= loss:
                break
        else:
            break
        coefficients, loss = trial, trial_loss
        if slope @ step < tolerance:
            break
    return coefficients


def _newton_step(curvature: np.ndarray, slope: np.ndarray, at_bound: np.ndarray) -> np.ndarray:
    """The step for all coefficients but those that it would push through their bound."""
    free = ~(at_bound & (slope < 0))
    while True:
        step = np.zeros(len(slope))
        step[free] = np.linalg.solve(curvature[np.ix_(free, free)], slope[free])
        blocked = at_bound & (step < 0)
        if not blocked.any():
            return step
        free &= ~blocked


def information(x: np.ndarray, probability: np.ndarray, sets: ChoiceSets) -> np.ndarray:
    """The negative Hessian of the log-likelihood: the covariance of the columns within cases, summed."""
    total = np.zeros((x.shape[1], x.shape[1]))
    for rows in sets.blocks(CASES_PER_BLOCK):
        weighted = x[rows] * probability[rows, None]
        means = sets.only(rows).total(weighted)
        total += x[rows].T @ weighted - means.T @ means
    return total


def covariances(
    x: np.ndarray,
    chosen: np.ndarray,
    sets: ChoiceSets,
    coefficients: np.ndarray,
    penalty: np.ndarray,
    group: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the coefficients: plain, robust (White, 1982), and robust with the cases of each `group` kept together."""
    probability = sets.probabilities(x @ coefficients)
    plain = np.linalg.inv(information(x, probability, sets) + np.diag(penalty))
    by_case = sets.total(x * (chosen - probability)[:, None])
    by_group = np.column_stack([np.bincount(group, column) for column in by_case.T])
    return plain, plain @ (by_case.T @ by_case) @ plain, plain @ (by_group.T @ by_group) @ plain


def redundant_columns(x: np.ndarray, sets: ChoiceSets) -> dict[int, list[int]]:
    """Each column that cannot have a coefficient of its own, with the earlier columns that it is a mix of.

    The list is empty for a column that is equal on all rows of every case.
    """
    covariance = information(x, 1 / sets.sizes[sets.case], sets)
    flat = np.diag(covariance) <= 1e-12 * np.einsum("ij,ij->j", x, x)
    spread = np.sqrt(np.where(flat, 1, np.diag(covariance)))
    correlation = covariance / np.outer(spread, spread)
    kept: list[int] = []
    found: dict[int, list[int]] = {}
    for column in range(x.shape[1]):
        mix = np.linalg.solve(correlation[np.ix_(kept, kept)], correlation[kept, column])
        if flat[column]:
            found[column] = []
        elif 1 - mix @ correlation[kept, column] < REDUNDANT:
            found[column] = [other for other, weight in zip(kept, mix, strict=True) if abs(weight) > 0.01]
        else:
            kept.append(column)
    return found
