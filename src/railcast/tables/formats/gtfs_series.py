"""A static GTFS feed with a series of GTFS-Realtime snapshots, as running records."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.parallel import progress
from railcast.tables.account import Account
from railcast.tables.cells import file_bytes, frame_cells
from railcast.tables.formats.feed_files import named, note_tables
from railcast.tables.formats.gtfs import feed_paths, read_timetable
from railcast.tables.formats.gtfs_realtime import as_runs, knowledge, merged
from railcast.tables.formats.gtfs_snapshots import parse

# Snapshots repeat each other, so they are boiled down to a row per call after every so many bytes.
BATCH_BYTES = 5_000_000


def read(account: Account) -> pl.DataFrame | None:
    paths, feeds = named(account, (".pb", ".pbf", ".gtfsrt")), feed_paths(account.input)
    if not paths and not feeds:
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
    account.zone = account.zone or timetable.zone
    account.files.append(str(paths[0]) if len(paths) == 1 else Text("{count:,} snapshots", count=len(paths)))
    parts, unknown = zip(*(knowledge(batch, timetable) for batch in _batches(_in_order(paths, account))), strict=True)
    if strangers := sorted(set.union(*unknown)):
        account.note(
            "{count:,} trips were left out, having no planned times in the static feed for their day (first: {trips}).",
            count=len(strangers),
            trips=strangers[:3],
        )
    runs = as_runs(merged(pl.concat(parts)), timetable.zone)
    if not runs["actual_arrival"].count() + runs["actual_departure"].count():
        account.note("The snapshots hold forecasts but no measured time, so no model can be fitted on them.")
    note_tables(account, paths)
    return frame_cells(runs, account)


def _in_order(paths: list[Path], account: Account) -> list[Path]:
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
    return [path for _, path in sorted(timed)]


def _batches(paths: list[Path]) -> Iterator[list[Any]]:
    batch, size = [], 0
    for path in progress(paths, len(paths), Text("Reading snapshots")):
        batch.append(parse(content := file_bytes(path), path))
        size += len(content)
        if size > BATCH_BYTES or path is paths[-1]:
            yield batch
            batch, size = [], 0
