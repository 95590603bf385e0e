"""railcast's own answer to the paper's question, on the same test cases."""

import polars as pl

from railcast.delay.events import Events
from railcast.delay.fitting import fit
from railcast.settings import Overrides
from railcast.tables import RUN, Table


def default_forecasts(
    past: Table, events: Events, test: pl.DataFrame, seed: int, settings: Overrides, holidays: str | None
) -> pl.DataFrame:
    """`test` with the default delay model's RT: PD less its median for the last arrival, as of the case's moment."""
    model = fit(past, seed=seed, settings=settings, holidays=holidays).having_seen(events, test["as_of"])
    rows = events.frame.with_row_index().join(test, on=[*RUN, "seq", "event"], how="semi")["index"]
    ends = (
        model.forecast_from(events, rows.cast(pl.Int64).to_numpy())
        .select(*RUN, "delay_p50_min", end_seq="seq")
        .unique([*RUN, "end_seq"], keep="first")
    )
    # Records out of order can leave nothing ahead to forecast. Such a case still counts, as no recovery.
    regained = (pl.col("PD") - pl.col("delay_p50_min")).fill_null(0)
    joined = test.join(ends, on=[*RUN, "end_seq"], how="left", maintain_order="left")
    return joined.with_columns(model=pl.lit("default"), forecast_RT=regained).drop("delay_p50_min")
