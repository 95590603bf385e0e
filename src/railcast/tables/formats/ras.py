"""The workbook of the INFORMS RAS 2020 competition, as a network and a plan."""

import io
import zipfile
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.cells import file_bytes, refuse_oversize
from railcast.tables.legs import Neighbours, shortest_path
from railcast.tables.network import PLAN
from railcast.tables.reader import read
from railcast.tables.schema import Column, Schema
from railcast.tables.source import Input

ORDER, CHART, DISTANCES, MOVEMENTS = "Stn Order & Details", "Num Track Chart", "Distances", "Train Mvmt Data"
CHART_COLUMNS = ("FromLocation", "ToLocation", "Kilometers", "NumberOfParallelTracks", "AllowedSpeed")
DISTANCE_COLUMNS = ("From", "To", "Distance (km)")
MOVEMENT_COLUMNS = (
    "DATE", "TRAIN_CD", "TRAIN_PRTY", "DEP_DIR", "STATION", "STN_TYPE", "ORDER_#",
    "PLAN_ARR_TM", "PLAN_DEP_TM", "MAX_SPD", "WORK_ORDR_FLG", "CREW_CHG_FLG",
)  # fmt: skip
PRIORITIES = {"S": 1, "L": 2}
# A station, its sidings and its yard tracks.
Listed = tuple[str, int, int]
Pair = frozenset[str]


