from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from railcast import tables
from railcast.delay.recovery.buffers import Buffers
from railcast.delay.recovery.cases import cases_of
from railcast.delay.recovery.selection import clipped
from railcast.errors import InputError
from railcast.tables.minimum_times import MINIMUM_TIMES

# Minutes after 10:00 of: leaving A; reaching and leaving B; reaching and leaving C; reaching D.
PLAN = (0, 10, 14, 34, 37, 47)
# Regains 1 on A-B, 2 at B, 4 on B-C, 1 at C and nothing on C-D.
FLAT_OUT = (20, 19, 17, 13, 12, 12)


def runs_of(*days):
    rows = []
    for number, delays in enumerate(days):
        start = datetime(2025, 3, 1, 10) + timedelta(number)
        times = [None, None]
        for planned, late in zip(PLAN, delays, strict=True):
            times += [
                start + timedelta(minutes=planned),
                None if late is None else start + timedelta(minutes=planned + late),
            ]
        times += [None, None]
        rows += [(start.date(), "G1", seq, name, *times[4 * seq : 4 * seq + 4]) for seq, name in enumerate("ABCD")]
    schema = {"date": pl.Date, "train": str, "seq": int, "station": str} | dict.fromkeys(tables.runs.TIMES, pl.Datetime)
    return tables.read(pl.DataFrame(rows, schema, orient="row"), tables.RUNS).frame


@pytest.fixture(scope="module")
def buffers():
    return Buffers.fit(runs_of(*[FLAT_OUT] * 12))


def case(buffers, delays):
    return cases_of(runs_of(delays), buffers, 4, 1).row(0, named=True)


def variables(row):
    return [row[name] for name in ("PD", "TD", "RB", "ZC", "RT")]


def test_minimum_times_are_what_the_quickest_trains_took(buffers):
    found = buffers.as_table().select("station", "to_station", "minimum_min").rows()
    assert found == [("A", "B", 9), ("B", "C", 16), ("C", "D", 10), ("B", None, 2), ("C", None, 2)]


@pytest.mark.parametrize(
    ("delays", "where", "expected"),
    [
        ((9, 8, 6, 2, 1, 1), ("A", "departure"), [9, 3, 5, 1, 8]),
        ((4, 7, 5, 1, 0, 0), ("B", "arrival"), [7, 3, 4, 1, 7]),
        ((0, 0, 6, 2, 1, -1), ("B", "departure"), [6, 1, 4, 1, 7]),
        ((0, None, None, 5, 5, 8), ("C", "arrival"), [5, 1, 0, 0, -3]),
    ],
)
def test_a_case_holds_the_buffer_still_ahead(buffers, delays, where, expected):
    found = case(buffers, delays)
    assert (found["station"], found["event"]) == where
    assert variables(found) == expected


def test_a_train_late_only_at_its_terminus_is_no_case(buffers):
    assert cases_of(runs_of((0, 0, 0, 4, 4, 9)), buffers, 4, 1).is_empty()


def test_an_unmeasured_last_arrival_gives_no_outcome(buffers):
    assert case(buffers, (9, 8, 6, 2, 1, None))["RT"] is None


def test_growth_is_judged_from_the_lowest_lateness_so_far(buffers):
    assert case(buffers, (9, 5, 5, 6, 2, 2))["grew"]
    assert not case(buffers, (9, 5, 5, -2, 0, 0))["grew"]


def test_only_hindsight_knows_whether_the_section_was_crossed_late(buffers):
    found = case(buffers, (5, 1, 0, 0, 0, 0))
    assert (found["ZC"], found["crossed_late"]) == (1, 0)
    assert case(buffers, (5, 3, 2, 0, 0, 0))["crossed_late"] == 1


def test_a_territory_ends_at_the_arrival_where_the_train_is_handed_on(buffers):
    part = clipped(runs_of((9, 8, 6, 2, 30, 30)), {"B", "C"})
    found = cases_of(part, buffers, 4, 1).row(0, named=True)
    assert (found["route"], variables(found), found["grew"]) == ("B → C", [8, 2, 4, 1, 6], False)


def test_official_minimums_win_and_the_more_exact_row_first():
    rows = [
        ("B", "C", None, None, 12),
        ("B", "C", True, True, 13),
        ("A", "B", False, None, 1),
        ("C", None, None, None, 0.5),
    ]
    official = pl.DataFrame(rows, ["station", "to_station", "from_stop", "to_stop", "minimum_min"], orient="row")
    buffers = Buffers.fit(runs_of(*[FLAT_OUT] * 12), tables.read(official, MINIMUM_TIMES).frame)
    assert variables(case(buffers, FLAT_OUT))[1:3] == [2 + 2.5, 1 + 7]


def test_contradicting_minimums_are_refused():
    with pytest.raises(InputError, match="two different minimum times"):
        tables.read(pl.DataFrame({"station": ["B", "B"], "minimum_min": [1, 2]}), MINIMUM_TIMES)


@given(st.lists(st.tuples(*[st.none() | st.integers(-3, 30)] * 6), min_size=1, max_size=3))
def test_marks_use_neither_actual_times_nor_other_runs(buffers, days):
    assert np.array_equal(buffers.marks(runs_of(*days))[-4:], buffers.marks(runs_of(FLAT_OUT)))
