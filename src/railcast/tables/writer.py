"""The one writer: CSV, gzipped CSV, Parquet or Excel, by the file's ending."""

import gzip
import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import IO

import polars as pl

from railcast.errors import InputError
from railcast.files import replacing

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"
# A spreadsheet runs such a CSV cell as a formula, unless an apostrophe leads. The reader takes it off again.
FORMULA = r"^'*[=+\-@]"
HARMLESS = r"^[+-]?[\d.]*$"
EXCEL_ROWS = 1_048_575
SHEET_NAME_LENGTH = 31


def write(frame: pl.DataFrame, path: str | Path) -> None:
    """Write a table. The earlier file stays whole until the new one is complete."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        return write_workbook({"railcast": frame}, path)
    if suffix not in (".csv", ".txt", ".gz", ".parquet", ""):
        raise InputError("Cannot tell the format of {path}. End it in .csv, .csv.gz, .parquet or .xlsx.", path=path)
    with replacing(path) as stream:
        if suffix == ".parquet":
            frame.write_parquet(content := io.BytesIO())
            stream.write(content.getbuffer())
        else:
            text = csv_bytes(frame)
            # Excel reads Chinese only after a byte-order mark; other programs are better off without one.
            text = text if text.isascii() else b"\xef\xbb\xbf" + text
            stream.write(gzip.compress(text, 3, mtime=0) if suffix == ".gz" else text)


def csv_bytes(frame: pl.DataFrame) -> bytes:
    """A table as UTF-8 CSV in which no user's text is a formula."""
    frame = _flat(frame)
    guarded = [_guarded(column) for column in frame.select(pl.col(pl.String))]
    frame = frame.with_columns(guarded)
    frame.columns = _guarded(pl.Series(frame.columns, dtype=pl.String)).to_list()
    frame.write_csv(content := io.BytesIO(), datetime_format=TIME_FORMAT)
    return content.getvalue()


def write_workbook(sheets: Mapping[str, pl.DataFrame], path: str | Path) -> None:
    """Write several tables as the sheets of one workbook."""
    for frame in sheets.values():
        if frame.height > EXCEL_ROWS:
            raise InputError(
                "Excel holds {limit:,} rows, not {rows:,}. Write CSV instead.", limit=EXCEL_ROWS, rows=frame.height
            )
    _fill_workbook(sheets, content := io.BytesIO())
    with replacing(path) as stream:
        stream.write(content.getbuffer())


def _fill_workbook(sheets: Mapping[str, pl.DataFrame], stream: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    with Workbook(stream, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        styles = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss", pl.Duration: "[h]:mm"}
        formats = {dtype: book.add_format({"num_format": style}) for dtype, style in styles.items()}
        bold = book.add_format({"bold": True})
        for name, frame in sheets.items():
            sheet = book.add_worksheet(re.sub(r"[\[\]:*?/\\']", "_", name)[:SHEET_NAME_LENGTH])
            sheet.freeze_panes(1, 0)
            for index, column in enumerate(_flat(frame).fill_nan(None)):
                sheet.set_column(index, index, 20 if column.dtype == pl.Datetime else max(12, len(column.name) + 2))
                sheet.write_string(0, index, column.name, bold)
                # `write` would make formulas and links of users' text.
                put = sheet.write_string if column.dtype == pl.String else sheet.write
                style = formats.get(column.dtype.base_type())
                for row, value in enumerate(column.to_list(), 1):
                    if value is not None:
                        put(row, index, value, style)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Zoned times, categories and lists as text, which neither CSV nor Excel can otherwise hold."""
    return frame.with_columns(
        pl.col(pl.Categorical, pl.Enum).cast(pl.String),
        *(
            pl.col(n).dt.to_string(TIME_FORMAT + "%:z")
            for n, t in frame.schema.items()
            if getattr(t, "time_zone", None)
        ),
        *(pl.col(n).cast(pl.List(pl.String)).list.join(", ") for n, t in frame.schema.items() if t == pl.List),
    )


def _guarded(column: pl.Series) -> pl.Series:
    if not column.unique().str.contains(FORMULA).any():
        return column
    risky = column.str.contains(FORMULA) & ~column.str.contains(HARMLESS)
    return pl.select(pl.when(risky).then("'" + column).otherwise(column).alias(column.name)).to_series()
