"""Support vector machines with a radial kernel, fitted by scikit-learn and kept as plain arrays."""

from dataclasses import dataclass

import numpy as np

from railcast.methods.scaling import Scaling, squared_distances
from railcast.storable import storable

KERNEL_CELLS_PER_BLOCK = 250_000
CALIBRATION_FOLDS = 3


@storable("kernel-machine")
@dataclass(frozen=True)
class KernelMachine:
    """`intercept + Σ weights[i] · exp(−gamma · |scaled row − support[i]|²)`.

    `weights` is a vector for one output, or has a column per output.
    """

    scaling: Scaling
    support: np.ndarray
    weights: np.ndarray
    intercept: float | np.ndarray
    gamma: float

    def predict(self, x: np.ndarray) -> np.ndarray:
        scaled = self.scaling.apply(x)
        blocks = np.array_split(scaled, len(x) * len(self.support) // KERNEL_CELLS_PER_BLOCK + 1)
        sums = [rbf_kernel(block, self.support, self.gamma) @ self.weights for block in blocks]
        return np.concatenate(sums) + self.intercept


@storable("kernel-classifier")
@dataclass(frozen=True)
class KernelClassifier:
    """Each class's margin against the rest, made a probability by a sigmoid (Platt, 1999)."""

    margins: KernelMachine
    slope: np.ndarray
    offset: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        """A row of class probabilities for each row."""
        odds = np.exp(-np.logaddexp(0, -(self.margins.predict(x) * self.slope + self.offset)))
        return odds / odds.sum(axis=1, keepdims=True)


def rbf_kernel(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    distances = squared_distances(a, b)
    distances *= -gamma
    return np.exp(distances, out=distances)


def fit_svr(
    x: np.ndarray,
    y: np.ndarray,
    *,
    c: float = 1.0,
    gamma: float | None = None,
    epsilon: float = 0.1,
    standardise: bool = True,
) -> KernelMachine:
    """Support vector regression. `gamma` defaults to one over the number of inputs.

    `standardise` scales inputs and outcome to unit variance, as R's e1071 does; predictions are in `y`'s own unit.
    Time grows with the square of the rows or worse: sample beyond some 10,000.
    """
    from sklearn.svm import SVR

    scaling, outcome = Scaling.fit(x, standardise), Scaling.fit(y[:, None], standardise)
    gamma = gamma or 1 / x.shape[1]
    fitted = SVR(C=c, gamma=gamma, epsilon=epsilon).fit(scaling.apply(x), outcome.apply(y[:, None])[:, 0])
    intercept = float(fitted.intercept_[0] * outcome.spread[0] + outcome.centre[0])
    return KernelMachine(scaling, fitted.support_vectors_, fitted.dual_coef_[0] * outcome.spread[0], intercept, gamma)


def fit_svc(
    x: np.ndarray, y: np.ndarray, classes: int, *, c: float = 1.0, gamma: float | None = None, seed: int = 0
) -> KernelClassifier:
    """Support vector classification of codes below `classes`, on standardised inputs, each class against the rest."""
    scaling, gamma = Scaling.fit(x), gamma or 1 / x.shape[1]
    scaled = scaling.apply(x)
    fold = np.random.default_rng(seed).permutation(len(x)) % CALIBRATION_FOLDS
    weights, intercept, sigmoids = np.zeros((len(x), classes)), np.zeros(classes), np.zeros((2, classes))
    for code in range(classes):
        member = y == code
        weights[:, code], intercept[code] = _margin(scaled, member, c, gamma)
        # Margins on a machine's own rows are too confident, so the sigmoid is fitted to held-out ones.
        held_out = np.zeros(len(x))
        for out in (fold == k for k in range(CALIBRATION_FOLDS)):
            own, constant = _margin(scaled[~out], member[~out], c, gamma)
            machine = KernelMachine(scaling, scaled[~out][own != 0], own[own != 0], constant, gamma)
            held_out[out] = machine.predict(x[out])
        sigmoids[:, code] = _sigmoid(held_out, member)
    used = weights.any(axis=1)
    return KernelClassifier(KernelMachine(scaling, scaled[used], weights[used], intercept, gamma), *sigmoids)


def _margin(x: np.ndarray, member: np.ndarray, c: float, gamma: float) -> tuple[np.ndarray, float]:
    """Every row's weight, and the intercept, of the machine that tells members from the rest."""
    from sklearn.svm import SVC

    weights = np.zeros(len(x))
    if member.all() or not member.any():
        return weights, 1.0 if member.any() else -1.0
    fitted = SVC(C=c, gamma=gamma).fit(x, member)
    weights[fitted.support_] = fitted.dual_coef_[0]
    return weights, float(fitted.intercept_[0])


def _sigmoid(margin: np.ndarray, member: np.ndarray) -> tuple[float, float]:
    from sklearn.linear_model import LogisticRegression

    # Platt's softened targets keep the fit finite when a class is absent or perfectly separated.
    target = np.where(member, (member.sum() + 1) / (member.sum() + 2), 1 / ((~member).sum() + 2))
    fitted = LogisticRegression(C=1e4).fit(
        np.tile(margin, 2)[:, None], np.repeat([1, 0], len(margin)), np.concatenate([target, 1 - target])
    )
    return fitted.coef_[0, 0], fitted.intercept_[0]
