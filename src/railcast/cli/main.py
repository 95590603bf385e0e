"""The `railcast` program."""

import io
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from railcast import __version__
from railcast.cli.app import root

# Each registers its commands when imported, and the help lists them in this order.
COMMANDS = (
    "check", "delay", "delay_analysis", "freight", "freight_simulate", "loadings", "occupancy", "choice", "feeds",
    "demo", "serve",
)  # fmt: skip
for _name in COMMANDS:
    import_module(f"railcast.cli.{_name}")


def _version(asked: bool) -> None:
    if asked:
        print(f"railcast {__version__}")
        raise typer.Exit


@root.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ["RAILCAST_OWN_PROCESS"] = "1"
    # Spinning threads make LightGBM many times slower as soon as another program shares the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe would otherwise take the local code page, which may lack Chinese.
            stream.reconfigure(encoding="utf-8")
    # Windows leaves globs to the program; ours are expanded by the reader, as one table.
    root(prog_name="railcast", windows_expand_args=False)
