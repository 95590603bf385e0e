"""`railcast check`."""

from typing import Annotated

from railcast.cli import app
from railcast.cli.options import File, Out, Reading
from railcast.cli.output import print_table, show_table
from railcast.cli.parameters import Option
from railcast.language import Text, say, spoken_language

TableName = Annotated[str | None, Option(metavar="NAME", help="Read it as this table, such as runs or series.")]


@app.command(app.root)
def check(file: File, reading: Reading, table: TableName = None, out: Out = None) -> None:
    """Which table is this file, and what is wrong with it?"""
    import railcast

    found = railcast.check(reading(file), table)
    for line in [*found.facts, *(found.problems or [Text("No problems found.")])]:
        print(say(line, spoken_language.get()))
    if out:
        show_table(found.columns, out)
    else:
        print()
        print_table(found.columns)
