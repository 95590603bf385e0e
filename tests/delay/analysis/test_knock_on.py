import pytest

from railcast import delay
from railcast.delay.analysis.knock_on_check import check_rule

# Train 1 breaks down. Train 2 runs into its back and is then in the way of train 3. Train 4 is late by itself.
CHAIN = """
1 A -        10:00+0
1 B 10:10+10 -       fault
2 A -        10:05+0
2 B 10:15+8  10:17+8
2 C 10:27+8  -
3 B -        10:22+6
3 C 10:32+6  -
4 A -        12:00+5 crew
4 B 12:10+5  -
"""


def test_knock_on_is_charged_to_the_train_ahead_and_to_the_first_cause(records):
    report = delay.report(records(CHAIN))
    assert report["delay_by_date"].select("primary_min", "knock_on_min").row(0) == (15, 14)
    assert report["knock_on_trains"].rows() == [("1", 8, 1, "2"), ("2", 6, 1, "3")]
    assert report["causes"].drop("cancelled_calls").rows() == [("fault", 3, 10, 14, 24), ("crew", 1, 5, 0, 5)]


def test_a_train_filter_keeps_the_other_trains_as_causes(records):
    assert delay.report(records(CHAIN), trains="3")["causes"].select("cause", "knock_on_min").rows() == [("fault", 6)]


def test_a_shorter_headway_clears_the_train_ahead(records):
    assert delay.report(records(CHAIN), headway_min=1)["knock_on_trains"].is_empty()


def test_a_cause_noted_at_the_terminus_goes_to_the_runs_largest_loss(records):
    runs = records("1 A - 10:00+2\n1 B 10:10+9 10:12+9\n1 C 10:20+9 - snow")
    assert delay.report(runs)["causes"].select("cause", "total_lost_min").rows() == [("snow", 7), ("not recorded", 2)]


def test_waiting_for_an_opposing_train_counts_only_on_single_track(records):
    crossing = "1 A - 10:00+9\n1 B 10:10+9 -\n2 B - 10:12+8\n2 A 10:22+8 -\n"
    assert delay.report(records(crossing))["knock_on_trains"].rows() == [("1", 8, 1, "2")]
    side_by_side = "3 A - 14:00+0\n3 B 14:10+0 -\n4 B - 14:02+0\n4 A 14:12+0 -"
    assert delay.report(records(crossing + side_by_side))["knock_on_trains"].is_empty()


def test_being_overtaken_explains_only_part_of_a_long_wait(records):
    runs = records("1 A - 10:00+23\n1 B 10:30+23 -\n2 A - 10:20+0\n2 B 10:40+0 -")
    assert delay.report(runs)["delay_by_date"].select("primary_min", "knock_on_min").row(0) == (17, 6)


def test_the_rule_finds_the_simulators_true_knock_on(line):
    found = check_rule(line.frame)
    assert found["true_knock_on"] > 50
    assert found["precision"] > 0.8
    assert found["recall"] > 0.85
    assert found["right_train"] == pytest.approx(1, abs=0.03)
