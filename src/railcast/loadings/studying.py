"""The paper's own experiments, on chosen stations."""

from collections.abc import Sequence
from datetime import date, time
from functools import partial

import numpy as np
import polars as pl

from railcast import parallel
from railcast.errors import InputError
from railcast.evaluation import first_test_day
from railcast.language import Text, notify
from railcast.loadings.backtesting import spread_by_size
from railcast.loadings.models import grey, pso_svr
from railcast.loadings.models.baselines import naive
from railcast.loadings.models.one_by_one import FEWEST_FOR_PROCESSES, unbroken
from railcast.loadings.panel import Panel
from railcast.loadings.reading import read_history
from railcast.loadings.study_page import study_report
from railcast.report import Report
from railcast.settings import Overrides, configure_each, recorded
from railcast.tables import Source
from railcast.tables.series import Layout

USUAL_SERIES = 12
TEST_SHARE = 0.2
USUAL_TEST_PERIODS = 30


def study(
    source: Source,
    *,
    stations: Sequence[str] | None = None,
    test_from: date | str | None = None,
    keys: Sequence[str] = (),
    summed: bool = False,
    day_starts: str | time | None = None,
    missing_zero: bool = False,
    seed: int = 0,
    settings: Overrides = None,
) -> Report:
    """Run the published method on `stations`, by default twelve spread by size, one period ahead at a time.

    It is tested from `test_from`, or on the last 30 periods or last fifth if that is less. The report's tables:

    - `scores`: a row per model over all stations. `pso-svr-leaking` follows the paper's protocol, and
      `pso-svr-leaking-raw` scores those same forecasts against the raw counts. `by_station`: the same per station.
    - `choices`: each station's τ, m and τw, the swarm's C, γ and ε, and the `wape` that came of them.
    - `denoised`, `cc_curves`, `swarm` and `forecasts`: what the charts draw.
    """
    chosen = configure_each({"pso-svr": pso_svr.Settings(), "grey": grey.Settings()}, settings)
    history = read_history(source, 1, None, Layout(keys, (), None, summed, day_starts, missing_zero))
    panel = history.panel
    origin = panel.periods - max(1, min(USUAL_TEST_PERIODS, round(TEST_SHARE * panel.periods)))
    if test_from is not None:
        origin = int(panel.dates.search_sorted(first_test_day(panel.dates[: panel.periods], test_from)))
    series = _named(panel, stations) if stations else spread_by_size(panel, origin, USUAL_SERIES)
    work = partial(_experiments, origin=origin, settings=chosen["pso-svr"], rival=chosen["grey"], seed=seed)
    each = [panel.of(np.array([one])) for one in series]
    results = parallel.map(work, each, Text("Stations"), processes=2 * len(each) >= FEWEST_FOR_PROCESSES)

    done = [result for result in results if result]
    if not done:
        raise InputError(
            "The study needs a station with at least {least} periods before the test and a record in it.",
            least=pso_svr.LEAST_POINTS,
        )
    if len(done) < len(results):
        short = panel.names.gather(series).filter([not result for result in results])
        notify("Too few records to study: {names}.", names=short.to_list())
    tables = {name: pl.concat(result[name] for result in done) for name in done[0]}
    used = {"test_from": panel.dates[origin], "seed": seed} | recorded(chosen)
    return study_report(history, tables, used)


def _named(panel: Panel, stations: Sequence[str]) -> np.ndarray:
    """The series of each station named; `Alder / coal` names one series of a station."""
    found = []
    for name in [stations] if isinstance(stations, str) else stations:
        rows = ((panel.keys["station"] == name) | (panel.names == name)).arg_true().to_list()
        if not rows:
            some = panel.keys["station"].unique(maintain_order=True).head(10).to_list()
            raise InputError("There is no station '{name}'. The table has, for example: {some}.", name=name, some=some)
        found += rows
    return np.array(list(dict.fromkeys(found)))


def _experiments(
    panel: Panel, origin: int, settings: pso_svr.Settings, rival: grey.Settings, seed: int
) -> dict[str, pl.DataFrame]:
    """One series' rows of each table; nothing if it is too short."""
    values = panel.values[0]
    tests = origin + np.flatnonzero(~np.isnan(values[origin:]))
    smooth, silent = pso_svr.smoothed(values[:origin], settings)
    tuned = pso_svr.tune(smooth, settings, seed) if len(tests) else None
    leaking = _leaking(values, origin, tests, settings, seed) if tuned else None
    if tuned is None or leaking is None:
        return {}
    actual = values[tests]
    made = {
        "pso-svr": (pso_svr.from_origins(values, np.append(origin, tests), 1, tuned, settings)[1:, 0], actual),
        "grey": (grey.points(values, tests, 1, rival)[:, 0], actual),
        "naive": (naive(panel, tests)[0, :, 0], actual),
        "pso-svr-leaking": leaking,
        "pso-svr-leaking-raw": (leaking[0], actual),
    }
    last, curves = made["naive"][0], tuned.curves
    tables = {
        "forecasts": pl.concat(
            pl.DataFrame(
                {
                    "model": name,
                    "date": panel.dates.gather(tests),
                    "actual": truth,
                    "p50": np.where(np.isnan(point), last, point).clip(0),
                }
            )
            for name, (point, truth) in made.items()
        ),
        "choices": pl.DataFrame(
            {"delay_tau": tuned.delay, "dimension_m": tuned.dimension, "window_tau_w": curves.window}
            | {f"svr_{name}": value for name, value in tuned.svr.items()}
        ),
        "denoised": pl.DataFrame(
            {
                "date": panel.dates[origin - silent - len(smooth) : origin - silent],
                "raw": unbroken(values[:origin], settings.history)[0],
                "denoised": smooth,
            }
        ),
        "cc_curves": pl.DataFrame(
            {"s_mean": curves.mean, "s_spread": curves.spread, "s_combined": curves.combined}
        ).with_row_index("delay_t", 1),
        "swarm": pl.DataFrame({"validation_mse": tuned.search.progress}).with_row_index("swarm_move"),
    }
    return {name: table.select(pl.lit(panel.names[0]).alias("station"), pl.all()) for name, table in tables.items()}


def _leaking(
    values: np.ndarray, origin: int, tests: np.ndarray, settings: pso_svr.Settings, seed: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The paper's forecasts and what it scores them against.

    The whole series is denoised before it is split, and the test part is scaled by its own range.
    """
    from railcast.methods.wavelets import denoise

    end = int(tests[-1]) + 1
    whole = denoise(unbroken(values[:end], settings.history + end - origin)[0], levels=settings.levels)
    cut, at = len(whole) - (end - origin), len(whole) - (end - tests)
    tuned = pso_svr.tune(whole[:cut], settings, seed)
    if tuned is None:
        return None
    fitted = pso_svr.Fitted.of(whole[:cut], tuned).rescaled(whole[cut - tuned.reach :])
    return fitted.ahead(np.array([whole[index - tuned.reach : index] for index in at]), 1)[:, 0], whole[at]
