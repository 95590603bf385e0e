"""How each station answers holidays and the time of year, as factors on its level.

A past period's factor is estimated without that period's own holiday or year. It is then as uncertain as a future
period's, and the blend learns how far to trust it.
"""

from dataclasses import dataclass, fields

import numpy as np

from railcast.loadings.models.default.events import Events
from railcast.loadings.panel import Panel
from railcast.methods.smoothing import centred_mean, delayed, filled, mean, median, ratio, running_median

LEAST_FACTOR = 0.05
# The level that a holiday is measured against: a mean of ordinary days, or a median of weeks or months.
LEVEL_DAYS, LEVEL_PERIODS = 43, 11
SEASON_SMOOTHING = {"1d": 14, "1w": 4, "1mo": 1}
YEAR_FADE = 0.8
# How many periods' evidence it takes to move a station half-way from the usual trust in shared and own effects.
TRUST_PRIOR_PERIODS = np.diag([4, 16])
LEAST_TRUST, MOST_TRUST = np.array([[-1.0], [0.0]]), np.array([[3.0], [1.2]])


@dataclass(frozen=True)
class Responses:
    """Series × periods, past and future. `holiday` and `season` are the best estimates, from own and shared ones.

    `holiday_doubt` is the likely error of `holiday`, larger for a kind of day that has not been seen before.
    """

    holiday: np.ndarray
    own_holiday: np.ndarray
    holiday_doubt: np.ndarray
    season: np.ndarray
    own_season: np.ndarray
    shared_season: np.ndarray

    def of(self, series: np.ndarray) -> "Responses":
        return Responses(*(getattr(self, field.name)[series] for field in fields(self)))


def responses(panel: Panel, events: Events, flagged: np.ndarray) -> Responses:
    """`flagged` marks the periods of each series, such as closures, that say nothing about the calendar."""
    past = slice(panel.periods)
    values = np.where(flagged[:, past], np.nan, panel.values / events.length[past]).astype(np.float32)
    week = _week(values, events) if panel.every == "1d" else np.ones_like(values)
    holiday, own_holiday, doubt = _holidays(values, week, events, panel)
    usual = np.where(events.special[past], np.nan, ratio(values, week * holiday[:, past]))
    return Responses(holiday, own_holiday, doubt, *_seasons(usual, panel))


def _week(values: np.ndarray, events: Events) -> np.ndarray:
    """Each day's factor for the weekday it acts as."""
    past = slice(values.shape[1])
    ordinary = ~events.special[past]
    profile = np.column_stack([mean(values[:, ordinary & (events.slot[past] == slot)], axis=1) for slot in range(7)])
    return ratio(profile, mean(profile, axis=1)[:, None], 1.0)[:, events.acts_as[past]].astype(np.float32)


