import numpy as np
import pytest

from railcast.methods.quantile_trees import fit_quantile_trees

# The standard normal's p10, p50 and p90.
NORMAL = np.array([-1.2816, 0, 1.2816])
SHAPE = {"learning_rate": 0.12, "num_leaves": 4, "min_data_in_leaf": 100}


@pytest.mark.parametrize("seed", range(3))
def test_each_group_gets_its_own_centre_and_spread(seed):
    random = np.random.default_rng(seed)
    group = random.integers(2, size=8_000)
    y = random.normal(1.5 * group, 0.5 + group)
    trees = fit_quantile_trees(group[:, None] * 1.0, y, (0.1, 0.5, 0.9), 60, weight=np.ones(len(y)), **SHAPE)
    assert (
        pytest.approx(np.array([0.5 * NORMAL, 1.5 + 1.5 * NORMAL]), abs=0.12)
        == trees.predict(np.array([[0.0], [1.0]])).T
    )


def test_weights_move_the_quantile():
    y = np.linspace(0, 1, 2_001)
    trees = fit_quantile_trees(np.arange(len(y))[:, None] % 2.0, y, [0.5], 10, weight=y, **SHAPE)
    # With a density that rises as y, half the weight lies below the square root of a half.
    assert trees.predict(np.zeros((1, 1)))[0, 0] == pytest.approx(0.5**0.5, abs=0.01)


def test_an_outcome_that_never_varies_is_forecast_as_it_is():
    x = np.random.default_rng(0).random((500, 2))
    trees = fit_quantile_trees(x, np.full(500, 3.0), (0.1, 0.9), 20, weight=np.ones(500), **SHAPE)
    assert trees.predict(x) == pytest.approx(3, abs=1e-3)


def test_inputs_that_never_vary_give_the_overall_quantiles():
    trees = fit_quantile_trees(np.ones((1_001, 2)), np.linspace(0, 1, 1_001), (0.1, 0.9), 5, weight=np.ones(1_001))
    assert trees.predict(np.ones((1, 2)))[:, 0] == pytest.approx([0.1, 0.9], abs=0.01)
