"""Which further columns may be inputs. One that is known only after departure would make every score a lie."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.freight.route_inputs import ROUTE_INPUTS
from railcast.language import Text, notify
from railcast.tables import Kind
from railcast.tables.trips import LATE_START, TRANSIT, minutes

AFTERWARDS = re.compile(
    r"\b(actual|delay(ed|s)?|late(ness)?|cause|reason|elapsed|transit|duration|arrived|punctual(ity)?|on ?time|status"
    r"|outcome|incidents?|penalty|(travel|journey|running) time|(average|avg|mean) speed|cancel+ed)\b"
    "|实际|晚点|延误|正点|原因|耗时|用时|历时|旅时|旅行时间|旅速|状态|事故"
)
BEFOREHAND = re.compile(r"\b(planned|plan|scheduled|timetabled?|booked|contract(ed)?|promised)\b|图定|计划|合同")
# Shares of what route, timetable and start leave unexplained. No honest input explains the first.
GIVES_AWAY, SUSPECT = 0.95, 0.6
FEWEST_TO_JUDGE = 20
TRIPS_JUDGED = 20_000
MOST_INPUTS = 100

ARRIVAL_DELAY = minutes("actual_arrival", "planned_arrival")
ROUTE = ("origin", "destination")


def choose_inputs(
    trips: pl.DataFrame, further: Mapping[str, Kind], use: Sequence[str] = (), ignore: Sequence[str] = ()
) -> dict[str, Kind]:
    """The further columns to learn from, each decision told to the user. `use` and `ignore` overrule the checks."""
    for name in {*use, *ignore} - set(further):
        raise InputError("There is no further column '{name}'. The table has: {found}.", name=name, found=list(further))
    trips = trips.gather_every(trips.height // TRIPS_JUDGED + 1) if further else trips
    chosen = {}
    for name, kind in further.items():
        if name in ignore or not (name in use or name in ROUTE_INPUTS or _informative(trips[name])):
            continue
        reason = None if name in use or name in ROUTE_INPUTS else _objection(trips, name, kind)
        if reason is None:
            chosen[name] = kind
        else:
            notify(
                "Column {column} is not used: {reason}. If it is known before departure, add --input {column}.",
                column=name,
                reason=reason,
            )
    if len(chosen) > MOST_INPUTS:
        raise InputError(
            "At most {most} further columns can be inputs. Remove some, or --ignore them.", most=MOST_INPUTS
        )
    if own := [name for name in chosen if name not in ROUTE_INPUTS]:
        notify("Further inputs: {columns}. If one is known only after departure, --ignore it.", columns=own)
    return chosen


def _informative(column: pl.Series) -> bool:
    """Not the same in every row, not a plain date, and not a label of its own for nearly every row."""
    if column.dtype.is_temporal():
        return column.dtype != pl.Date and column.dt.time().drop_nulls().n_unique() > 1
    return 1 < column.n_unique() <= (len(column) / 2 if column.dtype == pl.String else len(column))


def _objection(trips: pl.DataFrame, name: str, kind: Kind) -> Text | None:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    if AFTERWARDS.search(words) and not BEFOREHAND.search(words):
        return Text("its name suggests an outcome")
    if kind == "time":
        later = (trips[name] > trips["actual_departure"]).any() and not BEFOREHAND.search(words)
        return Text("it holds times after the departure") if later else None
    if _filled_on_arrival(trips, name):
        return Text("it is empty until the train arrives")
    done = trips.drop_nulls(["actual_departure", "actual_arrival"])
    share = _explained(done.drop_nulls(name), name) if kind in ("number", "minutes") else 0.0
    if share >= GIVES_AWAY or _grades_outcome(done, name):
        return Text("it gives the transit time away")
    if share >= SUSPECT:
        notify(
            "Column {column} explains {share:.0%} of the variation. Check that it is known before departure.",
            column=name,
            share=share,
        )
    return None


def _filled_on_arrival(trips: pl.DataFrame, name: str) -> bool:
    unfinished = trips.filter(pl.col("actual_arrival").is_null())[name]
    return (
        len(unfinished) >= 5 and not unfinished.count() and trips[name].count() > 0.9 * (trips.height - len(unfinished))
    )


def _explained(trips: pl.DataFrame, name: str) -> float:
    """The share of the transit time's variance, beyond route, plan and late start, that the column explains."""
    if trips.height < FEWEST_TO_JUDGE + trips.n_unique(ROUTE):
        return 0.0
    value = pl.col(name)
    known = [minutes("planned_arrival", "planned_departure"), LATE_START]
    # The last term catches a speed.
    own = [
        value,
        value * known[0],
        pl.when(value > 0).then(TRANSIT.median().over(ROUTE) * value.median().over(ROUTE) / value),
    ]
    terms = trips.select(*ROUTE, *(term.alias(str(index)) for index, term in enumerate([TRANSIT, *known, *own])))
    columns = pl.exclude(ROUTE)
    y, *x = terms.select((columns - columns.mean().over(ROUTE)).fill_null(0)).to_numpy().T

    def left(columns: list[np.ndarray]) -> float:
        matrix = np.column_stack([column / (np.abs(column).max() or 1) for column in columns])
        return float(((y - matrix @ np.linalg.lstsq(matrix, y)[0]) ** 2).mean())

    before = left(x[: len(known)])
    return 1 - left(x) / before if before > 1e-9 else 0.0


def _grades_outcome(trips: pl.DataFrame, name: str) -> bool:
    """Whether the column is a step function of the arrival delay, as `on_time` or minutes late beyond 5 would be."""
    trips = trips.drop_nulls("planned_arrival").sort(ARRIVAL_DELAY)
    column = trips[name].alias("value")
    others = len(column) - column.value_counts(sort=True)["count"].head(1).sum()
    if others < FEWEST_TO_JUDGE / 2 or trips.select((pl.col(name).n_unique().over(*ROUTE, "train") == 1).all()).item():
        return False
    if column.dtype.is_numeric() and not column.has_nulls():
        return column.is_sorted() or column.is_sorted(descending=True)
    return column.rle().len() == column.n_unique() <= others / 2
