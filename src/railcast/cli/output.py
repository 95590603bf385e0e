"""Where results go: a file, a readable table in the terminal, or CSV when piped."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from railcast.cli.options import Reporting
from railcast.language import Text, heading, log, say, spoken_language

if TYPE_CHECKING:
    import polars as pl

    from railcast.report import Report
    from railcast.store import Model

TERMINAL_ROWS = 200
SIMULATED = Text("These results come from simulated data.")


def show_table(frame: "pl.DataFrame", out: Path | None = None) -> None:
    from railcast.tables.writer import csv_bytes, write

    if "simulated" in frame.columns:
        log.info(SIMULATED)
    if out is not None:
        write(frame, out)
        log.info(Text("Wrote {rows:,} rows to {path}.", rows=frame.height, path=out))
    elif sys.stdout.isatty():
        print_table(frame)
    else:
        sys.stdout.buffer.write(csv_bytes(frame))
        sys.stdout.flush()


def show_report(report: "Report", reporting: Reporting) -> None:
    """Findings go to standard error, so that a pipe gets the first table alone."""
    for finding in report.findings:
        log.info(finding)
    if reporting.out is None:
        show_table(report.summary)
    else:
        if report.simulated:
            log.info(SIMULATED)
        report.save(reporting.out, spoken_language.get())
        wrote(reporting.out)
    if reporting.tables is not None:
        report.save_tables(reporting.tables)
        wrote(reporting.tables)


def save_model(model: "Model", out: Path) -> None:
    model.save(out)
    log.info(Text("Fitted the {model} model on {rows:,} rows.", model=model.about.name, rows=model.about.rows))
    wrote(out)


def wrote(path: Path) -> None:
    log.info(Text("Wrote {path}.", path=path))


def print_table(frame: "pl.DataFrame") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text as Literally

    from railcast.report.cells import written

    def literally(text: str) -> Literally:
        return Literally("".join(letter if letter.isprintable() else " " for letter in text))

    lang, shown = spoken_language.get(), frame.drop("simulated", strict=False).head(TERMINAL_ROWS)
    shown = shown.drop(column.name for column in shown if len(column) and column.null_count() == len(column))
    rows = written(shown, lang)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for column in shown:
        # A heading of several words stands on several lines, which keeps wide tables on the screen.
        title = "\n".join(literally(heading(column.name, lang)).plain.replace("（", " （").split())
        table.add_column(Literally(title), justify="right" if column.dtype.is_numeric() else "left", no_wrap=True)
    for row in rows:
        table.add_row(*map(literally, row))
    Console(width=10_000).print(table)
    if frame.height > shown.height:
        print(say(Text("… and {rows:,} more rows. Add -o FILE for all.", rows=frame.height - shown.height), lang))
