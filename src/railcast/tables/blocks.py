"""Dividing a folder of daily files that is too large to read at once."""

from pathlib import Path

import polars as pl

from railcast.errors import InputError
from railcast.files import TABLE_SUFFIXES
from railcast.tables.source import Source, as_input

BLOCK_ROWS = 1_000_000
BYTES_PER_ROW = {".csv": 90, ".tsv": 90, ".gz": 10, ".xlsx": 40}
# Snapshots of a feed make sense only together, so a folder of them counts as no rows and stays whole.
FEED_SUFFIXES = (".json", ".pb", ".zip")


def blocks(source: Source, rows: int = BLOCK_ROWS) -> list[Source]:
    """The source as several of about `rows` rows each, in order of file name. One that is small stays whole.

    Each file must hold whole service days. Paths are made absolute, for the workers of a cluster.
    """
    given = as_input(source)
    if not given.on_disk:
        return [source]
    paths = given.paths((*TABLE_SUFFIXES, *FEED_SUFFIXES))
    groups: list[list[Path]] = []
    filled = rows
    for path in paths if len(paths) > 1 else []:
        if filled >= rows:
            groups.append([])
            filled = 0
        groups[-1].append(path.resolve())
        filled += _rows_about(path)
    return [given.of(group) for group in groups] if len(groups) > 1 else [source]


def _rows_about(path: Path) -> int:
    suffix = path.suffix.lower()
    if suffix != ".parquet":
        return path.stat().st_size // BYTES_PER_ROW[suffix] if suffix in BYTES_PER_ROW else 0
    try:
        return pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
    except pl.exceptions.PolarsError as error:
        raise InputError("Cannot read {path}: {reason}.", path=path, reason=error) from error
