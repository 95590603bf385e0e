"""Rolling origins: every model forecasts from each, knowing only what came before."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, time
from typing import Any

import numpy as np
import polars as pl

from railcast import parallel
from railcast.errors import InputError
from railcast.evaluation import first_test_day
from railcast.language import Text
from railcast.loadings.backtest_page import backtest_report
from railcast.loadings.models import BASELINES, MODELS, SLOW
from railcast.loadings.models.one_by_one import FEWEST_FOR_PROCESSES
from railcast.loadings.panel import Panel
from railcast.loadings.reading import read_history
from railcast.report import Report
from railcast.settings import Overrides, lineup, recorded
from railcast.tables import Source
from railcast.tables.series import Layout

USUAL_ORIGINS = 6
MOST_ORIGINS = 400
# A slow model runs on this many series, spread evenly by size, unless it is asked for by name.
SAMPLE_SERIES = 8


@dataclass(frozen=True)
class _Fold:
    """One model at one origin. `past` holds nothing later than the origin but the columns known ahead."""

    model: str
    settings: Any
    seed: int
    past: Panel
    series: np.ndarray


def backtest(
    source: Source,
    horizon: int | None = None,
    *,
    models: Sequence[str] | None = None,
    origins: int | None = None,
    test_from: date | str | None = None,
    holidays: str | None = None,
    keys: Sequence[str] = (),
    known: Sequence[str] = (),
    summed: bool = False,
    day_starts: str | time | None = None,
    missing_zero: bool = False,
    seed: int = 0,
    settings: Overrides = None,
) -> Report:
    """Score `models`, by default all, and the baselines on the last `origins` windows or all those from `test_from`.

    The report's tables:

    - `scores`: a row per model, with `wape`, the paper's `me`, `mae`, `mape`, `mse` and `rmse`, `weighted_pinball`,
      `coverage_80` and `gain` over the best baseline. `mape` leaves out outcomes of zero, counted in `mape_left_out`.
    - `by_station`: the same per series and model, worst first, with `mase`, which is null for a flat history.
    - `by_periods_ahead`: the same per step.
    - `sample_scores`: every model on the series that a slow one ran on.
    - `forecasts`: a row per model, series, `first_forecast` (its origin) and `date`, with `actual` and quantiles.
    """
    chosen = lineup(MODELS, models, BASELINES, settings)
    layout = Layout(keys, known, None, summed, day_starts, missing_zero)
    history = read_history(source, horizon, holidays, layout)
    panel, starts = history.panel, rolling_origins(history.panel, origins, test_from)

    everyone = np.arange(len(panel.values))
    sample = spread_by_size(panel, starts[0], SAMPLE_SERIES) if len(everyone) > SAMPLE_SERIES else everyone
    folds = [
        _Fold(
            name,
            own,
            seed,
            panel.before(origin, panel.horizon),
            sample if name in SLOW and not models else everyone,
        )
        for name, own in chosen.items()
        for origin in starts
    ]
    made = _run_all(folds)
    forecasts = pl.concat(_beside_actual(panel, fold, *result) for fold, result in zip(folds, made, strict=True))
    if forecasts.is_empty():
        raise InputError("No series has records both before and after the test's origins.")
    sampled = list(dict.fromkeys(fold.model for fold in folds if len(fold.series) < len(everyone)))
    used = {"horizon": panel.horizon, "origins": len(starts), "holidays": panel.country, "seed": seed, **asdict(layout)}
    used |= recorded(chosen)
    return backtest_report(history, forecasts, sampled, {name: value for name, value in used.items() if value != ()})


def rolling_origins(panel: Panel, count: int | None, test_from: date | str | None) -> np.ndarray:
    """Origins a horizon apart. Left to us, there are six, or fewer if they would take over half the history."""
    periods, horizon = panel.periods, panel.horizon
    if count is not None and not 1 <= count <= MOST_ORIGINS:
        raise InputError("--origins must be from 1 to {most}, not {value}.", most=MOST_ORIGINS, value=count)
    if test_from is not None:
        first = int(panel.dates.search_sorted(first_test_day(panel.dates[:periods], test_from)))
        starts = np.arange(first, periods, horizon)[:count]
        if len(starts) > MOST_ORIGINS:
            raise InputError("--origins must be from 1 to {most}, not {value}.", most=MOST_ORIGINS, value=len(starts))
        return starts
    count = count or max(1, min(USUAL_ORIGINS, periods // 2 // horizon))
    if periods - count * horizon < 2:
        raise InputError(
            "Testing {count} × {horizon} periods needs a longer history than these {periods}. "
            "Lower --horizon or --origins.",
            count=count,
            horizon=horizon,
            periods=periods,
        )
    return periods - horizon * np.arange(count, 0, -1)


def spread_by_size(panel: Panel, origin: int, count: int) -> np.ndarray:
    """Up to `count` series from the largest down, evenly by rank, of those that loaded in the year before `origin`."""
    past = panel.before(origin, panel.horizon)
    volume = np.nansum(past.last(round(panel.year)).values, axis=1) * past.open
    ranked = np.argsort(-volume, kind="stable")[: max(1, int((volume > 0).sum()))]
    return ranked[np.unique(np.arange(count) * len(ranked) // count)]


def _run_all(folds: list[_Fold]) -> list[tuple[np.ndarray, np.ndarray]]:
    """Folds are divided among the workers, except those of a slow model on many stations, which divide by station."""
    slow = [len(fold.series) * (fold.model in SLOW) for fold in folds]
    whole = [fold for fold, fits in zip(folds, slow, strict=True) if fits < FEWEST_FOR_PROCESSES]
    made = iter(parallel.map(_run, whole, Text("Backtest"), processes=sum(slow) >= FEWEST_FOR_PROCESSES))
    return [next(made) if fits < FEWEST_FOR_PROCESSES else _run(fold) for fold, fits in zip(folds, slow, strict=True)]


def _run(fold: _Fold) -> tuple[np.ndarray, np.ndarray]:
    series = fold.series[fold.past.open[fold.series]]
    if not len(series):
        return series, np.empty((0, fold.past.horizon, 3))
    return series, MODELS[fold.model].fit(fold.past.of(series), fold.settings, fold.seed).quantiles


def _beside_actual(panel: Panel, fold: _Fold, series: np.ndarray, quantiles: np.ndarray) -> pl.DataFrame:
    origin = fold.past.periods
    actual = panel.after(np.array([origin]))[series, 0]
    row, step = np.nonzero(~np.isnan(actual))
    return pl.DataFrame(
        {
            "model": pl.repeat(fold.model, len(row), dtype=pl.String, eager=True),
            "series": series[row],
            "first_forecast": panel.dates.gather(np.full(len(row), origin)),
            "date": panel.dates.gather(origin + step),
            "periods_ahead": step + 1,
            "actual": actual[row, step],
            **dict(zip(("p10", "p50", "p90"), quantiles[row, step].T, strict=True)),
        }
    )
