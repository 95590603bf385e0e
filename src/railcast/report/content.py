"""What a report holds: findings in words, then charts, then tables. Jobs compute these; one renderer draws them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from railcast.files import PAGE_SUFFIXES, report_suffix, write_text
from railcast.language import Language
from railcast.tables.reader import labelled
from railcast.tables.writer import write, write_workbook

# A Vega-Lite specification, in which any "data" may be a polars frame and any string a `Text`.
Chart = dict[str, Any]


@dataclass(frozen=True)
class View:
    """One of the report's tables as the page shows it: its first `rows`, in these `columns` or all."""

    table: str
    caption: str = ""
    rows: int = 25
    columns: Sequence[str] | None = None


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    charts: Sequence[Chart] = ()
    views: Sequence[View] = ()


@dataclass(frozen=True)
class Figure:
    """A headline number, already written out, above its label."""

    value: str
    label: str


@dataclass(frozen=True)
class Report:
    """The result of a backtest, study or analysis. `report["scores"]` is one of its tables, whole.

    The first table is the one that the terminal shows. `settings` are whatever it takes to run it again.
    """

    title: str
    findings: Sequence[str]
    sections: Sequence[Section]
    tables: dict[str, pl.DataFrame]
    subtitle: str = ""
    figures: Sequence[Figure] = ()
    settings: dict[str, Any] = field(default_factory=dict)
    simulated: bool = False

    def __getitem__(self, name: str) -> pl.DataFrame:
        return self.tables[name]

    def __repr__(self) -> str:
        title = f"{self.title} (simulated data)" if self.simulated else self.title
        return "\n".join([title, *(f"- {finding}" for finding in self.findings), f"tables: {', '.join(self.tables)}"])

    @property
    def summary(self) -> pl.DataFrame:
        return labelled(next(iter(self.tables.values())), self.simulated)

    def html(self, lang: Language = "en") -> str:
        from railcast.report.page import render

        return render(self, lang)

    def save(self, path: str | Path, lang: Language = "en") -> None:
        """By the ending: the page (.html), every table (.xlsx) or the first table (.csv, .parquet)."""
        suffix = report_suffix(path)
        if suffix in PAGE_SUFFIXES:
            write_text(path, self.html(lang))
        elif suffix == ".xlsx":
            self.save_tables(path)
        else:
            write(self.summary, path)

    def save_tables(self, path: str | Path) -> None:
        """Every table and setting behind the page, as one workbook (.xlsx) or a folder of CSV files."""
        tables = {name: labelled(frame, self.simulated) for name, frame in self.tables.items()}
        tables["settings"] = self.settings_table()
        if Path(path).suffix.lower() == ".xlsx":
            return write_workbook(tables, path)
        for name, frame in tables.items():
            write(frame, Path(path) / f"{name}.csv")

    def settings_table(self) -> pl.DataFrame:
        def spelled(value: Any) -> str:
            return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)

        rows = [(name, spelled(value)) for name, value in self.settings.items() if value is not None]
        return pl.DataFrame(rows, schema={"setting": pl.String, "value": pl.String}, orient="row")


@dataclass(frozen=True)
class Demo:
    """What a job's demo made: a forecast short enough to print, a report, and the files it left to copy."""

    forecast: pl.DataFrame
    report: Report
    files: Sequence[Path]
