"""The event store: timetables and reports go in, running records come out."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path

import polars as pl
import polars.selectors as cs

from railcast.errors import InputError
from railcast.language import Text
from railcast.live.clock import MICROSECOND, as_times, from_us, to_us
from railcast.live.database import Database, fact, insert, select, set_fact
from railcast.live.events import events_of
from railcast.live.merge import merged
from railcast.tables import RUN
from railcast.tables.runs import MOST_EARLY, TIMES

RUN_COLUMNS = {"run_id": pl.Int64, "date": pl.String, "train": pl.String, "run": pl.String}
CALL_COLUMNS = {
    "run_id": pl.Int64, "seq": pl.Int64, "station": pl.String, "stop": pl.Int8, "planned_arrival": pl.Int64,
    "planned_departure": pl.Int64, "cancelled": pl.Int8, "cause": pl.String, "km": pl.Float64, "further": pl.String,
}  # fmt: skip
EVENT_COLUMNS = {
    "run_id": pl.Int64, "seq": pl.Int64, "station": pl.String, "event": pl.String, "time": pl.Int64,
    "reported_at": pl.Int64, "withdrawn": pl.Int8, "cause": pl.String, "other_time": pl.Int64,
    "received_at": pl.Int64, "number": pl.Int64,
}  # fmt: skip
STAND_INS = {"seq": -1, "station": "", "reported_at": 0, "cause": ""}
OWN = [*RUN, "seq", "station", "stop", *TIMES, "cancelled"]
MOST_FURTHER_COLUMNS = 100
LISTED = "run_id IN (SELECT value FROM json_each(?))"
STARTS = "min(starts, coalesce(first_report, starts))"
ENDS = "max(ends, coalesce(last_report, ends))"


@dataclass(frozen=True)
class Receipt:
    """What a write changed. `unmatched` counts new events that are kept but fit no call of the timetable so far."""

    calls: int = 0
    events: int = 0
    repeated: int = 0
    unmatched: int = 0


class EventStore:
    """Opens or makes the database at `path`. It keeps the time zone that it first held records in.

    `zone` must be that zone. `likely_zone` only serves a database that has no records yet.
    """

    def __init__(self, path: str | Path, zone: str | None = None, likely_zone: str | None = None) -> None:
        self.database = Database(path)
        with self.database.writing() as db:
            if (zone or likely_zone) and not fact(db, "revision"):
                set_fact(db, "timezone", zone or likely_zone)
            self.zone: str | None = fact(db, "timezone")
            self.simulated = bool(fact(db, "simulated"))
        if zone and zone != self.zone:
            self.close()
            raise InputError(
                "{path} holds its times in {held}, not in {zone}. Leave out --timezone, or name a new file with --db.",
                path=path,
                held=self.zone or Text("local time with no zone"),
                zone=zone,
            )

    def close(self) -> None:
        self.database.close()

    def add_runs(self, runs: pl.DataFrame, now: datetime, *, simulated: bool = False) -> Receipt:
        """Store running records: each run's plan in place of the one held, and its actual times as events."""
        runs = runs.rename({"run_id": "source_run_id"}, strict=False)
        further = [name for name in runs.columns if name not in (*OWN, "cause", "km")]
        with self.database.writing() as db:
            _remember_columns(db, further)
            runs, ids = self._numbered(db, runs)
            db.execute(f"DELETE FROM calls WHERE {LISTED}", [ids])
            insert(db, "calls", _plain(runs.with_columns(further=_packed(runs, further)), CALL_COLUMNS))
            db.execute(
                "UPDATE runs SET (starts, ends) = (SELECT min(coalesce(planned_arrival, planned_departure)),"
                " max(coalesce(planned_departure, planned_arrival)) FROM calls WHERE calls.run_id = runs.run_id)"
                f" WHERE {LISTED}",
                [ids],
            )
            events = events_of(runs).join(runs.select(*RUN, "run_id").unique(), on=RUN)
            receipt = self._record(db, events, ids, now, simulated)
        return Receipt(runs.height, receipt.events, receipt.repeated)

    def add_events(self, events: pl.DataFrame, now: datetime, *, simulated: bool = False) -> Receipt:
        """Store a table of EVENTS. They are on the disk when this returns."""
        with self.database.writing() as db:
            return self._record(db, *self._numbered(db, events), now, simulated)

    def runs(self, run_ids: Iterable[int], further: Sequence[str] | None = None) -> pl.DataFrame:
        """These runs as running records in the reader's order, with `run_id`.

        The source's further columns, or just those named, come back as text.
        """
        ids = [json.dumps(list(run_ids))]
        with self.database.reading() as db:
            keys = select(db, RUN_COLUMNS, f"FROM runs WHERE {LISTED}", ids)
            calls = select(db, CALL_COLUMNS, f"FROM calls WHERE {LISTED}", ids)
            reports = select(db, EVENT_COLUMNS, f"FROM events WHERE {LISTED}", ids)
            further = json.loads(fact(db, "further", "[]")) if further is None else further
        reports = reports.with_columns(
            *(pl.when(pl.col(name) != stand_in).then(name) for name, stand_in in STAND_INS.items()),
            pl.col("withdrawn").cast(pl.Boolean),
        )
        calls = merged(calls.with_columns(pl.col("stop", "cancelled").cast(pl.Boolean)), reports)
        calls = calls.join(keys.with_columns(pl.col("date").str.to_date("%Y-%m-%d")), on="run_id").sort(*RUN, "seq")
        texts = pl.Struct(dict.fromkeys(further, pl.String))
        unpacked = [pl.col("further").str.json_decode(texts).struct.unnest()] if further else []
        return calls.with_columns(as_times(pl.col(TIMES), self.zone)).select(*OWN, "cause", "km", *unpacked, "run_id")

    def days(
        self, first: date | None = None, last: date | None = None, further: Sequence[str] | None = None
    ) -> Iterator[pl.DataFrame]:
        """Running records, a service day at a time."""
        for day in self.dates():
            if (first or day) <= day <= (last or day):
                with self.database.reading() as db:
                    ids = db.execute("SELECT run_id FROM runs WHERE date = ?", [str(day)]).fetchall()
                yield self.runs([run_id for (run_id,) in ids], further).drop("run_id")

    def around(self, after: datetime, before: datetime, reach: timedelta) -> pl.DataFrame:
        """run_id and revision of the runs under way in this span, and of all that come within `reach` of those."""
        overlapping = f"FROM runs WHERE {ENDS} >= ? AND {STARTS} <= ?"
        span, reach_us = [to_us(after), to_us(before)], reach // MICROSECOND
        with self.database.reading() as db:
            # By the plan, so that one report with the wrong date cannot bring in weeks of runs.
            planned = [span[0], span[1] + MOST_EARLY // MICROSECOND]
            bounds = f"SELECT min(starts), max(ends) {overlapping} AND ends >= ? AND starts <= ?"
            first, last = db.execute(bounds, span + planned).fetchone()
            span = [min(span[0], first or span[0]) - reach_us, max(span[1], last or span[1]) + reach_us]
            # A model tells a number's second run of the day by its first, so they come together.
            both = f"FROM runs WHERE starts NOTNULL AND (date, train) IN (SELECT date, train {overlapping})"
            return select(db, {"run_id": pl.Int64, "revision": pl.Int64}, both, span)

    def dates(self) -> list[date]:
        """The service days that have a timetable, oldest first."""
        with self.database.reading() as db:
            found = db.execute("SELECT DISTINCT date FROM runs WHERE starts NOTNULL ORDER BY date").fetchall()
        return [date.fromisoformat(day) for (day,) in found]

    def revision(self) -> int:
        with self.database.reading() as db:
            return fact(db, "revision", 0)

    def last_report(self) -> datetime | None:
        """The latest time at which a train is known to have moved."""
        with self.database.reading() as db:
            latest = fact(db, "last_report")
        return None if latest is None else from_us(latest, self.zone)

    def _numbered(self, db: sqlite3.Connection, frame: pl.DataFrame) -> tuple[pl.DataFrame, str]:
        """`frame` with each row's run_id, and those ids as JSON."""
        keys = frame.select(RUN).unique(maintain_order=True)
        texts = keys.with_columns(pl.col("date").cast(pl.String))
        insert(db, "runs", texts)
        lookup = "SELECT run_id FROM runs WHERE date = ? AND train = ? AND run = ?"
        ids = [db.execute(lookup, key).fetchone()[0] for key in texts.iter_rows()]
        keys = keys.with_columns(run_id=pl.Series(ids, dtype=pl.Int64))
        return frame.join(keys, on=RUN, maintain_order="left"), json.dumps(ids)

    def _record(
        self, db: sqlite3.Connection, events: pl.DataFrame, ids: str, now: datetime, simulated: bool
    ) -> Receipt:
        first, revision = fact(db, "reports", 0), fact(db, "revision", 0) + 1
        events = events.with_columns(received_at=to_us(now), number=pl.int_range(first, first + pl.len()))
        rows = _plain(events, EVENT_COLUMNS).with_columns(pl.col(n).fill_null(v) for n, v in STAND_INS.items())
        new = insert(db, "events", rows)
        db.execute(
            "UPDATE runs SET revision = ?, (first_report, last_report) = (SELECT min(time), max(time) FROM events"
            f" WHERE events.run_id = runs.run_id AND event IN ('arrival', 'departure')) WHERE {LISTED}",
            [revision, ids],
        )
        (unmatched,) = db.execute(
            f"SELECT count(*) FROM events AS e WHERE {LISTED} AND number >= ? AND NOT EXISTS (SELECT 1 FROM calls AS c"
            " WHERE c.run_id = e.run_id AND iif(e.station = '', e.seq IN (c.seq, -1), e.station = c.station))",
            [ids, first],
        ).fetchone()
        (latest,) = db.execute(f"SELECT max(last_report) FROM runs WHERE {LISTED} AND starts NOTNULL", [ids]).fetchone()
        if latest is not None:
            set_fact(db, "last_report", max(latest, fact(db, "last_report", latest)))
        self.simulated |= simulated
        for name, value in (("reports", first + rows.height), ("revision", revision), ("simulated", self.simulated)):
            set_fact(db, name, value)
        return Receipt(0, new, rows.height - new, unmatched)


def _plain(frame: pl.DataFrame, columns: dict[str, type[pl.DataType]]) -> pl.DataFrame:
    """`frame` in the database's columns and types. Those it lacks are null."""
    return frame.select((pl.col(n) if n in frame else pl.lit(None)).cast(t).alias(n) for n, t in columns.items())


def _remember_columns(db: sqlite3.Connection, further: list[str]) -> None:
    names = list(dict.fromkeys(json.loads(fact(db, "further", "[]")) + further))
    if len(names) > MOST_FURTHER_COLUMNS:
        raise InputError(
            "A database keeps {limit} further columns at most. Leave some out.", limit=MOST_FURTHER_COLUMNS
        )
    set_fact(db, "further", json.dumps(names))


def _packed(runs: pl.DataFrame, further: list[str]) -> pl.Expr:
    if not further:
        return pl.lit(None, pl.String)
    for name in runs.select(cs.by_name(further) & (cs.nested() | cs.binary() | cs.duration())).columns:
        raise InputError("Column {column} does not hold plain values. Leave it out.", column=name)
    return pl.struct(pl.col(name).cast(pl.String) for name in further).struct.json_encode()
