"""The account of one read: how many rows were used, and which were set aside and why."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from railcast.errors import InputError
from railcast.language import Text, log
from railcast.tables.source import Input

# Each row carries where it came from while it is being read: the file's number times ROWS_PER_FILE, plus its row.
ROW = "_row"
ROWS_PER_FILE = 2**32
EXAMPLE_ROWS = 3


@dataclass(frozen=True)
class SetAside:
    reason: Text
    count: int
    first_rows: list[int]


@dataclass
class Account:
    """`files` are those read so far, so the last is the one in hand. `zone` is that of the table's times, if known."""

    input: Input
    files: list[str] = field(default_factory=list)
    rows_read: int = 0
    rows_used: int = 0
    set_asides: list[SetAside] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)
    zone: str | None = None
    semicolons: bool = False

    @property
    def name(self) -> str:
        if len(self.files) > 1:
            return Text("{first} and {count} more", first=self.files[0], count=len(self.files) - 1)
        return self.files[0] if self.files else Text("the table")

    def where(self, row: int) -> str:
        """A row as the user would find it: its number in a spreadsheet, with its file if there are several."""
        file, number = divmod(row, ROWS_PER_FILE)
        return f"{self.files[file]}:{number}" if len(self.files) > 1 else str(number)

    def set_aside(self, frame: pl.DataFrame, bad: pl.Expr | pl.Series, reason: Text) -> pl.DataFrame:
        """`frame` without the rows where `bad` is true, which are counted under `reason`."""
        mask = frame.select(bad).to_series().fill_null(False)
        if not mask.any():
            return frame
        rows = frame[ROW].filter(mask)
        first = rows.unique().sort().head(EXAMPLE_ROWS)
        self.set_asides.append(SetAside(reason, len(rows), first.to_list()))
        return frame.filter(~mask)

    def note(self, template: str, /, **values: Any) -> None:
        """Something the user should know about the table, though no row is lost."""
        self.notes.append(Text(template, **values))

    def error(self, template: str, /, *, row: int | None = None, **values: Any) -> InputError:
        """An error to raise, led by the file and, given a value of ROW, the row."""
        problem = Text(template, **values)
        if row is None:
            return InputError("{file}: {problem}", file=self.name, problem=problem)
        file, number = divmod(row, ROWS_PER_FILE)
        name = self.files[file] if self.files else self.name
        return InputError("{file}, row {row}: {problem}", file=name, row=number, problem=problem)

    def problems(self) -> list[Text]:
        lost = [
            Text(
                "{count:,} set aside: {reason} (first rows: {rows}).",
                count=s.count,
                reason=s.reason,
                rows=[self.where(row) for row in s.first_rows],
            )
            for s in self.set_asides
        ]
        return [*lost, *dict.fromkeys(self.notes)]

    def summary(self) -> Text:
        aside = sum(s.count for s in self.set_asides)
        return Text(
            "{file}: {used:,} rows used, {aside:,} set aside.", file=self.name, used=self.rows_used, aside=aside
        )

    def tell(self) -> None:
        (log.warning if self.problems() else log.info)(self.summary())
        for problem in self.problems():
            log.warning(problem)
