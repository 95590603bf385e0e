"""From a file to its cells: text under the file's own headers, whatever the format, separator or title above."""

import csv
import gzip
import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.tables.account import ROW, ROWS_PER_FILE, Account
from railcast.tables.schema import header_key

MAX_BYTES = 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
HEADER_WITHIN_ROWS = 30
HEAD_CHARACTERS = 2**19
SEPARATORS = ",;\t|"
# Left free to choose among all code pages, detection takes short GBK files for Icelandic.
ENCODINGS = ["utf_8", "gb18030", "cp1252", "utf_16"]
OVERFLOW = "_overflow"
Row = Sequence[str | None]


def file_bytes(source: Path | bytes) -> bytes:
    """A file's content, unzipped if gzipped, and refused past MAX_BYTES."""
    name = source if isinstance(source, Path) else Text("the table")
    try:
        if isinstance(source, Path):
            refuse_oversize(name, source.stat().st_size)
        content = source.read_bytes() if isinstance(source, Path) else source
        if not content.startswith(b"\x1f\x8b"):
            return content
        # The trailer states the size, so an honest giant is refused unread.
        refuse_oversize(name, int.from_bytes(content[-4:], "little") if len(content) * 1032 > MAX_BYTES else 0)
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as stream:
            content = stream.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError("Cannot read {path}: {reason}.", path=name, reason=error) from error
    refuse_oversize(name, len(content))
    return content


