"""`railcast freight simulate`."""

from pathlib import Path
from typing import Annotated

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import Cluster, Reading, Reporting, Tuning
from railcast.cli.output import show_report, show_table
from railcast.cli.parameters import Argument, Option
from railcast.errors import InputError


@command(app.freight)
def simulate(
    network: Annotated[
        Path, Argument(metavar="NETWORK", help="Folder or workbook with stations, sections and plan; or RAS 2020's.")
    ],
    tuning: Tuning,
    reading: Reading,
    plan: Annotated[Path | None, Option(metavar="FILE", help="The plan, if it is not with the network.")] = None,
    days: Annotated[int | None, Option(metavar="N", help="Repeat or cut the plan to so many days.")] = None,
    add: Annotated[Path | None, Option(metavar="FILE", help="What if the trains of this plan also run?")] = None,
    close: Annotated[
        list[str] | None, Option(metavar="STATION", help="What if a siding there is closed? Repeatable.")
    ] = None,
    repeats: Annotated[int, Option(metavar="N", help="Simulations behind a what-if.")] = 30,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="Write the records, or a what-if's page (.html).")
    ] = None,
    tables: Annotated[Path | None, Option(metavar="PATH", help="Save a what-if's tables: a folder or .xlsx.")] = None,
    cluster: Cluster = None,
) -> None:
    """Simulate a plan on its network, or ask what adding trains or closing a siding would change."""
    from railcast.freight import changes, simulating

    sources = reading(network), plan and reading(plan)
    if add is None and not close:
        if tables:
            raise InputError("Name a change: trains to --add, or a siding to --close.")
        return show_table(simulating.simulate(*sources, days=days, **tuning.keywords), out)
    reporting, added = Reporting(out, tables), add and reading(add, main=False)
    report = changes.what_if(*sources, add=added, close=close or (), repeats=repeats, days=days, **tuning.keywords)
    show_report(report, reporting)
