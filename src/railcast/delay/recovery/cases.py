"""The paper's cases: each train at the first point where it is late, and what it regained by the end."""

import numpy as np
import polars as pl

from railcast.delay.recovery.buffers import Buffers
from railcast.delay.recovery.trace import ARRIVAL, DEPARTURE, Trace
from railcast.tables import RUN
from railcast.tables.runs import EVENTS

INPUTS = ["PD", "TD", "RB", "ZC"]
VARIABLES = [*INPUTS, "RT"]


def routes_of(runs: pl.DataFrame, trace: Trace) -> pl.Series:
    """For each call, its run's route: first station → last station."""
    first, last = (runs["station"].gather(events // 2) for events in (trace.first_event, trace.last_event))
    return (first + " → " + last).gather(trace.run[::2]).alias("route")


def cases_of(runs: pl.DataFrame, buffers: Buffers, late_min: float, growth_min: float) -> pl.DataFrame:
    """One row per run that was more than `late_min` late at some measured point before its last arrival.

    date, train, run, route. seq, station, event, as_of: where and when it was first late. end_seq: its last call.
    PD, TD, RB, ZC, RT: as in the paper, with ZC as a forecaster knows it: that section lies ahead.
    RT is null if the last arrival was cancelled or not measured.
    crossed_late: ZC with hindsight, 1 only if the train was still behind its plan on entering that section.
    grew: whether its lateness later rose by `growth_min` or more above the least that it had come down to.
    """
    trace = Trace.of(runs)
    end_of_run = trace.last_event - DEPARTURE
    late = (trace.delay_s > late_min * 60) & (np.arange(len(trace.run)) < end_of_run[trace.run])
    run, first = np.unique(trace.run[late], return_index=True)
    start, end = np.flatnonzero(late)[first], end_of_run[run]
    calls, ends = runs.with_columns(routes_of(runs, trace))[start // 2], runs[end // 2]
    marks = buffers.marks(runs).reshape(-1, 3)
    dwell, running, ahead = (marks[end] - marks[start]).round(3).T
    # The section ends at the first event whose mark is 1, and is entered at the event before.
    entry = np.minimum(trace.first_event + np.bincount(trace.run, marks[:, 2] == 0).astype(int) - 1, trace.last_event)
    departs = pl.lit(pl.Series(start % 2 == DEPARTURE)) | pl.col("planned_arrival").is_null()
    primary_min = trace.delay_s[start] / 60
    return calls.select(
        *(*RUN, "route", "seq", "station"),
        event=pl.when(departs).then(pl.lit(EVENTS[DEPARTURE])).otherwise(pl.lit(EVENTS[ARRIVAL])),
        as_of=pl.when(departs).then("actual_departure").otherwise("actual_arrival"),
        end_seq=ends["seq"],
        PD=primary_min,
        TD=dwell,
        RB=running,
        ZC=ahead,
        RT=pl.when(~ends["cancelled"]).then(pl.Series(primary_min - trace.delay_s[end] / 60, nan_to_null=True)),
        crossed_late=ahead * (trace.traced_s[entry[run]] > 0),
        grew=_growth_s(trace, start, end) >= growth_min * 60,
    )


def _growth_s(trace: Trace, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """For each span of events, the most that lateness rose above its lowest so far."""
    spans = pl.DataFrame({"start": start, "end": end}).with_row_index("case")
    events = spans.select("case", event=pl.int_ranges("start", pl.col("end") + 1)).explode("event")
    lateness = pl.col("delay_s").clip(0)
    events = events.with_columns(delay_s=pl.Series(trace.delay_s, nan_to_null=True).gather(events["event"]))
    rises = events.group_by("case", maintain_order=True).agg(rise=(lateness - lateness.cum_min()).max())
    return rises["rise"].to_numpy()
