"""What a table is: its columns, their kinds and the other names they go by."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, Self

import polars as pl

if TYPE_CHECKING:
    from railcast.tables.account import Account

# number: Float64. integer: Int64. flag: Boolean. time: a date with a time of day, Datetime("us").
# minutes: a length of time (`53:30`, `95`), as Float64 minutes. clock: a time of day (`07:10`, `0710`), likewise.
Kind = Literal["text", "number", "integer", "flag", "date", "time", "minutes", "clock"]
Step = Callable[[pl.DataFrame, "Account"], pl.DataFrame]


@dataclass(frozen=True)
class Column:
    """`required`: the file must have the column. `filled`: a row with no value in it is set aside."""

    name: str
    kind: Kind
    aliases: tuple[str, ...] = ()
    required: bool = True
    filled: bool = True


def optional(name: str, kind: Kind, *aliases: str) -> Column:
    """A column that may be absent, or empty in any row. If absent from the file, it is absent from the frame."""
    return Column(name, kind, aliases, required=False, filled=False)


@dataclass(frozen=True)
class Schema:
    """One kind of table, and the steps particular to it. Each step gets the frame and the account of its rows.

    further: other columns are carried through as they are (`keep`), given a kind by their values (`infer`) or dropped.
    feed: reads a source that is not a table at all, or returns None.
    reshape: turns one file's cells, under the file's own headers, into this table's columns.
    anchor: gives clock times their date, while times are still wall times.
    finish: checks and orders the typed rows.
    """

    name: str
    columns: tuple[Column, ...]
    further: Literal["keep", "infer", "drop"] = "keep"
    feed: Callable[["Account"], pl.DataFrame | None] | None = None
    reshape: Step | None = None
    anchor: Step | None = None
    finish: Step | None = None

    def with_columns(self, *columns: Column) -> Self:
        """This schema with these columns added or, where it has them, replaced."""
        return replace(self, columns=tuple({column.name: column for column in (*self.columns, *columns)}.values()))

    def with_kinds(self, kinds: Mapping[str, Kind]) -> Self:
        """This schema with the further columns that a model was fitted on: each must be there, and may be empty."""
        own = {column.name for column in self.columns}
        return self.with_columns(*(Column(name, kind, filled=False) for name, kind in kinds.items() if name not in own))

    def without_needing(self, *names: str) -> Self:
        """This schema with these columns optional, as the outcome is in a file to predict."""
        return self.with_columns(*(optional(c.name, c.kind, *c.aliases) for c in self.columns if c.name in names))


def header_key(header: str) -> str:
    """A header without its case, spacing and punctuation: `Planned Arrival` and `planned_arrival` are one."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold()) or header
