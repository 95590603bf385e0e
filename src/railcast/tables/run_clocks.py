"""Giving the clock times of running records their dates, across midnight and clock changes."""

from datetime import timedelta

import polars as pl

from railcast.tables.account import ROW, Account
from railcast.tables.times import CLOCK_ZERO, DAY_S, FIRST_REAL_TIME, ZONE_UNKNOWN, localise

RUN = ["date", "train", "run"]
PLANNED = ["planned_arrival", "planned_departure"]
# A planned time this far behind the one before it is on the next day; a smaller step back is only untidy.
STEP_BACK = timedelta(hours=3)


def anchor_clocks(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Planned clock times roll forward along the run; every other clock time takes the day nearest its planned time."""
    naive = [name for name, dtype in frame.schema.items() if dtype == pl.Datetime("us", None)]
    if not set(PLANNED) <= set(naive):
        return frame
    clocks = [name for name in naive if (frame[name] < FIRST_REAL_TIME).any()]
    if set(clocks) & set(PLANNED):
        frame = _roll_planned(frame)
    plans = {name: plan for name in naive if (plan := _plan_of(name)) is not None}
    frame = frame.with_columns(_on_nearest_day(name, plans[name]) for name in clocks if name in plans)
    if account.zone in (None, ZONE_UNKNOWN):
        return frame
    return _through_repeated_hour(frame, plans, str(account.zone))


def _plan_of(name: str) -> pl.Expr | None:
    """The planned time that an actual or forecast column belongs to."""
    if name in PLANNED or not name.endswith(("_arrival", "_departure")):
        return None
    return pl.coalesce(PLANNED if name.endswith("_arrival") else PLANNED[::-1])


def _in_travel_order(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.sort(*RUN, ROW if frame["seq"].has_nulls() else "seq", maintain_order=True)


def _roll_planned(frame: pl.DataFrame) -> pl.DataFrame:
    midnight = pl.col("date").cast(pl.Datetime("us"))
    row, same_call = pl.int_range(pl.len()), pl.all_horizontal(pl.col(c) == pl.col(c).shift() for c in (*RUN, "seq"))
    frame = _in_travel_order(frame).with_columns(
        *((pl.col(name) < FIRST_REAL_TIME).alias(f"_clock_{name}") for name in PLANNED),
        *(
            pl.when(pl.col(name) < FIRST_REAL_TIME)
            .then(midnight + (pl.col(name) - CLOCK_ZERO))
            .otherwise(name)
            .alias(name)
            for name in PLANNED
        ),
        # Two runs under one number each start from the service day.
        _turn=pl.when(~pl.col("seq").has_nulls()).then(
            row - pl.when(same_call.ne_missing(True)).then(row).forward_fill()
        ),
    )
    run = [*RUN, "_turn"]
    before = pl.coalesce(PLANNED[::-1]).forward_fill().shift().over(run)
    arriving = (pl.coalesce(PLANNED) < before - STEP_BACK).fill_null(False)
    standing = (pl.col("planned_departure") < pl.col("planned_arrival") - STEP_BACK).fill_null(False)
    frame = frame.with_columns(_standing=standing.cast(pl.Int64), _midnights=arriving.cast(pl.Int64) + standing)
    leaving_day = pl.col("_midnights").cum_sum().over(run)
    days = {"planned_arrival": leaving_day - pl.col("_standing"), "planned_departure": leaving_day}
    frame = frame.with_columns(pl.col(n) + pl.duration(days=days[n] * pl.col(f"_clock_{n}")) for n in PLANNED)
    return frame.drop("_turn", "_standing", "_midnights", *(f"_clock_{name}" for name in PLANNED))


def _on_nearest_day(name: str, plan: pl.Expr) -> pl.Expr:
    clock = pl.col(name)
    days = ((plan - clock).dt.total_seconds() / DAY_S).round()
    return (
        pl.when(clock < FIRST_REAL_TIME)
        .then(clock + pl.duration(days=days.cast(pl.Int64)))
        .otherwise(clock)
        .alias(name)
    )


def _through_repeated_hour(frame: pl.DataFrame, plans: dict[str, pl.Expr], zone: str) -> pl.DataFrame:
    """Zone the times. When clocks go back, a plan keeps going forward and an actual time stays near its plan."""

    def either(name: str) -> tuple[pl.Expr, pl.Expr]:
        return localise(pl.col(name), zone, "earliest"), localise(pl.col(name), zone, "latest")

    # Clocks change on the quarter hour, and a table has few distinct ones.
    quarters = pl.concat(frame[name].dt.truncate("15m").unique() for name in [*PLANNED, *plans]).drop_nulls()
    if not quarters.dt.replace_time_zone(zone, ambiguous="null", non_existent="null").has_nulls():
        return frame
    arrival, departure = map(pl.col, PLANNED)
    frame = _in_travel_order(frame).with_columns(_passed=pl.max_horizontal(PLANNED).cum_max().shift().over(RUN))
    back_arriving = (pl.coalesce(PLANNED) < pl.col("_passed")).fill_null(False)
    back_standing = (departure < arrival).fill_null(False)
    earlier = (back_arriving | back_standing).cum_max().shift(fill_value=False).over(RUN) | back_arriving
    turned = {"planned_arrival": earlier, "planned_departure": earlier | back_standing}
    frame = frame.with_columns(pl.when(turned[n]).then(either(n)[1]).otherwise(either(n)[0]).alias(n) for n in PLANNED)

    def nearer(name: str) -> pl.Expr:
        first, second = either(name)
        # Trains are far more often late than early, so earliness counts five times.
        gaps = [pl.max_horizontal(time - plans[name], (plans[name] - time) * 5) for time in (first, second)]
        return pl.when(gaps[1] < gaps[0]).then(second).otherwise(first).alias(name)

    return frame.with_columns(map(nearer, plans)).drop("_passed")
