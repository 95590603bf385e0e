"""Running records as arrays of events, on which one train's progress is cheap to follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from railcast.tables.runs import starts_run

ARRIVAL, DEPARTURE = 0, 1


@dataclass(frozen=True)
class Trace:
    """Event `2 * row` is that call's arrival and `2 * row + 1` its departure.

    A call with one planned time, such as a pass or an origin, has the same time and delay for both.
    `planned_s` counts from 1970, `delay_s` is NaN where nothing was measured, and `run` numbers the runs from 0.
    """

    planned_s: np.ndarray
    delay_s: np.ndarray
    run: np.ndarray

    @classmethod
    def of(cls, runs: pl.DataFrame) -> Self:
        events = runs.select(
            *(_seconds(_of_event("planned", event)).alias(f"planned {event}") for event in (ARRIVAL, DEPARTURE)),
            *(_seconds(_of_event("actual", event)).alias(f"actual {event}") for event in (ARRIVAL, DEPARTURE)),
            run=starts_run().cum_sum().cast(pl.Int32) - 1,
        )
        planned_s, actual_s = (events[:, part].to_numpy(order="c").ravel() for part in (slice(0, 2), slice(2, 4)))
        return cls(planned_s, actual_s - planned_s, events["run"].to_numpy().repeat(2))

    @cached_property
    def first_event(self) -> np.ndarray:
        """Of each run."""
        return np.searchsorted(self.run, np.arange(self.run.max(initial=-1) + 1, dtype=self.run.dtype))

    @cached_property
    def last_event(self) -> np.ndarray:
        """Of each run."""
        return np.append(self.first_event, len(self.run))[1:] - 1

    @cached_property
    def measured(self) -> np.ndarray:
        """The events that have an actual time."""
        return np.flatnonzero(~np.isnan(self.delay_s))

    @cached_property
    def traced_s(self) -> np.ndarray:
        """`delay_s`, with a change between two measured events shared out by planned time over those between them.

        NaN before a run's first measurement and after its last.
        """
        traced = self.delay_s.copy()
        gaps = np.flatnonzero(np.isnan(traced))
        following = np.searchsorted(self.measured, gaps)
        inner = (following > 0) & (following < len(self.measured))
        gaps, before, after = gaps[inner], self.measured[following[inner] - 1], self.measured[following[inner]]
        span = np.maximum(self.planned_s[after] - self.planned_s[before], 1)
        share = np.clip((self.planned_s[gaps] - self.planned_s[before]) / span, 0, 1)
        between = traced[before] + share * (traced[after] - traced[before])
        traced[gaps] = np.where(self.run[before] == self.run[after], between, np.nan)
        return traced


def _of_event(kind: str, event: int) -> pl.Expr:
    own, other = ("arrival", "departure") if event == ARRIVAL else ("departure", "arrival")
    return pl.when(pl.col(f"planned_{own}").is_not_null()).then(f"{kind}_{own}").otherwise(f"{kind}_{other}")


def _seconds(time: pl.Expr) -> pl.Expr:
    return (time.dt.epoch("ms") / 1000).fill_null(np.nan)
