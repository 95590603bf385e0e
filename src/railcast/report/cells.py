"""How a table's values are written for reading, on a page and in the terminal alike."""

import math
from datetime import datetime
from typing import Any

import polars as pl

from railcast.language import Language, Text, say, words

SHARES = {"share", "chance", "probability", "coverage_80", "gain", "wape", "mape", "accuracy", "precision", "recall"}
NOTHING = "–"


def is_share(column: str) -> bool:
    """Whether a column holds fractions that people read as percentages."""
    return column in SHARES or column.endswith(("_share", "_chance")) or column.startswith(("share_", "chance_"))


def written(frame: pl.DataFrame, lang: Language) -> list[tuple[str, ...]]:
    """The frame's rows as text."""
    return list(zip(*(_column(column, lang) for column in frame), strict=True))


def _column(column: pl.Series, lang: Language) -> list[str]:
    codes = words(column.name, lang)
    decimals = _decimals(column) if column.dtype.is_float() else 0
    pattern = ".1%" if is_share(column.name) else f",.{decimals}f"
    spans_sizes = decimals < 2 and not is_share(column.name) and not column.name.endswith("_min")
    whole_minutes = column.dtype == pl.Datetime and not (column.dt.second() != 0).any()

    def cell(value: Any) -> str:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return NOTHING
        if isinstance(value, bool):
            return say(Text("yes") if value else Text("no"), lang)
        if isinstance(value, float):
            text = format(value, f"z{pattern}")
            # Among far larger values, a small one would round away to nothing.
            return f"{value:.2g}" if spans_sizes and 0.001 < abs(value) < 10 ** (1 - decimals) else text
        if isinstance(value, datetime):
            return f"{value:%Y-%m-%d %H:%M}" if whole_minutes else f"{value:%Y-%m-%d %H:%M:%S}"
        if isinstance(value, int) and abs(value) >= 10_000:
            return f"{value:,}"
        return codes.get(str(value), str(value))

    return [cell(value) for value in column.to_list()]


def _decimals(column: pl.Series) -> int:
    """Enough for about three figures of a typical value, the same down the column."""
    sizes = column.abs().filter(column.is_finite() & (column != 0))
    if sizes.is_empty() or (sizes % 1 == 0).all():
        return 0
    typical = sizes.median()
    assert isinstance(typical, float)
    return min(5, max(0, 2 - math.floor(math.log10(typical))), 2 if column.name.endswith("_min") else 5)
