"""`delay report`: where time is lost and regained, from running records."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial

import polars as pl

from railcast import parallel, tables
from railcast.delay.analysis import report_page
from railcast.delay.analysis.blame import blame_tables
from railcast.delay.analysis.knock_on import HEADWAY_MIN
from railcast.delay.analysis.punctuality import handover_table, punctuality_tables
from railcast.delay.analysis.tally import Question, Tally
from railcast.delay.analysis.time_use import time_use_tables
from railcast.delay.recovery.selection import (
    Names,
    Selection,
    common_zone,
    read_minimums,
    require_territory,
    stations_between,
)
from railcast.errors import InputError
from railcast.language import Text
from railcast.report import Report
from railcast.tables import RUNS, Account, Source
from railcast.tables.times import ZONE_UNKNOWN

THRESHOLDS_MIN = (5.0, 1.0, 3.0, 15.0)
MOST_THRESHOLDS = 12
LONGEST_THRESHOLD_MIN = 1440
LONGEST_HEADWAY_MIN = 60
MOST_BLOCKS_AT_ONCE = 8


def report(
    source: Source,
    *,
    thresholds: Sequence[float] | float | None = None,
    between: Names = None,
    first_day: date | str | None = None,
    last_day: date | str | None = None,
    trains: Names = None,
    stations: Names = None,
    passes: bool = False,
    headway_min: float = HEADWAY_MIN,
    minimums: Source | None = None,
) -> Report:
    """Punctuality, time lost and regained, buffers, knock-on delay and causes.

    thresholds: minutes within which a call is on time. The first is the one that the findings and charts use.
    between: two stations, to report on the territory between them. passes: count passing points as calls too.
    headway_min: the least time between two trains on one track. minimums: a table of official minimum times.

    The tables are `punctuality`, `punctuality_by_` station, train, hour, weekday, month and date, `sections`, `stops`,
    `short_buffer`, `unused_buffer`, `delay_by_date`, `delay_by_station`, `knock_on_trains`, and `causes` and
    `handover` where they apply. docs/delay-analysis.md gives their columns.
    """
    selection = Selection.of(first_day, last_day, trains, stations, between)
    limits = _thresholds(thresholds)
    if not 0 < headway_min <= LONGEST_HEADWAY_MIN:
        raise InputError("The headway must be above 0 and at most {most} minutes.", most=LONGEST_HEADWAY_MIN)
    question = Question(selection, tuple(sorted(limits)), passes, headway_min, read_minimums(minimums))
    tally = _tally(source, tables.blocks(source), question)
    if not tally.counts or tally.counts["time"].is_empty():
        raise InputError(
            "No stop is left to report on. The records run from {first} to {last}; --passes counts passing points too.",
            first=min(tally.days),
            last=max(tally.days),
        )
    settings = {"thresholds": list(limits), "passes": passes, "headway_min": headway_min}
    settings |= selection.given()
    found = _tables(tally.counts, limits[0])
    if tally.in_utc:
        found["punctuality_by_hour"] = found["punctuality_by_hour"].rename({"hour": "hour_utc"})
    page = report_page.page(found, question, limits[0])
    return replace(page, settings=settings, simulated=tally.simulated)


def _thresholds(given: Sequence[float] | float | None) -> tuple[float, ...]:
    listed = [given] if isinstance(given, int | float) else given or THRESHOLDS_MIN
    if len(listed) > MOST_THRESHOLDS or not all(0 <= limit <= LONGEST_THRESHOLD_MIN for limit in listed):
        raise InputError(
            "Give at most {count} thresholds, each from 0 to {most} minutes.",
            count=MOST_THRESHOLDS,
            most=LONGEST_THRESHOLD_MIN,
        )
    return tuple(dict.fromkeys(round(float(limit), 2) for limit in listed))


def _tally(source: Source, blocks: list[Source], question: Question) -> Tally:
    if len(blocks) == 1:
        blocks = [tables.read(source, RUNS)]
    mapped = partial(parallel.map, items=blocks, local=len(blocks) == 1)
    if borders := question.selection.between:
        found = mapped(partial(_territory_of, borders=borders), label=Text("Finding the territory"))
        question = replace(question, territory=set().union(*found))
    parts, accounts = zip(*mapped(partial(_tally_of, question=question), label=Text("Adding up days")), strict=True)
    tally = Tally.total(parts)
    # The trains of one day must be seen together, which files divided by train or by region do not allow.
    if sum(len(part.days) for part in parts) > len(tally.days):
        if len(blocks) > MOST_BLOCKS_AT_ONCE:
            raise InputError("These records are too many to read at once. Save them as one file per service day.")
        return _tally(source, [source], question)
    if len(blocks) > 1:
        _tell(accounts)
    if common_zone(account.zone for account in accounts) == ZONE_UNKNOWN:
        tally = replace(tally, in_utc=True)
    question.selection.check_names(tally.trains, tally.stations)
    if borders:
        require_territory(question.territory, borders)
    return tally


def _territory_of(block: Source, borders: tuple[str, ...]) -> set[str]:
    return stations_between(tables.read(block, RUNS, quiet=True).frame, borders)


def _tally_of(block: Source, question: Question) -> tuple[Tally, Account]:
    table = tables.read(block, RUNS, quiet=True)
    return Tally.of(table.frame, table.simulated, question), table.account


def _tell(accounts: Sequence[Account]) -> None:
    """One account of the rows of all the blocks."""
    files = [file for account in accounts for file in account.files]
    asides = [aside for account in accounts for aside in account.set_asides]
    by_reason = {
        reason: [aside for aside in asides if aside.reason == reason] for reason in (aside.reason for aside in asides)
    }
    replace(
        accounts[0],
        files=files,
        rows_used=sum(account.rows_used for account in accounts),
        set_asides=[replace(alike[0], count=sum(aside.count for aside in alike)) for alike in by_reason.values()],
        notes=[note for account in accounts for note in account.notes],
    ).tell()


def _tables(counts: dict[str, pl.DataFrame], headline_min: float) -> dict[str, pl.DataFrame]:
    found = punctuality_tables(counts, headline_min)
    found |= {"handover": handover_table(counts["handover"])} if "handover" in counts else {}
    found |= time_use_tables(counts["place"], counts["spread"], days=counts["time"]["date"].n_unique())
    return {
        name: table.with_columns(pl.col(pl.Float64).round(6)) for name, table in (found | blame_tables(counts)).items()
    }
