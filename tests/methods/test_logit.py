import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast.methods import logit
from railcast.methods.choice_sets import ChoiceSets

PAIRS = ChoiceSets(np.repeat(np.arange(4), 2))
FIRST = np.tile([[1.0], [0.0]], (4, 1))
THREE_TO_ONE = np.array([1, 0, 1, 0, 1, 0, 0, 1], bool)


def test_equal_utilities_share_equally_among_those_on_offer():
    sets = ChoiceSets.of(np.array([7, 7, 7, 3, 3]))
    np.testing.assert_allclose(sets.probabilities(np.zeros(5)), [1 / 3] * 3 + [1 / 2] * 2)
    assert sets.loss(np.zeros(5), np.array([1, 0, 0, 0, 1], bool)) == pytest.approx(1.7918, abs=1e-4)
    np.testing.assert_allclose(sets.probabilities(np.array([1e4, 0, 0, -1e4, -1e4])), [1, 0, 0, 0.5, 0.5])


@given(st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=4), min_size=1, max_size=5))
def test_lowest_rival_is_the_least_of_the_others(cases):
    sets = ChoiceSets(np.repeat(np.arange(len(cases)), [len(case) for case in cases]))
    expected = [min(case[:row] + case[row + 1 :] or case) for case in cases for row in range(len(case))]
    assert sets.lowest_rival(np.concatenate(cases).astype(float)).tolist() == expected


def test_a_constant_is_the_log_odds_with_the_binomial_error():
    estimate = logit.fit_logit(FIRST, THREE_TO_ONE, PAIRS, np.zeros(1))
    assert estimate[0] == pytest.approx(np.log(3), abs=1e-5)
    plain, robust, _ = logit.covariances(FIRST, THREE_TO_ONE, PAIRS, estimate, np.zeros(1), np.arange(4))
    assert [plain.item(), robust.item()] == pytest.approx([1 / 3 + 1] * 2, abs=1e-4)


def test_a_bound_holds_a_coefficient_at_zero():
    assert logit.fit_logit(-FIRST, THREE_TO_ONE, PAIRS, np.zeros(1), positive=np.array([True]))[0] == 0


def test_warming_up_on_a_sample_ends_at_the_same_estimate(monkeypatch):
    random, sets = np.random.default_rng(0), ChoiceSets(np.repeat(np.arange(900), 3))
    x, chosen = random.normal(size=(2_700, 2)), np.zeros(2_700, bool)
    chosen[sets.highest(x @ [1, -0.5] + random.gumbel(size=2_700))] = True
    cold = logit.fit_logit(x, chosen, sets, np.zeros(2))
    monkeypatch.setattr(logit, "WARM_UP_CASES", 50)
    np.testing.assert_allclose(logit.fit_logit(x, chosen, sets, np.zeros(2)), cold, atol=1e-5)
    np.testing.assert_allclose(cold, [1, -0.5], atol=0.15)


def test_redundant_columns_name_what_they_are_made_of():
    a, b = np.random.default_rng(0).normal(size=(2, 8))
    assert logit.redundant_columns(np.column_stack([a, b, PAIRS.case, a / 60]), PAIRS) == {2: [], 3: [0]}
