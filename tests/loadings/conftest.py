from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from railcast.simulation.loadings import daily_loadings


@pytest.fixture(scope="session")
def series():
    """Makes a table from each station's values, all ending on `last`. NaN leaves the row out."""

    def make(last=date(2024, 3, 8), days_apart=1, **stations):
        rows = [
            (last - timedelta(days_apart * (len(values) - 1 - index)), name, float(value))
            for name, values in stations.items()
            for index, value in enumerate(values)
            if not np.isnan(value)
        ]
        return pl.DataFrame(rows, schema=["date", "station", "loadings"], orient="row")

    return make


@pytest.fixture(scope="session")
def five_months():
    return daily_loadings(4, 150, last=date(2025, 7, 31), seed=5)


@pytest.fixture(scope="session")
def quick():
    return {"cases": 15_000, "steps": 200, "networks": 2}
