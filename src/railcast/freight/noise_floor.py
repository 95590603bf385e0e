"""The error that no model can avoid on simulated trips, because the simulator throws dice."""

from datetime import timedelta
from functools import partial

import polars as pl

from railcast import parallel
from railcast.freight.comparing import Split
from railcast.freight.from_runs import trip_calls, trips_of
from railcast.language import Text
from railcast.simulation import Rules, simulate
from railcast.tables.network import Network
from railcast.tables.trips import LATE_START, TRANSIT

NOISE_FLOOR = "noise_floor"
# Far from any seed that a user would have simulated the records with.
FIRST_SEED = 2**40


def noise_floor(split: Split, network: Network, plan: pl.DataFrame, rules: Rules, runs: int) -> pl.DataFrame:
    """Forecasts for the test trips by the simulator itself: their quantiles over `runs` fresh simulations.

    Like the default, it is told how late each train started. It misses the true floor only by its own sampling.
    """
    plan = plan.filter(pl.col("date") >= split.first_day - timedelta(days=2))
    seeds = range(FIRST_SEED + split.seed, FIRST_SEED + split.seed + runs)
    again = pl.concat(
        parallel.map(partial(_trips, network, plan, rules), seeds, Text("Simulating the test days again"))
    )
    transit, late = (pl.col(name) - pl.col(name).median().over("trip") for name in ("transit", "late"))
    # The share of a late start that a train gives back. A median, because a few trains wait hours for a crew.
    given_back = again.select((transit / late).filter(late.abs() > late.abs().median()).median().fill_null(0)).item()
    on_time = pl.col("transit") - given_back * pl.col("late")
    usual = again.group_by("trip").agg(on_time.quantile(n / 100, "linear").alias(f"p{n}") for n in (10, 50, 90))
    return split.later.frame.join(usual, on="trip", maintain_order="left").select(
        pl.lit(NOISE_FLOOR).alias("model"),
        "trip",
        pl.col("p10", "p50", "p90") + given_back * LATE_START,
        actual=TRANSIT,
    )


def _trips(network: Network, plan: pl.DataFrame, rules: Rules, seed: int) -> pl.DataFrame:
    runs = simulate(network, plan, rules, seed)
    return trips_of(trip_calls(runs)).select("trip", transit=TRANSIT, late=LATE_START)
