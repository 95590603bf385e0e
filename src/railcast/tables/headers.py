"""Matching a file's headers to a table's columns."""

import polars as pl

from railcast.errors import InputError
from railcast.tables.account import ROW, Account
from railcast.tables.schema import Column, Schema, header_key

SHOWN_HEADERS = 30


class NotThisTable(InputError):
    """The file lacks columns that the table needs. `likeness` is the share of those that it has."""

    likeness: float = 0
    columns_found: int = 0


def known_keys(schema: Schema, account: Account) -> set[str]:
    names = [name for column in schema.columns for name in (column.name, *column.aliases)]
    return set(map(header_key, [*names, *account.input.columns.values()]))


def renamed(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    """`cells` with the user's `--column` names applied. A column that had such a name already gives way."""
    by_key = {header_key(header): header for header in cells.columns}
    names = {}
    for ours, theirs in account.input.columns.items():
        if theirs not in cells.columns and header_key(theirs) not in by_key:
            raise account.error("there is no column '{column}', only {found}.", column=theirs, found=_shown(cells))
        names[theirs if theirs in cells.columns else by_key[header_key(theirs)]] = ours
    taken = set(map(header_key, names.values()))
    displaced = {h: f"{h}_original" for h in cells.columns if h not in names and header_key(h) in taken}
    return cells.rename(names | displaced)


def matched(cells: pl.DataFrame, schema: Schema, account: Account) -> pl.DataFrame:
    """`cells` with the schema's columns under their own names."""
    keys = {header: header_key(header) for header in cells.columns if header != ROW}
    own_keys = {header_key(column.name) for column in schema.columns}
    names, missing = {}, []
    for column in schema.columns:
        headers = [h for h in _candidates(column, keys, own_keys) if h not in names]
        if len(headers) > 1:
            raise account.error(
                "the columns {found} could each be {column}. Choose with --column {column}=NAME.",
                found=headers,
                column=column.name,
            )
        if headers:
            names[headers[0]] = column.name
        elif column.required:
            missing.append(column.name)
    if missing:
        error = account.error(
            "a {table} table needs the columns {missing}, and this one has {found}. "
            "If a column goes by another name, add --column {first}=NAME.",
            table=schema.name,
            missing=missing,
            found=_shown(cells),
            first=missing[0],
        )
        miss = NotThisTable(error.text)
        # Any table may have the label, so it is no sign of this one.
        miss.columns_found = len(set(names.values()) - {"simulated"})
        miss.likeness = miss.columns_found / (miss.columns_found + len(missing))
        raise miss
    return cells.rename(names)


def _candidates(column: Column, keys: dict[str, str], own_keys: set[str]) -> list[str]:
    """The column's exact name wins over another spelling of it, and that over an alias."""
    if column.name in keys:
        return [column.name]
    aliases = set(map(header_key, column.aliases)) - own_keys
    spelled = [header for header, key in keys.items() if key == header_key(column.name)]
    return spelled or [header for header, key in keys.items() if key in aliases]


def _shown(cells: pl.DataFrame) -> list[str]:
    return [header[:40] for header in cells.columns if header != ROW][:SHOWN_HEADERS]
