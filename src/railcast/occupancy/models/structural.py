"""The default: the panel model, with intervals calibrated on forecasts from earlier days of the same history."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial

import numpy as np
import polars as pl

from railcast import parallel
from railcast.errors import InputError
from railcast.language import notify
from railcast.methods.quantiles import conformal, pinball
from railcast.occupancy.models.median import Median
from railcast.occupancy.models.panel import Panel, fit_panel
from railcast.settings import setting
from railcast.storable import storable

MOST_TRAINS = 30_000
TRIAL_TRAINS, TRIAL_HORIZON_DAYS, LEAST_TRIAL_DAYS = 200, 120, 7
DRIFT_WEIGHTS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0)
# A few months hold only one or two turns of demand. Until the history is longer, these count for more than its own.
USUAL_DRIFT_WEIGHT, USUAL_STRETCH, HALF_TRUSTED_DAYS = 2.0, 1.4, 180
SIDES = np.array([-1, 0, 1])
Fitter = Callable[[pl.DataFrame], Panel]


@dataclass(frozen=True)
class Settings:
    history_days: int = setting(1100, 1, 3700)
    drift: float = setting(1.0, 0, 100)
    season: float = setting(1.0, 0, 100)
    trials: int = setting(6, 0, 50)


@storable("occupancy-structural")
@dataclass(frozen=True)
class Structural:
    """p90 lies `stretch` spreads above the median, in which the variance of drift counts `drift_weight` times."""

    panel: Panel
    drift_weight: float = USUAL_DRIFT_WEIGHT
    stretch: float = USUAL_STRETCH

    def quantiles(self, days: pl.DataFrame) -> np.ndarray:
        expected, noise, drift = self.panel.forecast(days)
        reach = self.stretch * np.sqrt(noise + self.drift_weight * drift)
        return self.panel.scale.load(expected[:, None] + reach[:, None] * SIDES)


def fit(
    days: pl.DataFrame, settings: Settings, seed: int, country: str | None
) -> tuple[Structural | Median, dict[str, float]]:
    days = days.filter(pl.col("date") > days["date"][-1] - timedelta(settings.history_days))
    if days["service"].n_unique() > MOST_TRAINS:
        raise InputError("A model holds at most {limit:,} trains. Fit one for each region.", limit=MOST_TRAINS)
    fitter = partial(fit_panel, country=country, drift=settings.drift, season=settings.season)
    panel, *misses = parallel.together([partial(fitter, days), *_trials(days, fitter, settings.trials, seed)])
    model = Structural(panel)
    if not misses:
        notify("The intervals could not be checked against earlier days, so they are only a guess.")
        return model, {}
    trials = pl.concat(misses)
    scores = trials.select(pl.col("mae", "median_mae").mean()).row(0, named=True)
    if scores["mae"] > scores["median_mae"]:
        notify("On earlier days of this history the model did not beat each train's median, so it uses that instead.")
        return Median.of(days), scores
    tried = days["date"].n_unique()
    return _calibrated(model, trials, trust=tried / (tried + HALF_TRUSTED_DAYS)), scores


def _trials(days: pl.DataFrame, fitter: Fitter, count: int, seed: int) -> list[Callable[[], pl.DataFrame]]:
    """Tasks that each fit a sample of the trains up to an earlier day."""
    services = days["service"].unique().sort()
    days = days.filter(pl.col("service").is_in(services.sample(min(len(services), TRIAL_TRAINS), seed=seed).implode()))
    dates = days["date"].unique().sort()
    reach = min(len(dates) * 3 // 4, len(dates) - LEAST_TRIAL_DAYS, 365)
    backs = {round(reach * step / count) for step in range(1, count + 1)}
    return [partial(_misses, days, fitter, dates[-back]) for back in sorted(backs) if back > 0]


def _misses(days: pl.DataFrame, fitter: Fitter, start: date) -> pl.DataFrame:
    """Of a model fitted on the days before `start`, in the months that followed."""
    past = days.filter(pl.col("date") < start)
    later = days.filter(pl.col("date").is_between(start, start + timedelta(TRIAL_HORIZON_DAYS)))
    panel, actual = fitter(past), later["load_factor"].to_numpy()
    expected, noise, drift = panel.forecast(later)
    columns = {"miss": panel.scale.score(actual) - expected, "noise": noise, "drift": drift}
    columns["mae"] = np.abs(actual - panel.scale.load(expected))
    columns["median_mae"] = np.abs(actual - Median.of(past).quantiles(later)[:, 1])
    return pl.DataFrame(columns)


def _calibrated(model: Structural, trials: pl.DataFrame, trust: float) -> Structural:
    """The weight of drift that scores best, stretched to hold 80%. Both sides stretch alike: that demand rose in past
    months says nothing of the next ones."""
    miss, noise, drift = trials.select("miss", "noise", "drift").to_numpy().T
    choices = []
    for weight in DRIFT_WEIGHTS:
        spread = np.sqrt(noise + weight * drift) + 1e-9
        stretch = conformal(np.abs(miss) / spread, 0.8)
        choices.append((pinball(miss, (stretch * spread)[:, None] * SIDES), weight, stretch))
    _, weight, stretch = min(choices)
    return replace(
        model,
        drift_weight=weight**trust * model.drift_weight ** (1 - trust),
        stretch=stretch**trust * model.stretch ** (1 - trust),
    )
