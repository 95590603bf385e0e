"""Simulated running records of a national network, as daily Parquet files.

    python benchmarks/national.py FOLDER --millions 50 --days 365

It draws delays by formula, a whole day at once, where `railcast.simulation` would take an hour. Trains run on
corridors in both directions, regain time through buffers, share bad days and incidents, and delay the train behind.
"""

import argparse
import math
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from railcast.tables import write

CALLS_PER_TRAIN, TRAINS_PER_LINE = 20, 40
FIRST_DAY = date(2024, 1, 1)
HEADWAY_MIN = 3
CANCELLED_SHARE, UNMEASURED_SHARE = 0.01, 0.03


def timetable(lines, rng):
    """Planned minutes after midnight, with axes line, train and call. Lines 2k and 2k + 1 are one corridor."""
    shape = (lines, TRAINS_PER_LINE, CALLS_PER_TRAIN)
    line, train, call = np.indices(shape)
    stop = (train % 3 > 0) | (call % 4 == 0) | (call == CALLS_PER_TRAIN - 1)
    dwell = stop * rng.integers(1, 4, (lines, 1, CALLS_PER_TRAIN)) * (call > 0)
    run = rng.integers(4, 13, (lines, 1, CALLS_PER_TRAIN)) * (call > 0)
    start = 300 + 27 * train + rng.integers(0, 12, (lines, TRAINS_PER_LINE, 1))
    departure = start + np.cumsum(run + dwell, axis=2)
    place = np.where(line % 2, CALLS_PER_TRAIN - 1 - call, call)
    return {
        "train": 1000 + line * TRAINS_PER_LINE + train,
        "seq": call + 1,
        # Each corridor ends where the next begins.
        "station": line // 2 * (CALLS_PER_TRAIN - 1) + place,
        "stop": stop,
        "arrival": departure - dwell,
        "departure": departure,
        "buffer": run * rng.uniform(0.02, 0.1, (lines, 1, CALLS_PER_TRAIN)),
        "proneness": rng.lognormal(0, 0.5, (lines, 1, CALLS_PER_TRAIN)) * rng.lognormal(0, 0.4, (*shape[:2], 1)),
    }


def delays(plan, rng):
    """One day's arrival and departure delays in minutes."""
    shape, per_line = plan["stop"].shape, (len(plan["stop"]), 1, 1)
    chance = 0.04 * plan["proneness"] * rng.lognormal(0, 0.3) * rng.lognormal(0, 0.3, per_line)
    loss = (rng.random(shape) < chance) * rng.lognormal(0.9, 1, shape) + rng.normal(0.1, 0.3, shape)
    since_incident = plan["arrival"] - rng.uniform(0, 4000, per_line)
    struck = (since_incident > 0) & (since_incident < 150) & (plan["seq"] == rng.integers(2, CALLS_PER_TRAIN, per_line))
    loss += struck * rng.lognormal(2.3, 0.6, per_line)
    arrival, departure, late = np.empty(shape), np.empty(shape), np.zeros(shape[:2])
    for call in range(CALLS_PER_TRAIN):
        late = arrival[..., call] = np.maximum(late + loss[..., call] - plan["buffer"][..., call], -1)
        late = np.where(plan["stop"][..., call], np.maximum(late - 0.3, 0), late)
        gap = np.diff(plan["departure"][..., call])
        late[:, 1:] = np.where(
            gap > HEADWAY_MIN, np.maximum(late[:, 1:], late[:, :-1] - gap + HEADWAY_MIN), late[:, 1:]
        )
        departure[..., call] = late
    return arrival, departure


def one_day(plan, day, rng):
    shape = plan["stop"].shape
    cancelled = np.broadcast_to(rng.random((*shape[:2], 1)) < CANCELLED_SHARE, shape)
    measured = ~cancelled & (rng.random(shape) > UNMEASURED_SHARE)
    columns = {name: plan[name] for name in ("train", "seq", "station", "stop")}
    happens = {"arrival": plan["seq"] > 1, "departure": plan["seq"] < CALLS_PER_TRAIN}
    for event, delay in zip(happens, delays(plan, rng), strict=True):
        for kind, minutes, known in (("planned", plan[event], True), ("actual", plan[event] + delay, measured)):
            times = np.datetime64(day, "us") + (minutes * 60).round().astype("timedelta64[s]")
            columns[f"{kind}_{event}"] = np.where(happens[event] & known, times, np.datetime64("NaT"))
    frame = pl.DataFrame({name: values.ravel() for name, values in (columns | {"cancelled": cancelled}).items()})
    frame = frame.with_columns(pl.col("train").cast(pl.String), station=pl.format("S{}", "station"))
    return frame.select(pl.lit(day).alias("date"), pl.all(), simulated=True)


def generate(folder, millions, days=365, seed=0):
    """Write at least so many million calls, and return how many."""
    lines = math.ceil(millions * 1e6 / days / TRAINS_PER_LINE / CALLS_PER_TRAIN)
    rng = np.random.default_rng(seed)
    plan = timetable(lines, rng)
    for day in (FIRST_DAY + timedelta(number) for number in range(days)):
        write(one_day(plan, day, rng), Path(folder) / f"{day}.parquet")
    return days * plan["stop"].size


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=float, default=50)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    print(f"Wrote {generate(**vars(given)):,} simulated calls to {given.folder}.")
