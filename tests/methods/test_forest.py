import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from railcast.methods import forest
from railcast.methods.forest import fit_forest, fit_forest_out_of_bag


def rows(count, seed, gaps=0.1):
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 4)).round(2)
    y = x[:, 0] * 3 + x[:, 1] ** 2 + random.normal(size=count)
    x[random.random(x.shape) < gaps] = np.nan
    return x, y


@pytest.mark.parametrize("training_gaps", [0, 0.1])
@pytest.mark.parametrize("block", [64, 32_768])
def test_regression_equals_scikit_learn(training_gaps, block, monkeypatch):
    monkeypatch.setattr(forest, "WALKS_PER_BLOCK", block)
    (x, y), (new, _) = rows(400, 0, training_gaps), rows(300, 1)
    ours = fit_forest(x, y, trees=7, inputs_per_split=2, min_split=6, seed=3)
    theirs = RandomForestRegressor(7, max_features=2, min_samples_split=6, random_state=3).fit(x, y)
    np.testing.assert_allclose(ours.predict(new), theirs.predict(new))
    np.testing.assert_allclose(ours.predict_trees(new), [tree.predict(new) for tree in theirs.estimators_])
    np.testing.assert_allclose(ours.importance, theirs.feature_importances_)
    assert list(ours.tree_sizes()) == [tree.get_n_leaves() for tree in theirs.estimators_]


def test_classes_equal_scikit_learn_and_an_absent_class_keeps_its_column():
    (x, y), (new, _) = rows(400, 0), rows(100, 1)
    codes = np.array([0, 1, 3])[np.digitize(y, [0, 3])]
    ours = fit_forest(x, codes, classes=4, trees=9).predict(new)
    theirs = RandomForestClassifier(9, max_features=None, random_state=0).fit(x, codes)
    np.testing.assert_allclose(ours[:, [0, 1, 3]], theirs.predict_proba(new))
    assert not ours[:, 2].any()


def test_out_of_bag_rows_give_scikit_learns_out_of_bag_predictions():
    x, y = rows(100, 0)
    ours, unseen = fit_forest_out_of_bag(x, y, trees=30)
    theirs = RandomForestRegressor(30, oob_score=True, random_state=0).fit(x, y)
    np.testing.assert_allclose(np.average(ours.predict_trees(x), axis=0, weights=unseen), theirs.oob_prediction_)


def test_one_training_row_and_no_rows_to_predict():
    lone = fit_forest(np.array([[1.0]]), np.array([5.0]), trees=2, inputs_per_split=3)
    assert list(lone.predict(np.array([[np.nan], [9.0]]))) == [5, 5]
    assert lone.predict(np.empty((0, 1))).shape == (0,)
