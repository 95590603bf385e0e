"""Each rule on a railway small enough to work out by hand. The headway is 2 minutes and a siding costs 5."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from railcast.simulation import Rules, repeat, simulate
from railcast.simulation.freight_trains import lognormal
from railcast.tables import RUNS, Input, read
from railcast.tables.network_reader import checked_network, read_plan

CALM = Rules(locomotive_min=0, crew_min=0, yard_min=30, yard_sd_min=0)


def test_a_train_keeps_to_its_plan_unless_that_outruns_the_line(build):
    plan = build.plan(build.train("slack", "ABC", 0, run_min=12), build.train("hasty", "ABC", 100, run_min=6))
    runs = simulate(build.network(), plan, CALM)
    assert build.minutes(runs, "slack", "arrival") == [12, 24]
    assert build.minutes(runs, "hasty", "arrival") == [110, 120]
    assert runs["km"].to_list() == [0, 10, 20] * 2


def test_trains_follow_at_the_headway(build):
    runs = simulate(
        build.network(), build.plan(build.train("1", "ABC", 0), build.train("2", "ABC", 1)), CALM, truth=True
    )
    assert build.minutes(runs, "2", "departure") == [2, 12]
    assert runs.filter(train="2").select("departure_knock_on_min", "departure_caused_by").row(0) == (1, "1")


@pytest.mark.parametrize(("sidings", "arrivals"), [(0, [40, 52]), (1, [15, 25])])
def test_work_blocks_the_main_track_only_where_there_is_no_siding(build, sidings, arrivals):
    plan = build.plan(build.train("works", "ABC", 0, work="B"), build.train("behind", "ABC", 5))
    runs = simulate(build.network(B=sidings), plan, CALM)
    assert build.minutes(runs, "works", "departure") == [0, 40]
    assert build.minutes(runs, "behind", "arrival") == arrivals
    assert runs["cause"].drop_nulls().to_list() == ["yard"]


def test_low_priority_gives_way_in_a_siding_and_loses_five_minutes(build):
    plan = build.plan(build.train("slow", "ABC", 0, run_min=30, priority=2), build.train("fast", "ABC", 25))
    runs = simulate(build.network(B=1), plan, CALM)
    assert build.minutes(runs, "fast", "arrival") == [35, 45]
    assert build.minutes(runs, "slow", "departure") == [0, 40]


@pytest.mark.parametrize(("tracks", "priority", "sidings", "arrival"), [(2, 2, 0, 62), (2, 1, 1, 62), (4, 1, 0, 45)])
def test_otherwise_only_four_tracks_let_a_train_overtake(build, tracks, priority, sidings, arrival):
    plan = build.plan(build.train("slow", "ABC", 0, run_min=30, priority=priority), build.train("fast", "ABC", 25))
    runs = simulate(build.network(tracks=tracks, B=sidings), plan, CALM)
    assert build.minutes(runs, "fast", "arrival")[-1] == arrival


def test_opposing_trains_meet_at_the_loop(build):
    plan = build.plan(build.train("east", "ABC", 0), build.train("west", "CBA", 4))
    runs = simulate(build.network(tracks=1, B=1), plan, CALM)
    assert build.minutes(runs, "west", "arrival") == [14, 24]
    assert build.minutes(runs, "east", "departure") == [0, 19]


def test_with_no_loop_the_line_is_reserved_whole_and_priority_goes_first(build):
    trains = [build.train("east", "ABC", 0), build.train("low", "CBA", 4, priority=2), build.train("high", "CBA", 6)]
    runs = simulate(build.network(tracks=1), build.plan(*trains), CALM)
    assert [build.minutes(runs, name, "departure")[0] for name in ("high", "low")] == [20, 22]


def test_trains_do_not_fill_a_ring_so_that_none_can_move(build):
    ring = pl.DataFrame({"from": list("ABC"), "to": list("BCA"), "km": 10, "tracks": 1, "speed": 60})
    network = checked_network(pl.DataFrame({"station": list("ABC"), "sidings": 1}), ring)
    plan = build.plan(*(build.train(way, way, 0) for way in ("ABCA", "BCAB", "CABC")))
    assert simulate(network, plan, CALM)["actual_arrival"].count() == 9


def test_the_longer_of_two_waits_counts_and_is_capped(build):
    plan = build.plan(build.train("1", "ABC", 0, work="B").with_columns(crew_change=pl.col("work")))
    rules = replace(CALM, crew_min=45, crew_sd_min=0, locomotive_min=7, locomotive_sd_min=0)
    runs = simulate(build.network(), plan, rules)
    assert build.minutes(runs, "1", "departure") == [7, 62]
    assert runs["cause"].to_list() == ["locomotive", "crew", None]
    assert (
        build.minutes(simulate(build.network(), plan, replace(rules, longest_wait_min=40)), "1", "departure")[1] == 57
    )


@pytest.mark.parametrize(("mean_h", "sd_h", "mu", "sigma"), [(0.25, 0.1, -1.461, 0.385), (0.1, 1, -4.610, 2.148)])
def test_the_waits_have_the_competitions_distributions(mean_h, sd_h, mu, sigma):
    logs = np.log(lognormal(np.random.default_rng(1), mean_h, sd_h, 100_000))
    assert (logs.mean(), logs.std()) == pytest.approx((mu, sigma), abs=0.02)


def test_the_records_are_repeatable_labelled_and_read_whole(build):
    network, plan = build.network(), repeat(build.plan(build.train("1", "ABC", 1430)), 3)
    runs = simulate(network, plan, seed=1)
    assert runs.equals(simulate(network, plan.reverse(), seed=1))
    assert not runs.equals(simulate(network, plan, seed=2))
    table = read(runs, RUNS)
    assert (table.simulated, table.frame.height, table.frame["date"].n_unique()) == (True, 9, 3)


def test_a_repeated_train_keeps_its_clock_time_when_the_clocks_change(build):
    plan = read_plan(Input(build.train("1", "ABC", 140), timezone="Europe/Berlin"))
    runs = simulate(build.network(), repeat(plan, 31), CALM).filter(seq=1)
    # 02:20 does not exist on 30 March.
    assert runs["planned_departure"].dt.to_string("%R").to_list()[-3:] == ["02:20", "03:20", "02:20"]
