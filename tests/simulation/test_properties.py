"""What must hold on any railway, checked from the running records alone."""

from collections import defaultdict
from datetime import datetime, timedelta
from itertools import accumulate, combinations, pairwise

import numpy as np
import polars as pl
import pytest

from railcast.simulation import Rules, simulate
from railcast.simulation.freight_line import invented
from railcast.tables.network import Network
from railcast.tables.network_reader import read_network, read_plan

RULES = Rules()
# The records are rounded to the second.
SECOND = timedelta(seconds=1)


def crowded_railway(seed):
    """A random network of mostly single track with a ring, and too many trains, some of which turn back."""
    rng, count = np.random.default_rng(seed), 9
    names = [f"S{number}" for number in range(count)]
    stations = pl.DataFrame({"station": names, "sidings": rng.choice([0, 1, 1, 2], count), "yard_tracks": 0})
    sections = pl.DataFrame(
        {
            "from_station": [names[rng.integers(max(number - 2, 0), number)] for number in range(1, count)],
            "to_station": names[1:],
            "km": rng.uniform(1, 20, count - 1),
            "tracks": rng.choice([1] if seed % 2 else [1, 1, 2, 4], count - 1),
            "speed_kmh": rng.choice([60.0, 120.0], count - 1),
        }
    )
    ring = sections.head(1).with_columns(from_station=pl.lit(names[rng.integers(5)]), to_station=pl.lit(names[-1]))
    sections, rows = pl.concat([sections, ring]), []
    for train in range(30):
        calls = rng.choice(names, rng.integers(2, 5), replace=False)
        leaves = datetime(2025, 3, 1) + timedelta(minutes=int(rng.integers(120)))
        of_train = int(rng.integers(1, 4)), float(rng.choice([50, 140]))
        pace = timedelta(minutes=int(rng.integers(90)))
        for seq, station in enumerate(calls):
            time = leaves + seq * pace
            rows.append((leaves.date(), str(train), seq, station, time, time, *of_train))
    columns = ["date", "train", "seq", "station", "planned_arrival", "planned_departure", "priority", "max_speed_kmh"]
    network = Network(stations, sections)
    passing = simulate(network, read_plan(pl.DataFrame(rows, columns, orient="row")))
    work = pl.Series(rng.random(passing.height) < 0.15)
    return network, read_plan(passing.with_columns(work=work, stop=pl.col("stop") | work))


def passages(network, runs):
    """For each section, its (from, entered, left) of every train."""
    found = defaultdict(list)
    lengths = {frozenset((a, b)): (km, speed) for a, b, km, _, speed in network.sections.iter_rows()}
    for here, there in pairwise(runs.iter_rows(named=True)):
        if there["seq"] > 1:
            section = frozenset((here["station"], there["station"]))
            km, speed = lengths[section]
            least = timedelta(hours=km / min(speed, here["max_speed_kmh"]))
            assert there["actual_arrival"] - here["actual_departure"] >= least - SECOND, "outran its limits"
            found[section].append((here["station"], here["actual_departure"], there["actual_arrival"]))
    return found


def check_sections(network, runs):
    found, headway = passages(network, runs), timedelta(minutes=RULES.headway_min) - SECOND
    for a, b, _, tracks, _ in network.sections.iter_rows():
        trains, lanes = sorted(found[frozenset((a, b))], key=lambda passage: passage[1]), max(tracks // 2, 1)
        for start in (a, b):
            entered, left = ([passage[at] for passage in trains if passage[0] == start] for at in (1, 2))
            assert lanes > 1 or left == sorted(left), "overtook on one track"
            for times in (entered, sorted(left)):
                assert all(later - time >= headway for time, later in zip(times, times[lanes:], strict=False))
        for first, second in combinations(trains if tracks == 1 else [], 2):
            assert first[0] == second[0] or first[2] <= second[1], "met on single track"


def check_stations(network, runs):
    for station, sidings, yard_tracks in network.stations.iter_rows():
        tracks = network.sections.filter((pl.col("from_station") == station) | (pl.col("to_station") == station))[
            "tracks"
        ]
        mains = 1 if tracks.max() == 1 else (tracks // 2).clip(1).sum()
        stands = runs.filter(pl.col("actual_departure") > pl.col("actual_arrival"), station=station)
        moves = sorted([(time, 1) for time in stands["actual_arrival"]] + [(t, -1) for t in stands["actual_departure"]])
        assert max(accumulate(step for _, step in moves), default=0) <= mains + sidings + yard_tracks, "overfull"


def check(network, plan, seed=0):
    runs = simulate(network, plan, RULES, seed)
    assert runs.select("date", "train").n_unique() == plan.select("date", "train").n_unique()
    for event in ("arrival", "departure"):
        assert (runs[f"actual_{event}"].is_null() == runs[f"planned_{event}"].is_null()).all(), "never got there"
    assert runs.filter("stop", pl.col("actual_departure") < pl.col("planned_departure")).is_empty(), "left early"
    assert runs.filter(pl.col("actual_departure") < pl.col("actual_arrival")).is_empty()
    check_sections(network, runs)
    check_stations(network, runs)


@pytest.mark.parametrize("seed", range(30))
def test_a_crowded_railway(seed):
    check(*crowded_railway(seed), seed)


def test_the_invented_railway():
    check(*invented(days=5))


def test_the_competitions_plan(shared):
    workbook = shared / "ras2020" / "ras2020_cleaned.xlsx"
    check(read_network(workbook), read_plan(workbook))
