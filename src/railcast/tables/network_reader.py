"""Finding a network and a plan in a folder or a workbook."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from railcast.errors import InputError
from railcast.tables.formats.ras import MOVEMENTS, is_ras, ras_network, ras_plan, sheet_names
from railcast.tables.names import spelled_as
from railcast.tables.network import PLAN, SECTIONS, STATIONS, Network
from railcast.tables.reader import read
from railcast.tables.schema import header_key
from railcast.tables.source import Input, Source, as_input

# What each table's file or sheet may be called.
NAMES = {"stations": ("stations", "车站"), "sections": ("sections", "区间"), "plan": ("plan", "计划")}


def read_network(source: Source) -> Network:
    """The network in the RAS 2020 workbook, or in a folder or workbook with the tables `stations` and `sections`.

    A station that only `sections` names has no side tracks.
    """
    given = as_input(source)
    if isinstance(given.source, Network):
        return given.source
    path = _path(given)
    sheets = sheet_names(path) if path else []
    if path and is_ras(sheets):
        return checked_network(*ras_network(path), quiet=True)
    stations, sections = (_part(replace(given, columns={}), sheets, name) for name in ("stations", "sections"))
    if stations is None or sections is None:
        raise InputError(
            "{path} holds no network. Give a folder with stations.csv and sections.csv, or such a workbook.",
            path=path or type(given.source).__name__,
        )
    return checked_network(stations, sections)


def checked_network(stations: Source, sections: Source, *, quiet: bool = False) -> Network:
    """A network from its two tables, wherever they are."""
    listed, joined = read(stations, STATIONS, quiet=quiet), read(sections, SECTIONS, quiet=quiet).frame
    joined = spelled_as(joined, from_station=listed.frame["station"], to_station=listed.frame["station"])
    on_sections = pl.concat([joined["from_station"], joined["to_station"]]).unique(maintain_order=True)
    for station in listed.frame.filter(~pl.col("station").is_in(on_sections.implode()))["station"].head(1):
        raise listed.account.error("no section leads to {station}. Check its spelling.", station=station)
    others = on_sections.to_frame("station").join(listed.frame, on="station", how="anti", maintain_order="left")
    return Network(pl.concat([listed.frame, others], how="diagonal").fill_null(0), joined)


def read_plan(source: Source) -> pl.DataFrame:
    """The plan in the RAS 2020 workbook, in a folder or workbook with a table `plan`, or in a table by itself."""
    given = as_input(source)
    path = _path(given)
    sheets = sheet_names(path) if path else []
    if path and is_ras(sheets):
        return read(replace(given, sheet=MOVEMENTS), ras_plan(path)).frame
    return read(given if given.sheet else _part(given, sheets, "plan") or given, PLAN).frame


def _path(given: Input) -> Path | None:
    return Path(given.source) if isinstance(given.source, str | Path) else None


def _part(given: Input, sheets: list[str], table: str) -> Input | None:
    path = _path(given)
    if path and path.is_dir():
        files = [file for file in given.paths() if file.parent == path]
        named = [file for file in files if header_key(file.name.split(".")[0]) in NAMES[table]]
        if len(named) > 1:
            raise InputError("{files} could each be the {table} table. Keep one of them.", files=named, table=table)
        return replace(given, source=named[0], sheet=None) if named else None
    return next((replace(given, sheet=sheet) for sheet in sheets if header_key(sheet) in NAMES[table]), None)
