from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from railcast import delay

STATIONS = ["Alder", "Birch", "Cedar", "Dover", "Elm"]
FIRST_DAY = date(2025, 3, 1)
HEADWAY_MIN = 3


def toy_line(days, seed=0):
    """Sixteen trains a day, 8 minutes apart from 08:00, on a line whose truth is known.

    Each section is planned at 20 minutes and a stop at 2. A late train regains 2 minutes a section, every train loses
    3 on the last, and none comes within 3 minutes of the one in front. Cedar is a passing point that nobody measures.
    """
    rng, rows = np.random.default_rng(seed), []
    for day in (FIRST_DAY + timedelta(n) for n in range(days)):
        start, cleared = datetime(day.year, day.month, day.day, 8), {}
        for number in range(16):
            plan, late = number * 8, rng.exponential(8) * (rng.random() < 0.12)
            for seq, station in enumerate(STATIONS, 1):
                row = {"date": day, "train": f"T{number}", "seq": seq, "station": station, "stop": station != "Cedar"}
                if seq > 1:
                    plan += 20
                    late = max(late - 2, 0) + 3 * (station == "Elm") + abs(rng.normal(0, 0.3))
                    late += rng.exponential(10) * (rng.random() < 0.02)
                late = max(late, cleared.get(station, -99) + HEADWAY_MIN - plan)
                cleared[station] = plan + late
                events = {"Alder": ["departure"], "Cedar": ["departure"], "Elm": ["arrival"]}.get(station)
                for event in events or ["arrival", "departure"]:
                    plan += 2 * (events is None and event == "departure")
                    row[f"planned_{event}"] = start + timedelta(minutes=plan)
                    if station != "Cedar":
                        row[f"actual_{event}"] = start + timedelta(seconds=round((plan + late) * 60))
                rows.append(row)
    return pl.DataFrame(rows)


@pytest.fixture(scope="session")
def line():
    """Fifty days of the toy line, to 19 April 2025."""
    return toy_line(50)


@pytest.fixture(scope="session")
def line_model(line):
    """The default model, fitted on the first 45 days."""
    return delay.fit(line.filter(pl.col("date") < date(2025, 4, 15)), settings={"cases": 40_000, "passes": 5})


@pytest.fixture(scope="session")
def blind():
    """Gives the records as they stood at a moment."""
    actuals = pl.col("actual_arrival", "actual_departure")
    return lambda runs, moment: runs.with_columns(pl.when(actuals <= moment).then(actuals))


@pytest.fixture(scope="session")
def punctual_day(line):
    """19 April with every measured event exactly on time."""
    return line.filter(date=date(2025, 4, 19)).with_columns(
        pl.when(pl.col("station") != "Cedar").then(f"planned_{event}").alias(f"actual_{event}")
        for event in ("arrival", "departure")
    )


@pytest.fixture(scope="session")
def running_late(punctual_day):
    """Gives the punctual day with one train so many minutes late throughout."""

    def day(train, minutes):
        actuals = pl.col("actual_arrival", "actual_departure")
        return punctual_day.with_columns(actuals + pl.duration(minutes=(pl.col("train") == train) * minutes))

    return day
