"""A fitted delay model and what can be asked of it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import polars as pl

from railcast import parallel
from railcast.delay.answers import answers, no_answers
from railcast.delay.assumptions import Assumption, assumed_delays
from railcast.delay.events import Events, seconds, wall_seconds
from railcast.delay.forecaster import Forecaster
from railcast.delay.history import WINDOW_DAYS, History, open_day
from railcast.delay.intervals import Intervals
from railcast.delay.models.base import LEVELS
from railcast.delay.models.baselines import Carried
from railcast.delay.outlook import Outlook
from railcast.delay.questions import DUE_SOON_MIN, Questions, as_times, current
from railcast.delay.what_if import WhatIf
from railcast.errors import InputError
from railcast.language import Text, notify
from railcast.storable import storable
from railcast.store import About, Model
from railcast.tables import RUNS, Source, labelled, moments, read

Moment = datetime | date | str
LATE_MIN = 5
MOST_WITHIN_MIN = 7 * 24 * 60
MOST_FORECASTS = 20_000_000


@storable("delay-model")
@dataclass(frozen=True)
class DelayModel(Model):
    job: ClassVar[str] = "delay"
    history: History
    forecaster: Forecaster

    @property
    def timezone(self) -> str | None:
        return self.about.timezone

    def predict(
        self,
        source: Source,
        at: Moment | Iterable[Moment] | None = None,
        *,
        within: float = DUE_SOON_MIN,
        late: float = LATE_MIN,
        trains: Iterable[str] | None = None,
        explain: bool = False,
        assume: Assumption | Iterable[Assumption] | None = None,
    ) -> pl.DataFrame:
        """Forecast every event ahead of each train that is running, overdue to start, or due `within` so many minutes.

        `source` holds today's running records, and recent days if you have them. `at` is one moment or several, by
        default that of the latest actual time. `assume` takes "train,station,minutes", or such a triple, or a list.

        One row per moment and event:
        as_of, date, train, run, seq, station, event: the moment, and the arrival or departure that is forecast.
        delay_p10_min, delay_p50_min, delay_p90_min: quantiles of its delay; early is negative.
        planned, forecast: its planned time, and that time plus the median delay.
        late_chance: the chance of being more than `late` minutes late.
        stop: false at a passing point.
        status: not started, running, overdue (2 minutes past its next report) or out of contact (30 minutes).
        last_station, last_report, last_delay_min: the train's furthest measured event; null before it has one.
        carried_min: the naive forecast. reasons, with `explain`: what moves the forecast most, in words.
        effect_min, with `assume`: how far the assumptions move the median.
        """
        table = read(source, RUNS, timezone=self.timezone)
        times = moments_asked(table.frame, at)
        events = Events.of(relevant(table.frame, times))
        model = self.having_seen(events, times)
        wanted = _known_trains(table.frame, trains)
        if assume:
            forecasts = model._assuming(events, times, assume, within, late, explain)
            forecasts = forecasts if wanted is None else forecasts.filter(pl.col("train").is_in(wanted))
        else:
            forecasts = model.forecast(events, times, within=within, late=late, trains=wanted, explain=explain)
        if forecasts.is_empty():
            first, last = table.frame.select(first=pl.col("date").min(), last=pl.col("date").max()).row(0)
            notify(
                "No train is running or due then. The records cover {first} to {last}; choose a moment with --at, "
                "or look further ahead with --within.",
                first=first,
                last=last,
            )
        return labelled(forecasts, table.simulated or self.about.simulated)

    def forecast(
        self,
        events: Events,
        at: Moment | Iterable[Moment],
        *,
        within: float = DUE_SOON_MIN,
        late: float = LATE_MIN,
        trains: Iterable[str] | None = None,
        explain: bool = False,
    ) -> pl.DataFrame:
        """As `predict`, for events that are already indexed, and with no history but the model's own."""
        _check(within, late)
        runs = None if trains is None else events.runs_of([trains] if isinstance(trains, str) else list(trains))
        return self.answer(events, current(events, seconds(as_moments(at, events.zone)), within, runs), late, explain)

    def forecast_from(self, events: Events, last: np.ndarray) -> pl.DataFrame:
        """The forecast for the rest of the run as each of these measured events happened. They are rows of `events`."""
        last = last[np.argsort(events.actual[last], kind="stable")]
        questions = Questions.of(events, events.run[last], events.actual[last])
        return self.answer(events, questions[questions.last < events.runs.stop[questions.run] - 1])

    def answer(
        self, events: Events, questions: Questions, late: float = LATE_MIN, explain: bool = False
    ) -> pl.DataFrame:
        if not len(questions):
            return no_answers(events, explain)
        ahead = questions.ahead(events)
        if (ahead.stop - ahead.start).sum() > MOST_FORECASTS:
            raise InputError(
                "That asks for over {limit:,} forecasts at once. Give fewer moments.", limit=MOST_FORECASTS
            )

        def work(batch: Questions) -> pl.DataFrame:
            outlook = Outlook(self.history, events, batch)
            return answers(self.forecaster, outlook, self.forecaster.quantiles(outlook), late, explain)

        return pl.concat(parallel.map(work, questions.batches(events), Text("Forecasting"), local=True))

    def _assuming(
        self,
        events: Events,
        times: pl.Series,
        assume: Assumption | Iterable[Assumption],
        within: float,
        late: float,
        explain: bool,
    ) -> pl.DataFrame:
        _check(within, late)
        if len(times) != 1:
            raise InputError("--assume needs a single moment.")
        moment = int(seconds(times)[0])
        what_if = WhatIf(self.forecaster, self.history, events, moment, assumed_delays(events, assume, moment))
        return what_if.forecast(within, late, explain)

    def remember(self, events: Events, at: Moment) -> Self:
        """This model with the days that had closed by `at` added to its history, and the oldest days dropped."""
        times = as_moments(at, events.zone)
        history = self.having_seen(events, times).history
        return replace(self, history=history.trimmed(int(open_day(wall_seconds(times))[0])))

    def having_seen(self, events: Events, times: pl.Series) -> Self:
        """This model with the days added that a forecast at any of these moments may read."""
        if not len(events) or times.is_empty():
            return self
        newer = History.of(events, before=int(open_day(wall_seconds(times)).max()))
        return replace(self, history=self.history.merged(newer))


