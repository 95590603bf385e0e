"""Giving each column its kind, and setting aside the rows whose values cannot be read."""

from collections.abc import Mapping

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.bare_clocks import as_minutes
from railcast.tables.numerals import looks_numeric, read_numbers
from railcast.tables.schema import Kind
from railcast.tables.times import CLOCK_ZERO, FIRST_REAL_TIME, instants, read_times, zone_of_offsets

# "No value", in any column but a text one: NA is a station code.
NOTHING = ["NA", "N/A", "#N/A", "NaN", "NaT", "Null", "None", "\\N", "-", "--", "—", "–", "/", "--:--", "无"]
NO_VALUE = sorted({spelled for word in NOTHING for spelled in (word, word.lower(), word.upper())})
YES = ["true", "t", "yes", "y", "1", "1.0", "1,0", "x", "wahr", "ja", "vrai", "oui", "是", "有", "√"]
NO = ["false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "nein", "faux", "non", "否"]
FLAGS = dict.fromkeys(YES, True) | dict.fromkeys(NO, False)
A_DATE = r"^(\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?)(\D|$)"
# Share of a further column that must be numbers for the rest to count as slips and not as categories.
MOSTLY = 0.95
INFER_FROM_ROWS = 20_000
CALLED: dict[Kind, Text] = {
    "number": Text("a number"),
    "integer": Text("a whole number"),
    "flag": Text("yes or no"),
    "date": Text("a date"),
    "time": Text("a date and time"),
    "minutes": Text("a time such as 07:10"),
}


def infer_kind(column: pl.Series) -> Kind:
    """The kind of a further column, by its type or its values. Codes such as 0700 stay text."""
    if column.dtype != pl.String:
        by_type: dict[object, Kind] = {pl.Boolean: "flag", pl.Date: "date", pl.Datetime: "time"}
        by_type |= {pl.Time: "minutes", pl.Duration: "minutes"}
        return "number" if column.dtype.is_numeric() else by_type.get(column.dtype.base_type(), "text")
    values = column.filter(~column.is_in(NO_VALUE))
    values = values.gather_every(len(values) // INFER_FROM_ROWS + 1)
    if values.is_empty() or values.str.contains(r"^0\d+$").any():
        return "text"
    if values.cast(pl.Float64, strict=False).is_finite().all(ignore_nulls=False):
        return "number"
    if values.str.contains(r"^(\d+:\d\d(:\d\d)?$|(1899|1900)-)").all():
        return "minutes"
    if values.str.contains(A_DATE).all():
        return "time"
    if looks_numeric(values).sum() >= MOSTLY * len(values):
        return "number"
    return "flag" if values.str.contains("(?i)^(true|false)$").all() else "text"


def typed(cells: pl.DataFrame, kinds: Mapping[str, Kind], account: Account) -> pl.DataFrame:
    """`cells` with these columns in their kinds. Times stay wall times unless they came with a zone or offsets."""
    of_day = [name for name, kind in kinds.items() if kind == "clock"]
    kinds = {name: "minutes" if kind == "clock" else kind for name, kind in kinds.items()}
    cells = cells.with_columns(_prepared(cells[name], kind, account) for name, kind in kinds.items())
    texts = {name: cells[name] for name, kind in kinds.items() if kind != "text" and cells[name].dtype == pl.String}
    clocks = {name for name in texts if kinds[name] == "minutes" and texts[name].str.contains("[:：时点]").any()}
    timed = {name: column for name, column in texts.items() if kinds[name] in ("date", "time") or name in clocks}
    flags = {name: column for name, column in texts.items() if kinds[name] == "flag"}
    numeric = {name: column for name, column in texts.items() if name not in timed and name not in flags}

    values = read_numbers(numeric, account) | _times(timed, kinds, account)
    values |= {name: column.str.to_lowercase().replace_strict(FLAGS, default=None) for name, column in flags.items()}
    frame = cells.with_columns(
        _finished(values.get(name, cells[name]), kind).alias(name) for name, kind in kinds.items()
    )
    for name, kind in kinds.items():
        if frame[name].null_count() and cells[name].null_count() < len(cells):
            frame = _without_unreadable(frame, cells.select(ROW, name), kind, account)
    if bare := [name for name in of_day if name in numeric or cells[name].dtype.is_numeric()]:
        from_floats = all(cells[name].dtype.is_float() for name in bare)
        frame = frame.with_columns(as_minutes(frame[bare].get_columns(), account, from_floats=from_floats))
    return frame


def _prepared(column: pl.Series, kind: Kind, account: Account) -> pl.Series:
    """The column as text to be read, unless its type already suits its kind."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        raise account.error("column {column} holds {found}, not plain values.", column=column.name, found=column.dtype)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    if column.dtype.is_temporal() and kind in ("date", "time", "minutes"):
        if column.dtype == pl.Time:
            column = column.cast(pl.Duration("us"))
        return CLOCK_ZERO + column if column.dtype == pl.Duration else column
    if (column.dtype == pl.Boolean and kind == "flag") or (
        (column.dtype.is_numeric() or column.dtype == pl.Boolean) and kind in ("number", "integer", "minutes")
    ):
        return column
    text = column.cast(pl.String)
    if column.dtype.is_float():  # A code column with gaps comes from pandas as 700.0.
        text = text.str.strip_suffix(".0")
    if kind == "text":
        return text
    if kind == "minutes" and text.str.contains(r"^[0-2]\d[0-5]\d$").all():  # 0710 is a time of day.
        return text.str.replace(r"^\d\d", "$0:")
    return text.set(text.is_in(NO_VALUE).fill_null(False), None)


def _times(columns: Mapping[str, pl.Series], kinds: Mapping[str, Kind], account: Account) -> dict[str, pl.Series]:
    parts = read_times(columns, account)
    offsets = {name: part["offset_s"].drop_nulls().unique() for name, part in parts.items() if kinds[name] == "time"}
    if any(map(len, offsets.values())):
        account.zone = account.zone or zone_of_offsets(pl.concat(offsets.values()))
    return {
        name: part.select(instants(account.zone)).to_series()
        if account.zone and len(offsets.get(name, ()))
        else part["wall"]
        for name, part in parts.items()
    }


def _finished(column: pl.Series, kind: Kind) -> pl.Series:
    value = pl.col(column.name)
    if kind == "minutes" and column.dtype.is_temporal():
        wall = value.cast(pl.Datetime("us")) if column.dtype == pl.Date else value.dt.replace_time_zone(None)
        start = pl.when(wall < FIRST_REAL_TIME).then(CLOCK_ZERO).otherwise(wall.dt.truncate("1d"))
        value = (wall - start).dt.total_seconds() / 60
    elif kind in ("number", "minutes"):
        value = pl.when(value.cast(pl.Float64).is_finite()).then(value.cast(pl.Float64))
    elif kind == "integer":
        value = pl.when(value.cast(pl.Float64) % 1 == 0).then(value.cast(pl.Int64, strict=False))
    elif kind == "date":
        value = pl.when(value.dt.date() >= FIRST_REAL_TIME.date()).then(value.dt.date())
    elif kind == "time":
        value = value.cast(pl.Datetime("us")) if column.dtype == pl.Date else value.dt.cast_time_unit("us")
    elif kind == "flag":
        value = value.cast(pl.Boolean)
    return column.to_frame().select(value).to_series()


def _without_unreadable(frame: pl.DataFrame, cells: pl.DataFrame, kind: Kind, account: Account) -> pl.DataFrame:
    name = cells.columns[1]
    if frame.height == cells.height and frame[name].null_count() == cells[name].null_count():
        return frame
    given = cells.drop_nulls()
    bad = given.filter(pl.col(ROW).is_in(frame.filter(pl.col(name).is_null())[ROW].implode()))
    if bad.is_empty():
        return frame
    row, value = bad.row(0)
    reason = Text("column {column} holds '{value}', not {kind}", column=name, value=str(value)[:60], kind=CALLED[kind])
    if bad.height * 2 > given.height:
        raise account.error("{reason}. Correct it, or name the right column with --column.", row=row, reason=reason)
    return account.set_aside(frame, pl.col(ROW).is_in(bad[ROW].implode()) & pl.col(name).is_null(), reason)
