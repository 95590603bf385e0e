"""Splitting records into a past to fit on and what followed."""

from datetime import date

import polars as pl

from railcast.errors import InputError
from railcast.tables.times import day

TEST_SHARE = 0.25


def first_test_day(dates: pl.Series, test_from: date | str | None = None, share: float = TEST_SHARE) -> date:
    """The first day of the test period: `test_from`, or the start of the last `share` of the days on record."""
    days = dates.dt.date().drop_nulls().unique().sort()
    if len(days) < 2:
        raise InputError("Testing on later days needs records of at least two days.")
    first = days[-max(1, round(len(days) * share))] if test_from is None else day(test_from)
    if not days[0] < first <= days[-1]:
        raise InputError(
            "--test-from {day} leaves nothing to fit on or to test. The records run from {first} to {last}.",
            day=first,
            first=days[0],
            last=days[-1],
        )
    return first
