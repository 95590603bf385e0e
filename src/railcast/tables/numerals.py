"""Columns of numbers, with either decimal mark and any thousands separator."""

from collections.abc import Mapping

import polars as pl

from railcast.tables.account import Account

DECORATION = r"[\s'’%¥￥$€£]|(?i:min(ute)?s?|km|分钟|公里|元)$"
# What only a file with decimal points, or only one with decimal commas, can hold. `1.234` and `1,234` fit both.
EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
SPELLED = {
    "point": r"^[+-]?(\d{1,3}(,\d{3})+|\d*)(\.\d*)?([eE][+-]?\d+)?$",
    "comma": r"^[+-]?(\d{1,3}(\.\d{3})+|\d*)(,\d*)?([eE][+-]?\d+)?$",
}


def read_numbers(columns: Mapping[str, pl.Series], account: Account) -> dict[str, pl.Series]:
    """Each text column as Float64, null where unreadable.

    A column's own values settle its decimal mark, then the other columns', then the separator: a file with
    semicolons may come from either side, so there an unsettled `1.234` is refused.
    """
    numbers = {name: column.cast(pl.Float64, strict=False) for name, column in columns.items()}
    plain = all(numbers[name].null_count() == column.null_count() for name, column in columns.items())
    if plain and not account.semicolons and account.input.decimal != "comma":
        return numbers
    bare = {name: undecorated(column) for name, column in columns.items()}
    marks = {name: _marks_shown(column) for name, column in bare.items()}
    elsewhere = set().union(*marks.values())
    return {
        name: _as_numbers(column, account.input.decimal or _mark(column, marks[name] or elsewhere, account))
        for name, column in bare.items()
    }


def undecorated(column: pl.Series) -> pl.Series:
    return column.str.normalize("NFKC").str.replace("−", "-", literal=True).str.replace_all(DECORATION, "")


def looks_numeric(column: pl.Series) -> pl.Series:
    bare = undecorated(column)
    return bare.str.contains(r"\d") & (bare.str.contains(SPELLED["point"]) | bare.str.contains(SPELLED["comma"]))


def _marks_shown(column: pl.Series) -> set[str]:
    """The decimal mark that most of the telling values have; none if no value tells."""
    point, comma = (column.str.contains(SPELLED[mark]) for mark in ("point", "comma"))
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return {"point" if lead > 0 else "comma"} if lead else set()


def _mark(column: pl.Series, shown: set[str], account: Account) -> str:
    if len(shown) == 1:
        return next(iter(shown))
    unsure = column.filter(column.str.contains(EITHER))
    if len(unsure) and (account.semicolons or shown):
        raise account.error(
            "in column {column}, '{value}' could be a decimal or thousands. Say which mark is the decimal one with "
            "--decimal point or comma.",
            column=column.name,
            value=unsure[0],
        )
    return "point"


def _as_numbers(column: pl.Series, mark: str) -> pl.Series:
    digits = column.str.replace_all("," if mark == "point" else ".", "", literal=True).str.replace(",", ".")
    number = pl.when(column.str.contains(SPELLED[mark])).then(digits.cast(pl.Float64, strict=False))
    return pl.select(number).to_series()
