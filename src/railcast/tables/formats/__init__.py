"""Readers for the files that railways publish. Each gives running records, which RUNS then checks as any others.

To add a format, write a module like `darwin` (a table with other headers) or `digitraffic` (not a table), and list it.
"""

import polars as pl

from railcast.tables.account import ROW, Account
from railcast.tables.formats import chinese_daily, darwin, digitraffic, gtfs_series, istdaten
from railcast.tables.schema import header_key

FEEDS = (digitraffic.read, gtfs_series.read)
# Each has HEADERS, by which it is known, OTHER_HEADERS, which may be absent, its ZONE and `reshape`.
TABLES = (istdaten, darwin, chinese_daily)


def read_feed(account: Account) -> pl.DataFrame | None:
    """The running records in `account.input`, if that is a feed and not a table."""
    return next((frame for read in FEEDS if (frame := read(account)) is not None), None)


def reshape_native(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    """One file's cells in the columns of running records, if its headers are a publisher's; otherwise unchanged."""
    found = {header_key(header): header for header in cells.columns}
    for table in TABLES:
        if all(header_key(header) in found for header in table.HEADERS):
            account.zone = account.input.timezone or table.ZONE
            keys = {header: header_key(header) for header in (*table.HEADERS, *table.OTHER_HEADERS)}
            own = {name: found[key] if key in found else pl.lit(None, pl.String) for name, key in keys.items()}
            return table.reshape(cells.select(ROW, **own), account)
    return cells
