"""Simulated running records of a high-speed line. The stations are Wuhan to Guangzhou's; all else is invented."""

from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl

from railcast.simulation.freight_trains import lognormal, repeat
from railcast.simulation.records import FASTEST_MIN, LOSSES, Disruption, records, run_trains
from railcast.simulation.rules import Rules
from railcast.tables.legs import legs
from railcast.tables.network import PLAN, PLANNED, TRAIN, Network, first_call, last_call

KM = {
    "武汉": 0, "咸宁北": 85, "赤壁北": 128, "岳阳东": 215, "汨罗东": 285, "长沙南": 362,
    "株洲西": 414, "衡山西": 498, "衡阳东": 539, "耒阳西": 594, "郴州西": 692, "韶关": 842,
    "英德西": 929, "清远": 986, "广州北": 1022, "广州南": 1069,
}  # fmt: skip
HUBS = ("武汉", "长沙南", "广州南")
CITIES = ("岳阳东", "衡阳东", "郴州西", "韶关")
SPEED_KMH = 310.0
# Trains leave each end from 06:30 to 19:30 in groups of three. The second of each group is a fast one.
FIRST_DEPARTURE = time(6, 30)
GROUPS, GROUP_EVERY_MIN, WITHIN_GROUP_MIN = 13, 65, (0, 11, 17)
START_MIN, BRAKE_MIN, LEAST_DWELL_MIN = 2.0, 1.5, 1.5
# The running buffer of each section, as a share of its least time. Some are tight on purpose.
BUFFERS = (0.07, 0.09, 0.05, 0.02, 0.10, 0.08, 0.05, 0.12, 0.06, 0.02, 0.05, 0.08, 0.03, 0.09, 0.16)
RULES = Rules(headway_min=3, siding_min=0, give_way_min=10)
# The timetable leaves more room between trains than the signals need.
PLANNING = Rules(headway_min=4.5, siding_min=0, give_way_min=12)
# Lasting disruptions: how many a day, their mean length in minutes, and each train's mean loss (0: the line is shut).
LASTING = {
    "weather": (0.45, 200, 7),
    "signal fault": (0.5, 80, 9),
    "power fault": (0.12, 35, 0),
    "obstacle": (0.12, 20, 0),
}


def high_speed_line(
    days: int = 90, *, start: date = date(2025, 3, 1), seed: int = 0, truth: bool = False
) -> pl.DataFrame:
    """Running records of 78 trains a day, passing points included, in local time.

    cause: only where a disturbance itself struck. km: from 武汉. simulated: always true.
    `truth` adds each loss as primary and knock-on, with the train that caused it, as `run_trains` describes.
    """
    rng = np.random.default_rng(seed)
    calls = _disturbed(legs(network(), repeat(timetable(start), days)), rng)
    outcomes = run_trains(network(), calls, RULES, _disruptions(start, days, rng))
    runs = records(outcomes, *(LOSSES if truth else ()))
    return runs.with_columns(km=pl.col("station").replace_strict(KM, return_dtype=pl.Float64))


def network() -> Network:
    names = list(KM)
    sidings = [6 if name in HUBS else 3 if name in CITIES else 2 for name in names]
    sections = {"from_station": names[:-1], "to_station": names[1:], "km": np.diff(list(KM.values())).astype(float)}
    return Network(
        pl.DataFrame({"station": names, "sidings": sidings, "yard_tracks": [0] * len(names)}),
        pl.DataFrame(sections).with_columns(tracks=pl.lit(2, pl.Int64), speed_kmh=SPEED_KMH),
    )


def timetable(day: date) -> pl.DataFrame:
    """One day's plan. It is free of conflicts, being what happens when the wished trains run undisturbed."""
    calls = legs(network(), _wished(day))
    dwell_min = pl.when(~pl.col("stop") | first_call()).then(0).when(pl.col("station").is_in(HUBS)).then(4).otherwise(2)
    run_min = (_least_run_min() * (1 + pl.lit(pl.Series(BUFFERS)).gather("section"))).round()
    since_origin = (run_min.shift(fill_value=0).fill_null(0) + dwell_min).cum_sum().over(TRAIN).cast(pl.Int64)
    calls = calls.with_columns(
        planned_departure=pl.col("planned_departure") + pl.duration(minutes=since_origin),
        least_run_min=run_min,
        least_dwell_min=dwell_min.cast(pl.Float64),
    )
    planned = run_trains(network(), calls, PLANNING).with_columns(
        pl.col(name.replace("planned", "actual")).dt.truncate("1m").alias(name) for name in PLANNED
    )
    overtaken = (pl.col("planned_departure") > pl.col("planned_arrival")).fill_null(False)
    return planned.with_columns(pl.col("stop") | overtaken).select(column.name for column in PLAN.columns)


