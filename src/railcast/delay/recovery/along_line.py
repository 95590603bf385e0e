"""The paper's studies of the line itself: where late trains regain time, and how single trains did."""

import polars as pl

from railcast.delay.recovery.cases import routes_of
from railcast.delay.recovery.moves import moves_of
from railcast.delay.recovery.trace import Trace
from railcast.tables import RUN

# The paper's records are in whole minutes, to which this much rounds up.
LEAST_REGAINED_S = 30
EXAMPLES = 3


def line_tables(runs: pl.DataFrame, cases: pl.DataFrame, late_min: float) -> dict[str, pl.DataFrame]:
    """`recovery_by_section` and `recovery_by_station`, per route in order of travel, and `examples` from `cases`."""
    trace = Trace.of(runs)
    since_start_s = trace.planned_s - trace.planned_s[trace.first_event][trace.run]
    calls = runs.with_columns(routes_of(runs, trace), along_s=since_start_s[::2])
    moves = moves_of(runs, trace)
    moves = moves.with_columns(calls.select("route", "along_s", "train", "run")[moves["row"]])
    at_stop = pl.col("row") == pl.col("from_row")
    return {
        "recovery_by_section": _rates(moves.filter(~at_stop), ["from_station", "station"], late_min).rename(
            {"station": "to_station"}
        ),
        "recovery_by_station": _rates(moves.filter(at_stop, pl.col("planned_s") > 0), ["station"], late_min),
        "examples": _examples(moves, cases),
    }


def _rates(moves: pl.DataFrame, place: list[str], late_min: float) -> pl.DataFrame:
    late = pl.col("delay_s") - pl.col("change_s") > late_min * 60
    return (
        moves.group_by("route", *place)
        .agg(
            pl.col("along_s").median(),
            trains=pl.len(),
            planned_time_min=pl.col("planned_s").mean() / 60,
            achieved_time_min=(pl.col("planned_s") + pl.col("change_s")).mean() / 60,
            late_trains=late.sum(),
            recovery_share=(pl.col("change_s") <= -LEAST_REGAINED_S).filter(late).mean(),
            mean_regained_min=-pl.col("change_s").filter(late).mean() / 60,
        )
        .sort("route", "along_s", *place)
        .drop("along_s")
    )


def _examples(moves: pl.DataFrame, cases: pl.DataFrame) -> pl.DataFrame:
    """Per route, a few trains with large primary delays, those that never grew first: their delay at each point."""
    ordinary = cases.filter(pl.col("PD") <= pl.col("PD").quantile(0.95, "higher").over("route"))
    ranked = ordinary.sort(~pl.col("grew"), "RT", "PD", descending=True, maintain_order=True)
    chosen = ranked.group_by("route", maintain_order=True).head(EXAMPLES)
    points = moves.join(chosen, on=RUN, how="semi").unique("row", keep="first")
    along = pl.col("along_s").median().over("route", "station")
    return points.sort("route", along, "row").select("route", *RUN, "station", delay_min=pl.col("delay_s") / 60)
