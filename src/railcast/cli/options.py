"""The options that commands share, so that the same word means the same thing in every job."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from railcast.cli.parameters import Argument, Option
from railcast.errors import InputError
from railcast.files import report_suffix

if TYPE_CHECKING:
    from railcast.tables import Input

File = Annotated[Path, Argument(metavar="FILE", help="CSV, Parquet or Excel file, or a folder or quoted glob of them.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model written by `fit`.")]
ModelOut = Annotated[Path, Option("--out", "-o", metavar="MODEL", help="Where to write the model.")]
Out = Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Write .csv, .parquet or .xlsx; else print.")]
Tables = Annotated[Path | None, Option(metavar="PATH", help="Save every table: a folder, or one .xlsx.")]
ModelName = Annotated[str, Option("--model", metavar="NAME", help="Which model. The default is the best we have.")]
Holidays = Annotated[str | None, Option(metavar="CC", help="Country whose public holidays apply, such as CN.")]
# A command with a parameter `cluster: Cluster` runs inside that cluster; it need not use the value.
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Divide the work over a Dask scheduler's workers.")]
TestFrom = Annotated[str | None, Option(metavar="DATE", help="First day to test on. Default: the latest records.")]
ModelNames = Annotated[list[str] | None, Option("--model", metavar="NAME", help="Compare only these. Repeatable.")]


@dataclass(frozen=True)
class Reading:
    """How to read the files. Call it with a path to get something that a job's functions take."""

    column: Annotated[list[str] | None, Option(metavar="OURS=YOURS", help="Name a column: train=Zugnummer.")] = None
    timezone: Annotated[str | None, Option(metavar="ZONE", help="The railway's zone, such as Europe/Berlin.")] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Encoding of text files, such as big5.")] = None
    date_order: Annotated[Literal["dmy", "mdy"] | None, Option(help="How to read 01/02/2024.")] = None
    decimal: Annotated[Literal["point", "comma"] | None, Option(help="The decimal mark.")] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="Which sheet of a workbook.")] = None

    def __call__(self, path: Any, *, main: bool = True) -> "Input":
        """`main=False` is for a command's side tables, to which `--column` and `--sheet` do not apply."""
        from railcast.tables import Input

        columns, sheet = (pairs(self.column, "--column"), self.sheet) if main else ({}, None)
        return Input(path, columns, self.encoding, self.timezone, self.date_order, self.decimal, sheet)


@dataclass(frozen=True)
class Tuning:
    """`**tuning.keywords` are the `seed` and `settings` of a job's functions."""

    seed: Annotated[int, Option(bounds=(0, 2**31 - 2**20), help="Seed of every random choice.", show_default=False)] = 0
    set: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Change a model setting. Repeatable.")] = None

    @property
    def keywords(self) -> dict[str, Any]:
        return {"seed": self.seed, "settings": pairs(self.set, "--set")}


@dataclass(frozen=True)
class Fitting(Tuning):
    """The options of every `fit`, as keywords of the job's function."""

    model: ModelName = "default"
    holidays: Holidays = None

    @property
    def keywords(self) -> dict[str, Any]:
        return super().keywords | {"model": self.model, "holidays": self.holidays}


@dataclass(frozen=True)
class Studying(Tuning):
    """The options of every `study`. The command runs inside `cluster`, so that is no keyword."""

    test_from: TestFrom = None
    cluster: Cluster = None

    @property
    def keywords(self) -> dict[str, Any]:
        return super().keywords | {"test_from": self.test_from}


@dataclass(frozen=True)
class Backtesting(Studying):
    """The options of every `backtest`."""

    model: ModelNames = None
    holidays: Holidays = None

    @property
    def keywords(self) -> dict[str, Any]:
        return super().keywords | {"models": self.model, "holidays": self.holidays}


@dataclass(frozen=True)
class Reporting:
    out: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Write the page (.html); else print.")] = (
        None
    )
    tables: Tables = None

    def __post_init__(self) -> None:
        # Found now, the slip does not cost the user a long study.
        if self.out:
            report_suffix(self.out)


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    """A repeated `NAME=VALUE` option as a mapping."""
    parts = [text.partition("=") for text in given or []]
    for name, sign, value in parts:
        if not (name and value):
            raise InputError("{option} takes NAME=VALUE, not '{value}'.", option=option, value=name + sign + value)
    return {name.strip(): value.strip() for name, _, value in parts}
