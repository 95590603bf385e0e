"""Planned against achieved running and dwell times, and where the timetable's buffer is unused or short."""

import numpy as np
import polars as pl

from railcast.delay.recovery.buffers import MINIMUM_QUANTILE, official_dwell, official_running, steps_of
from railcast.delay.recovery.trace import Trace

# A stop is a place whose two stations are the same.
PLACE = ["place_kind", "from_station", "station"]
KINDS = pl.Enum(["section", "stop"])
STEP_S = 6
# A longer overrun is an incident, which no buffer is meant to cover. It counts as this much.
LONGEST_OVERRUN_S = 600
FEWEST_TRAINS = 10
LEAST_OVERRUN_MIN, LEAST_UNUSED_MIN = 0.1, 0.25


def official_buffer_s(calls: pl.DataFrame, trace: Trace, official: pl.DataFrame, moves: pl.DataFrame) -> pl.Series:
    """For each move, its planned time less the official minimums, or null unless they cover all its sections."""
    steps = steps_of(calls.with_columns(pl.col("station").cast(pl.String)), trace)
    steps = steps.with_columns(minimum_min=pl.lit(None, pl.Float64))
    running = steps["planned_running_min"] - official_running(steps, official)["minimum_min"]
    dwell = steps["planned_dwell_min"] - official_dwell(steps, official)["minimum_min"]
    buffer = np.column_stack([running, np.where(steps["planned_dwell_min"] > 0, dwell, np.nan)]).ravel() * 60
    unknown = np.isnan(buffer)
    event = moves["row"].to_numpy().astype(np.int64) * 2 + moves["departs"].to_numpy()

    def since_last_move(values: np.ndarray) -> np.ndarray:
        return np.diff(values.cumsum()[event], prepend=0)

    is_section = np.arange(len(buffer)) % 2 == 0
    covered = (since_last_move(unknown & is_section) == 0) & (since_last_move(~unknown) > 0)
    return pl.Series(np.where(covered, since_last_move(np.nan_to_num(buffer).round()), np.nan), nan_to_null=True)


def count(moves: pl.LazyFrame) -> dict[str, pl.DataFrame]:
    """Sums per place, and how many trains gained each step of time on their plan."""
    at_stop, timed = pl.col("row") == pl.col("from_row"), pl.col("timed")
    # Time spent waiting for the plan to catch up is no overrun.
    overrun = pl.min_horizontal("change_s", "lost_s", LONGEST_OVERRUN_S)
    # Grouping by one number is several times faster than by three columns.
    start, end = (pl.col(name).to_physical().cast(pl.Int64) for name in ("from_station", "station"))
    key = (start * 2**31 + end) * 2 + at_stop
    # At a call with no planned stay, a train counts only for the time that it lost or regained.
    moves = moves.drop_nulls("from_row").with_columns(key=key, timed=~at_stop | (pl.col("planned_s") > 0))
    sums = (
        moves.filter(timed | (pl.col("change_s") != 0))
        .group_by("key")
        .agg(
            pl.col("from_station", "station").first(),
            pl.col("lost_s", "regained_s").sum(),
            (pl.col("planned_s", "change_s", "official_s") * timed).sum(),
            trains=timed.cast(pl.Int64).sum(),
            overrun_s=(overrun * timed).sum(),
            used_s=(pl.col("regained_s") * timed).sum(),
            official_trains=(timed & pl.col("official_s").is_not_null()).cast(pl.Int64).sum(),
        )
    )
    gain = (-pl.col("change_s") / STEP_S).round().cast(pl.Int32)
    gains = moves.filter(timed, pl.col("change_s") < 0).group_by("key", step=gain).agg(quick=pl.len().cast(pl.Int64))
    places = sums.with_columns(place_kind=(pl.col("key") % 2).cast(pl.UInt8).cat.to(KINDS)).collect()
    spread = gains.collect().join(places.select("key", *PLACE), on="key")
    return {"place": places.drop("key"), "spread": spread.drop("key")}


def time_use_tables(sums: pl.DataFrame, spread: pl.DataFrame, days: int) -> dict[str, pl.DataFrame]:
    """`sections` and `stops`, worst first, and the ranked lists `unused_buffer` and `short_buffer`."""
    places = _places(sums, spread).sort("net_lost_min", *PLACE, descending=[True, False, False, False])
    places = places.rename({"station": "to_station"}).with_columns(pl.col("place_kind").cast(pl.String))
    stops = pl.col("place_kind") == "stop"
    ranked, short = places.filter(pl.col("trains") >= FEWEST_TRAINS), pl.col("overrun_min") >= LEAST_OVERRUN_MIN

    def ranking(table: pl.DataFrame, by: str, *shown: str) -> pl.DataFrame:
        daily = pl.col(by) * pl.col("trains") / days
        table = table.select("place_kind", "from_station", "to_station", "trains", *shown, by, per_day_min=daily)
        return table.sort("per_day_min", descending=True, maintain_order=True)

    unused = ranked.with_columns(unused_min=pl.col("buffer_min") - pl.col("buffer_used_min"))
    unused = unused.filter(~short, pl.col("unused_min") >= LEAST_UNUSED_MIN)
    return {
        "sections": places.filter(~stops).drop("place_kind"),
        "stops": places.filter(stops).drop("place_kind", "from_station").rename({"to_station": "station"}),
        "short_buffer": ranking(ranked.filter(short), "overrun_min", "planned_time_min", "buffer_min"),
        "unused_buffer": ranking(unused, "unused_min", "planned_time_min", "buffer_min", "buffer_used_min"),
    }


def _places(sums: pl.DataFrame, spread: pl.DataFrame) -> pl.DataFrame:
    quickest = (
        spread.join(sums.select(*PLACE, "trains"), on=PLACE)
        .sort("step", descending=True)
        .filter(pl.col("quick").cum_sum().over(PLACE) >= MINIMUM_QUANTILE * pl.col("trains"))
        .group_by(PLACE)
        .agg(pl.col("step").max())
    )

    def mean_min(seconds: pl.Expr, trains: str = "trains") -> pl.Expr:
        return pl.when(pl.col(trains) > 0).then(seconds / pl.col(trains) / 60)

    estimated = pl.when(pl.col("trains") >= FEWEST_TRAINS).then(pl.col("step").fill_null(0) * STEP_S / 60)
    return sums.join(quickest, on=PLACE, how="left").select(
        *PLACE,
        "trains",
        planned_time_min=mean_min(pl.col("planned_s")),
        achieved_time_min=mean_min(pl.col("planned_s") + pl.col("change_s")),
        overrun_min=mean_min(pl.col("overrun_s")),
        buffer_min=pl.coalesce(mean_min(pl.col("official_s"), "official_trains"), estimated),
        buffer_used_min=mean_min(pl.col("used_s")),
        time_lost_min=pl.col("lost_s") / 60,
        time_regained_min=pl.col("regained_s") / 60,
        net_lost_min=(pl.col("lost_s") - pl.col("regained_s")) / 60,
    )
