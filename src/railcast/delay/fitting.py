"""Fitting a delay model: learn on the earlier days, then calibrate and judge it on the latest."""

from dataclasses import asdict
from typing import Any

import numpy as np

from railcast.delay.cases import Cases
from railcast.delay.forecaster import Forecaster
from railcast.delay.intervals import Intervals
from railcast.delay.model import DelayModel
from railcast.delay.models import MODELS, Method
from railcast.delay.models.base import P50, Lesson, plain_spread
from railcast.delay.models.baselines import Carried
from railcast.delay.records import Records, gather
from railcast.errors import InputError
from railcast.language import notify
from railcast.methods.calendar import check_country
from railcast.settings import Overrides, choose, configure
from railcast.store import About
from railcast.tables import Source

HELD_BACK_SHARE = 0.2
MOST_CALIBRATION_CASES = 100_000


def fit(
    source: Source, *, model: str = "default", seed: int = 0, settings: Overrides = None, holidays: str | None = None
) -> DelayModel:
    """Fit a model on running records: a file, a folder of daily files or a frame.

    `model` is default, forest, carried, persistence or timetable. `holidays` is a country code such as CN.
    """
    chosen = configure(choose(MODELS, model).settings, settings)
    holidays = check_country(holidays) if holidays else None
    return fit_records(gather(source), model, chosen, seed, holidays)


def fit_records(records: Records, name: str, settings: Any, seed: int, holidays: str | None) -> DelayModel:
    method = MODELS[name].fit.begin(records.glimpse(), holidays)
    cases = records.cases(method, settings.cases, seed)
    if not len(cases.outcome):
        raise InputError("These records hold too few actual times to learn from. Give more days.")
    method, intervals, scores = _learn(method, cases, records.resolution_s / 60, settings, seed, name == "default")
    about = About(
        name,
        records.rows,
        method.input_names(),
        records.first_day,
        records.last_day,
        seed,
        asdict(settings),
        scores,
        records.zone,
        records.simulated,
        holidays=holidays,
    )
    habits = (records.resolution_s, records.leaves_early, records.longest_hold_min)
    return DelayModel(about, records.history, Forecaster(method, intervals, *habits))


def _learn(
    method: Method, cases: Cases, resolution_min: float, settings: Any, seed: int, must_win: bool
) -> tuple[Method, Intervals, dict[str, float]]:
    days = np.unique(cases.day)
    held_back = cases.day >= days[-max(1, round(len(days) * HELD_BACK_SHARE))] if len(days) > 1 else cases.day < 0
    trial, method = method.learn(Lesson(cases.x, cases.outcome, held_back, resolution_min), settings, seed)

    later = np.flatnonzero(held_back if held_back.any() else ~held_back)
    later = later[:: len(later) // MOST_CALIBRATION_CASES + 1]
    outcome, carried, quantiles = cases.outcome[later], cases.carried[later], trial.quantiles(cases.x[later])
    scores = {"mae": np.abs(quantiles[:, P50] - outcome).mean(), "carried_mae": np.abs(carried - outcome).mean()}
    if must_win and not (held_back.any() and scores["mae"] < scores["carried_mae"]):
        notify(
            "On the latest days the default model did not beat the carried delay, so it forecasts that. "
            "More days of records should help."
        )
        method, quantiles = Carried(), carried[:, None] + plain_spread(cases.minutes_ahead[later])
    # Spread over the clock's step, outcomes stand for the times before they were rounded.
    unrounded = outcome + np.random.default_rng(seed).uniform(-0.5, 0.5, len(later)) * resolution_min
    intervals = Intervals.fit(unrounded, quantiles, carried, cases.minutes_ahead[later], cases.run[later])
    return method, intervals, {name: round(float(value), 4) for name, value in scores.items()}
