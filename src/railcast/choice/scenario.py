"""Changes to the options on offer, as a planner writes them: `Tianjin:fare=-10%`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl

from railcast.choice import roles
from railcast.choice.cases import CASE
from railcast.choice.inputs import LIKE, Inputs, named
from railcast.errors import InputError
from railcast.language import Text

HUB = "hub"
CHANGE = re.compile(r"(?:(?P<option>.+)[:：])?(?P<column>[^:：=]+)=(?P<value>.+)")
AMOUNT = re.compile(r"(?P<sign>[+-]?)(?P<size>\d{1,12}(?:\.\d+)?)(?P<percent>%?)")


@dataclass(frozen=True)
class Change:
    """`option` names an option or a hub, or is None for all."""

    option: str | None
    column: str
    value: str

    @classmethod
    def parse(cls, text: str, columns: list[str]) -> Self:
        parts = CHANGE.fullmatch(text.strip())
        if parts is None:
            raise InputError(
                "Write a change as OPTION:COLUMN=VALUE, such as Tianjin:fare=-10%, not '{change}'.", change=text
            )
        option = parts["option"] and parts["option"].strip()
        return cls(option, named((parts["column"].strip(),), columns)[0], parts["value"].strip())

    def new_value(self, frame: pl.DataFrame, least: float | None) -> pl.Expr:
        """`+30` and `-10%` move the value; `450` replaces it; `80%` takes that share of it."""
        old = pl.col(self.column)
        if frame[self.column].dtype == pl.String:
            return pl.lit(self.value)
        amount = AMOUNT.fullmatch(self.value.replace("−", "-").replace("％", "%").replace(" ", ""))
        if amount is None:
            raise InputError(
                "{column} cannot be changed by '{value}'. Write +30, -10% or 450.", column=self.column, value=self.value
            )
        size = float(amount["sign"] + amount["size"])
        step = old * size / 100 if amount["percent"] else pl.lit(size)
        return (old + step if amount["sign"] else step).clip(least)


def apply(
    frame: pl.DataFrame, inputs: Inputs, changes: Sequence[str], add: Mapping[str, str], remove: Sequence[str]
) -> tuple[pl.DataFrame, list[Text]]:
    """The offers after additions, then changes, then removals, and what else changed along with them."""
    frame = _with_copies(frame, add) if add else frame
    totals = [name for name in inputs.kinds if roles.is_total_time(name)][:1]
    numbers = [name for name, dtype in frame.schema.items() if dtype == pl.Float64]
    parts = [name for total in totals for name in numbers if roles.is_part_of(name, total)]
    changeable = [name for name, kind in inputs.kinds.items() if kind not in ("time", "date") and name in frame.columns]
    parsed = [Change.parse(text, list(dict.fromkeys(changeable + parts))) for text in changes]
    notes = []
    for change in parsed:
        known = [term.category for term in inputs.terms if term.input == change.column and term.category is not None]
        if inputs.kinds.get(change.column) == "text" and change.value not in known:
            raise InputError(
                "The model knows no {column} '{value}'. Choose from: {known}.",
                column=change.column,
                value=change.value,
                known=known,
            )
        old = pl.col(change.column)
        new = change.new_value(frame, 0 if change.column in inputs.fares + inputs.times + parts else None)
        new = pl.when(_rows_of(frame, change.option)).then(new).otherwise(old)
        moved = {change.column: new}
        set_by_hand = {other.column for other in parsed if other.option in (change.option, None)}
        if change.column in parts and totals[0] not in set_by_hand:
            moved[totals[0]] = pl.col(totals[0]) + (new - old).fill_null(0)
            notes.append(
                Text("{total} includes {part}, so it moves by the same amount.", total=totals[0], part=change.column)
            )
        frame = frame.with_columns(**moved)
    for option in dict.fromkeys(remove):
        frame = frame.filter(~_rows_of(frame, option))
    if frame.is_empty():
        raise InputError("No option is left to choose.")
    return frame, list(dict.fromkeys(notes))


def _with_copies(frame: pl.DataFrame, add: Mapping[str, str]) -> pl.DataFrame:
    frame = frame.with_columns(pl.col("option").alias(LIKE))
    copies = []
    for new, like in add.items():
        if new in frame["option"]:
            raise InputError("There is already an option '{name}'. Give the new one another name.", name=new)
        copies.append(frame.filter(_rows_of(frame.drop(HUB, strict=False), like)).with_columns(option=pl.lit(new)))
    return pl.concat([frame, *copies]).sort(CASE, maintain_order=True)


def _rows_of(frame: pl.DataFrame, name: str | None) -> pl.Expr:
    if name is None:
        return pl.lit(True)
    columns = [column for column in ("option", HUB) if frame.schema.get(column) == pl.String]
    for column in columns:
        if name in frame[column]:
            return pl.col(column).eq_missing(name)
    known = frame[columns[-1]].drop_nulls().unique(maintain_order=True).head(20).to_list()
    raise InputError("There is no option '{name}'. Choose from: {known}.", name=name, known=known)
