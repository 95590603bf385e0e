import io

import polars as pl
import pytest

from railcast.freight.changes import what_if
from railcast.freight.simulating import simulate

CALM = {"locomotive_min": 0, "yard_sd_min": 0}
HEADER = "date,train,station,stop,planned_arrival,planned_departure,work\n"


@pytest.fixture
def folder(tmp_path):
    """Train 1 works for 30 minutes at B, whose one siding lets train 2 by."""
    files = {
        "stations": "station,sidings\nB,1\n",
        "sections": "from_station,to_station,km,tracks,speed_kmh\nA,B,10,2,60\nB,C,10,2,60\n",
        "plan": HEADER + "2025-03-01,1,A,,,08:00,\n2025-03-01,1,B,,08:10,08:10,yes\n2025-03-01,1,C,,08:20,,\n"
        "2025-03-01,2,A,,,08:05,\n2025-03-01,2,C,,08:25,,\n",
    }
    (tmp_path / "network").mkdir()
    for name, text in files.items():
        (tmp_path / "network" / f"{name}.csv").write_text(text, encoding="utf-8")
    return tmp_path / "network"


def extra(folder, leaves, arrives, train="X", day="2025-03-01"):
    path = folder.parent / "extra.csv"
    path.write_text(f"{HEADER}{day},{train},A,,,{leaves},\n{day},{train},C,,{arrives},,\n", encoding="utf-8")
    return path


def test_closing_the_siding_holds_the_train_behind(folder):
    report = what_if(folder, close="B", repeats=2, settings=CALM)
    # Train 2 leaves B a headway after train 1, at 08:42, and so takes 47 minutes and not 20.
    assert report["trains"].select("train", "transit_before_min", "transit_change_min").rows() == [
        ("2", 20, 27),
        ("1", 50, 0),
    ]
    assert report["overall"].select("change_low_min", "change_high_min").row(0) == (13.5, 13.5)


def test_the_interval_holds_the_true_change(folder):
    # Train 2 loses the yard wait less 3 minutes, and that wait's mean is 30.
    train = what_if(folder, close="B", repeats=40, settings={"locomotive_min": 0})["trains"].row(0, named=True)
    assert train["change_p10_min"] < train["change_low_min"] < 27 < train["change_high_min"] < train["change_p90_min"]


def test_a_train_that_hinders_nobody_changes_exactly_nothing(folder):
    report = what_if(folder, add=extra(folder, "01:00", "01:30", train="0"), repeats=3)
    assert report["trains"].select("change_p10_min", "change_p90_min").rows() == [(0, 0), (0, 0)]
    assert report["added"].select("train", "transit_p50_min").rows() == [("0", 30)]


def test_a_slow_train_added_ahead_delays_the_others(folder):
    report = what_if(folder, add=extra(folder, "07:55", "08:55"), repeats=2, settings=CALM)
    # It reaches B at 08:25 and C at 08:55. Train 2 follows it in, and train 1 works at B from 08:27.
    assert dict(report["trains"].select("train", "transit_change_min").rows()) == {"1": 17, "2": 32}


def test_the_command_writes_records_and_a_page(cli, folder, open_report):
    result = cli("freight", "simulate", folder, "--days", 4, "--seed", 3)
    assert "simulated" in result.stderr
    printed = pl.read_csv(io.StringIO(result.stdout), try_parse_dates=True)
    assert printed["actual_arrival"].equals(simulate(folder, days=4, seed=3)["actual_arrival"])
    assert printed.height == 4 * 6
    cli(
        "freight", "simulate", folder, "--close", "B", "--repeats", 2, "--lang", "zh", "-o", folder.parent / "page.html"
    )
    assert "各径路的变化" in open_report(folder.parent / "page.html").inner_text("body")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--close", "A"], "Stations that have some: B"),
        (["--close", "B", "--close", "B"], "Cannot close 2 at B"),
        (["--close", "B", "--repeats", 1], "--repeats must be"),
        (["--days", 0], "--days must be"),
        (["--days", 10**9], "At most 2,000,000"),
        (["--set", "headway_min=-1"], "headway_min must be"),
    ],
)
def test_mistakes_are_named(cli, folder, words, message):
    assert message in cli("freight", "simulate", folder, *words, code=2).stderr


@pytest.mark.parametrize(
    ("change", "message"), [({"train": "1"}, "already has"), ({"day": "2025-04-01"}, "plan runs from")]
)
def test_an_added_train_must_fit_the_plan(cli, folder, change, message):
    assert (
        message in cli("freight", "simulate", folder, "--add", extra(folder, "01:00", "02:00", **change), code=2).stderr
    )
