"""Every model fitted on the past, and scored at moments drawn from what followed."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from railcast import parallel
from railcast.delay.backtest_page import page
from railcast.delay.events import Events, seconds
from railcast.delay.fitting import fit_records
from railcast.delay.history import History
from railcast.delay.model import DelayModel
from railcast.delay.models import BASELINES, MODELS
from railcast.delay.models.base import P10, P50, P90
from railcast.delay.outlook import Outlook
from railcast.delay.questions import Questions, as_times, sampled
from railcast.delay.records import Records
from railcast.delay.spans import pick
from railcast.delay.timeline import NEVER
from railcast.errors import InputError
from railcast.evaluation import first_test_day
from railcast.language import Text
from railcast.methods.calendar import check_country
from railcast.report import Report, comparison
from railcast.settings import Overrides, lineup, recorded
from railcast.tables import RUN, RUNS, Source, read
from railcast.tables.runs import EVENTS

TEST_QUESTIONS = 8_000
MOST_OPERATOR_CASES = 20_000
OPERATOR = "operator"
Fitted = dict[str, DelayModel]


def backtest(
    source: Source,
    *,
    models: Sequence[str] | None = None,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
) -> Report:
    """Fit `models` (all, by default) and the baselines on the days before `test_from`, and score them on the rest.

    Tables: scores; by_minutes_ahead, by_current_delay and by_month; operator, where the records hold the operator's
    own forecasts; and forecasts, with a row per model, moment and measured event ahead, in minutes of delay.
    """
    chosen = lineup(MODELS, models, BASELINES, settings)
    holidays = check_country(holidays) if holidays else None
    table = read(source, RUNS)
    first = first_test_day(table.frame["date"], test_from)

    events = Events.of(table.frame)
    tested = np.flatnonzero(events.frame["date"].gather(events.runs.start).to_numpy() >= np.datetime64(first))
    questions = sampled(events, tested, TEST_QUESTIONS, np.random.default_rng(seed)) if len(tested) else None
    if not questions:
        raise InputError("There are no actual times from {day} on to score against.", day=first)
    past = Records.of(table.frame.filter(pl.col("date") < first), table.simulated)
    fits = parallel.map(partial(_fit, past, chosen, seed, holidays), chosen, Text("Fitting"))
    history = History.of(events)
    fitted = {name: replace(model, history=history) for name, model in zip(chosen, fits, strict=True)}

    forecasts = _forecasts(fitted, events, questions)
    operator = _operator_forecasts(fitted, events, tested)
    used = {"test_from": first, "seed": seed, "holidays": holidays} | recorded(chosen)
    subtitle = comparison.periods(past.events.calls["date"], forecasts["date"])
    return page(forecasts, operator, fitted, subtitle, used, table.simulated)


def _fit(past: Records, chosen: dict[str, Any], seed: int, holidays: str | None, name: str) -> DelayModel:
    return fit_records(past, name, chosen[name], seed, holidays)


def _forecasts(fitted: Fitted, events: Events, questions: Questions, only: np.ndarray | None = None) -> pl.DataFrame:
    """Every model's forecast of the measured events ahead, or `only` of one event per question."""
    history, parts, done = next(iter(fitted.values())).history, [], 0
    for batch in questions.batches(events):
        outlook = Outlook(history, events, batch)
        asked = ~np.isnan(outlook.outcome) if only is None else outlook.event == only[done + outlook.question]
        cases = _cases(outlook, rows := np.flatnonzero(asked))
        for name, model in fitted.items():
            delay = model.forecaster.quantiles(outlook)[rows][:, [P10, P50, P90]].round(2)
            parts.append(cases.with_columns(model=pl.lit(name), p10=delay[:, 0], p50=delay[:, 1], p90=delay[:, 2]))
        done += len(batch)
    return pl.concat(parts).select("model", pl.exclude("model"))


def _cases(outlook: Outlook, rows: np.ndarray) -> pl.DataFrame:
    events, event, question = outlook.events, outlook.event[rows], outlook.question[rows]
    return events.frame[event].select(
        as_times(outlook.questions.moment[question], events.zone).alias("as_of"),
        *RUN,
        "seq",
        "station",
        "event",
        ahead_min=outlook.minutes_ahead[rows].round(2),
        last_delay_min=pl.Series(pick(events.delay, outlook.questions.last[question]), nan_to_null=True)
        .cast(float)
        .round(2),
        actual=outlook.outcome[rows].astype(float).round(2),
    )


def _operator_forecasts(fitted: Fitted, events: Events, tested: np.ndarray) -> pl.DataFrame | None:
    """The operator's own forecasts, and ours as of when each was issued. With no time of issue they stand alone."""

    def column(name: str) -> np.ndarray:
        return seconds(events.calls[name])[events.call] if name in events.calls.columns else np.full(len(events), NEVER)

    arrival, departure = (column(f"forecast_{event}") for event in EVENTS)
    theirs, issued = np.where(events.departs, departure, arrival), column("forecast_made_at")
    scored = events.measured & (theirs != NEVER) & np.isin(events.run, tested)
    event = np.flatnonzero(scored & (issued < events.actual))
    event = event[events.last_known(events.run[event], issued[event]) < event]
    event = event[np.argsort(issued[event], kind="stable")][:: len(event) // MOST_OPERATOR_CASES + 1]
    if len(event):
        ours = _forecasts(fitted, events, Questions.of(events, events.run[event], issued[event]), event)
        cases = ours.filter(model=next(iter(fitted)))
    else:
        ours, event = pl.DataFrame(), np.flatnonzero(scored & (issued == NEVER))
        cases = events.frame[event].select(*RUN, "seq", "station", "event", actual=events.delay[event].astype(float))
    delay = ((theirs - events.planned)[event] / 60).round(2)
    own = cases.drop("p10", "p90", strict=False).with_columns(model=pl.lit(OPERATOR), p50=delay)
    return pl.concat([ours, own], how="diagonal") if len(event) else None
