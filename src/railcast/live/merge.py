"""Running records from a timetable and every report received, whatever order the reports came in.

Times here are whole microseconds, as the database holds them.
"""

import polars as pl

from railcast.live.clock import MICROSECOND
from railcast.live.events import CANCELLED, IS_MOVEMENT, MOVEMENTS
from railcast.tables.runs import MOST_EARLY, MOST_LATE

CALL = ["run_id", "seq"]


def merged(calls: pl.DataFrame, reports: pl.DataFrame) -> pl.DataFrame:
    """`calls` with actual_arrival and actual_departure, and with `cancelled` and `cause` as last reported."""
    reports = _in_order_of_issue(reports)
    movements = _placed(reports.filter(IS_MOVEMENT), calls)
    standing = movements.unique([*CALL, "event"], keep="last", maintain_order=True).filter(~pl.col("withdrawn"))
    for event in MOVEMENTS:
        actuals = standing.filter(pl.col("event") == event).select(*CALL, pl.col("time").alias(f"actual_{event}"))
        calls = calls.join(actuals, on=CALL, how="left", maintain_order="left")
    if standing["cause"].is_not_null().any():
        calls = calls.update(standing.drop_nulls("cause").unique(CALL, keep="last").select(*CALL, "cause"), on=CALL)
    decisions = reports.filter(~IS_MOVEMENT, ~pl.col("withdrawn"))
    return _with_cancellations(calls, decisions) if decisions.height else calls


def _in_order_of_issue(reports: pl.DataFrame) -> pl.DataFrame:
    """By the sender's own stamp. Only where there is none does the order of receipt decide."""
    issued = pl.coalesce("reported_at", pl.when(IS_MOVEMENT).then("received_at").otherwise("time"))
    receipt = pl.when(pl.col("reported_at").is_null() & IS_MOVEMENT).then("number")
    return reports.sort(issued, receipt, "time", "withdrawn", "event", "cause").with_row_index("turn")


def _placed(movements: pl.DataFrame, calls: pl.DataFrame) -> pl.DataFrame:
    """Each movement with the seq of its call, in order of issue. Those that fit no call are left out."""
    plan = calls.select(*CALL, "planned_arrival", "planned_departure", call_station="station")
    agrees = pl.col("station").is_null() | (pl.col("station") == pl.col("call_station"))
    by_seq = movements.join(plan, on=CALL).filter(agrees)
    rest = movements.filter(~pl.col("turn").is_in(by_seq["turn"].implode())).drop("seq")
    by_station = rest.join(plan.with_columns(station="call_station"), on=["run_id", "station"])

    own = pl.when(pl.col("event") == "arrival").then("planned_arrival").otherwise("planned_departure")
    planned = pl.coalesce(own, "planned_arrival", "planned_departure")

    def unlikeliness(time: str) -> pl.Expr:
        # Trains are far more often late than early.
        return pl.max_horizontal(pl.col(time) - planned, (planned - pl.col(time)) * 5)

    likelier = pl.when(unlikeliness("other_time") < unlikeliness("time")).then("other_time").otherwise("time")
    return (
        pl.concat([by_seq, by_station.select(by_seq.columns)])
        .with_columns(time=likelier)
        .filter((pl.col("time") - planned).is_between(-MOST_EARLY // MICROSECOND, MOST_LATE // MICROSECOND))
        # At a station visited twice, the call that has such an event in its plan, and then the nearer one.
        .sort("turn", own.is_null(), unlikeliness("time"), "seq")
        .filter(pl.col("turn").is_first_distinct())
    )


def _with_cancellations(calls: pl.DataFrame, decisions: pl.DataFrame) -> pl.DataFrame:
    """A decision holds for the call it names or, naming none, for every call that the train has not reached."""
    reached = pl.coalesce("actual_arrival", "actual_departure").is_not_null()
    plan = calls.select(*CALL, "station", behind=reached.cum_max(reverse=True).over("run_id"))
    named = (
        pl.when(pl.col("seq_named").is_not_null())
        .then(pl.col("seq_named") == pl.col("seq"))
        .when(pl.col("station_named").is_not_null())
        .then(pl.col("station_named") == pl.col("station"))
        .otherwise(~pl.col("behind"))
    )
    latest = plan.join(decisions, on="run_id", suffix="_named").filter(named).sort("turn").unique(CALL, keep="last")
    return calls.update(latest.select(*CALL, "cause", cancelled=pl.col("event") == CANCELLED), on=CALL)
