from dataclasses import astuple

import numpy as np
import pytest
from scipy import stats

from railcast.methods import anova


@pytest.mark.parametrize("sizes", [(5, 9), (40, 3, 17), (2, 2)])
def test_the_table_is_scipys(sizes):
    rng = np.random.default_rng(len(sizes))
    groups = [rng.normal(index / 2, 1, size) for index, size in enumerate(sizes)]
    table, expected = anova.one_way(groups), stats.f_oneway(*groups)
    assert (table.f_ratio, table.p_value) == pytest.approx(tuple(expected))
    assert table.f_critical == pytest.approx(stats.f.ppf(0.95, len(sizes) - 1, sum(sizes) - len(sizes)))


def test_sums_of_squares_by_hand():
    table = anova.one_way([np.array([1.0, 2, 3]), np.array([5.0, 6, 7])])
    assert astuple(table)[:7] == (24, 4, 1, 4, 24, 1, 24)


def test_intervals_are_scipys():
    rng = np.random.default_rng(0)
    first, second = rng.normal(0, 1, 12), rng.normal(1, 3, 30)
    welch = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert astuple(anova.difference(first, second))[1:] == pytest.approx(tuple(welch))
    assert astuple(anova.mean_effect(first))[1:] == pytest.approx(
        tuple(stats.ttest_1samp(first, 0).confidence_interval())
    )


def test_groups_that_do_not_vary():
    assert anova.one_way([np.ones(3), np.ones(4)]).p_value == 1
    assert anova.one_way([np.ones(3), np.zeros(4)]).p_value == 0
    assert anova.correlation(np.ones(5), np.arange(5)) is None
