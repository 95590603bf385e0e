from datetime import date

import polars as pl
import pytest

from railcast import occupancy
from railcast.simulation.occupancy import train_days

SPLIT = date(2025, 1, 1)


@pytest.fixture(scope="session")
def days():
    """Simulated: 2023, 2024 and the first quarter of 2025."""
    return train_days(30, 731 + 90, start=date(2023, 1, 1), seed=3)


@pytest.fixture(scope="session")
def history(days):
    return days.filter(pl.col("date") < SPLIT)


@pytest.fixture(scope="session")
def plan(days):
    return days.filter(pl.col("date") >= SPLIT)


@pytest.fixture(scope="session")
def model(history):
    return occupancy.fit(history, holidays="CN")


@pytest.fixture(scope="session")
def real(shared):
    return shared / "occupancy" / "cn_train_days.csv.gz"
