import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast.methods.quantiles import LEVELS, Calibration, at_level, chance_below


def test_calibration_makes_each_group_hold():
    random = np.random.default_rng(0)
    group = random.integers(2, size=40_000)
    actual = random.exponential(np.where(group, 5, 1))
    narrow = np.log(2) * np.where(group, 5, 1)[:, None] + [-0.2, 0, 0.2]
    calibration = Calibration.fit(actual[::2], narrow[::2], LEVELS, group[::2], 2)
    low, _, high = calibration.apply(narrow, group)[1::2].T
    for index in (0, 1):
        own = group[1::2] == index
        assert (actual[1::2] < low)[own].mean() == pytest.approx(0.1, abs=0.015)
        assert (actual[1::2] > high)[own].mean() == pytest.approx(0.1, abs=0.015)


@given(st.floats(0.01, 0.99))
def test_a_logistic_distribution_is_read_exactly(level):
    quantiles, true = 3 + 2 * np.log([[1 / 9, 1, 9]]), 3 + 2 * np.log(level / (1 - level))
    assert at_level(quantiles, LEVELS, level)[0] == pytest.approx(true, abs=1e-6)
    assert chance_below(quantiles, LEVELS, true)[0] == pytest.approx(level, abs=1e-5)


def test_an_interval_of_no_width_is_certain():
    assert chance_below(np.full((2, 3), 5.0), LEVELS, np.array([4, 5])) == pytest.approx([0, 1], abs=1e-6)