def refuse_oversize(name: object, size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise InputError(
            "{file} holds more than {limit} GB once unpacked, or is damaged. Split it into daily or monthly files.",
            file=name,
            limit=MAX_BYTES // 2**30,
        )


def decode(content: bytes, encoding: str | None, name: object) -> str:
    try:
        text = content.decode(encoding) if encoding else _detected(content)
    except (LookupError, UnicodeError):
        text = None
    if text is None or "\0" in text[:HEAD_CHARACTERS]:
        raise InputError(
            "{file} is not a table in a known format and encoding. If it is text, name its encoding with --encoding.",
            file=name,
        )
    return text.removeprefix("\ufeff")


def _detected(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # A table of codes looks like noise to the detector, so no amount of "mess" rules an encoding out.
    found = from_bytes(content, cp_isolation=ENCODINGS, threshold=9, preemptive_behaviour=False)
    # Accents in UTF-8 are valid GBK too, but text is hardly ever valid UTF-8 by chance.
    return str(min(found, key=lambda match: match.encoding != "utf_8")) if found else None


def read_cells(source: Path | bytes, account: Account, known: Collection[str] = ()) -> pl.DataFrame:
    """One file's cells, with ROW. `known` are the header keys hoped for, which tell the header from a title.

    Text is trimmed and empty cells are null. Parquet keeps its types.
    """
    account.files.append(str(source) if isinstance(source, Path) else Text("the table"))
    content = file_bytes(source)
    try:
        if content.startswith(b"PAR1"):
            return frame_cells(_parquet(content, account), account)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _workbook(content, account, known)
        return _delimited(decode(content, account.input.encoding, account.files[-1]), account, known)
    except (pl.exceptions.PolarsError, csv.Error, zipfile.BadZipFile) as error:
        reason = str(error).splitlines()[0][:200]
        raise InputError("Cannot read {path}: {reason}.", path=account.files[-1], reason=reason) from error


def frame_cells(frame: Any, account: Account) -> pl.DataFrame:
    """A polars or pandas frame as cells, its rows numbered from 1."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    elif type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        frame = frame.reset_index(drop=not any(name and name not in frame for name in frame.index.names))
        frame = pl.DataFrame([_from_pandas(str(name), column) for name, column in frame.items()])
    elif not isinstance(frame, pl.DataFrame):
        raise InputError("A table is a path or a polars or pandas frame, not {kind}.", kind=type(frame).__name__)
    return _numbered(frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String)), 1, account)


def _from_pandas(name: str, column: Any) -> pl.Series:
    # polars' own conversion needs pyarrow, which is larger than all our other dependencies together.
    if getattr(column.dtype, "tz", None):
        instants = pl.Series(name, column.dt.tz_convert(None).to_numpy("datetime64[us]")).dt.replace_time_zone("UTC")
        return instants.dt.convert_time_zone(getattr(column.dtype.tz, "key", "UTC"))
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy(), nan_to_null=True)
    if column.dtype.kind == "M":
        return pl.Series(name, column.to_numpy("datetime64[us]"))
    return pl.Series(name, column.astype(object).where(column.notna(), None).tolist(), strict=False)


def _parquet(content: bytes, account: Account) -> pl.DataFrame:
    refuse_too_many(account, account.rows_read + pl.scan_parquet(content).select(pl.len()).collect().item())
    return pl.read_parquet(content)


def refuse_too_many(account: Account, rows: int) -> None:
    if rows > MAX_ROWS:
        raise account.error("this command reads at most {limit:,} rows at once. Give it fewer files.", limit=MAX_ROWS)


def _delimited(text: str, account: Account, known: Collection[str]) -> pl.DataFrame:
    if "\n" not in text[:HEAD_CHARACTERS]:
        text = text.replace("\r", "\n")
    lines = list(islice(io.StringIO(text[:HEAD_CHARACTERS], newline="\n"), HEADER_WITHIN_ROWS))
    heads = {mark: list(csv.reader(map(_without_return, lines), delimiter=mark)) for mark in SEPARATORS}
    separator = max(heads, key=lambda mark: _find_header(heads[mark], known)[1])
    account.semicolons |= separator == ";"
    if not any(map(_filled, heads[separator])):
        return pl.DataFrame(schema={ROW: pl.Int64})
    index = _find_header(heads[separator], known)[0]
    reader = csv.reader(map(_without_return, lines), delimiter=separator, skipinitialspace=True)
    header = list(islice(reader, index + 1))[-1]
    # One more column than the header has, to catch rows that a stray separator has shifted.
    own_header = separator.join([*map(str, range(len(header))), OVERFLOW]) + "\n"
    above = len("".join(lines[: reader.line_num]).encode())
    body = own_header.encode() + memoryview(text.encode())[above:]
    frame = pl.read_csv(body, separator=separator, infer_schema=False, truncate_ragged_lines=True)
    if "'" in text or "=" in text:
        frame = frame.with_columns(map(_unescaped, frame))
        header = _unescaped(pl.Series(header, dtype=pl.String)).to_list()
    frame = _numbered(_headed(frame, header, account), index + 2, account)
    if OVERFLOW in frame.columns:
        frame = account.set_aside(frame, pl.col(OVERFLOW).is_not_null(), Text("more cells than the header has"))
    frame = frame.drop(OVERFLOW, strict=False)
    again = [pl.col(name) == name for name in frame.columns if name != ROW][:2]
    return account.set_aside(frame, pl.all_horizontal(again), Text("the header again")) if again[1:] else frame


def _unescaped(text: pl.Series) -> pl.Series:
    """Text without the wrappings that keep a spreadsheet from changing a CSV cell: `="0700"` and `'=1+1`."""
    if not (text.str.starts_with("=") | text.str.starts_with("'")).any():
        return text
    return text.str.replace(r'^="([^"]*)"$', "$1").str.replace(r"^'('*[=+\-@])", "$1")


def _without_return(line: str) -> str:
    return line.replace("\r", "")


def _workbook(content: bytes, account: Account, known: Collection[str]) -> pl.DataFrame:
    import fastexcel

    if content.startswith(b"PK"):
        refuse_oversize(account.files[-1], sum(m.file_size for m in zipfile.ZipFile(io.BytesIO(content)).infolist()))
    try:
        book = fastexcel.read_excel(content)
        wanted = account.input.sheet
        if wanted is not None and wanted not in book.sheet_names:
            raise account.error("there is no sheet '{sheet}', only {sheets}.", sheet=wanted, sheets=book.sheet_names)
        grids = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in (book.sheet_names if wanted is None else [wanted])
        }
    except fastexcel.FastExcelError as error:
        raise account.error("this is not a workbook that can be opened.") from error
    found = {name: _find_header(grid.head(HEADER_WITHIN_ROWS).rows(), known) for name, grid in grids.items()}
    best = max(score for _, score in found.values())
    name, *others = (name for name, (_, score) in found.items() if score[:2] == best[:2])
    if others and best[0]:
        raise account.error(
            "the sheets {sheets} all hold such a table. Choose one with --sheet.", sheets=[name, *others]
        )
    grid, index = grids[name], found[name][0]
    if grid.is_empty():
        return pl.DataFrame(schema={ROW: pl.Int64})
    return _numbered(_headed(grid.slice(index + 1), grid.row(index), account), index + 2, account)


def _filled(row: Row) -> int:
    return sum(bool(cell and cell.strip()) for cell in row)


def _find_header(rows: Sequence[Row], known: Collection[str]) -> tuple[int, tuple[int, int, int]]:
    """The header's index, and how convincing it is: its known names, its cells, and how many rows are as wide.

    With fewer than two known names, it is the first row that is mostly filled.
    """
    if not rows:
        return 0, (0, 0, 0)
    hits = [len({header_key(cell) for cell in row if cell} & set(known)) for row in rows]
    widest = max(map(_filled, rows))
    wide_enough = [_filled(row) >= min(widest, max(2, 0.7 * widest)) for row in rows]
    index = hits.index(max(hits)) if max(hits) > 1 else wide_enough.index(True)
    alike = sum(len(row) == len(rows[index]) for row in rows)
    # Decimal commas split rows of a semicolon file too, but seldom all alike, and never from the first row.
    width = _filled(rows[index]) if alike * 2 > sum(map(bool, rows)) or hits[index] > 1 else 1
    return index, (hits[index], width, alike)


def _headed(frame: pl.DataFrame, header: Row, account: Account) -> pl.DataFrame:
    """`frame` under the header's names. Columns with neither name nor content are dropped."""
    if len(header) > MAX_COLUMNS:
        raise account.error("a table may have at most {limit:,} columns.", limit=MAX_COLUMNS)
    names = [" ".join((cell or "").split()) for cell in header]
    for name, count in Counter(names).items():
        if name and count > 1:
            raise account.error("two columns are both called '{column}'. Rename or remove one.", column=name)
    columns = frame.get_columns()
    named = [
        column.alias(name or f"unnamed_{number}")
        for number, (name, column) in enumerate(zip(names, columns, strict=False), 1)
        if name or column.null_count() < len(column)
    ]
    return pl.DataFrame([*named, *columns[len(names) :]])


def _numbered(frame: pl.DataFrame, first_row: int, account: Account) -> pl.DataFrame:
    """`frame` trimmed, with ROW, and without its empty rows."""
    if not frame.width:
        return pl.DataFrame(schema={ROW: pl.Int64})
    first = max(len(account.files) - 1, 0) * ROWS_PER_FILE + first_row
    # polars would take these names for patterns.
    frame = frame.rename(lambda name: f"{name}_" if name == "*" or name[:1] + name[-1:] == "^$" else name)
    frame, text = frame.drop(ROW, strict=False), pl.col(pl.String)
    # Looking is much quicker than copying, and most columns are tidy.
    untidy = frame.lazy().select((text.str.strip_chars().str.len_bytes() < text.str.len_bytes().clip(1)).any())
    names = [column.name for column in untidy.collect(engine="streaming") if column.item()]
    frame = frame.with_columns(pl.col(name).str.strip_chars().replace("", None) for name in names)
    frame = frame.with_columns(pl.int_range(first, first + frame.height).alias(ROW))
    if all(column.has_nulls() for column in frame.drop(ROW)):
        frame = frame.filter(pl.any_horizontal(pl.exclude(ROW).is_not_null()))
    account.rows_read += frame.height
    refuse_too_many(account, account.rows_read)
    return frame
