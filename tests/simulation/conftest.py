from datetime import datetime, timedelta
from itertools import pairwise

import polars as pl
import pytest

from railcast.tables.network_reader import checked_network, read_plan

MIDNIGHT = datetime(2025, 3, 1)


class Builder:
    """Small railways on which a section is 10 km at 60 km/h, and times are minutes after midnight."""

    def network(self, stations="ABC", tracks=2, **sidings):
        rows = [(a, b, 10, tracks, 60) for a, b in pairwise(stations)]
        sections = pl.DataFrame(rows, ["from_station", "to_station", "km", "tracks", "speed_kmh"], orient="row")
        listed = pl.DataFrame({"station": list(stations), "sidings": [sidings.get(name, 0) for name in stations]})
        return checked_network(listed, sections)

    def train(self, name, stations, leaves, run_min=10, priority=1, work=""):
        times = [MIDNIGHT + timedelta(minutes=leaves + run_min * index) for index in range(len(stations))]
        return pl.DataFrame({"station": list(stations), "planned_arrival": times}).with_columns(
            date=MIDNIGHT.date(),
            train=pl.lit(name),
            seq=pl.int_range(pl.len()),
            planned_departure="planned_arrival",
            stop=pl.col("station").is_in(list(work)),
            work=pl.col("station").is_in(list(work)),
            priority=priority,
        )

    def plan(self, *trains):
        return read_plan(pl.concat(trains))

    def minutes(self, runs, train, event):
        times = runs.filter(train=train)[f"actual_{event}"].drop_nulls()
        return [(time - MIDNIGHT).total_seconds() / 60 for time in times]


@pytest.fixture(scope="session")
def build():
    return Builder()
