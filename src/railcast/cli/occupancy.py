"""`railcast occupancy` and `railcast consolidate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import (
    Backtesting,
    File,
    Fitting,
    Holidays,
    ModelFile,
    ModelOut,
    Out,
    Reading,
    Reporting,
    Studying,
    Tables,
    pairs,
)
from railcast.cli.output import save_model, show_report, show_table, wrote
from railcast.cli.parameters import Argument, Option
from railcast.errors import InputError
from railcast.files import PAGE_SUFFIXES, refuse_overwriting
from railcast.language import log, spoken_language

Names = list[str] | None
TIMETABLE = "A train-days table, or a GTFS zip or folder."


@dataclass(frozen=True)
class Thresholds:
    preset: Annotated[str | None, Option(metavar="NAME", help="Published thresholds: china-railway.")] = None
    threshold: Annotated[Names, Option(metavar="[CLASS.]NAME=SIZE", help="Such as departure=30. Repeatable.")] = None

    @property
    def keywords(self) -> dict[str, Any]:
        return {"preset": self.preset, "thresholds": pairs(self.threshold, "--threshold")}


@dataclass(frozen=True)
class Roles:
    key: Annotated[Names, Option(metavar="COLUMN", help="What makes records one train. Repeatable.")] = None
    attribute: Annotated[
        Names, Option(metavar="COLUMN[=KIND]", help="What may change: exact, clock, number, count. Repeatable.")
    ] = None
    outcome: Annotated[str | None, Option(metavar="COLUMN", help="What a change may move.")] = None
    total: Annotated[
        Names, Option(metavar="COLUMN=RULE", help="sum, mean, mean:WEIGHT, min, max, keep or ABOVE/BELOW. Repeatable.")
    ] = None
    by: Annotated[str | None, Option("--by", "--class", metavar="COLUMN", help="Find thresholds per class.")] = None
    weight: Annotated[str | None, Option(metavar="COLUMN", help="How much a record counts, such as its days.")] = None
    order: Annotated[str | None, Option(metavar="COLUMN", help="Date or number that orders the versions.")] = None

    @property
    def keywords(self) -> dict[str, Any]:
        kinds = {name: kind or None for name, _, kind in (text.partition("=") for text in self.attribute or [])}
        named = {"key": self.key or (), "attributes": kinds, "totals": pairs(self.total, "--total")}
        return named | {"outcome": self.outcome, "by": self.by, "weight": self.weight, "order": self.order}


@command(app.root)
def consolidate(
    file: File,
    roles: Roles,
    thresholds: Thresholds,
    reading: Reading,
    out: Out = None,
    map_out: Annotated[
        Path | None, Option("--map", metavar="FILE", help="Each old row's new record. Default: beside -o.")
    ] = None,
    report_out: Annotated[Path | None, Option("--report", metavar="FILE", help="Write the evidence (.html).")] = None,
    tables: Tables = None,
    keep: Annotated[Literal["most", "mean"], Option(help="Attributes of the record that ran most, or means.")] = "most",
    set: Annotated[Names, Option(metavar="NAME=VALUE", help="Change a setting of the tests. Repeatable.")] = None,
) -> None:
    """Merge timetable records that differ too little to matter. A train-days table needs no options."""
    from railcast import occupancy, write

    Reporting(report_out)
    if out and not map_out:
        map_out = _map_beside(out, file)
    outputs = [path.resolve() for path in (out, map_out, report_out, tables) if path]
    if len({*outputs}) < len(outputs):
        raise InputError("-o, --map, --report and --tables each need a file of their own.")
    options = roles.keywords | thresholds.keywords
    done = occupancy.consolidate(reading(file), keep=keep, settings=pairs(set, "--set"), **options)
    report = done.report()
    for finding in report.findings:
        log.info(finding)
    show_table(done.records, out)
    if map_out:
        write(done.map, map_out)
        wrote(map_out)
    if report_out:
        report.save(report_out, spoken_language.get())
        wrote(report_out)
    if tables:
        report.save_tables(tables)
        wrote(tables)


def _map_beside(out: Path, file: Path) -> Path | None:
    """merged.csv.gz gives merged-map.csv.gz. A device or a pipe has nothing beside it."""
    if out.exists() and not out.is_file():
        return None
    ending = "".join(out.suffixes[-2 if out.suffix == ".gz" else -1 :])
    path = out.with_name(f"{out.name.removesuffix(ending)}-map{ending}")
    refuse_overwriting(path, file)
    return path


@command(app.occupancy)
def fit(file: File, out: ModelOut, fitting: Fitting, reading: Reading) -> None:
    """Learn load factors from a train-days table. Models: default, knn, median."""
    from railcast import occupancy

    save_model(occupancy.fit(reading(file), **fitting.keywords), out)


@command(app.occupancy)
def predict(
    model: ModelFile,
    file: File,
    reading: Reading,
    out: Annotated[
        Path | None,
        Option("--out", "-o", metavar="FILE", help="Write .csv, .parquet, .xlsx or a page (.html); else print."),
    ] = None,
    tables: Tables = None,
    full: Annotated[float, Option(metavar="PERCENT", help="Overfull is above this.")] = 100,
    empty: Annotated[float, Option(metavar="PERCENT", help="Nearly empty is below this.")] = 30,
) -> None:
    """Forecast the load factor of each planned train day."""
    from railcast import occupancy

    fitted = occupancy.load(model)
    if tables or (out and out.suffix.lower() in PAGE_SUFFIXES):
        show_report(fitted.report(reading(file), full=full, empty=empty), Reporting(out, tables))
    else:
        show_table(fitted.predict(reading(file), full=full, empty=empty), out)


@command(app.occupancy)
def changes(
    old: Annotated[Path, Argument(metavar="OLD", help=TIMETABLE)],
    new: Annotated[Path, Argument(metavar="NEW", help=TIMETABLE)],
    thresholds: Thresholds,
    reading: Reading,
    out: Out = None,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Add the expected change in load factor.")
    ] = None,
    old_date: Annotated[str | None, Option(metavar="DATE", help="Compare this day of OLD.")] = None,
    new_date: Annotated[str | None, Option(metavar="DATE", help="Compare this day of NEW.")] = None,
) -> None:
    """List trains added, removed, retimed or with changed stops, and which of those matter."""
    from railcast import occupancy

    options: dict[str, Any] = thresholds.keywords | {"old_date": old_date, "new_date": new_date}
    show_table(occupancy.changes(reading(old), reading(new), model=model, **options), out)


@command(app.occupancy)
def backtest(file: File, reporting: Reporting, backtesting: Backtesting, reading: Reading) -> None:
    """Fit every model on the past and score it on what followed."""
    from railcast import occupancy

    show_report(occupancy.backtest(reading(file), **backtesting.keywords), reporting)


@command(app.occupancy)
def study(file: File, reporting: Reporting, studying: Studying, reading: Reading, holidays: Holidays = None) -> None:
    """The paper's experiment: nearest neighbours on raw, resampled and consolidated records."""
    from railcast import occupancy

    show_report(occupancy.study(reading(file), holidays=holidays, **studying.keywords), reporting)
