"""Readers for the files that railways publish."""

import polars as pl

from railcast.tables.account import Account


def read_feed(account: Account) -> pl.DataFrame | None:
    """The running records in `account.input`, if that is a feed and not a table."""
    return None


def reshape_native(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    """One file's cells in the columns of running records, if its headers are a publisher's; otherwise unchanged."""
    return cells
