"""The experiment of Kong et al.: nearest neighbours on raw, resampled and consolidated records."""

from dataclasses import dataclass
from datetime import date
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

from railcast import parallel
from railcast.language import Text
from railcast.occupancy.backtesting import split
from railcast.occupancy.evidence import threshold_findings
from railcast.occupancy.fitting import fit_days
from railcast.occupancy.gathering import gather
from railcast.occupancy.limits import find_limits
from railcast.occupancy.models import MODELS, knn
from railcast.report import Figure, Report, Section, View, charts, comparison
from railcast.settings import Overrides, configure, setting
from railcast.tables import Source, read
from railcast.tables.train_days import TRAIN_DAYS


@dataclass(frozen=True)
class Settings:
    k: int = setting(0, 0, 1000)


def study(
    source: Source,
    *,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
) -> Report:
    """Fit the same nearest-neighbour model on each kind of record before `test_from`, and test on every later day.

    The table `scores` has a row per kind: its `records`, `k`, `accuracy` (1 - sum of errors / sum of actuals), `mae`,
    and the seconds to prepare the records and to fit and predict. `references` scores the median and the default.
    """
    chosen, table = configure(Settings(), settings), read(source, TRAIN_DAYS)
    start, past, later = split(table, test_from)
    trials = [knn.Settings(chosen.k, kind) for kind in knn.RECORDS]
    rows = parallel.map(partial(_trial, past=past, later=later, seed=seed), trials, Text("Fitting models"))
    scores, actual = pl.DataFrame(rows), later["load_factor"].to_numpy()
    references = pl.DataFrame(
        {"model": name}
        | _scores(fit_days(past, name, MODELS[name].settings, seed, holidays).predictor.quantiles(later)[:, 1], actual)
        for name in ("median", "default")
    )
    thresholds = find_limits(gather(past)).tables["thresholds"]
    by_kind = {row["training_set"]: row for row in rows}
    raw, resampled, merged = (by_kind[kind] for kind in ("raw", "resampled", "consolidated"))
    findings = [
        Text(
            "Nearest neighbours are {raw:.1%} accurate on {days:,} raw records, {resampled:.1%} on {sample:,} "
            "resampled and {merged:.1%} on {records:,} consolidated.",
            raw=raw["accuracy"],
            days=raw["records"],
            resampled=resampled["accuracy"],
            sample=resampled["records"],
            merged=merged["accuracy"],
            records=merged["records"],
        ),
        Text(
            "On the same days each train's own median is {median:.1%} accurate, and the default model {default:.1%}.",
            median=references["accuracy"][0],
            default=references["accuracy"][1],
        ),
        *threshold_findings(thresholds, {"departure"}),
    ]
    how = Text(
        "Raw is every train day. Versions are one record per train and timetable version. Resampling drops versions at "
        "random from the trains that have many. Consolidation merges them by the thresholds found here, and the preset "
        "by the published ones. Each chooses its k on the last quarter of the fitting period."
    )
    drawn = [
        charts.bars(scores, "training_set", name, title)
        for name, title in (("mae", Text("Mean absolute error")), ("records", Text("Records fitted on")))
    ]
    return Report(
        Text("Does consolidation help nearest neighbours?"),
        findings,
        [
            Section(Text("The same model on each kind of record"), [how], drawn, [View("scores")]),
            Section(Text("Beside the other models"), views=[View("references")]),
            Section(Text("Thresholds"), views=[View("thresholds")]),
        ],
        {"scores": scores, "references": references, "thresholds": thresholds},
        subtitle=comparison.periods(past["date"], later["date"]),
        figures=[
            Figure(f"{row['accuracy']:.1%}", label)
            for row, label in (
                (raw, Text("accuracy on raw records")),
                (resampled, Text("on resampled records")),
                (merged, Text("on consolidated records")),
            )
        ],
        settings={"test_from": start, "seed": seed, "holidays": holidays, "k": chosen.k},
        simulated=table.simulated,
    )


def _trial(settings: knn.Settings, past: pl.DataFrame, later: pl.DataFrame, seed: int) -> dict[str, Any]:
    # Choosing k comes first and is not timed, so no kind pays for loading the libraries.
    k, began = knn.choose_k(past, settings, seed)[0], perf_counter()
    records, prepared = knn.training_records(past, settings.records, seed), perf_counter()
    forecast = knn.Knn.of(records, k, seed).quantiles(later)[:, 1]
    times = {"prepare_s": prepared - began, "fit_and_predict_s": perf_counter() - prepared}
    counts = {"training_set": settings.records, "records": records.height, "k": min(k, records.height)}
    return counts | _scores(forecast, later["load_factor"].to_numpy()) | times


def _scores(forecast: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    misses = np.abs(forecast - actual)
    return {"accuracy": 1 - misses.sum() / actual.sum() if actual.any() else np.nan, "mae": misses.mean()}
