import numpy as np
import pytest

from railcast.methods.lssvm import fit_lssvm


def test_it_solves_the_bordered_system():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(20, 2)), rng.normal(size=20)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    kernel, ones = np.exp(-0.7 * ((x[:, None] - x) ** 2).sum(axis=2)), np.ones((20, 1))
    system = np.block([[np.zeros((1, 1)), ones.T], [ones, kernel + np.eye(20) / 5]])
    intercept, *weights = np.linalg.solve(system, [0, *y])
    assert fit_lssvm(x, y, c=5, gamma=0.7).predict(x) == pytest.approx(kernel @ weights + intercept)
