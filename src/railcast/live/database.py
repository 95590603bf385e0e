"""The service's SQLite file: its format, and opening it safely."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from railcast.errors import RailcastError

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"RAIL")
# Times are microseconds since 1970: in UTC if the `timezone` fact is set, else on the railway's wall clock.
TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE runs (
    run_id INTEGER PRIMARY KEY, date TEXT NOT NULL, train TEXT NOT NULL, run TEXT NOT NULL,
    starts INTEGER, ends INTEGER,  -- the first and last planned time; null until the timetable comes
    first_report INTEGER, last_report INTEGER,
    revision INTEGER NOT NULL DEFAULT 0,  -- the write that last changed the run
    UNIQUE (date, train, run)
);
CREATE INDEX runs_by_end ON runs (max(ends, coalesce(last_report, ends)));
CREATE TABLE calls (
    run_id INTEGER NOT NULL, seq INTEGER NOT NULL, station TEXT NOT NULL, stop INTEGER NOT NULL,
    planned_arrival INTEGER, planned_departure INTEGER, cancelled INTEGER NOT NULL, cause TEXT, km REAL,
    further TEXT,  -- the source's other columns, as a JSON object of texts
    PRIMARY KEY (run_id, seq)
) WITHOUT ROWID;
-- Every distinct report, corrected ones too. A key cannot be null: -1, '' and 0 stand for no seq, station and stamp.
CREATE TABLE events (
    run_id INTEGER NOT NULL, seq INTEGER NOT NULL, station TEXT NOT NULL, event TEXT NOT NULL, time INTEGER NOT NULL,
    reported_at INTEGER NOT NULL, withdrawn INTEGER NOT NULL, cause TEXT NOT NULL,
    other_time INTEGER,  -- the second meaning of a wall time in the hour that autumn repeats
    received_at INTEGER NOT NULL, number INTEGER NOT NULL,  -- in order of receipt
    PRIMARY KEY (run_id, seq, station, event, time, reported_at, withdrawn, cause)
) WITHOUT ROWID;
-- Sums over a run's scored forecasts, by how far ahead they looked and by when the service that made them began.
CREATE TABLE scores (
    run_id INTEGER NOT NULL, ahead_from_min INTEGER NOT NULL, service_began INTEGER NOT NULL,
    forecasts INTEGER NOT NULL, error_min REAL NOT NULL, baseline_error_min REAL NOT NULL, covered INTEGER NOT NULL,
    PRIMARY KEY (run_id, service_began, ahead_from_min)
) WITHOUT ROWID;
"""


class DatabaseError(RailcastError):
    """The database is damaged, too new, somebody else's, or cannot be written."""


class Database:
    """Writers take turns on one connection. Each reader has its own, and waits for nobody."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._write_lock = threading.Lock()
        with self._explained():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._writer = self._connect()
            try:
                self._prepare()
            except Exception:
                self.close()
                raise

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """A transaction. When the block ends it is on the disk, or none of it is."""
        with self._write_lock, self._explained(), self._writer:
            self._writer.execute("BEGIN IMMEDIATE")
            yield self._writer

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """The database as it stands at one moment, whatever is written meanwhile."""
        with self._explained(), closing(self._connect()) as reader:
            reader.execute("BEGIN")
            yield reader

    def close(self) -> None:
        with self._write_lock:
            self._writer.close()

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)

    def _prepare(self) -> None:
        """Check the file before anything is written to it, and lay out an empty one."""

        def pragma(name: str) -> Any:
            return self._writer.execute(f"PRAGMA {name}").fetchone()[0]

        if not pragma("schema_version") and not pragma("application_id"):
            marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
            self._writer.executescript(f"BEGIN; {TABLES} {marks} COMMIT;")
        if pragma("application_id") != APPLICATION_ID:
            raise DatabaseError("{path} is another program's database. Name a new file with --db.", path=self.path)
        if (version := pragma("user_version")) > FORMAT_VERSION:
            raise DatabaseError(
                "{path} has database format {version}, and this railcast reads up to {known}. Upgrade railcast.",
                path=self.path,
                version=version,
                known=FORMAT_VERSION,
            )
        if (verdict := pragma("quick_check(1)")) != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
        pragma("journal_mode = WAL")
        self._writer.execute("PRAGMA synchronous = FULL")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, OSError) as error:
            raise DatabaseError("Cannot use the database {path}: {reason}.", path=self.path, reason=error) from error
        except sqlite3.DatabaseError as error:
            raise DatabaseError(
                "{path} is damaged, or is not a database ({reason}). Restore a copy, or name a new file with --db.",
                path=self.path,
                reason=error,
            ) from error


def select(db: sqlite3.Connection, columns: Mapping[str, Any], rest: str, values: Sequence[Any] = ()) -> pl.DataFrame:
    """`SELECT columns rest` as a frame with these columns' types."""
    rows = db.execute(f"SELECT {', '.join(columns)} {rest}", values).fetchall()
    return pl.DataFrame(rows, schema=dict(columns), orient="row")


def insert(db: sqlite3.Connection, into: str, frame: pl.DataFrame) -> int:
    """Insert a frame's rows under its own column names, and count those that the table lacked."""
    statement = f"INSERT INTO {into} ({', '.join(frame.columns)}) VALUES ({', '.join('?' * frame.width)})"
    return db.executemany(f"{statement} ON CONFLICT DO NOTHING", frame.iter_rows()).rowcount


def fact(db: sqlite3.Connection, name: str, default: Any = None) -> Any:
    row = db.execute("SELECT value FROM facts WHERE name = ?", [name]).fetchone()
    return row[0] if row else default


def set_fact(db: sqlite3.Connection, name: str, value: Any) -> None:
    db.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", [name, value])
