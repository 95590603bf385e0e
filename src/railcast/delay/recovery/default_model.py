"""railcast's own answer to the paper's question, on the same test cases."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date

import polars as pl

from railcast import parallel
from railcast.delay.events import Events
from railcast.delay.model import DelayModel
from railcast.delay.recovery.models import NO_RECOVERY
from railcast.delay.recovery.protocols import HONEST
from railcast.language import Text
from railcast.tables import RUN, Table


def with_default(
    forecasts: pl.DataFrame, records: Table, first_test_day: date | None, fit: Callable[[Table], DelayModel]
) -> pl.DataFrame:
    """`forecasts` with those of the default delay model on top.

    It learns from the earlier days or, under a random split, from every run but the test trains.
    """
    events, ours = Events.of(records.frame), []
    tests = forecasts.filter(model=NO_RECOVERY).partition_by("protocol")
    for test in parallel.progress(tests, len(tests), Text("Fitting the default model")):
        if test["protocol"][0] == HONEST:
            past = records.frame.filter(pl.col("date") < first_test_day)
        else:
            past = records.frame.join(test, on=RUN, how="anti", maintain_order="left")
        ours.append(_regained(fit(replace(records, frame=past)), events, test))
    return pl.concat([*ours, forecasts])


def _regained(model: DelayModel, events: Events, test: pl.DataFrame) -> pl.DataFrame:
    """RT is PD less the median forecast for the last arrival, as of the case's moment."""
    rows = events.frame.with_row_index().join(test, on=[*RUN, "seq", "event"], how="semi")["index"]
    ends = (
        model.having_seen(events, test["as_of"])
        .forecast_from(events, rows.cast(pl.Int64).to_numpy())
        .select(*RUN, "delay_p50_min", end_seq="seq")
        .unique([*RUN, "end_seq"], keep="first")
    )
    # Records out of order can leave nothing ahead to forecast. Such a case still counts, as no recovery.
    regained = (pl.col("PD") - pl.col("delay_p50_min")).fill_null(0)
    joined = test.join(ends, on=[*RUN, "end_seq"], how="left", maintain_order="left")
    return joined.with_columns(model=pl.lit("default"), forecast_RT=regained).drop("delay_p50_min")
