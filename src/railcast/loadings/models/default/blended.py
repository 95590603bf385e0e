"""Training the blend across stations, trying it on the latest stretch, and forecasting with it."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from railcast import parallel
from railcast.loadings.models.baselines import RULES, recent_mean, with_fallback
from railcast.loadings.models.default.events import events
from railcast.loadings.models.default.inputs import Inputs
from railcast.loadings.models.default.known_ahead import are_flags, flag_factor
from railcast.loadings.models.default.responses import responses
from railcast.loadings.outlook import Outlook, calibrated, trial_origins
from railcast.loadings.panel import Panel
from railcast.methods.blending import Blend, Cases
from railcast.methods.smoothing import filled, mean
from railcast.settings import setting

FEWEST_PERIODS = 8
FEWEST_CASES = 10
CELLS_PER_BLOCK = 60_000
RATE = 0.02
# Cases are drawn in proportion to this power of their usual error: large stations matter most, but not only they.
SIZE_POWER = 0.8
RECENCY_HALF_LIFE_YEARS = 2
# Levels and weekly patterns are still settling in a history's first periods.
SETTLING_PERIODS = {"1d": 28, "1w": 6, "1mo": 6}
# The widths are learned on the whole history and checked on its last quarter; each has half the say.
TRUST = 0.5


@dataclass(frozen=True)
class Settings:
    """history: the latest periods used. cases: past forecasts drawn to train on. steps: batches of training."""

    history: int = setting(1500, 100, 20_000)
    cases: int = setting(80_000, 1000, 2_000_000)
    steps: int = setting(500, 2, 100_000)
    networks: int = setting(3, 1, 20)
    hidden: int = setting(32, 1, 256)


@dataclass(frozen=True)
class _Examples:
    """Past cases, with each one's outcome and the period it fell in."""

    cases: Cases
    actual: np.ndarray
    period: np.ndarray


def outlook(panel: Panel, settings: Settings, seed: int) -> Outlook:
    whole, panel = panel, panel.last(settings.history)
    origins, rng = trial_origins(panel), np.random.default_rng(seed)
    if panel.periods < FEWEST_PERIODS:
        return _too_short(whole)
    blocks = _inputs(panel)
    examples = _examples(blocks, min(settings.cases, 2 * panel.values.size * panel.horizon), rng)
    early = examples.period < origins[0]
    if early.sum() < FEWEST_CASES:
        return _too_short(whole)
    # With few records, the networks are held closer to fixed weights and need less training.
    records = int((~np.isnan(panel.values)).sum())
    decay, steps = 5e-4 + 30 / records, round(settings.steps * min(1, 0.4 + records / 20_000))
    tried = Blend.untrained(examples.cases, settings.networks, settings.hidden, rng)
    tried = tried.trained(examples.cases[early], examples.actual[early], steps // 2, RATE, decay, rng)
    final = tried.trained(examples.cases, examples.actual, steps // 2, RATE, decay, rng)
    trials = np.concatenate(parallel.map(partial(_predict, tried, origins), blocks, local=True))
    ahead = np.concatenate(parallel.map(partial(_predict, final, np.array([panel.periods])), blocks, local=True))
    made = Outlook(ahead[:, 0], origins + whole.periods - panel.periods, trials, np.zeros(ahead[:, 0].shape[:2], bool))
    return _unless_beaten(whole, calibrated(whole, made, np.zeros((1, 1), int), TRUST))


def _too_short(panel: Panel) -> Outlook:
    origins = trial_origins(panel)
    return with_fallback(panel, origins, np.full((len(panel.values), len(origins) + 1, panel.horizon), np.nan))


def _inputs(panel: Panel) -> list[Inputs]:
    """The series in blocks that fit the processor's cache. What they share is worked out first."""
    calendar, (flags, flagged) = events(panel), flag_factor(panel)
    known, typical = responses(panel, calendar, flagged), float(np.nanmean(panel.values)) or 1.0
    amounts = replace(panel, known=panel.known[~are_flags(panel.known)])
    count = min(len(panel.values) // 100, panel.values.size // CELLS_PER_BLOCK) + 1
    return parallel.map(
        lambda series: Inputs.of(amounts.of(series), calendar, known.of(series), flags[series], typical),
        np.array_split(np.arange(len(panel.values)), count),
        local=True,
    )


def _examples(blocks: list[Inputs], count: int, rng: np.random.Generator) -> _Examples:
    chances = [_chances(block) for block in blocks]
    total = sum(chance.sum() for chance in chances) or 1.0
    parts = []
    for block, chance in zip(blocks, chances, strict=True):
        own, cumulated = round(count * chance.sum() / total), np.cumsum(chance)
        drawn = np.searchsorted(cumulated, (np.arange(own) + rng.random(own)) / max(own, 1) * cumulated[-1])
        series, last = np.divmod(drawn, chance.shape[1])
        step = rng.integers(block.panel.horizon, size=own)
        period = last + 1 + step
        actual = block.panel.values[series, period.clip(max=block.panel.periods - 1)]
        kept = (period < block.panel.periods) & ~np.isnan(actual)
        cases, guess, unit = block.cases(series[kept], last[kept] + 1, step[kept])
        outcome = (actual[kept].astype(np.float32) - guess) / unit
        parts.append((cases.candidates, cases.context, cases.floor, outcome, period[kept]))
    *columns, outcome, period = map(np.concatenate, zip(*parts, strict=True))
    return _Examples(Cases(*columns), outcome, period)


def _chances(block: Inputs) -> np.ndarray:
    """How likely each series and period is to be drawn as the last before an origin."""
    panel = block.panel
    age_years = np.arange(panel.periods - 1)[::-1] / panel.year
    chance = filled(block.levels.scale[:, :-1]).astype(float) ** SIZE_POWER * 0.5 ** (
        age_years / RECENCY_HALF_LIFE_YEARS
    )
    chance[:, : min(panel.periods // 4, SETTLING_PERIODS[panel.every])] *= 0.1
    return chance * np.where(np.isnan(panel.values[:, :-1]), 0.2, 1)


def _predict(blend: Blend, origins: np.ndarray, block: Inputs) -> np.ndarray:
    """Series × origins × horizon × quantiles."""
    series, step = (index.ravel() for index in np.indices((len(block.panel.values), block.panel.horizon)))
    made = []
    for some in np.array_split(origins, min(len(origins), len(origins) * len(series) // 20_000 + 1)):
        cases, guess, unit = block.cases(np.tile(series, len(some)), some.repeat(len(series)), np.tile(step, len(some)))
        made.append(guess[:, None] + unit[:, None] * blend.predict(cases))
    return np.concatenate(made).reshape(len(origins), -1, block.panel.horizon, 3).swapaxes(0, 1).astype(float)


def _unless_beaten(panel: Panel, made: Outlook) -> Outlook:
    """A baseline takes over if it did better in the trials by more than chance would explain."""
    actual, stand_in = panel.after(made.origins), recent_mean(panel, made.origins)
    own = np.abs(actual - made.trials[..., 1])
    independent = max(1.0, (panel.periods - made.origins[0]) / panel.horizon)
    leads = {}
    for name, baseline in RULES.items():
        lead = filled(
            mean((own - np.abs(actual - filled(baseline.points(panel, made.origins), stand_in))), axis=2)
        ).sum(0)
        if lead.mean() > 2 * lead.std() / np.sqrt(min(independent, len(lead))):
            leads[name] = lead.mean()
    if not leads:
        return made
    best = max(leads, key=leads.__getitem__)
    return replace(RULES[best].outlook(panel), replaced_by=best)