def _wished(day: date) -> pl.DataFrame:
    """Each train's stops, with its departure time standing in for all its times."""
    rows = []
    for northbound in (False, True):
        for slot in range(GROUPS * len(WITHIN_GROUP_MIN)):
            group, place = divmod(slot, len(WITHIN_GROUP_MIN))
            fast = place == 1
            leaves = datetime.combine(day, FIRST_DEPARTURE)
            leaves += timedelta(minutes=group * GROUP_EVERY_MIN + WITHIN_GROUP_MIN[place] + 4 * northbound)
            # Odd numbers run south, away from Beijing.
            number = (71 + 2 * group if fast else 531 + 2 * (2 * group + place // 2)) + northbound
            for seq, station in enumerate(reversed(KM) if northbound else KM):
                served = station in CITIES or (seq + group + place) % 3 == 0
                stop = station in HUBS or (served and not fast) or (fast and station == CITIES[group % len(CITIES)])
                rows.append((day, f"G{number}", seq, station, stop, leaves, leaves, 1 if fast else 2))
    wished = pl.DataFrame(rows, [column.name for column in PLAN.columns][: len(rows[0])], orient="row")
    return wished.with_columns(max_speed_kmh=SPEED_KMH, crew_change=False, work=False)


def _least_run_min() -> pl.Expr:
    return FASTEST_MIN + START_MIN * pl.col("stop") + BRAKE_MIN * pl.col("stop").shift(-1)


def _disturbed(calls: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """`calls` with everyday variation, and the disturbances that strike one train at a time."""
    count = calls.height

    def sometimes(chance: float | pl.Expr, mean_min: float) -> pl.Expr:
        return (pl.lit(pl.Series(rng.random(count))) < chance) * pl.Series(lognormal(rng, mean_min, mean_min, count))

    def own(*keys: str) -> pl.Expr:
        """A trait around 1, the same wherever the keys are."""
        return pl.lit(
            calls.with_columns(trait=lognormal(rng, 1, 0.8, count)).select(pl.first("trait").over(keys))["trait"]
        )

    busy = 1 + pl.col("date").dt.weekday().is_in([5, 7]) + pl.col("station").is_in(HUBS + CITIES)
    boarding = pl.col("stop") & ~first_call() & ~last_call()
    crowding = sometimes(0.015 * busy * own("station"), 3)
    # Trains later in the day take over the lateness of the sets that form them.
    turnround = sometimes(0.008 * pl.col("planned_departure").dt.hour() * own("train"), 8)
    dwell = boarding * (LEAST_DWELL_MIN + pl.Series(lognormal(rng, 0.3, 0.25, count)))
    driver = 0.01 * own(*TRAIN)
    early_s = pl.lit(pl.Series(rng.normal(20, 25, count))).cast(pl.Int64)
    return calls.with_columns(
        least_dwell_min=dwell + first_call() * pl.Series(lognormal(rng, 0.3, 0.2, count)),
        hold_min=pl.when(first_call())
        .then(turnround)
        .when(boarding & (crowding > 0))
        .then(dwell + crowding)
        .otherwise(0),
        hold_cause=pl.when(first_call()).then(pl.lit("late turnround")).otherwise(pl.lit("passengers")),
        least_run_min=_least_run_min() * (1 + driver + pl.Series(rng.uniform(0, 0.015, count))),
        aim=pl.col("next_arrival") - pl.duration(seconds=early_s),
        slow_min=sometimes(0.004, 9),
        slow_cause=pl.lit("train fault"),
    )


def _disruptions(start: date, days: int, rng: np.random.Generator) -> list[Disruption]:
    """Weather slows both directions of two neighbouring sections; a fault strikes one direction of one."""
    found = []
    for cause, (per_day, mean_length_min, mean_loss_min) in LASTING.items():
        for _ in range(rng.poisson(per_day * days)):
            begins = datetime.combine(start, time(7)) + timedelta(int(rng.integers(days)), hours=rng.uniform(0, 14))
            ends = begins + timedelta(minutes=lognormal(rng, mean_length_min, mean_length_min / 2, 1)[0])
            loss_min = float(lognormal(rng, mean_loss_min, mean_loss_min / 2, 1)[0])
            section, forward = int(rng.integers(len(BUFFERS))), bool(rng.integers(2))
            struck = [(section, forward)]
            if cause == "weather":
                struck = [(near, way) for near in {section, max(section - 1, 0)} for way in (True, False)]
            found += [Disruption(near, way, begins, ends, loss_min, cause) for near, way in struck]
    return found