def sheet_names(path: Path) -> list[str]:
    """The sheets of a workbook. Any other file has none."""
    import fastexcel

    if not path.is_file() or path.suffix.lower() not in (".xlsx", ".xlsm"):
        return []
    content = file_bytes(path)
    try:
        refuse_oversize(path, sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        return fastexcel.read_excel(content).sheet_names
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise InputError("Cannot read {path}: {reason}.", path=path, reason=error) from error


def is_ras(sheets: list[str]) -> bool:
    return {ORDER, CHART, DISTANCES, MOVEMENTS} <= set(sheets)


def ras_network(path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Stations and sections. A length comes from `Distances`, or else from what the coarser chart leaves."""
    blocks = _station_blocks(path)
    neighbours = _neighbours(blocks)
    distances = {Pair((start, end)): km for start, end, km in _rows(path, DISTANCES, DISTANCE_COLUMNS)}
    sections: dict[Pair, tuple[str, str, float, int, float]] = {}
    for start, end, km, tracks, speed_kmh in _rows(path, CHART, CHART_COLUMNS):
        pairs = list(pairwise(shortest_path(neighbours, start, end)))
        known = [distances[Pair(pair)] for pair in pairs if Pair(pair) in distances]
        rest_km = round((km - sum(known)) / max(len(pairs) - len(known), 1), 3)
        sections |= {Pair(pair): (*pair, distances.get(Pair(pair), rest_km), int(tracks), speed_kmh) for pair in pairs}
    stations = [station for block in blocks for station in block]
    return (
        pl.DataFrame(stations, ["station", "sidings", "yard_tracks"], orient="row"),
        pl.DataFrame(
            list(sections.values()), ["from_station", "to_station", "km", "tracks", "speed_kmh"], orient="row"
        ),
    )


def ras_plan(path: Path) -> Schema:
    """The schema that reads the workbook's movements as a plan, mending and reporting the faults that they reveal."""
    blocks = _station_blocks(path)

    def reshape(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
        if missing := [name for name in MOVEMENT_COLUMNS if name not in cells]:
            raise account.error("the sheet {sheet} lacks the columns {missing}.", sheet=MOVEMENTS, missing=missing)
        cells = _with_runs_apart(cells, account)
        cells = _with_stations_mended(cells, _neighbours(blocks), account)
        _note_directions(cells, [station for block in blocks for station, *_ in block], account)
        return cells.select(
            ROW,
            date="DATE",
            train="TRAIN_CD",
            seq="ORDER_#",
            station="STATION",
            stop=pl.col("STN_TYPE") != "Int",
            planned_arrival="PLAN_ARR_TM",
            planned_departure="PLAN_DEP_TM",
            priority=pl.col("TRAIN_PRTY").replace(PRIORITIES),
            max_speed_kmh="MAX_SPD",
            crew_change="CREW_CHG_FLG",
            work="WORK_ORDR_FLG",
        )

    return replace(PLAN, reshape=reshape)


def _rows(path: Path, sheet: str, names: tuple[str, ...]) -> list[tuple]:
    """A sheet of two stations and their figures."""
    columns = tuple(Column(name, "text" if index < 2 else "number") for index, name in enumerate(names))
    table = read(Input(path, sheet=sheet), Schema(sheet, columns, "drop"), quiet=True)
    if table.account.problems():
        table.account.tell()
    return table.frame.rows()


def _station_blocks(path: Path) -> list[list[Listed]]:
    """The lists of stations from west to east: the western line, the routes that run side by side, the eastern line."""
    import fastexcel

    grid = fastexcel.read_excel(file_bytes(path)).load_sheet(ORDER, header_row=None, dtypes="string").to_polars().rows()
    corners = [(top, left) for top, row in enumerate(grid) for left, cell in enumerate(row) if cell == "Station"]
    blocks: list[list[Listed]] = [[] for _ in corners]
    try:
        for block, (top, left) in zip(blocks, corners, strict=True):
            for row in grid[top + 1 :]:
                station, _, sidings, _, yard_tracks = row[left : left + 5]
                if not station:
                    break
                block.append((station.strip(), int(sidings or 0), int(yard_tracks or 0)))
    except ValueError as error:
        raise InputError("Cannot read {path}: {reason}.", path=f"{path} ({ORDER})", reason=error) from error
    if not any(blocks):
        raise InputError("{path}: the sheet {sheet} lists no stations.", path=path, sheet=ORDER)
    return [block for block in blocks if block]


def _neighbours(blocks: list[list[Listed]]) -> Neighbours:
    names = [[station for station, *_ in block] for block in blocks]
    routes = [names[0] + route + names[-1] for route in names[1:-1]] or [[name for block in names for name in block]]
    neighbours: Neighbours = defaultdict(dict)
    for west, east in (pair for route in routes for pair in pairwise(route)):
        neighbours[west][east] = neighbours[east][west] = 1
    return neighbours


def _with_runs_apart(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    origin = pl.col("STN_TYPE") == "Origin"
    cells = cells.with_columns(_run=origin.cum_sum(), _turn=origin.cum_sum().over("DATE", "TRAIN_CD"))
    for train, day, row, turn in cells.filter(origin, pl.col("_turn") > 1)["TRAIN_CD", "DATE", ROW, "_turn"].rows():
        account.note(
            "Row {row}: a second train on {date} has the number {train}. It is read as {renamed}.",
            row=account.where(row),
            date=day[:10],
            train=train,
            renamed=f"{train}/{turn}",
        )
    renamed = pl.format("{}/{}", "TRAIN_CD", "_turn")
    return cells.with_columns(TRAIN_CD=pl.when(pl.col("_turn") > 1).then(renamed).otherwise("TRAIN_CD"))


def _with_stations_mended(cells: pl.DataFrame, neighbours: Neighbours, account: Account) -> pl.DataFrame:
    """Where just one station lies between the one before and the one after, the train was at that one."""
    stations, runs = cells["STATION"].to_list(), cells["_run"].to_list()
    for index in range(1, len(stations) - 1):
        before, given, after = stations[index - 1 : index + 2]
        between = neighbours.get(before, {}).keys() & neighbours.get(after, {}).keys()
        if runs[index - 1] == runs[index + 1] and before != after and len(between) == 1 and given not in between:
            stations[index] = between.pop()
            account.note(
                "Row {row}: train {train} cannot be at {given} between {before} and {after}. It is read as {station}.",
                row=account.where(cells[ROW][index]),
                train=cells["TRAIN_CD"][index],
                given=given,
                before=before,
                after=after,
                station=stations[index],
            )
    return cells.with_columns(STATION=pl.Series(stations))


def _note_directions(cells: pl.DataFrame, west_to_east: list[str], account: Account) -> None:
    place = pl.col("STATION").replace_strict({name: at for at, name in enumerate(west_to_east)}, default=None)
    runs = cells.group_by("_run", maintain_order=True).agg(
        pl.first("TRAIN_CD", "DATE", "DEP_DIR"), eastward=place.last() > place.first()
    )
    if wrong := runs.filter(pl.col("eastward") != (pl.col("DEP_DIR") == "E")).rows(named=True):
        account.note(
            "DEP_DIR contradicts the order of the stations for {trains}. The order of the stations counts.",
            trains=[Text("{train} on {date}", train=run["TRAIN_CD"], date=run["DATE"][:10]) for run in wrong],
        )
