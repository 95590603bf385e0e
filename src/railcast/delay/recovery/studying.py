"""`delay study`: the recovery paper's experiments, under its own protocol and under an honest one."""

from dataclasses import asdict, dataclass, field, replace
from datetime import date
from functools import partial

import polars as pl

from railcast import tables
from railcast.delay.fitting import fit
from railcast.delay.models import MODELS as DELAY_MODELS
from railcast.delay.recovery import protocols, study_page
from railcast.delay.recovery.along_line import line_tables
from railcast.delay.recovery.buffers import Buffers
from railcast.delay.recovery.cases import cases_of
from railcast.delay.recovery.default_model import with_default
from railcast.delay.recovery.experiments import FEWEST_CASES, experiments
from railcast.delay.recovery.models import MODELS, READY_MODELS, StudySettings
from railcast.delay.recovery.protocols import HONEST, PAPER, honest_split, paper_split
from railcast.delay.recovery.selection import (
    Names,
    Selection,
    clipped,
    read_minimums,
    require_territory,
    stations_between,
)
from railcast.errors import InputError
from railcast.evaluation.splits import first_test_day
from railcast.language import notify
from railcast.methods.calendar import check_country
from railcast.report import Report
from railcast.settings import Overrides, configure_each, recorded
from railcast.tables import RUNS, Source, Table
from railcast.tables.headers import NotThisTable
from railcast.tables.recovery_cases import RECOVERY_CASES

ONE_ROUTE = "all trains"


@dataclass(frozen=True)
class Material:
    """The cases of both protocols, one below the other, and the tables that only running records can give."""

    cases: pl.DataFrame
    first_test_day: date | None
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)


def study(
    source: Source,
    *,
    between: Names = None,
    first_day: date | str | None = None,
    last_day: date | str | None = None,
    trains: Names = None,
    minimums: Source | None = None,
    test_from: date | str | None = None,
    seed: int = 0,
    settings: Overrides = None,
    holidays: str | None = None,
) -> Report:
    """Forecast how much of a primary delay is regained, as Huang, Peng, Wen and Yang did, and repeat their studies.

    `source` is running records, or a ready table of PD, TD, RB, ZC and RT. between: two stations, to study the
    territory between them. minimums: a table of official minimum times. settings: those of `StudySettings`, and the
    default delay model's as `default.NAME`.

    The first table is `scores`, per protocol and model. docs/delay-analysis.md lists the others.
    """
    chosen = configure_each({"study": StudySettings(), "default": DELAY_MODELS["default"].settings}, settings)
    own = chosen["study"]
    holidays = check_country(holidays) if holidays else None
    selection, official = Selection.of(first_day, last_day, trains, None, between), read_minimums(minimums)
    table = _read(source)
    ready = table.schema == RECOVERY_CASES
    if ready and (official is not None or selection.between):
        raise InputError("--between and --minimums need running records, and this is a ready table of cases.")
    runs = _selected(table.frame, selection)
    material = _of_table(runs, test_from, own, seed) if ready else _of_runs(runs, official, test_from, own, seed)
    cases = _usable(material.cases, own)

    forecasts = protocols.forecasts_of(cases, READY_MODELS if ready else MODELS, own, seed)
    if not ready:
        fitting = partial(fit, seed=seed, settings=asdict(chosen["default"]), holidays=holidays)
        records = replace(table, frame=selection.on_days(table.frame))
        forecasts = with_default(forecasts, records, material.first_test_day, fitting)
    found = {
        "scores": protocols.scores_of(forecasts),
        "scores_by_route": _busiest_first(protocols.scores_of(forecasts, "route")),
        "tolerances": protocols.tolerance_table(forecasts),
        "forecasts": forecasts.drop("test", "crossed_late", "end_seq", strict=False),
        "cases": cases.drop("crossed_late", "end_seq", strict=False),
    }
    found |= material.tables | _experiments(cases, own, seed)
    kept = recorded(chosen) | {"seed": seed, "test_from": material.first_test_day, "holidays": holidays}
    page = study_page.page(found, own, material.first_test_day, selection)
    return replace(page, settings=kept | selection.given(), simulated=table.simulated)


