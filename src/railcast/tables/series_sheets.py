"""Series kept as a sheet: a column per station, or a column per date."""

from collections.abc import Collection

import polars as pl

from railcast.tables.account import ROW
from railcast.tables.kinds import NO_VALUE
from railcast.tables.numerals import looks_numeric
from railcast.tables.reader import TOTALS
from railcast.tables.schema import Schema, header_key
from railcast.tables.spellings import read_day

ONLY_STATION = "all"
# Columns beside the dates that are no stations.
ASIDES = ["weekday", "day", "week", "year", "month", "no", "remarks", "notes", "星期", "序号", "备注", "年", "月", "周"]
SAMPLE_CELLS = 200


def lengthened(cells: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """A sheet as a row per station and date. Any other table is returned as it is."""
    names = {header_key(name): c.name for c in reversed(schema.columns) for name in (c.name, *c.aliases)}
    names[header_key("simulated")] = "simulated"
    own = {header: names[header_key(header)] for header in cells.columns if header_key(header) in names}
    others = [header for header in cells.columns if header not in own and header != ROW and header not in TOTALS]
    roles = set(own.values())
    if "loadings" in roles:
        alone = "station" not in roles and not others
        return cells.with_columns(station=pl.lit(ONLY_STATION)) if alone else cells
    if "station" in roles and "date" not in roles:
        return _unpivoted(cells, own, [header for header in others if _is_date(header)], "date")
    if "station" in roles or not others:
        return cells
    if "date" not in roles and _holds_dates(cells[others[0]]):
        cells, own, others = cells.rename({others[0]: "date"}), own | {"date": "date"}, others[1:]
    # Dates that repeat mean a long table whose headers we do not know, such as date, code, wagons.
    keys = cells.select(pl.col(list(own))).filter(pl.any_horizontal(pl.all().is_not_null())) if own else cells
    stations = [h for h in others if header_key(h) not in ASIDES and _holds_numbers(cells[h])]
    is_sheet = "date" in own.values() and (keys.n_unique() > 0.5 * keys.height or len(stations) == len(others) > 3)
    is_sheet &= all(h in stations or header_key(h) in ASIDES for h in others) or len(stations) > 0.6 * len(others)
    return _unpivoted(cells, own, stations, "station") if is_sheet else cells


def _unpivoted(cells: pl.DataFrame, kept: Collection[str], spread: list[str], name: str) -> pl.DataFrame:
    if not spread:
        return cells
    if not all(cells[header].dtype.is_numeric() for header in spread):
        cells = cells.with_columns(cells[header].cast(pl.String) for header in spread)
    return cells.unpivot(spread, index=[*kept, ROW], variable_name=name, value_name="loadings")


def _is_date(text: str) -> bool:
    day = read_day(text.split(" 00:00")[0])
    return (day.dmy or day.mdy) is not None


def _holds_dates(column: pl.Series) -> bool:
    values = column.drop_nulls().head(SAMPLE_CELLS).cast(pl.String, strict=False)
    return 2 * sum(map(_is_date, values)) > len(values)


def _holds_numbers(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype.is_numeric() or column.dtype == pl.Null
    values = column.filter(~column.is_in(NO_VALUE)).head(SAMPLE_CELLS)
    return 2 * looks_numeric(values).sum() >= len(values)
