"""Scoring the knock-on rule on simulated records, where the true origin of each loss is known."""

import polars as pl

from railcast.delay.analysis import knock_on
from railcast.delay.recovery.moves import moves_of
from railcast.delay.recovery.trace import Trace


def check_rule(runs: pl.DataFrame, headway_min: float = knock_on.HEADWAY_MIN) -> dict[str, float]:
    """The rule against the truth, over every loss of a minute or more. `runs` are simulated with `truth=True`.

    losses, true_knock_on: counts. A loss is knock-on, truly or by the rule, if most of it is.
    precision, recall: by count. minutes_precision, minutes_recall: by minutes.
    right_train: the share of losses rightly called knock-on that name the right train.
    """
    trace = Trace.of(runs)
    calls = runs.with_columns(pl.col("station").cast(pl.Categorical), run_number=trace.run[::2])
    losses = knock_on.losses_of(calls, knock_on.attribute(calls, moves_of(calls, trace), headway_min))
    losses = losses.hstack(runs.select("^(arrival|departure)_.*$")[losses["row"]])

    def true(part: str) -> pl.Expr:
        return pl.when("departs").then(f"departure_{part}").otherwise(f"arrival_{part}")

    share = (true("knock_on_min") / (true("knock_on_min") + true("primary_min"))).fill_nan(0)
    truly, called = share > 0.5, pl.col("knock_on_s") > pl.col("primary_s")
    true_s = share * pl.col("size_s")
    agreed_s = pl.min_horizontal(true_s, "knock_on_s").sum()
    return losses.select(
        losses=pl.len(),
        true_knock_on=truly.sum(),
        precision=truly.filter(called).mean(),
        recall=called.filter(truly).mean(),
        minutes_precision=agreed_s / pl.col("knock_on_s").sum(),
        minutes_recall=agreed_s / true_s.sum(),
        right_train=(true("caused_by") == pl.col("leader_train")).filter(truly & called).mean(),
    ).row(0, named=True)
