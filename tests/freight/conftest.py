from datetime import datetime

import numpy as np
import polars as pl
import pytest

from railcast import freight
from railcast.simulation import simulate
from railcast.simulation.freight_line import invented
from railcast.tables.trips import after

TINY_NETWORKS = {"network": "16,8", "cin": "4,4", "epochs": 60, "batch": 64, "learning_rate": 0.01}


def known_trips(count, seed=0, start=datetime(2024, 1, 1)):
    """Four trains a day, and each trip's true median.

    Trains 0700 and 0701 lose 40 and 10 minutes, 3E2 gains 15 and 42 keeps time. An early train gives back 80% of its
    lead, and each 100 tonnes above 1,000 costs 2 minutes. The noise is normal, with a deviation of 10 minutes.
    """
    rng, row = np.random.default_rng(seed), np.arange(count)
    train, late, tonnes = row % 4, rng.normal(0, 25, count).round(), rng.uniform(500, 1500, count).round()
    planned = np.array([300, 320, 200, 210])[train]
    median = planned + np.array([40, 10, -15, 0])[train] - 0.8 * np.minimum(late, 0) + (tonnes - 1000) / 50

    def at(minutes):
        return pl.select(after(pl.lit(start), pl.lit(pl.Series(row * 360 + minutes)))).to_series()

    trips = pl.DataFrame(
        {
            "trip": [f"{n:05}" for n in row],
            "train": np.array(["0700", "0701", "3E2", "42"])[train],
            "origin": np.array(["Alder", "Birch", "Alder", "Cedar"])[train],
            "destination": np.array(["Birch", "Alder", "Cedar", "Alder"])[train],
            "planned_departure": at(0),
            "actual_departure": at(late),
            "planned_arrival": at(planned),
            "actual_arrival": at(late + median + rng.normal(0, 10, count)),
            "tonnes": tonnes,
        }
    )
    return trips, median


@pytest.fixture(scope="session")
def make_trips():
    return known_trips


@pytest.fixture(scope="session")
def past():
    return known_trips(400)[0]


@pytest.fixture(scope="session")
def later():
    return known_trips(2000, seed=1, start=datetime(2024, 5, 1))


@pytest.fixture(scope="session")
def model(past):
    return freight.fit(past)


@pytest.fixture(scope="session")
def tiny_networks():
    return TINY_NETWORKS


@pytest.fixture(scope="session")
def railway():
    """An invented network, its plan for 12 days, and their simulated running records."""
    network, plan = invented(12)
    return network, plan, simulate(network, plan)
