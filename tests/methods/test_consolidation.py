from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast.methods.consolidation import Attribute, Total, group_records, merge_groups

CLOCK, FARE = Attribute("at", "clock"), Attribute("fare", "number")


def groups(minutes, limit):
    return group_records(pl.DataFrame({"at": minutes}, {"at": pl.Float64}), [], [CLOCK], {"at": pl.lit(limit)}).tolist()


def test_five_to_midnight_and_five_past_are_ten_minutes_apart():
    assert groups([23 * 60 + 55, 5], 11) == [0, 0]
    assert groups([23 * 60 + 55, 5], 10) == [0, 1]


def test_a_chain_of_small_changes_is_cut():
    assert groups([0, 20, 40, 60, 80], 30) == [0, 0, 1, 1, 2]


def test_a_missing_value_matches_only_a_missing_one():
    assert groups([None, 0, None, 1], float("inf")) == [1, 0, 1, 0]


def test_a_change_equal_to_the_threshold_is_not_merged():
    fares = pl.DataFrame({"fare": [0.1, 0.3]})
    assert group_records(fares, [], [FARE], {"fare": pl.lit(0.2)}).tolist() == [0, 1]


ROWS = st.lists(
    st.tuples(st.sampled_from("ab"), st.integers(0, 1439), st.integers(0, 9), st.integers(1, 3), st.floats(0, 99)),
    min_size=1,
    max_size=40,
)


@given(ROWS, st.sampled_from([0, 1, 30, 400, 800]), st.sampled_from([0, 3, float("inf")]), st.randoms())
def test_spans_are_bounded_totals_kept_and_order_is_nothing(rows, minutes, fare, random):
    def merged(rows):
        frame = pl.DataFrame(rows, ["key", "at", "fare", "days", "load"], orient="row")
        group = group_records(frame, ["key"], [CLOCK, FARE], {"at": pl.lit(minutes), "fare": pl.lit(fare)})
        return group, merge_groups(frame, group, {"days": Total("sum"), "load": Total("mean", ("days",))}, "days")

    group, result = merged(rows)
    for (first, a), (second, b) in combinations(zip(rows, group, strict=True), 2):
        if a == b:
            gap = abs(first[1] - second[1])
            assert first[0] == second[0]
            assert min(gap, 1440 - gap) < max(minutes, 1)
            assert abs(first[2] - second[2]) < max(fare, 1)
    assert result["days"].sum() == sum(row[3] for row in rows)
    assert (result["days"] * result["load"]).sum() == pytest.approx(sum(row[3] * row[4] for row in rows))
    assert merged(random.sample(rows, len(rows)))[1].equals(result)


def test_each_rule_by_hand():
    frame = pl.DataFrame(
        {
            "at": [1435.0, 10],
            "days": [1, 2],
            "yuan": [0.1, 0.2],
            "seats": [100, 300],
            "sold": [90, 150],
            "load": [90.0, 50],
        }
    )
    totals = {
        "days": Total("sum"),
        "yuan": Total("sum"),
        "seats": Total("max"),
        "load": Total("ratio", ("sold", "seats"), 100),
    }
    assert merge_groups(frame, np.zeros(2, int), totals, "days").row(0) == (10, 3, 0.3, 300, 150, 60)
    assert merge_groups(frame, np.zeros(2, int), totals, "days", [CLOCK])["at"][0] == pytest.approx(5)
