"""An invented freight railway and its plan, for the demo and for tests."""

from datetime import date, datetime, time, timedelta
from itertools import pairwise

import numpy as np
import polars as pl

from railcast.tables.network import PLAN, TRAIN, Network

# Each line: its tracks and speed, then its stations with their km. The branch leaves the main line at Midvale.
LINES = (
    (2, 100.0, {"Westport": 0, "Alder": 14, "Birch": 31, "Cedar": 45, "Dale": 62, "Midvale": 80}),
    (2, 90.0, {"Midvale": 80, "Elm": 96, "Fern": 109, "Glen": 127, "Holly": 141, "Eastgate": 160}),
    (1, 70.0, {"Midvale": 80, "Ivy": 91, "Juniper": 101, "Larch": 114, "Maple": 123, "Quarry": 135}),
)
SIDINGS = {"Birch": 1, "Dale": 2, "Fern": 1, "Glen": 1, "Ivy": 1, "Juniper": 1, "Maple": 1}
YARD_TRACKS = {"Westport": 6, "Midvale": 8, "Eastgate": 6, "Quarry": 3}
WEST, EAST, BRANCH = (list(stations) for *_, stations in LINES)
# Each route with its trains a day in either direction.
ROUTES = ((WEST + EAST[1:], 14), (WEST, 5), (EAST, 4), (WEST + BRANCH[1:], 5), (BRANCH, 3))
TOP_SPEED_KMH = {1: 120.0, 2: 70.0}
CREW_MIN, WORK_MIN, RUNNING_BUFFER = 5, 20, 0.05
RUNS_ON_A_DAY, WORKS_ON_A_DAY = 0.85, 0.3


def invented(days: int = 60, *, start: date = date(2025, 3, 1), seed: int = 0) -> tuple[Network, pl.DataFrame]:
    """A double-track main line with a single-track branch, and a plan of some 50 trains a day.

    Each train keeps its time and route. Whether it runs, and where it picks up wagons, changes from day to day.
    """
    rng, network = np.random.default_rng(seed), _network()
    sections = {frozenset((a, b)): (km, speed) for a, b, km, _, speed in network.sections.iter_rows()}
    rows = []
    for number, (route, count) in enumerate(ROUTES, 1):
        for slot in range(2 * count):
            stations = route[::-1] if slot % 2 else route
            leaves = timedelta(minutes=int((slot // 2 + rng.random()) * 1440 / count))
            priority = 1 if rng.random() < 0.6 else 2
            for day in (start + timedelta(int(n)) for n in np.flatnonzero(rng.random(days) < RUNS_ON_A_DAY)):
                calls = _calls(stations, sections, datetime.combine(day, time()) + leaves, priority, rng)
                rows += [(day, str(number * 1000 + slot + 1), *call) for call in calls]
    return network, pl.DataFrame(rows, [column.name for column in PLAN.columns], orient="row").sort(*TRAIN, "seq")


def _network() -> Network:
    names = list(dict.fromkeys(WEST + EAST + BRANCH))
    stations = [(name, SIDINGS.get(name, 0), YARD_TRACKS.get(name, 0)) for name in names]
    sections = [(a, b, float(km[b] - km[a]), tracks, speed) for tracks, speed, km in LINES for a, b in pairwise(km)]
    return Network(
        pl.DataFrame(stations, ["station", "sidings", "yard_tracks"], orient="row"),
        pl.DataFrame(sections, ["from_station", "to_station", "km", "tracks", "speed_kmh"], orient="row"),
    )


def _calls(
    stations: list[str],
    sections: dict[frozenset[str], tuple[float, float]],
    leaves: datetime,
    priority: int,
    rng: np.random.Generator,
) -> list[tuple]:
    """One run's rows of the plan, from `seq` on."""
    of_train = (priority, TOP_SPEED_KMH[priority])
    calls: list[tuple] = [(1, stations[0], True, None, leaves, *of_train, False, False)]
    for seq, (before, station) in enumerate(pairwise(stations), 2):
        km, speed_kmh = sections[frozenset((before, station))]
        run_min = 60 * km / min(speed_kmh, TOP_SPEED_KMH[priority]) * (1 + RUNNING_BUFFER)
        arrives, onward = leaves + timedelta(minutes=int(np.ceil(run_min))), station != stations[-1]
        crew = onward and station in YARD_TRACKS
        work = onward and (crew or SIDINGS.get(station, 0) > 1) and rng.random() < WORKS_ON_A_DAY
        leaves = arrives + timedelta(minutes=max(crew * CREW_MIN, work * WORK_MIN))
        calls.append(
            (seq, station, crew or work or not onward, arrives, leaves if onward else None, *of_train, crew, work)
        )
    return calls