def _read(source: Source) -> Table:
    try:
        return tables.read(source, RUNS)
    except NotThisTable as not_runs:
        try:
            return tables.read(source, RECOVERY_CASES)
        except NotThisTable as not_cases:
            raise max(not_runs, not_cases, key=lambda error: error.likeness) from None


def _selected(frame: pl.DataFrame, selection: Selection) -> pl.DataFrame:
    if (selection.first_day or selection.last_day) and "date" not in frame.columns:
        raise InputError("This table has no date column to choose days by.")
    selection.check_names(*(frame.get_column(name, default=pl.Series([])).unique() for name in ("train", "station")))
    frame = selection.on_days(frame)
    if selection.between:
        territory = stations_between(frame, selection.between)
        require_territory(territory, selection.between)
        frame = clipped(frame, territory)
    frame = frame.filter(selection.of_trains())
    if frame.is_empty():
        raise InputError("No train is left after choosing these days and trains.")
    return frame


def _of_runs(
    runs: pl.DataFrame, official: pl.DataFrame | None, test_from: date | str | None, settings: StudySettings, seed: int
) -> Material:
    first = first_test_day(runs["date"], test_from)
    # The paper knows its minimum times beforehand. A forecaster has only the earlier days to estimate them from.
    known, earlier = (
        Buffers.fit(part, official, settings.late_min) for part in (runs, runs.filter(pl.col("date") < first))
    )
    theirs, ours = (cases_of(runs, buffers, settings.late_min, settings.growth_min) for buffers in (known, earlier))
    if unfinished := ours["RT"].null_count():
        notify(
            "{count:,} late trains are left out: their last arrival was cancelled or not measured.", count=unfinished
        )
    theirs, ours = theirs.drop_nulls("RT"), ours.drop_nulls("RT")
    found = line_tables(runs, ours, settings.late_min) | {"minimum_times": earlier.as_table()}
    return Material(pl.concat([paper_split(theirs, settings, seed), honest_split(ours, first)]), first, found)


def _of_table(cases: pl.DataFrame, test_from: date | str | None, settings: StudySettings, seed: int) -> Material:
    absent = {"route": pl.String, "grew": pl.Boolean, "date": pl.Date}
    cases = cases.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in absent.items() if name not in cases)
    # A train that ended later than it began certainly lost time again.
    grew = pl.col("grew").fill_null(False) | (pl.col("RT") < 0)
    cases = cases.with_columns(pl.col("route").fill_null(ONE_ROUTE), grew=grew, crossed_late="ZC")
    dated = not cases["date"].has_nulls()
    if test_from and not dated:
        raise InputError("--test-from needs a date in every row of the table.")
    first = first_test_day(cases["date"], test_from) if dated else None
    return Material(pl.concat([paper_split(cases, settings, seed), honest_split(cases, first)]), first)


def _usable(cases: pl.DataFrame, settings: StudySettings) -> pl.DataFrame:
    """The protocols that have enough cases to fit on and some to test."""
    splits = [split for split in cases.partition_by("protocol") if protocols.usable(split)]
    if not splits:
        raise InputError(
            "The study needs {fewest} trains more than {late:g} minutes late to fit on and more to test, and these "
            "records have {count} in all. Give more days, or lower the limit with --set late_min=2.",
            fewest=protocols.FEWEST_TO_FIT,
            late=settings.late_min,
            count=(cases["protocol"] == HONEST).sum(),
        )
    return pl.concat(splits)


def _busiest_first(scores: pl.DataFrame) -> pl.DataFrame:
    return scores.sort("protocol", "cases", "route", descending=[False, True, False], maintain_order=True)


def _experiments(cases: pl.DataFrame, settings: StudySettings, seed: int) -> dict[str, pl.DataFrame]:
    """The studies of the busiest routes: on the paper's cases or, where those are too few, on all late trains."""
    counts = cases.group_by("route").agg(pl.len()).sort("len", "route", descending=[True, False])
    results = []
    for route in counts["route"].head(settings.routes):
        splits = (cases.filter(route=route, protocol=protocol) for protocol in (PAPER, HONEST))
        enough = next((split for split in splits if (~split["test"]).sum() >= FEWEST_CASES), None)
        results += [] if enough is None else [experiments(enough, settings, seed)]
    return {name: pl.concat(result[name] for result in results) for name in (results[0] if results else ())}
