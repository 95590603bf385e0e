"""Times of day that were saved as bare numbers."""

from collections.abc import Sequence

import polars as pl

from railcast.tables.account import Account
from railcast.tables.times import DAY_MIN


def as_minutes(columns: Sequence[pl.Series], account: Account, *, from_floats: bool) -> list[pl.Series]:
    """Minutes after midnight, from those, a spreadsheet's fractions of a day, or 710 for 07:10.

    The columns are judged together. Where they do not settle it, `from_floats` of a frame are minutes, as railcast
    itself holds them, and any others are refused.
    """
    clocks, name = pl.concat(columns).drop_nulls().unique(), columns[0].name
    whole = (clocks % 1 == 0).all()
    if not whole and (clocks < 2).all():
        return [(column * DAY_MIN).round(3) for column in columns]
    if not whole or (clocks < 60).all() or (clocks % 100 >= 60).any():
        return list(columns)
    # Minutes after midnight would end in 60 to 99 two times in five, and would not reach 1800.
    if (clocks // 100).n_unique() >= 5 and (len(clocks) >= 20 or (clocks >= 1800).any()):
        account.note("The column {column} is read as hours and minutes: 710 is 07:10.", column=name)
        return [column // 100 * 60 + column % 100 for column in columns]
    if from_floats:
        return list(columns)
    raise account.error(
        "in column {column}, {value:.0f} could be hours and minutes, or minutes after midnight. Write it like 07:10.",
        column=name,
        value=columns[0].max() or clocks.max(),
    )
