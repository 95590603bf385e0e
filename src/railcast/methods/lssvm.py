"""Least-squares support vector regression (Suykens and Vandewalle, 1999): a radial kernel and one linear system."""

import numpy as np

from railcast.methods.scaling import Scaling
from railcast.methods.svm import KernelMachine, rbf_kernel


def fit_lssvm(x: np.ndarray, y: np.ndarray, *, c: float = 1.0, gamma: float | None = None) -> KernelMachine:
    """Solve `[[0, 1ᵀ], [1, K + I/c]] · [b, α] = [0, y]` on standardised inputs.

    `gamma` defaults to one over the number of inputs. The matrix takes 8 bytes times the square of the rows.
    """
    from scipy.linalg import cho_factor, cho_solve

    scaling, gamma = Scaling.fit(x), gamma or 1 / x.shape[1]
    support = scaling.apply(x)
    system = rbf_kernel(support, support, gamma)
    system[np.diag_indices(len(x))] += 1 / c
    # Without its border the matrix is positive definite. Its transpose is itself, in the order LAPACK overwrites.
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    for_y, for_ones = cho_solve(factor, np.column_stack([y, np.ones(len(y))]), check_finite=False).T
    intercept = float(for_y.sum() / for_ones.sum())
    return KernelMachine(scaling, support, for_y - intercept * for_ones, intercept, gamma)
