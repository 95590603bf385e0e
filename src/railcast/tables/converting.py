"""A publisher's files as our own table of running records."""

from collections.abc import Mapping, Sequence

import polars as pl

from railcast.errors import InputError
from railcast.tables.reader import labelled, read
from railcast.tables.runs import RUN, RUNS
from railcast.tables.source import Source

SHOWN_VALUES = 20


def convert(source: Source, *, only: Mapping[str, str | Sequence[str]] | None = None) -> pl.DataFrame:
    """The running records in `source`, whatever its format.

    `only` keeps the whole runs that have a call with one of these values in each column, as in {"category": "Cargo"}.
    """
    table = read(source, RUNS)
    runs = table.frame
    for column, wanted in (only or {}).items():
        if column not in runs.columns:
            raise table.account.error("there is no column '{column}', only {found}.", column=column, found=runs.columns)
        values, wanted = pl.col(column).cast(pl.String), [wanted] if isinstance(wanted, str) else list(wanted)
        kept = runs.filter(values.is_in(wanted).any().over(RUN))
        if kept.is_empty():
            found = runs.select(values.drop_nulls().unique().sort().head(SHOWN_VALUES)).to_series().to_list()
            raise InputError("No run has {column} {wanted}, only {found}.", column=column, wanted=wanted, found=found)
        runs = kept
    return labelled(runs, table.simulated)
