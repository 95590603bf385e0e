"""Scoring the forecasts that were served, as the actual times come in."""

import json
import time
from datetime import timedelta

import polars as pl

from railcast.evaluation.scores import SCORES
from railcast.live.clock import shifted, to_us
from railcast.live.database import Database, insert, select
from railcast.live.snapshot import Snapshot
from railcast.live.store import ENDS, LISTED
from railcast.tables import RUN

# Sampled by the clock, a train that reports often counts no more than a quiet one.
SAMPLE_EVERY = "15m"
# How long after a run's last forecast a late or corrected report still changes its score.
KEPT_FOR = timedelta(hours=2)
SHOWN_FOR = timedelta(hours=24)
AHEAD_FROM_MIN = [0, 15, 30, 60]
SUMS = {"forecasts": pl.Int64, "error_min": pl.Float64, "baseline_error_min": pl.Float64, "covered": pl.Int64}


class Scorer:
    """`scores` has a row for all forecasts (ahead_from_min null), then one for each band of minutes ahead.

    Its columns are forecasts (how many were scored), mae_min, baseline_mae_min and coverage_share (of the 80% range).
    """

    def __init__(self, database: Database) -> None:
        self._database, self._began = database, time.time_ns() // 1000
        self._issued: pl.DataFrame | None = None
        self._scored = pl.DataFrame(schema={"run_id": pl.Int64, "revision": pl.Int64})
        self.scores = _means(pl.DataFrame(schema={"ahead_from_min": pl.Int64} | SUMS))

    def step(self, snapshot: Snapshot) -> None:
        runs = snapshot.runs.select(*RUN, "run_id", "revision").filter(pl.col("run_id").is_first_distinct())
        issued = self._sampled(snapshot, runs)
        changed = runs.join(self._scored, on=["run_id", "revision"], how="anti")
        self._store(issued.join(changed, on="run_id", how="semi"), snapshot.runs)
        self._scored = runs.select("run_id", "revision")
        self._issued = issued.filter(pl.col("as_of").max().over("run_id") >= shifted(snapshot.now, -KEPT_FOR))
        with self._database.reading() as db:
            totals = ", ".join(f"sum({name}) AS {name}" for name in SUMS)
            recent = f"SELECT ahead_from_min, {totals} FROM runs CROSS JOIN scores USING (run_id) WHERE {ENDS} >= ?"
            since = to_us(shifted(snapshot.now, -SHOWN_FOR))
            sums = select(db, {"ahead_from_min": pl.Int64} | SUMS, f"FROM ({recent} GROUP BY 1)", [since])
        self.scores = _means(sums)

    def _sampled(self, snapshot: Snapshot, runs: pl.DataFrame) -> pl.DataFrame:
        """The forecasts that await scoring: each run's first in every quarter of an hour."""
        current = snapshot.forecasts.join(runs, on=RUN).select(
            "run_id",
            "seq",
            "as_of",
            *(pl.col(f"delay_{level}_min").alias(level) for level in ("p10", "p50", "p90")),
            baseline="carried_min",
            arriving=pl.col("event") == "arrival",
            ahead_from_min=_band((pl.col("forecast") - pl.col("as_of")).dt.total_seconds() / 60),
        )
        if self._issued is None:
            return current
        latest = self._issued.group_by("run_id").agg(pl.col("as_of").max())
        period = ["run_id", pl.col("as_of").dt.replace_time_zone(None).dt.truncate(SAMPLE_EVERY)]
        new = current.join(latest, on=period, how="anti")  # type: ignore[arg-type]
        return pl.concat([self._issued, new], rechunk=True)

    def _store(self, issued: pl.DataFrame, runs: pl.DataFrame) -> None:
        """Score these runs afresh, so that a corrected time replaces the one it corrects."""
        if issued.is_empty():
            return

        def own(prefix: str) -> pl.Expr:
            return pl.when("arriving").then(f"{prefix}_arrival").otherwise(f"{prefix}_departure")

        times = runs.select("run_id", "seq", "^(planned|actual)_(arrival|departure)$")
        cases = issued.join(times, on=["run_id", "seq"]).filter(own("actual") > pl.col("as_of"))
        cases = cases.with_columns(actual=(own("actual") - own("planned")).dt.total_seconds() / 60)
        sums = cases.group_by("run_id", "ahead_from_min").agg(
            forecasts=pl.len(),
            error_min=SCORES["mae"] * pl.len(),
            baseline_error_min=(pl.col("baseline") - pl.col("actual")).abs().sum(),
            covered=(SCORES["coverage_80"] * pl.len()).round().cast(pl.Int64),
        )
        with self._database.writing() as db:
            ids = json.dumps(issued["run_id"].unique().to_list())
            db.execute(f"DELETE FROM scores WHERE {LISTED} AND service_began = ?", [ids, self._began])
            insert(db, "scores", sums.with_columns(service_began=self._began))


def _band(ahead_min: pl.Expr) -> pl.Expr:
    return pl.max_horizontal(0, *((ahead_min >= start) * start for start in AHEAD_FROM_MIN)).cast(pl.Int16)


def _means(sums: pl.DataFrame) -> pl.DataFrame:
    rows = pl.concat([sums.select(*SUMS).sum(), sums.sort("ahead_from_min")], how="diagonal")
    count = pl.when(pl.col("forecasts") > 0).then("forecasts")
    return rows.select(
        "ahead_from_min",
        "forecasts",
        mae_min=(pl.col("error_min") / count).round(3),
        baseline_mae_min=(pl.col("baseline_error_min") / count).round(3),
        coverage_share=(pl.col("covered") / count).round(4),
    )
