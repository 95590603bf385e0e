"""Feeding the service from a GTFS timetable and its GTFS-Realtime feed."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.live.clock import MINUTE_US, to_us
from railcast.live.collect_client import poll
from railcast.live.events import CANCELLED, REINSTATED, events_of
from railcast.live.service import ACTUALS, QUIET_MIN, Duty, Service
from railcast.tables import RUN
from railcast.tables.formats.gtfs import Timetable
from railcast.tables.formats.gtfs_matching import OF_CALL, PLANNED, ROAD
from railcast.tables.formats.gtfs_realtime import snapshot_runs

CALL = [*RUN, "seq", "station"]
POLLING = Text("Polling the feed")
FORECASTS = ("forecast_arrival", "forecast_departure")


class GtfsFeed:
    """Keeps the timetable loaded from yesterday to tomorrow and, given a `url`, turns its snapshots into events."""

    def __init__(
        self,
        timetable: Timetable,
        url: str | None = None,
        every_s: float = 30,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._timetable, self._url, self._every_s, self._headers = timetable, url, every_s, dict(headers or {})
        self._days: set[date] = set()
        self._heard: datetime | None = None
        self._sent: pl.DataFrame | None = None

    def duties(self) -> list[Duty]:
        polling = [Duty(POLLING, self._poll, self._every_s), Duty(Text("Hearing from the feed"), self._listen, 5)]
        return [Duty(Text("Reading the timetable"), self.roll, 60), *(polling if self._url else [])]

    def roll(self, service: Service) -> None:
        today, first, last = service.clock.now().date(), self._timetable.first_date, self._timetable.last_date
        days = {today + timedelta(days=ahead) for ahead in (-1, 0, 1)}
        if days != self._days:
            _add_plan(service, self._timetable.calls(days - self._days).filter(~pl.col("route_type").is_in(ROAD)))
        self._days = days
        if not first <= today <= last:
            raise InputError(
                "The GTFS timetable covers {first} to {last}, and not today. Restart with a newer one.",
                first=first,
                last=last,
            )

    def take(self, service: Service, content: bytes) -> None:
        """Store what this snapshot says and the last did not. What it no longer mentions stands."""
        now, runs = service.clock.now(), snapshot_runs(content, self._timetable)
        self._heard = now
        if runs.is_empty():
            return
        # Added and replacement trips bring their own plan.
        unplanned = runs.join(service.snapshot.runs, on=[*CALL, *PLANNED], how="anti", nulls_equal=True)
        _add_plan(service, runs.join(unplanned, on=RUN, how="semi"))
        held = service.snapshot.runs.filter("cancelled")
        runs_again = runs.filter(~pl.col("cancelled"), pl.coalesce(*ACTUALS, *FORECASTS).is_not_null())
        stated = pl.concat(
            [
                events_of(runs).select(*CALL, "event", "time"),
                runs.filter("cancelled").select(*CALL, event=pl.lit(CANCELLED)),
                runs_again.join(held, on=CALL, how="semi").select(*CALL, event=pl.lit(REINSTATED)),
            ],
            how="diagonal",
        )
        new = stated if self._sent is None else stated.join(self._sent, on=stated.columns, how="anti", nulls_equal=True)
        if new.height:
            service.add_events(new.with_columns(pl.col("time").fill_null(now), reported_at=now))
        self._sent = stated

    def _poll(self, service: Service) -> None:
        for content in poll(str(self._url), self._every_s, self._headers, service.stopping):
            self.take(service, content)
            service.faults.pop(POLLING, None)

    def _listen(self, service: Service) -> None:
        """`poll` sits out an outage without a word to its caller, so its silence is watched from here."""
        now = service.clock.now()
        self._heard = self._heard or now
        silent_min = (to_us(now) - to_us(self._heard)) // MINUTE_US
        if silent_min >= max(QUIET_MIN, 3 * self._every_s / 60):
            raise InputError("it has sent nothing new for {minutes:,} minutes.", minutes=silent_min)


def _add_plan(service: Service, calls: pl.DataFrame) -> None:
    if calls.height:
        no_actuals = dict.fromkeys(ACTUALS, pl.lit(None, calls["planned_arrival"].dtype))
        service.add_timetable(calls.select("date", *OF_CALL, "trip_id", **no_actuals))
