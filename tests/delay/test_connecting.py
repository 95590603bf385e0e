from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from railcast import InputError, delay
from railcast.tables import RUNS, read


def at(hour, minute):
    return datetime(2025, 4, 19, hour, minute)


def links(*rows):
    return pl.DataFrame(rows, schema=["train", "station", "change_min", "onward_train", "deadline"], orient="row")


def test_chances_follow_the_margin(line_model, running_late):
    # T15 left 10 late and should reach Birch at about 10:28.
    asked = links(*(("T15", "Birch", 5, None, at(10, minute)) for minute in (25, 33, 34, 55)))
    chances = delay.connections(line_model, running_late("T15", 10), asked, at(10, 11))["chance"]
    assert chances.is_sorted()
    assert chances[0] < 0.03 and chances[3] > 0.9


def test_settled_cancelled_and_unknown_connections(line_model, punctual_day):
    # T0 reached Birch at 08:20. T1 left it at 08:30, and T9 is due out at 09:34.
    day = punctual_day.with_columns(cancelled=pl.col("train") == "T7")
    asked = links(
        ("T0", "Birch", 10, "T1", None),
        ("T0", "Birch", 11, "T1", None),
        ("T0", "Birch", 5, "T9", None),
        ("T0", "Birch", 5, "T7", None),
        ("T0", "Cedar", 5, "T1", None),
        ("T0", "Birch", 5, "T99", None),
        ("T8", "Birch", 5, "T0", None),
    )
    result = delay.connections(line_model, day, asked, at(8, 40))
    assert result["outlook"].to_list() == ["held", "missed", "held", "cancelled", "not found", "not found", "missed"]
    assert result["chance"].to_list() == [1, 0, 1, 0, None, None, 0]
    assert result["spare_min"].head(2).to_list() == [0, -1]


def test_a_table_with_nothing_to_connect_to_is_refused(line_model, punctual_day):
    with pytest.raises(InputError, match="onward_train or deadline"):
        delay.connections(
            line_model, punctual_day, links(("T0", "Birch", 5, None, None)).drop("onward_train", "deadline")
        )


def real_connections(runs, first_day, count):
    """Onward trains and fixed times with -2 to 12 minutes to spare, each asked about 5 to 60 minutes ahead."""
    rng, calls = np.random.default_rng(0), runs.filter(pl.col("date") >= first_day, "stop")
    arrivals = calls.select("date", "train", "station", "planned_arrival", "actual_arrival").drop_nulls()
    leaving = calls.select(
        "date", "station", "planned_departure", "actual_departure", onward_train="train"
    ).drop_nulls()
    wait = (pl.col("planned_departure") - pl.col("planned_arrival")).dt.total_minutes()
    pairs = arrivals.join(leaving, on=["date", "station"], maintain_order="left_right")
    pairs = pairs.filter(wait.is_between(12, 45), pl.col("train") != pl.col("onward_train"))
    fixed = arrivals.with_columns(deadline=pl.col("planned_arrival") + pl.duration(minutes=20))
    both = pl.concat([part.sample(count, with_replacement=True, seed=0) for part in (pairs, fixed)], how="diagonal")
    spare, notice = pl.Series(rng.integers(-2, 13, both.height)), pl.Series(rng.integers(300, 3600, both.height))
    both = both.with_columns(
        change_min=wait.fill_null(20) - spare, as_of=pl.col("planned_arrival") - pl.duration(seconds=notice)
    )
    ready = pl.col("actual_arrival") + pl.duration(minutes="change_min")
    both = both.with_columns(came_true=ready <= pl.coalesce("deadline", "actual_departure"))
    return both.drop("^actual.*$", "^planned.*$")


@pytest.mark.parametrize(
    ("name", "since", "first_day"),
    [("gb_norwich_london", date(2018, 2, 1), date(2018, 8, 1)), ("it_bologna", date(2017, 11, 15), date(2018, 2, 1))],
)
def test_chances_are_calibrated_on_real_records(shared, name, since, first_day):
    runs = read(shared / "runs" / f"{name}.csv.gz", RUNS).frame.filter(pl.col("date") >= since)
    model = delay.fit(runs.filter(pl.col("date") < first_day), settings={"cases": 120_000})
    result = delay.connections(model, runs, real_connections(runs, first_day, 8_000)).filter(outlook="open")
    tenths = result.group_by(tenth=(pl.col("chance") * 10).floor().clip(0, 9))
    tenths = tenths.agg(pl.len(), pl.col("chance", "came_true").mean()).filter(pl.col("len") >= 200).sort("tenth")
    assert tenths.height == 10
    assert (tenths["chance"] - tenths["came_true"]).abs().max() < 0.07
