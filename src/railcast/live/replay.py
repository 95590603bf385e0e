"""Replaying running records as if they were happening now."""

from dataclasses import replace
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl

from railcast import delay
from railcast.delay.history import WINDOW_DAYS
from railcast.errors import InputError
from railcast.language import Text, log, notify
from railcast.live.clock import ReplayClock, shifted, to_us
from railcast.live.events import events_of
from railcast.live.service import ACTUALS, Duty, Service
from railcast.tables import RUNS, Source, labelled, moments, read

# With fewer days before the replay, a fitted model has little over the baseline.
FEWEST_DAYS_TO_FIT = 7
# Unless told otherwise, begin when this share of the last full day's events has happened, so that the board is busy.
OPENING_SHARE = 0.25


class Replay:
    """A feed that gives the service each day's timetable the day before, and each event when `clock` reaches it."""

    def __init__(self, source: Source, at: datetime | str | None = None, speed: float = 30) -> None:
        table = self._table = read(source, RUNS)
        self.zone, self._runs, self._simulated = table.zone, table.frame, table.simulated
        self._events = events_of(self._runs).drop("reported_at", "other_time", "withdrawn").sort("time")
        if self._events.is_empty():
            raise InputError("These records have no actual time, so there is nothing to replay.")
        times = self._events["time"]
        start = moments([at], self.zone)[0] if at else self._opening()
        if not to_us(times[0]) - 86_400e6 <= to_us(start) <= to_us(times[-1]):
            raise InputError(
                "The records run from {first} to {last}. Give an --at between.", first=times[0], last=times[-1]
            )
        self.clock = ReplayClock(self.zone, start=start.replace(microsecond=0), end=times[-1], speed=speed)
        self._days: list[date] = self._runs["date"].unique().sort().to_list()
        self._days = self._days[max(0, sum(day < start.date() for day in self._days) - WINDOW_DAYS - 1) :]
        self._sent = self._events.select((pl.col("date") >= self._days[0]).arg_max()).item()

    def fit(self, path: Path) -> list[Path]:
        """Fit a delay model on the days before the replay, if there are enough, and list the file written."""
        start = self.clock.start
        earlier = self._runs.filter(pl.col("date") < delay.history_day(start))
        days = earlier["date"].n_unique()
        if days < FEWEST_DAYS_TO_FIT:
            notify("Only {days} days come before the replay, so the forecasts are the baseline's.", days=days)
            return []
        log.info(Text("Fitting a model on the {days:,} days before the replay.", days=days))
        known = earlier.with_columns(pl.when(pl.col(ACTUALS) <= start).then(pl.col(ACTUALS)))
        delay.fit(replace(self._table, frame=known)).save(path)
        return [path]

    def begin(self, service: Service) -> None:
        """Store all that came before the start, while the clock waits."""
        speed, self.clock.speed = self.clock.speed, 0
        self.step(service)
        service.settle()
        self.clock.set(self.clock.start)
        self.clock.speed = speed

    def duties(self) -> list[Duty]:
        return [Duty(Text("Replaying"), self.step, 0.5)]

    def step(self, service: Service) -> None:
        now = self.clock.now()
        due = [day for day in self._days if day <= shifted(now, timedelta(days=1)).date()]
        if due:
            plan = self._runs.filter(pl.col("date").is_between(due[0], due[-1])).drop("cause", strict=False)
            plan = plan.with_columns(pl.when(False).then(pl.col(ACTUALS)))
            service.add_timetable(labelled(plan, self._simulated))
            del self._days[: len(due)]
        reached = self._events.select(pl.col("time").search_sorted(now, side="right")).item()
        if reached > self._sent:
            service.add_events(self._events[self._sent : reached])
            self._sent = reached

    def _opening(self) -> datetime:
        counts = self._events["date"].value_counts()
        last_full_day = counts.filter(pl.col("count") * 2 >= pl.col("count").median())["date"].max()
        times = self._events.filter(pl.col("date") == last_full_day)["time"]
        return times[int(len(times) * OPENING_SHARE)]
