"""A static GTFS feed with a series of GTFS-Realtime snapshots, as running records."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.parallel import progress
from railcast.tables.account import Account
from railcast.tables.cells import file_bytes, frame_cells
from railcast.tables.formats.feed_files import named, note_tables, tables
from railcast.tables.formats.gtfs import Timetable, feed_paths, read_timetable
from railcast.tables.formats.gtfs_realtime import as_runs, knowledge, merged
from railcast.tables.formats.gtfs_snapshots import parse

# Snapshots repeat each other, so they are boiled down to a row per call after every so many bytes.
BATCH_BYTES = 5_000_000
# The collector names each version of the timetable for the moment, in UTC, at which it was first seen.
VERSION_TIME = "%Y%m%d%H%M%S"
VERSION_NAME = re.compile(r"static-(\d{14})-\w+\.zip$")


def read(account: Account) -> pl.DataFrame | None:
    paths, feeds = named(account, (".pb", ".pbf", ".gtfsrt")), feed_paths(account.input)
    if not paths and (not feeds or tables(account)):
        return None
    if not paths:
        raise InputError(
            "{file} is a timetable with no actual times. Put it in a folder with GTFS-Realtime snapshots (.pb).",
            file=feeds[0],
        )
    # Snapshots named by themselves use the timetable beside them, or above them as `collect` leaves it.
    feeds = feeds or feed_paths(paths[0].parent) or feed_paths(paths[0].resolve().parent.parent)
    if not feeds:
        raise InputError("{file} needs its timetable. Put the static GTFS zip in the same folder.", file=paths[0])
    timetable = read_timetable(account.input.of(feeds))
    account.zone = account.input.timezone or timetable.zone
    account.files.append(str(paths[0]) if len(paths) == 1 else Text("{count:,} snapshots", count=len(paths)))
    batches = _batches(_in_order(paths, account), timetable)
    parts, unknown = zip(*(knowledge(*batch) for batch in batches), strict=True)
    if strangers := sorted(set.union(*unknown)):
        account.note(
            "{count:,} trips were left out, having no planned times in the static feed for their day (first: {trips}).",
            count=len(strangers),
            trips=strangers[:3],
        )
    runs = as_runs(merged(pl.concat(parts)), timetable.zone)
    if not runs["actual_arrival"].count() + runs["actual_departure"].count():
        account.note("The snapshots hold forecasts but no measured time, so no model can be fitted on them.")
    note_tables(account)
    return frame_cells(runs, account)


def _in_order(paths: list[Path], account: Account) -> list[tuple[int, Path]]:
    """The usable snapshots by their own timestamps. One bad download does not spoil a series."""
    timed, faults = [], []
    for path in paths:
        try:
            timed.append((parse(file_bytes(path), path).header.timestamp, path))
        except InputError as fault:
            faults.append(fault)
    if not timed:
        raise faults[0]
    if faults:
        account.note("{count:,} snapshots were left out. {first}", count=len(faults), first=faults[0].text)
    return sorted(timed)


def _batches(timed: list[tuple[int, Path]], timetable: Timetable) -> Iterator[tuple[list[Any], Timetable]]:
    """Snapshots with the versions of the timetable that existed by then, as a later one may rewrite the past."""
    since = [found[1] if (found := VERSION_NAME.search(feed.name)) else "" for feed in timetable.feeds]

    def existing(snapshot: tuple[int, Path]) -> list[int]:
        made = max(datetime.fromtimestamp(snapshot[0], UTC).strftime(VERSION_TIME), min(since))
        return [index for index, first_seen in enumerate(since) if first_seen <= made]

    for versions, group in groupby(progress(timed, len(timed), Text("Reading snapshots")), existing):
        known, size = Timetable(tuple(timetable.feeds[index] for index in versions)), 0
        batch: list[Any] = []
        for _, path in group:
            if size > BATCH_BYTES:
                yield batch, known
                batch, size = [], 0
            batch.append(parse(content := file_bytes(path), path))
            size += len(content)
        yield batch, known
