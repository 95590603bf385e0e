import polars as pl
import pytest

from railcast import choice
from railcast.simulation import choice as simulated


@pytest.fixture(scope="session")
def choices():
    return simulated.choices(600, seed=1).with_columns(pl.col("case").cast(pl.String))


@pytest.fixture(scope="session")
def bookings(choices):
    return choices.filter(chosen=1).drop("case", "chosen").rename({"option": "hub"})


@pytest.fixture(scope="session")
def many_choices():
    return simulated.choices(5_000, seed=11)


@pytest.fixture(scope="session")
def default_model(many_choices):
    return choice.fit(many_choices)