def _holidays(values: np.ndarray, week: np.ndarray, events: Events, panel: Panel) -> tuple[np.ndarray, ...]:
    past, shape = slice(panel.periods), (len(values), len(panel.dates))
    if not events.terms[past].any():
        return np.ones(shape, np.float32), np.ones(shape, np.float32), np.zeros(shape, np.float32)
    ordinary = np.where(events.special[past], np.nan, ratio(values, week))
    if panel.every == "1d":
        level = centred_mean(ordinary, LEVEL_DAYS)
    else:
        level = running_median(ordinary, LEVEL_PERIODS, ahead=LEVEL_PERIODS // 2)
    # The tenth keeps a weekday on which next to nothing is loaded from giving huge ratios.
    excess = np.clip(ratio(values + 0.1 * level, level * (week + 0.1)) - 1, -1, 3)
    noise = _noise(excess)
    shared = filled(mean(excess, _say(level, noise)))[None]
    estimates, novelty = _left_out_ridge(np.vstack([shared, filled(excess, shared)]), events)
    effect = _trusted(excess, noise, np.broadcast_to(estimates[:1], shape), estimates[1:], prior=(1, 0.6))
    missed = filled(mean((excess - effect[:, past]) ** 2, novelty[past], axis=1))[:, None]
    doubt = np.sqrt(missed * novelty / np.average(novelty[past], weights=novelty[past]))
    return _factor(effect), _factor(estimates[1:]), doubt.astype(np.float32)


def _left_out_ridge(excess: np.ndarray, events: Events) -> tuple[np.ndarray, np.ndarray]:
    """Each series regressed on the terms: every period's estimate without its own occasion, and its variance."""
    terms, occasions = events.terms[: excess.shape[1]], events.occasion[: excess.shape[1]]
    inverse = np.linalg.inv(terms.T @ terms + np.eye(terms.shape[1]))
    solved = inverse @ terms.T
    estimates = (excess @ solved.T.astype(np.float32)) @ events.terms.T.astype(np.float32)
    variance, touched = ((events.terms @ inverse) * events.terms).sum(axis=1), terms.any(axis=1)
    for occasion in np.unique(occasions[touched]):
        # Residuals without a block of rows are the ordinary ones times the inverse of I − H for that block.
        rows = np.flatnonzero((occasions == occasion) & touched)
        undo = np.linalg.inv(np.eye(len(rows)) - terms[rows] @ solved[:, rows])
        estimates[:, rows] = excess[:, rows] - (excess[:, rows] - estimates[:, rows]) @ undo.T
        variance[rows] = undo.diagonal() - 1
    return estimates, variance.clip(1e-9).astype(np.float32)


def _seasons(usual: np.ndarray, panel: Panel) -> tuple[np.ndarray, ...]:
    if panel.periods < panel.year:
        return (np.ones((len(usual), len(panel.dates)), np.float32),) * 3
    level = centred_mean(usual, round(panel.year))
    excess = np.clip(ratio(usual, level) - 1, -1, 4)
    smooth = centred_mean(excess, SEASON_SMOOTHING[panel.every])
    own = np.concatenate([_other_years(block, panel) for block in np.array_split(smooth, len(smooth) // 500 + 1)])
    noise = _noise(excess)
    shared = np.broadcast_to(filled(mean(own, mean(_say(level, noise), axis=1)[:, None])), own.shape)
    # Neighbouring days and weeks share their errors, so each is less evidence than a month.
    effect = _trusted(excess, noise * (panel.year / 12) ** 0.5, shared, own, prior=(0.7, 0.8))
    return _factor(effect), _factor(own), _factor(shared)


def _other_years(excess: np.ndarray, panel: Panel) -> np.ndarray:
    """The same time in other years: part fading mean and part median, drawn towards zero while years are few."""
    most = int(len(panel.dates) / panel.year)
    years = np.array([year for year in range(-most, most + 1) if year])
    others = np.stack([delayed(excess, round(year * panel.year), len(panel.dates)) for year in years], axis=-1)
    count = (~np.isnan(others)).sum(axis=2, dtype=np.float32)
    fading = mean(others, (YEAR_FADE ** (np.abs(years) - 1)).astype(np.float32), axis=2, prior_weight=0.5)
    return 0.4 * filled(fading) + 0.6 * filled(median(others)) * count / (count + 1)


def _noise(excess: np.ndarray) -> np.ndarray:
    return np.sqrt(filled(mean(excess**2, axis=1), 1.0))[:, None] + 0.01


def _say(level: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """A series' weight in what all have in common: more if it is large and steady."""
    return np.sqrt(np.maximum(level, 0)) / noise


def _trusted(
    excess: np.ndarray, noise: np.ndarray, shared: np.ndarray, own: np.ndarray, prior: tuple[float, float]
) -> np.ndarray:
    """The shared estimate and the own one's departure from it, each in the measure that it came true at this series."""
    parts = np.stack([shared, own - shared], axis=-1)
    seen = parts[:, : excess.shape[1]] * ~np.isnan(excess)[..., None]
    pull = noise[..., None] ** 2 * TRUST_PRIOR_PERIODS
    moments = seen.mT @ filled(excess)[..., None] + pull @ np.array(prior)[:, None]
    trust = np.linalg.solve(seen.mT @ seen + pull, moments).clip(LEAST_TRUST, MOST_TRUST)
    return (parts @ trust.astype(np.float32))[..., 0]


def _factor(effect: np.ndarray) -> np.ndarray:
    return np.maximum(1 + effect, LEAST_FACTOR).astype(np.float32)
