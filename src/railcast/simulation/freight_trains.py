"""A plan of freight trains, simulated with random waits for locomotives, crews and yards."""

from datetime import timedelta

import numpy as np
import polars as pl

from railcast.simulation.records import LOSSES, records, run_trains
from railcast.simulation.rules import Rules
from railcast.tables.legs import legs
from railcast.tables.network import PLANNED, TRAIN, Network, first_call, last_call
from railcast.tables.times import localise

OF_PLAN = ("priority", "max_speed_kmh", "crew_change", "work")


def simulate(
    network: Network, plan: pl.DataFrame, rules: Rules | None = None, seed: int = 0, *, truth: bool = False
) -> pl.DataFrame:
    """Running records of the plan on its network, with a row for every station passed.

    cause: `locomotive`, `crew` or `yard`, where that wait made the train a minute or more later.
    km: from the train's origin. priority, max_speed_kmh, crew_change, work: as in the plan. simulated: always true.
    `truth` adds each loss as primary and knock-on, as `run_trains` describes.
    """
    rules = rules or Rules()
    calls = with_waits(legs(network, plan), rules, np.random.default_rng(seed))
    return records(run_trains(network, calls, rules), *OF_PLAN, *(LOSSES if truth else ()))


def with_waits(calls: pl.DataFrame, rules: Rules, rng: np.random.Generator) -> pl.DataFrame:
    """`calls` with the longest of the waits drawn for each, as `hold_min` and `hold_cause`."""
    kinds = {
        "locomotive": (first_call(), rules.locomotive_min, rules.locomotive_sd_min),
        "crew": (pl.col("crew_change"), rules.crew_min, rules.crew_sd_min),
        "yard": (pl.col("work"), rules.yard_min, rules.yard_sd_min),
    }
    waits = (
        calls.select(
            pl.when(applies & ~last_call())
            .then(pl.Series(lognormal(rng, mean, sd, calls.height)))
            .otherwise(0)
            .alias(cause)
            for cause, (applies, mean, sd) in kinds.items()
        )
        .to_numpy()
        .clip(max=rules.longest_wait_min)
    )
    return calls.with_columns(
        hold_min=waits.max(axis=1), hold_cause=pl.Series(list(kinds)).gather(waits.argmax(axis=1))
    )


def lognormal(rng: np.random.Generator, mean: float, sd: float, count: int) -> np.ndarray:
    """Lognormal draws that themselves have this mean and deviation."""
    normal = rng.standard_normal(count)
    variance = np.log1p((sd / mean) ** 2) if mean else 0.0
    return mean * np.exp(np.sqrt(variance) * normal - variance / 2)


def repeat(plan: pl.DataFrame, days: int) -> pl.DataFrame:
    """The plan's days laid end to end until there are `days` of them."""
    first, last = plan.select(first=pl.col("date").min(), last=pl.col("date").max()).row(0)
    shifts = pl.DataFrame({"_days": range(0, days, (last - first).days + 1)})
    # By the calendar, so that a train keeps its clock time when the clocks change.
    later = pl.duration(days="_days")
    times = [pl.col(name).dt.replace_time_zone(None) + later for name in PLANNED]
    if zone := getattr(plan.schema[PLANNED[0]], "time_zone", None):
        times = [localise(time, zone) for time in times]
    repeated = plan.join(shifts, how="cross").with_columns(pl.col("date") + later, *times).drop("_days")
    return repeated.filter(pl.col("date") < first + timedelta(days)).sort(*TRAIN, "seq")
