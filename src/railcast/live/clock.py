"""The service's idea of now: the real time, or that of a day being replayed."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

EPOCH = datetime(1970, 1, 1)
MICROSECOND = timedelta(microseconds=1)
MINUTE_US = 60_000_000
HOUR_US = 60 * MINUTE_US


def to_us(moment: datetime) -> int:
    """Microseconds since 1970: in UTC if the moment has a zone, else on the wall clock. polars holds times so too."""
    return (moment - (EPOCH.replace(tzinfo=UTC) if moment.tzinfo else EPOCH)) // MICROSECOND


def from_us(microseconds: int, zone: str | None) -> datetime:
    wall = EPOCH + microseconds * MICROSECOND
    return wall.replace(tzinfo=UTC).astimezone(ZoneInfo(zone)) if zone else wall


def as_times(microseconds: pl.Expr, zone: str | None) -> pl.Expr:
    return microseconds.cast(pl.Datetime("us", zone))


def shifted(moment: datetime, by: timedelta) -> datetime:
    """`moment` plus elapsed time. Python's own sum is on the wall clock, and an hour out across a clock change."""
    return (moment.astimezone(UTC) + by).astimezone(moment.tzinfo) if moment.tzinfo else moment + by


@dataclass
class Clock:
    """The real time, to the second. With no zone it is this computer's wall clock."""

    zone: str | None = None
    speed: float = 1

    def now(self) -> datetime:
        return datetime.now(ZoneInfo(self.zone) if self.zone else None).replace(microsecond=0)


@dataclass(kw_only=True)
class ReplayClock(Clock):
    """Runs from `start` to `end` at `speed` times the real pace. At speed 0 it moves only when it is set."""

    start: datetime
    end: datetime | None = None
    speed: float = 0
    set_at_s: float = field(default_factory=time.monotonic)

    def now(self) -> datetime:
        moment = shifted(self.start, timedelta(seconds=int((time.monotonic() - self.set_at_s) * self.speed)))
        return min(moment, self.end, key=to_us) if self.end else moment

    def set(self, moment: datetime) -> None:
        self.start, self.set_at_s = moment, time.monotonic()
