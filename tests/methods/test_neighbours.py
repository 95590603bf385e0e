import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from railcast.methods.neighbours import fit_neighbours

X, NEW = np.random.default_rng(0).normal(size=(2, 200, 3)) * [1, 10, 100]


def test_means_equal_scikit_learn():
    theirs = make_pipeline(StandardScaler(), KNeighborsRegressor(4)).fit(X, X[:, 0])
    np.testing.assert_allclose(fit_neighbours(X, X[:, 0], k=4).predict(NEW), theirs.predict(NEW))


def test_unscaled_votes_equal_scikit_learn():
    codes = np.digitize(X[:, 1], [-5, 5])
    ours = fit_neighbours(X, np.eye(3)[codes], standardise=False)
    np.testing.assert_allclose(ours.predict(NEW), KNeighborsClassifier().fit(X, codes).predict_proba(NEW))


def test_fewer_rows_than_neighbours_and_a_missing_input():
    few = fit_neighbours(np.array([[0.0, np.nan], [2.0, np.nan]]), np.array([10, 20]), k=5)
    assert list(few.predict(np.array([[np.nan, 1.0]]))) == [15]


@pytest.mark.parametrize("k", [1, 4, 25, 500])
def test_repeated_rows_each_count_as_a_neighbour(k):
    x = np.random.default_rng(k).permutation(np.repeat(X[:30], np.arange(30) % 7 + 1, axis=0))
    distances = np.linalg.norm(NEW[:, None] - x, axis=2)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :k]
    np.testing.assert_array_equal(fit_neighbours(x, x[:, 0], k=k, standardise=False).nearest(NEW), expected)
