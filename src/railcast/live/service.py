"""The live service without its HTTP: records come in, and forecasts and their scores are kept current."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl

from railcast import delay
from railcast.errors import InputError, RailcastError
from railcast.language import Text, log
from railcast.live.clock import MINUTE_US, Clock, shifted, to_us
from railcast.live.events import EVENTS, IS_MOVEMENT
from railcast.live.forecaster import Forecaster
from railcast.live.memory import Memory
from railcast.live.models import Models
from railcast.live.scoring import Scorer
from railcast.live.snapshot import Snapshot
from railcast.live.store import EventStore, Receipt
from railcast.tables import RUNS, Schema, Source, Table, read
from railcast.tables.runs import TIMES

ACTUALS = ("actual_arrival", "actual_departure")
# An actual time further ahead of our clock than this is somebody's forecast, or in the wrong zone.
CLOCK_SKEW = timedelta(minutes=5)
ZONES_DIFFER = Text("These records and the service must both have a time zone, or neither. Start it with --timezone.")
QUIET_MIN = 10
BEHIND_MIN = 1
FORECASTING, MODELS, SCORING = Text("Forecasting"), Text("Updating the models"), Text("Scoring")


@dataclass(frozen=True)
class Duty:
    """Work that a running service does again and again, in a thread of its own."""

    name: Text
    work: Callable[["Service"], object]
    every_s: float


class Service:
    """`models` are model files, or folders of them. With no delay model among them, the forecasts are the baseline's.

    `within` and `late` are those of `delay predict`. Inside `running()` the service keeps itself current; outside,
    `settle()` does the same work once. With no `timezone`, a new database takes `likely_zone`, or else the model's.
    """

    def __init__(
        self,
        models: Iterable[str | Path] = (),
        *,
        db: str | Path = "railcast.db",
        timezone: str | None = None,
        within: float = 5,
        late: float = 5,
        clock: Clock | None = None,
        likely_zone: str | None = None,
    ) -> None:
        self.models, self._baseline = Models(models), delay.baseline()
        self.store = EventStore(db, timezone, clock.zone if clock else likely_zone or self._fitted().timezone)
        self.clock, self.late = clock or Clock(self.store.zone), late
        if self.clock.zone != self.store.zone:
            raise InputError(ZONES_DIFFER)
        self.memory = Memory(self.store, self._fitted())
        self.scorer = Scorer(self.store.database)
        self.received: Counter[str] = Counter()
        self.faults: dict[Text, Text] = {}
        self._forecaster = Forecaster(self.store, self.memory.model, self.clock.now(), within, late)
        self.stopping, self._news = threading.Event(), threading.Event()

    @property
    def snapshot(self) -> Snapshot:
        return self._forecaster.snapshot

    @property
    def simulated(self) -> bool:
        return self.store.simulated or self.memory.model.about.simulated

    def add_timetable(self, source: Source) -> Receipt:
        """Take in running records, with or without actual times. Each run's plan replaces the one held."""
        table, now = self._read(source, RUNS), self.clock.now()
        future = pl.col(ACTUALS) > shifted(now, CLOCK_SKEW)
        self._tell_of_future(table.frame.select(pl.sum_horizontal(future).sum()).item())
        runs = table.frame.with_columns(pl.when(~future).then(pl.col(ACTUALS)))
        receipt = self.store.add_runs(runs, now, simulated=table.simulated)
        return self._announce(receipt, runs.select("date", time=pl.min_horizontal(TIMES)))

    def add_events(self, source: Source) -> Receipt:
        """Take in a table of events. They are on the disk when this returns."""
        table, now = self._read(source, EVENTS), self.clock.now()
        events = table.frame.filter(~IS_MOVEMENT | (pl.col("time") <= shifted(now, CLOCK_SKEW)))
        if events.is_empty():
            raise InputError(self._future(table.frame.height))
        self._tell_of_future(table.frame.height - events.height)
        return self._announce(self.store.add_events(events, now, simulated=table.simulated), events)

    def settle(self) -> Snapshot:
        """Bring models, history, forecasts and scores up to this moment."""
        self._keep_models()
        self._forecaster.step(self.memory.model, self.clock.now(), everything=True)
        self._keep_scores()
        return self.snapshot

    @contextmanager
    def running(self, feeds: Iterable[Duty] = ()) -> Iterator[None]:
        duties = [
            Duty(FORECASTING, Service._keep_forecasts, 1),
            Duty(MODELS, Service._keep_models, 1),
            Duty(SCORING, Service._keep_scores, 3),
            *feeds,
        ]
        self.stopping.clear()
        threads = [threading.Thread(target=self._repeat, args=[duty], daemon=True) for duty in duties]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self.stopping.set()
            self._news.set()
            for thread in threads:
                thread.join(timeout=10)

    def close(self) -> None:
        self.store.close()

    @property
    def forecasting(self) -> bool:
        """Whether the forecasts are keeping up with the clock."""
        behind_min = (to_us(self.clock.now()) - to_us(self.snapshot.now)) / MINUTE_US
        return FORECASTING not in self.faults and behind_min <= BEHIND_MIN * max(1, self.clock.speed)

    def staleness(self) -> list[Text]:
        """Why the forecasts should not be taken for current, if they should not."""
        snapshot, last = self.snapshot, self.store.last_report()
        reasons = [fault for duty, fault in self.faults.copy().items() if duty not in (MODELS, SCORING)]
        if not self.forecasting:
            reasons.append(Text("The forecasts have not been renewed since {time}.", time=f"{snapshot.now:%H:%M}"))
        # On a quiet line a long gap is no fault, unless a train should have reported by now.
        missed = (pl.col("status") != "running") & (pl.col("delay_now_min") > self.late)
        if snapshot.trains.select(missed.any()).item():
            quiet_min = None if last is None else (to_us(snapshot.now) - to_us(last)) // MINUTE_US
            if quiet_min is None:
                reasons.append(Text("Trains are due, and none has reported yet."))
            elif quiet_min >= QUIET_MIN:
                reasons.append(Text("No train has reported for {minutes:,} minutes.", minutes=quiet_min))
        return reasons

    def problems(self) -> list[Text]:
        """What an operator should put right or know of, though the forecasts are current."""
        faults = [fault for duty, fault in self.faults.copy().items() if duty in (MODELS, SCORING)]
        starting = [] if self.memory.caught_up else [Text("Reading the stored days. Forecasts do not use them yet.")]
        return [*faults, *self.models.problems.values(), *starting]

    def _fitted(self) -> Any:
        return self.models.serving.get("delay", self._baseline)

    def _keep_models(self) -> None:
        self.models.look()
        self.memory.step(self._fitted(), self.clock.now())

    def _keep_forecasts(self) -> None:
        self._news.clear()
        if self._forecaster.step(self.memory.model, self.clock.now()):
            self._news.set()

    def _keep_scores(self) -> None:
        self.scorer.step(self.snapshot)

    def _repeat(self, duty: Duty) -> None:
        """A duty outlives its faults: each is shown until it passes, and logged once."""
        while not self.stopping.is_set():
            try:
                duty.work(self)
                self.faults.pop(duty.name, None)
            except Exception as error:
                reason = error.text if isinstance(error, RailcastError) else repr(error)
                fault = Text("{duty} failed: {reason}", duty=duty.name, reason=reason)
                if self.faults.get(duty.name) != fault:
                    log.error(fault, exc_info=not isinstance(error, RailcastError))
                self.faults[duty.name] = fault
            if not self.stopping.is_set():
                (self._news if duty.name == FORECASTING else self.stopping).wait(duty.every_s)

    def _read(self, source: Source, schema: Schema) -> Table:
        table = read(source, schema, timezone=self.store.zone, quiet=True)
        for problem in table.account.problems():
            log.warning(problem)
        if bool(table.zone) != bool(self.store.zone):
            raise InputError(ZONES_DIFFER)
        if table.zone == self.store.zone:
            return table
        frame = table.frame.with_columns(pl.col(pl.Datetime("us", "*")).dt.convert_time_zone(str(self.store.zone)))
        return replace(table, frame=frame)

    def _future(self, count: int) -> Text:
        return Text(
            "{count:,} actual times were left out: they lie ahead of the service's clock, {now}. Check the time zone.",
            count=count,
            now=self.clock.now(),
        )

    def _tell_of_future(self, count: int) -> None:
        if count:
            log.warning(self._future(count))

    def _announce(self, receipt: Receipt, events: pl.DataFrame) -> Receipt:
        self.received.update(calls=receipt.calls, events=receipt.events, repeated=receipt.repeated)
        self._news.set()
        earliest = events.bottom_k(1, by="time").row(0, named=True)
        closed = delay.history_day(earliest["time"]) < delay.history_day(self.clock.now())
        if closed and (receipt.events or receipt.calls):
            self.memory.changed(earliest["date"])
        return receipt
