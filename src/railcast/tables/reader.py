"""The one reader: any source to a typed table, with an account of its rows."""

from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.cells import frame_cells, read_cells
from railcast.tables.headers import known_keys, matched, renamed
from railcast.tables.kinds import infer_kind, typed
from railcast.tables.names import unified
from railcast.tables.schema import Kind, Schema, optional
from railcast.tables.source import Source, as_input
from railcast.tables.times import FIRST_REAL_TIME, ZONE_UNKNOWN, localise

SIMULATED = optional("simulated", "flag")
TOTAL_WORDS = ["total", "totals", "grand total", "subtotal", "sum", "合计", "总计", "小计", "汇总"]
TOTALS = [
    spelled + colon
    for word in TOTAL_WORDS
    for spelled in {word, word.upper(), word.title(), word.capitalize()}
    for colon in ("", ":", "：")
]


@dataclass(frozen=True)
class Table:
    """`further` gives the kind of each column beyond the schema's, where the schema infers them."""

    frame: pl.DataFrame
    schema: Schema
    account: Account
    further: dict[str, Kind]
    simulated: bool

    @property
    def zone(self) -> str | None:
        return self.account.zone


def read(source: Source, schema: Schema, *, timezone: str | None = None, quiet: bool = False) -> Table:
    """Read a path, folder, glob, frame or file's bytes as one table, and tell the user what was set aside.

    `timezone` applies where the source names none, as when a model remembers its railway's zone. A table already
    read with this schema is returned as it is. The schema's columns come first, then the further ones.
    """
    if isinstance(source, Table):
        if source.schema == schema:
            return source
        source = labelled(source.frame, source.simulated)
    given = as_input(source)
    account = Account(given, zone=given.timezone or timezone)
    labelled_schema = schema.with_columns(SIMULATED)
    cells = _cells(labelled_schema, account)

    kinds = {column.name: column.kind for column in labelled_schema.columns if column.name in cells.columns}
    others = [name for name in cells.columns if name not in kinds and name != ROW and schema.further != "drop"]
    cells = _without_totals(cells, kinds, account).select(*kinds, *others, ROW)
    further = {name: infer_kind(cells[name]) for name in others if schema.further == "infer"}
    frame = unified(typed(cells, kinds | further, account), account)
    simulated = SIMULATED.name in kinds and bool(frame[SIMULATED.name].any())
    frame = frame.drop(SIMULATED.name, strict=False)

    for column in schema.columns:
        if column.filled and column.name in kinds:
            frame = account.set_aside(frame, pl.col(column.name).is_null(), Text("no {column}", column=column.name))
    if schema.anchor and frame.height:
        frame = schema.anchor(frame, account)
    times = [column.name for column in schema.columns if column.kind == "time"]
    frame = _zoned(frame, [*times, *(name for name, kind in further.items() if kind == "time")], account)
    if schema.finish and frame.height:
        frame = schema.finish(frame, account)
    if frame.is_empty():
        raise account.error("no usable rows. {problems}", problems=account.problems())
    account.rows_used = frame.height
    if not quiet:
        account.tell()
    return Table(frame.drop(ROW, strict=False), schema, account, further, simulated)


def labelled(frame: pl.DataFrame, simulated: bool) -> pl.DataFrame:
    """`frame` with a last column that marks it as simulated, if it is."""
    return frame.with_columns(simulated=pl.lit(True)) if simulated else frame


def _cells(schema: Schema, account: Account) -> pl.DataFrame:
    """Every file's cells under the schema's names, end to end."""
    fed = schema.feed(account) if schema.feed else None
    if fed is not None:
        return matched(fed if ROW in fed.columns else frame_cells(fed, account), schema, account)
    given, known, parts = account.input, known_keys(schema, account), []
    for source in given.paths() if given.on_disk else [given.source]:
        is_file = isinstance(source, Path | bytes)
        cells = read_cells(source, account, known) if is_file else frame_cells(source, account)
        if cells.width == 1:
            account.note("{file} is empty.", file=account.files[-1] if account.files else account.name)
            continue
        # An error about headers names the file in hand, not the whole folder.
        own = replace(account, files=account.files[-1:])
        cells = renamed(cells, own)
        parts.append(matched(schema.reshape(cells, account) if schema.reshape else cells, schema, own))
    if not parts:
        raise account.error("no usable rows. {problems}", problems=account.problems())
    return pl.concat(_alike(parts), how="diagonal_relaxed") if len(parts) > 1 else parts[0]


def _alike(parts: list[pl.DataFrame]) -> list[pl.DataFrame]:
    """Where files give one column different types, all hand it on as text, which loses neither zone nor digits."""
    types = {(name, dtype) for part in parts for name, dtype in part.schema.items() if dtype != pl.Null}
    mixed = {name for name, dtype in types if any(name == other and dtype != its for other, its in types)}
    return [part.with_columns(pl.col(mixed & set(part.columns)).cast(pl.String)) for part in parts] if mixed else parts


def _without_totals(cells: pl.DataFrame, kinds: dict[str, Kind], account: Account) -> pl.DataFrame:
    keys = [name for name, kind in kinds.items() if kind in ("text", "date", "time")]
    texts = [name for name in dict.fromkeys([cells.columns[0], *keys[:4]]) if cells[name].dtype == pl.String]
    if not texts:
        return cells
    return account.set_aside(
        cells, pl.any_horizontal(pl.col(name).is_in(TOTALS) for name in texts), Text("a total row")
    )


def _zoned(frame: pl.DataFrame, names: list[str], account: Account) -> pl.DataFrame:
    """`frame` with all its times in one zone, or all without."""
    zones = {name: getattr(frame[name].dtype, "time_zone", None) for name in names if name in frame.columns}
    zone = account.zone = account.zone or next(filter(None, zones.values()), None)
    for name in (name for name, own in zones.items() if own is None):
        for row in frame.filter(pl.col(name) < FIRST_REAL_TIME)[ROW].head(1):
            raise account.error("column {column} has a time of day but no date. Add the date.", row=row, column=name)
        if zone == ZONE_UNKNOWN and any(zones.values()) and frame[name].is_not_null().any():
            raise account.error("some times carry offsets and {column} does not. Add --timezone.", column=name)
    if zone is None:
        return frame
    return frame.with_columns(
        (pl.col(name).dt.convert_time_zone(zone) if own else localise(pl.col(name), zone)).alias(name)
        for name, own in zones.items()
    )
