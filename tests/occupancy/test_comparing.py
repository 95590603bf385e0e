from collections import Counter

import polars as pl
import pytest

from railcast import InputError, occupancy

HEADER = "date,train,origin,destination,departure,stops\n"


def timetable(day, *trains):
    return (HEADER + "".join(f"{day},{train}\n" for train in trains)).encode()


OLD = timetable(
    "2025-01-01",
    "G1,A,B,23:55,4",
    "G2,A,B,08:00,4",
    "G3,A,B,08:00,4",
    "G4,A,B,08:00,4",
    "K1,A,B,08:00,4",
    "K2,A,B,08:00,4",
    "K3,A,B,08:00,4",
    "K4,A,B,08:00,4",
)
NEW = timetable(
    "2025-02-01",
    "G1,A,B,00:05,4",
    "G2,A,B,07:30,4",
    "G3,A,B,08:00,6",
    "G4,A,C,08:00,4",
    "K1,A,B,08:45,4",
    "K2,A,B,08:00,5",
    "K3,A,B,08:00,4",
    "K5,A,B,08:00,4",
)


def test_each_kind_of_change_is_judged_by_its_class():
    found = occupancy.changes(OLD, NEW).sort("train")
    assert found.select("train", "change", "material", "shift_min").rows() == [
        ("G1", "retimed", False, 10),
        ("G2", "retimed", True, -30),
        ("G3", "stops changed", False, 0),
        ("G4", "stops changed", True, 0),
        ("K1", "retimed", False, 45),
        ("K2", "stops changed", True, 0),
        ("K3", "same", False, 0),
        ("K4", "removed", True, None),
        ("K5", "added", True, None),
    ]


def test_given_thresholds_win():
    found = occupancy.changes(OLD, NEW, thresholds={"departure": 5})
    assert found.filter(change="retimed")["material"].all()


def test_a_history_counts_as_it_last_stood_and_a_plan_shows_each_change():
    old = timetable("2024-06-01", "K1,A,B,06:00,4", "K9,A,B,06:00,4") + b"2025-01-01,K1,A,B,08:00,4\n"
    new = timetable("2025-02-01", "K1,A,B,08:00,4") + b"2025-03-01,K1,A,B,06:00,4\n"
    found = occupancy.changes(old, new)
    assert found.select("train", "change", pl.col("first_date").cast(pl.String), "shift_min").rows() == [
        ("K1", "retimed", "2025-03-01", -120)
    ]
    assert occupancy.changes(old, new, new_date="2025-02-01")["change"].to_list() == ["same"]
    with pytest.raises(InputError, match="no train runs on 2025-02-02"):
        occupancy.changes(old, new, new_date="2025-02-02")


def test_a_model_gives_the_expected_change(model, history):
    week = history.tail(7 * 30).drop("load_factor").with_columns(pl.col("date").dt.offset_by("7d"))

    def expected(**changed):
        found = occupancy.changes(history, week.with_columns(**changed), model=model)
        return found.filter(pl.col("train").str.starts_with("K"))["load_factor_change"]

    assert (expected() == 0).all()
    # In the simulation a stop is worth 5 points to a conventional train, and midday is the best time.
    assert 2 < expected(stops=pl.col("stops") + 1).mean() < 8
    assert expected(departure=pl.lit("13:00")).mean() > expected(departure=pl.lit("02:00")).mean() + 3


@pytest.mark.parametrize(
    ("old", "new", "wednesdays", "counts"),
    [
        ("2016-04", "2017-04", ("2016-05-04", "2017-05-10"), (6, 6, 18, 68, 0)),
        ("2017-04", "2017-07", ("2017-05-10", "2017-08-02"), (0, 0, 0, 0, 92)),
        ("2025-04-24", "2025-06-23", ("2025-05-07", "2025-07-09"), (0, 0, 38, 0, 74)),
        ("2025-06-23", "2025-08-20", ("2025-07-09", "2025-09-10"), (0, 0, 0, 0, 112)),
        ("2025-08-20", "2026-01-29", ("2025-09-10", "2026-03-04"), (0, 0, 39, 0, 73)),
        ("2026-01-29", "2026-06-10", ("2026-03-04", "2026-07-15"), (0, 0, 0, 0, 112)),
    ],
)
def test_caltrain_has_its_known_changes(shared, old, new, wednesdays, counts):
    feeds = [shared / "timetables" / f"caltrain_{version}.zip" for version in (old, new)]
    for days in (wednesdays, (None, None)):
        found = Counter(occupancy.changes(*feeds, old_date=days[0], new_date=days[1])["change"])
        assert tuple(found[name] for name in ("added", "removed", "stops changed", "retimed", "same")) == counts
