"""Each train's way from one measured event to the next, and the time it lost or regained on it."""

import numpy as np
import polars as pl

from railcast.delay.recovery.trace import DEPARTURE, Trace


def moves_of(calls: pl.DataFrame, trace: Trace) -> pl.DataFrame:
    """One row per measured event, in order of run.

    row, departs: the call, and whether this is its departure. from_row: that of the measured event before, or null.
    run_number, date, station, from_station. time_s: when it happened. planned_s: the planned time since the last event.
    delay_s. change_s: in delay since the last event, which is 0 before a run's first.
    lost_s, regained_s: the rise or fall in lateness. An early train is not late, so waiting for its time loses nothing.
    """
    real = ~np.isnan(trace.delay_s)
    real[trace.first_event] = False
    event = np.flatnonzero(real)
    planned_s, delay_s, run = trace.planned_s[event], trace.delay_s[event], trace.run[event]
    onward = np.diff(run, prepend=-1) == 0
    entry_s = np.where(onward, np.roll(delay_s, 1), 0)
    later_s = delay_s.clip(0) - entry_s.clip(0)
    moves = pl.DataFrame(
        {
            "row": (event // 2).astype(np.uint32),
            "departs": event % 2 == DEPARTURE,
            "run_number": run,
            "time_s": planned_s + delay_s,
            "planned_s": planned_s - np.roll(planned_s, 1),
            "delay_s": delay_s,
            "change_s": delay_s - entry_s,
            "lost_s": later_s.clip(0),
            "regained_s": (-later_s).clip(0),
        }
    ).with_columns(from_row=pl.when(pl.Series(onward)).then(pl.col("row").shift()))
    return moves.with_columns(
        calls["date"].gather(moves["row"]),
        calls["station"].gather(moves["row"]),
        from_station=calls["station"].gather(moves["from_row"]),
    )
