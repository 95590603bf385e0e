"""Keeping every train's forecast current: at once for a train with news, and in turn for the others."""

from datetime import datetime, timedelta
from typing import Any

import polars as pl

from railcast import delay
from railcast.delay.inputs import REACH_S
from railcast.delay.questions import GIVEN_UP_S
from railcast.live.clock import MICROSECOND, shifted, to_us
from railcast.live.snapshot import FEED_IDS, Snapshot
from railcast.live.store import EventStore
from railcast.tables import RUN

# A forecast changes with silence and with other trains' reports too, so all are made afresh this often.
ROUND_EVERY = timedelta(seconds=15)
# Few enough that a new event does not wait long behind them.
TRAINS_PER_STEP = 500
# A model looks at other trains no further than this from a run.
REACH = timedelta(seconds=REACH_S)


class Forecaster:
    """Holds in memory only the runs around now. One thread calls `step`; any may read `snapshot`."""

    def __init__(self, store: EventStore, model: Any, now: datetime, within: float, late: float) -> None:
        self._store, self._within, self._late, self._model = store, within, late, model
        self._runs = store.runs([], FEED_IDS).with_columns(revision=pl.lit(0, pl.Int64))
        self._events = delay.Events.of(self._runs)
        self._loaded: tuple[int, datetime] | None = None
        self._round_began: datetime | None = None
        self._waiting: list[str] = []
        self.snapshot = Snapshot.of(now, self._runs, self._forecast([], now))

    def step(self, model: Any, now: datetime, everything: bool = False) -> bool:
        """Forecast the trains with news and the next few in turn. True if more are waiting."""
        news = self._load(now) | self._just_moved(now)
        round_due = (
            self._round_began is None or abs(to_us(now) - to_us(self._round_began)) >= ROUND_EVERY // MICROSECOND
        )
        if everything or model is not self._model or (round_due and not self._waiting):
            self._model, self._round_began = model, now
            self._waiting = self._runs["train"].unique(maintain_order=True).to_list()
        # Until they have their forecast they stay in line, so that a fault loses none.
        self._waiting = list(dict.fromkeys([*news, *self._waiting]))
        trains = self._waiting if everything else self._waiting[: len(news) + TRAINS_PER_STEP]
        forecasts = self.snapshot.forecasts
        if trains:
            fresh = self._forecast(trains, now).sort("train", maintain_order=True)
            forecasts = pl.concat([forecasts.filter(~pl.col("train").is_in(trains)), fresh], rechunk=True)
        self._waiting = self._waiting[len(trains) :]
        self.snapshot = Snapshot.of(now, self._runs, forecasts)
        return bool(self._waiting)

    def _forecast(self, trains: list[str], now: datetime) -> pl.DataFrame:
        return self._model.forecast(self._events, now, within=self._within, late=self._late, trains=trains)

    def _load(self, now: datetime) -> set[str]:
        """Bring the runs in memory up to date with the store, and name the trains whose runs came, changed or went."""
        hour = now.replace(minute=0, second=0)
        state = (self._store.revision(), hour)
        if state == self._loaded:
            return set()
        ahead = timedelta(hours=1, minutes=self._within)
        wanted = self._store.around(shifted(hour, -timedelta(seconds=GIVEN_UP_S)), shifted(hour, ahead), REACH)
        held = self._runs.select("run_id", "revision", "train").filter(pl.col("run_id").is_first_distinct())
        changed = wanted.join(held, on=["run_id", "revision"], how="anti")
        outdated = held.join(wanted, on=["run_id", "revision"], how="anti")
        fresh = self._store.runs(changed["run_id"], FEED_IDS).join(changed, on="run_id", maintain_order="left")
        if changed.height or outdated.height:
            kept = self._runs.filter(~pl.col("run_id").is_in(outdated["run_id"].implode()))
            self._runs = _in_order(pl.concat([kept, fresh]))
            self._events = delay.Events.of(self._runs)
        self._loaded = state
        return {*fresh["train"].unique(), *outdated["train"]}

    def _just_moved(self, now: datetime) -> set[str]:
        """A sender's clock may run ahead of ours. Its events count from when ours reaches them."""
        passed = pl.col("actual_arrival", "actual_departure").is_between(self.snapshot.now, now, closed="right")
        return set(self._runs.select(pl.col("train").filter(pl.any_horizontal(passed)))["train"])


def _in_order(runs: pl.DataFrame) -> pl.DataFrame:
    """In the reader's order. Each run's calls are in order already, so only the runs need comparing."""
    ranks = runs.select(*RUN, "run_id").filter(pl.col("run_id").is_first_distinct()).sort(RUN)["run_id"]
    return runs.sort(pl.col("run_id").replace_strict(ranks, pl.int_range(len(ranks), eager=True)), maintain_order=True)