def load(path: str | Path) -> DelayModel:
    """Open a model written by `save`."""
    return DelayModel.load(path)


def baseline() -> DelayModel:
    """A model that needs no records: the carried delay, with a range that nothing has calibrated."""
    none = np.zeros(0, dtype=np.int64)
    intervals = Intervals.fit(none, np.zeros((0, len(LEVELS))), none, none, none)
    return DelayModel(About("carried", 0), History.empty(), Forecaster(Carried(), intervals))


def _check(within: float, late: float) -> None:
    if not 0 <= within <= MOST_WITHIN_MIN:
        raise InputError("--within must be from 0 to {limit:,} minutes.", limit=MOST_WITHIN_MIN)
    if not math.isfinite(late):
        raise InputError("--late must be a number of minutes.")


def _known_trains(runs: pl.DataFrame, trains: Iterable[str] | None) -> list[str] | None:
    if trains is None:
        return None
    names = [trains] if isinstance(trains, str) else [str(train) for train in trains]
    if unknown := sorted(set(names) - set(runs["train"].unique())):
        raise InputError("The records hold no train {trains}.", trains=unknown)
    return names


def as_moments(at: Moment | Iterable[Moment], zone: str | None) -> pl.Series:
    """One moment or many, in rising order and in the records' zone."""
    if isinstance(at, datetime) and (at.tzinfo is None) == (zone is None):
        at = pl.Series([at], dtype=pl.Datetime("us", zone))
    if not (isinstance(at, pl.Series) and at.dtype == pl.Datetime("us", zone)):
        at = moments([at] if isinstance(at, str | date) or not isinstance(at, Iterable) else at, zone)
    return as_times(np.unique(seconds(at)), zone)


def moments_asked(runs: pl.DataFrame, at: Moment | Iterable[Moment] | None) -> pl.Series:
    """`at`, or else the moment of the latest actual time, or of the first planned one."""
    zone = getattr(runs["planned_arrival"].dtype, "time_zone", None)
    if at is not None:
        return as_moments(at, zone)
    latest = pl.max_horizontal("actual_arrival", "actual_departure").max()
    times = runs.select(latest.fill_null(pl.min_horizontal("planned_arrival", "planned_departure").min())).to_series()
    notify(
        "Forecasting as of {moment:%Y-%m-%d %H:%M:%S}, where the records end. --at sets another moment.",
        moment=times[0],
    )
    return as_moments(times, zone)


def relevant(runs: pl.DataFrame, times: pl.Series) -> pl.DataFrame:
    """Without the days too old to matter at these moments."""
    day, planned = pl.col("date"), pl.coalesce("planned_departure", "planned_arrival")
    heard = pl.any_horizontal(pl.col("actual_arrival", "actual_departure").is_not_null())
    days = runs.filter(heard, day < pl.lit(times.dt.date().min(), pl.Date))["date"].unique().sort()
    if len(days) <= WINDOW_DAYS + 7:
        return runs
    return runs.filter(day >= day.filter(planned.dt.date() >= days[-WINDOW_DAYS - 7]).min())
