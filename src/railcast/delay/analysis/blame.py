"""Totals of primary and knock-on delay: by month, by place, by the train that passed it on, and by cause."""

import polars as pl

from railcast.delay.recovery.selection import Selection

PARTS = ("primary_s", "knock_on_s")
NO_CAUSE = "not recorded"


def count(losses: pl.DataFrame, calls: pl.DataFrame, selection: Selection) -> dict[str, pl.DataFrame]:
    """Sums that add up over blocks of days. `calls` are the selected ones; `losses` are those of every train."""
    own = losses.filter(selection.of_trains())
    passed = losses.drop_nulls("leader").with_columns(victim="train", train="leader_train")
    passed = passed.filter(selection.of_trains())
    counts = {
        "loss_by_date": own.group_by("date").agg(pl.col(PARTS).sum()),
        "loss_by_station": own.group_by("station").agg(pl.col(PARTS).sum()),
        "passed_on": passed.group_by("train", "victim").agg(
            pl.col("knock_on_s").sum(), held=pl.col("run_number").n_unique().cast(pl.Int64)
        ),
    }
    return counts | ({"cause": _count_causes(own, calls)} if "cause" in calls.columns else {})


def _count_causes(losses: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    parts = [
        losses.filter(pl.col("primary_s") > 0).select("run_number", "cause", "primary_s"),
        losses.filter(pl.col("knock_on_s") > 0).select("run_number", "knock_on_s", cause="root_cause"),
        calls.drop_nulls("cause").select("run_number", "cause", cancelled_calls=pl.col("cancelled").cast(pl.Int64)),
    ]
    return (
        pl.concat(parts, how="diagonal")
        .group_by(pl.col("cause").fill_null(NO_CAUSE))
        .agg(pl.col(*PARTS, "cancelled_calls").sum(), trains_affected=pl.col("run_number").n_unique().cast(pl.Int64))
    )


def blame_tables(counts: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """`delay_by_date`, `delay_by_station`, `knock_on_trains` and, where the records give any, `causes`."""
    minutes = [(pl.col(part) / 60).alias(part.removesuffix("_s") + "_min") for part in PARTS]
    total = (pl.sum_horizontal(PARTS) / 60).alias("total_lost_min")

    def largest_first(table: pl.DataFrame, by: str) -> pl.DataFrame:
        return table.sort(by, table.columns[0], descending=[True, False])

    passed = (
        counts["passed_on"]
        .sort("knock_on_s", "victim", descending=[True, False])
        .group_by("train")
        .agg(
            passed_on_min=pl.col("knock_on_s").sum() / 60,
            trains_held=pl.col("held").sum(),
            most_held_train=pl.col("victim").first(),
        )
    )
    tables = {
        "delay_by_date": counts["loss_by_date"].select("date", *minutes, total).sort("date"),
        "delay_by_station": largest_first(
            counts["loss_by_station"].select("station", *minutes, total), "total_lost_min"
        ),
        "knock_on_trains": largest_first(passed, "passed_on_min"),
    }
    if "cause" in counts and (counts["cause"]["cause"] != NO_CAUSE).any():
        causes = counts["cause"].select("cause", "trains_affected", "cancelled_calls", *minutes, total)
        tables["causes"] = largest_first(causes, "total_lost_min")
    return tables
