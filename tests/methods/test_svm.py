import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from railcast.methods.svm import fit_svc, fit_svr

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 600, 3)) * [1, 10, 100]
Y = 50 + 8 * np.sin(X[:, 0]) + X[:, 1]
SCALER = StandardScaler().fit(X)


def test_regression_equals_scikit_learn():
    theirs = SVR(C=3, gamma=1 / 3).fit(SCALER.transform(X), (Y - Y.mean()) / Y.std()).predict(SCALER.transform(NEW))
    np.testing.assert_allclose(fit_svr(X, Y, c=3).predict(NEW), theirs * Y.std() + Y.mean(), atol=0.05)


def test_unscaled_regression_equals_scikit_learn():
    ours = fit_svr(X, Y, gamma=1e-3, epsilon=0.5, standardise=False)
    np.testing.assert_allclose(ours.predict(NEW), SVR(gamma=1e-3, epsilon=0.5).fit(X, Y).predict(NEW), atol=0.01)


def test_a_flat_outcome_needs_no_support_and_gaps_count_as_the_mean():
    np.testing.assert_allclose(fit_svr(X, np.full(len(X), 7.0)).predict(NEW), 7)
    machine = fit_svr(X, Y)
    np.testing.assert_allclose(machine.predict(np.full((1, 3), np.nan)), machine.predict(X.mean(axis=0)[None]))


def test_classes_have_scikit_learns_margins_and_near_true_probabilities():
    codes = (np.random.default_rng(1).random(len(X)) < 1 / (1 + np.exp(-2 * X[:, 0]))).astype(int)
    ours = fit_svc(X, codes, 3)
    theirs = SVC(gamma=1 / 3).fit(SCALER.transform(X), codes).decision_function(SCALER.transform(NEW))
    np.testing.assert_allclose(ours.margins.predict(NEW)[:, 1], theirs, atol=0.01)
    probability = ours.predict(NEW)
    np.testing.assert_allclose(probability.sum(axis=1), 1)
    assert np.abs(probability[:, 1] - 1 / (1 + np.exp(-2 * NEW[:, 0]))).mean() < 0.1
    assert probability[:, 2].max() < 0.01
