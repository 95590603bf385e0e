"""`railcast demo`: each job on simulated data."""

import logging
from importlib import import_module
from pathlib import Path
from typing import Annotated

import click

from railcast.cli import app
from railcast.cli.output import print_table, wrote
from railcast.cli.parameters import Option
from railcast.language import Text, log, spoken_language

FOLDER = Path("railcast-demo")
Folder = Annotated[Path, Option("--out", "-o", metavar="FOLDER", help="Where to leave the files.")]


def _run(job: str, folder: Path) -> None:
    log.warning(Text("This demo runs on simulated data: it describes no real railway."))
    # The account of rows that the demo itself has just made would only be noise.
    level = log.level
    log.setLevel(logging.WARNING)
    made = import_module(f"railcast.{job}").demo(folder)
    log.setLevel(level)
    print_table(made.forecast)
    for finding in made.report.findings:
        log.info(finding)
    page = folder / f"{job}-report.html"
    made.report.save(page, spoken_language.get())
    for path in (*made.files, page):
        wrote(path)


def _register(job: str) -> None:
    def run(out: Folder = FOLDER) -> None:
        _run(job, out)

    run.__doc__ = app.JOBS[job].help
    app.command(app.demo, job)(run)


def _default(out: Folder = FOLDER) -> None:
    context = click.get_current_context()
    if context.invoked_subcommand is None:
        _run("delay", out)
    else:
        # Options given before the job's name still count.
        context.default_map = {context.invoked_subcommand: context.params}


app.demo.callback, app.demo.params = app.with_shared_options(_default)
for _job in app.JOBS:
    _register(_job)
