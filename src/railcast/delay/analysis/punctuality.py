"""How many calls were on time, late, cancelled or unmeasured."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from railcast.delay.recovery.trace import Trace
from railcast.tables.runs import PLANNED

GROUPS = ("station", "train", "hour", "weekday", "month", "date")
POINTS = ("all_calls", "origin", "received", "handed_on", "terminal")
HANDOVER = ["entry_station", "exit_station"]


def share_column(threshold_min: float) -> str:
    return f"share_within_{threshold_min:g}_min"


def judged_calls(calls: pl.DataFrame, trace: Trace) -> pl.DataFrame:
    """Each call with its `delay_s`: on arrival or, failing that, on departure. Null if cancelled or unmeasured.

    `point` names the two ends of a run's part inside the territory, and is null in between.
    """
    arrival, departure = trace.delay_s[::2], trace.delay_s[1::2]
    starts, ends = np.zeros((2, calls.height), dtype=bool)
    starts[trace.first_event // 2], ends[trace.last_event // 2] = True, True
    first, last, inside = pl.lit(pl.Series(starts)), pl.lit(pl.Series(ends)), pl.col("inside")
    # A first call with a planned arrival is where the records take the train over, not where it starts.
    begins = first & pl.col("planned_arrival").is_null()
    point = (
        pl.when(begins).then(pl.lit("origin"))
        .when(first | ~inside.shift()).then(pl.lit("received"))
        .when(last).then(pl.lit("terminal"))
        .when(~inside.shift(-1)).then(pl.lit("handed_on"))
    )  # fmt: skip
    delay_s = pl.Series(np.where(np.isnan(arrival), departure, arrival), nan_to_null=True)
    return calls.select(
        *("date", "train", "station", "stop", "cancelled", "inside"),
        run_number=trace.run[::2],
        hour=PLANNED.dt.hour(),
        point=point.cast(pl.Enum(POINTS)),
        delay_s=pl.when(~pl.col("cancelled")).then(delay_s),
    ).filter("inside")


def count(judged: pl.DataFrame, thresholds: Sequence[float], passes: bool) -> dict[str, pl.DataFrame]:
    """Counts that add up over blocks of days, by station, train, day and hour, and point."""
    counted = judged.select(
        *("station", "train", "date", "hour", "point", "stop"),
        calls=pl.lit(1, pl.Int64),
        cancelled_calls=pl.col("cancelled").cast(pl.Int64),
        measured_calls=pl.col("delay_s").is_not_null().cast(pl.Int64),
        delay_s=pl.col("delay_s"),
        **{share_column(limit): (pl.col("delay_s") <= limit * 60).cast(pl.Int64) for limit in thresholds},
    )
    sums = pl.exclude("station", "train", "date", "hour", "point", "stop").sum()
    ends = counted.drop_nulls("point").group_by("point").agg(sums)
    counted = counted if passes else counted.filter("stop")
    groups = {"station": ["station"], "train": ["train"], "time": ["date", "hour"]}
    return {"point": ends} | {name: counted.group_by(keys).agg(sums) for name, keys in groups.items()}


def count_handovers(judged: pl.DataFrame) -> pl.DataFrame:
    """Runs measured on both entering and leaving, and their lateness there, by the pair of stations."""
    ends = judged.drop_nulls("point").group_by("run_number")
    late_s = pl.col("delay_s").clip(0)
    return (
        ends.agg(
            entry_station=pl.col("station").first(),
            exit_station=pl.col("station").last(),
            received_s=late_s.first(),
            handed_on_s=late_s.last(),
            ends=pl.len(),
        )
        .filter(pl.col("ends") == 2)
        .drop_nulls()
        .group_by(HANDOVER)
        .agg(
            pl.col("received_s", "handed_on_s").sum(),
            trains=pl.len().cast(pl.Int64),
            later=(pl.col("handed_on_s") > pl.col("received_s")).sum().cast(pl.Int64),
        )
    )


def punctuality_tables(counts: dict[str, pl.DataFrame], headline_min: float) -> dict[str, pl.DataFrame]:
    """`punctuality`, overall and at the ends of runs, then `punctuality_by_` each of GROUPS."""
    times = counts["time"].with_columns(weekday=pl.col("date").dt.weekday(), month=pl.col("date").dt.to_string("%Y-%m"))
    sums = pl.exclude(*GROUPS, "point").sum()
    overall = times.select(pl.lit("all_calls", pl.Enum(POINTS)).alias("point"), sums)
    tables = {"punctuality": _shares(pl.concat([overall, counts["point"]]).sort("point"), "point")}
    for group in GROUPS:
        table = _shares(counts.get(group, times).group_by(group).agg(sums).sort(group), group)
        if group in ("station", "train"):
            missed = (1 - pl.col(share_column(headline_min))) * (pl.col("calls") - pl.col("unmeasured_calls"))
            table = table.sort(missed.round(), descending=True, nulls_last=True, maintain_order=True)
        tables[f"punctuality_by_{group}"] = table
    return tables


def handover_table(counts: pl.DataFrame) -> pl.DataFrame:
    received, handed_on = (pl.col(name) / pl.col("trains") / 60 for name in ("received_s", "handed_on_s"))
    return counts.select(
        *HANDOVER,
        "trains",
        received_min=received,
        handed_on_min=handed_on,
        added_min=handed_on - received,
        later_share=pl.col("later") / pl.col("trains"),
    ).sort("trains", *HANDOVER, descending=[True, False, False])


def _shares(counts: pl.DataFrame, key: str) -> pl.DataFrame:
    """A cancelled call counts against every share. An unmeasured one is in none, above the line or below."""
    known = pl.col("measured_calls") + pl.col("cancelled_calls")
    return counts.select(
        pl.col(key).cast(pl.String) if key == "point" else key,
        *("calls", "measured_calls", "cancelled_calls"),
        (pl.col("calls") - known).alias("unmeasured_calls"),
        (pl.col("delay_s") / pl.col("measured_calls") / 60).alias("mean_delay_min"),
        pl.col("^share_within_.*$") / known,
    ).fill_nan(None)
