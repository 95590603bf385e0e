"""Which table a file is, what it covers and what is wrong with it."""

from dataclasses import dataclass

import polars as pl

from railcast.errors import InputError
from railcast.files import TABLE_SUFFIXES
from railcast.language import Text
from railcast.tables.air_rail import CITIES, FLIGHTS, RAIL_TIMETABLE, TRANSFERS
from railcast.tables.blocks import FEED_SUFFIXES
from railcast.tables.choices import CHOICES, OFFERS
from railcast.tables.connections import CONNECTIONS
from railcast.tables.headers import NotThisTable
from railcast.tables.minimum_times import MINIMUM_TIMES
from railcast.tables.network import SECTIONS, STATIONS
from railcast.tables.reader import Table, read
from railcast.tables.runs import EVENTS, RUN, RUNS, starts_run
from railcast.tables.series import SERIES
from railcast.tables.source import Source, as_input
from railcast.tables.train_days import ANY_DAYS
from railcast.tables.trips import TRIPS

# Tried in this order. Connections have all the columns that running records need, so they come before those.
MAIN_TABLES = (CONNECTIONS, RUNS, TRIPS, ANY_DAYS, OFFERS, SERIES)
SIDE_TABLES = (MINIMUM_TIMES, SECTIONS, RAIL_TIMETABLE, FLIGHTS, TRANSFERS, CITIES, STATIONS)
TABLES = {schema.name: schema for schema in (*MAIN_TABLES, *SIDE_TABLES)}
NEARLY = 0.75
COUNTED = ("train", "station", "trip", "origin", "destination", "case", "person", "option")


@dataclass(frozen=True)
class Check:
    """`columns` has a row per column: its `kind`, `filled_share`, `distinct` values, `lowest` and `highest`."""

    table: Table
    facts: list[Text]
    problems: list[Text]
    columns: pl.DataFrame

    def __repr__(self) -> str:
        return "\n".join([*self.facts, *self.problems])


def check(source: Source, table: str | None = None) -> Check:
    """Read `source` as whichever table it is, or as the one named, and describe it."""
    found = _read_as_any(source, table)
    if found.schema is OFFERS and "chosen" in found.frame.columns:
        found = read(source, CHOICES, quiet=True)
    frame = found.frame
    facts = [Text("This is a {table} table.", table=found.schema.name), found.account.summary(), *_coverage(found)]
    problems = found.account.problems()
    if found.schema.name == "runs":
        facts += _running_facts(frame)
        problems += _running_problems(frame)
    return Check(found, facts, problems, _columns(found))


def _read_as_any(source: Source, table: str | None) -> Table:
    if table and table not in TABLES:
        raise InputError("There is no table '{name}'. Choose from: {known}.", name=table, known=list(TABLES))
    if table or _is_feed(source):
        return read(source, TABLES[table or "runs"], quiet=True)
    misses: list[NotThisTable] = []
    for schema in TABLES.values():
        # Any dates with numbers pass for a series, which must not hide that another table lacks one column.
        if schema is SERIES and max(miss.likeness for miss in misses) >= NEARLY:
            continue
        try:
            found = read(source, schema, quiet=True)
        except NotThisTable as miss:
            misses.append(miss)
            continue
        # Nor must a side table, whose few columns are among those of the main ones.
        own = sum(column.name in found.frame.columns for column in schema.columns)
        if schema in MAIN_TABLES or own >= max(miss.columns_found for miss in misses):
            return found
    raise max(misses, key=lambda miss: miss.likeness)


def _is_feed(source: Source) -> bool:
    given = as_input(source)
    return given.on_disk and any(
        set(FEED_SUFFIXES) & set(path.suffixes) for path in given.paths((*TABLE_SUFFIXES, *FEED_SUFFIXES))
    )


def _coverage(table: Table) -> list[Text]:
    frame, facts = table.frame, []
    for name in [name for name in ("date", "planned_departure") if name in frame.columns][:1]:
        days = frame[name].dt.date().drop_nulls().unique().sort()
        facts.append(
            Text(
                "It covers {first} to {last}, with rows on {days:,} dates.",
                first=days[0],
                last=days[-1],
                days=len(days),
            )
        )
    counts = [f"{name} {frame[name].drop_nulls().n_unique():,}" for name in COUNTED if name in frame.columns]
    facts.append(Text("Distinct values: {counts}.", counts=counts))
    if table.zone:
        facts.append(Text("Times are held in the zone {zone}.", zone=table.zone))
    if table.simulated:
        facts.append(Text("The data is marked as simulated."))
    return facts


def _running_facts(runs: pl.DataFrame) -> list[Text]:
    running = runs.filter(~pl.col("cancelled"))
    planned = sum(running[f"planned_{event}"].count() for event in EVENTS)
    measured = sum(running.drop_nulls(f"planned_{event}")[f"actual_{event}"].count() for event in EVENTS)
    return [
        Text(
            "{runs:,} runs. {measured:.1%} of planned times have an actual time; {cancelled:,} calls are cancelled.",
            runs=runs.select(starts_run().sum()).item(),
            measured=measured / max(planned, 1),
            cancelled=runs.height - running.height,
        )
    ]


def _running_problems(runs: pl.DataFrame) -> list[Text]:
    """Faults that lose no row but may mislead a model."""

    def backwards(kind: str) -> pl.Expr:
        arrival, departure = (pl.col(f"{kind}_{event}") for event in EVENTS)
        before = pl.coalesce(departure, arrival).forward_fill().shift().over(RUN)
        return (departure < arrival) | (pl.coalesce(arrival, departure) < before)

    unmeasured = pl.coalesce("actual_arrival", "actual_departure").is_null() & ~pl.col("cancelled")
    faults = {
        Text("calls are planned earlier than the event before"): backwards("planned"),
        Text("calls were measured earlier than the event before"): backwards("actual"),
        Text("runs have no actual time at all"): starts_run() & unmeasured.all().over(RUN),
    }
    return [
        Text("{count:,} {fault}, first train {train} on {date} at {station}.", count=found.height, fault=fault, **first)
        for fault, where in faults.items()
        if (found := runs.filter(where)).height
        for first in found.select("train", "date", "station").head(1).iter_rows(named=True)
    ]


def _columns(table: Table) -> pl.DataFrame:
    kinds = {column.name: column.kind for column in table.schema.columns} | table.further

    def row(column: pl.Series) -> tuple[object, ...]:
        values = column.drop_nulls()
        ends = [str(end)[:30] for end in (values.min(), values.max())] if len(values) else [None, None]
        return column.name, kinds.get(column.name, "kept"), len(values) / len(column), values.n_unique(), *ends

    plain = [column for column in table.frame if not column.dtype.is_nested()]
    return pl.DataFrame(
        map(row, plain), ["column", "kind", "filled_share", "distinct", "lowest", "highest"], orient="row"
    )
