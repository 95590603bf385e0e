"""The stored timetables and events as running records, for the next fit."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date
from pathlib import Path

import polars as pl

from railcast.errors import InputError
from railcast.live.store import EventStore
from railcast.tables import day, labelled
from railcast.tables.writer import csv_bytes


def stored_runs(db: str | Path, first: date | str | None = None, last: date | str | None = None) -> pl.DataFrame:
    """The running records of these service days, or of all. A service may be using the database meanwhile."""
    if not Path(db).is_file():
        raise InputError("No file found at {path}.", path=db)
    with closing(EventStore(db)) as store:
        days = list(store.days(day(first) if first else None, day(last) if last else None))
    if not days:
        raise InputError("{path} holds no runs on those days.", path=db)
    return labelled(pl.concat(days, how="diagonal"), store.simulated)


def csv_parts(store: EventStore, first: date | None, last: date | None) -> Iterator[bytes]:
    """One CSV file, a day at a time."""
    empty = labelled(store.runs([]).drop("run_id"), store.simulated)
    header = csv_bytes(empty)
    yield header
    for runs in store.days(first, last):
        yield csv_bytes(labelled(runs, store.simulated).select(empty.columns)).removeprefix(header)
