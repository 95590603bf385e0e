"""The `railcast` program."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module

import click

from railcast import __version__
from railcast.cli.app import JOBS, root

YOUNG_OBJECTS = 100_000
LONG_RUNNING = {"serve", "collect"}
# Each registers its commands when imported. A job's are in the modules whose names begin with the job's.
COMMANDS = (
    "check", "delay", "delay_analysis", "freight", "freight_simulate", "loadings", "occupancy", "choice", "feeds",
    "demo", "serve",
)  # fmt: skip

click.version_option(__version__, message="railcast %(version)s", help="Show the version.")(root)


def program(first_word: str = "") -> click.Group:
    """The commands. If `first_word` is a job, the other jobs' need not be loaded."""
    for name in COMMANDS:
        if first_word not in JOBS or name.startswith(first_word):
            import_module(f"railcast.cli.{name}")
    return root


def main() -> None:
    os.environ["RAILCAST_OWN_PROCESS"] = "1"
    # Spinning threads make LightGBM many times slower as soon as another program shares the cores.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    # Collecting garbage among the libraries' own objects, as they load and at exit, takes a fifth of a short command.
    if not LONG_RUNNING.intersection(sys.argv[1:3]):
        gc.set_threshold(YOUNG_OBJECTS)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe would otherwise take the local code page, which may lack Chinese.
            stream.reconfigure(encoding="utf-8")
    # Windows leaves globs to the program; ours are expanded by the reader, as one table.
    program(*sys.argv[1:2])(prog_name="railcast", windows_expand_args=False)
