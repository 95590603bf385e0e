"""Either shape of input as cases: a row per option on offer, with each case's rows together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.language import notify
from railcast.methods.choice_sets import ChoiceSets
from railcast.tables import Kind, Source, read
from railcast.tables.choices import CHOICES, bookings

# A whole number that is the same on all rows of a case, and each row's place in the table that it came from.
CASE, PLACE = "_case", "_place"
DAY_OFF = "day_off"
MOST_LABELS = 50
RESERVED = ("case", "person", "date")


@dataclass(frozen=True)
class Cases:
    """`frame` has case, option, the inputs and, where known, chosen, person and date.

    kinds: of the columns that can be inputs.
    target: the column of a bookings table that held the chosen label, or None for a choices table.
    """

    frame: pl.DataFrame
    kinds: dict[str, Kind]
    target: str | None = None
    holidays: str | None = None
    simulated: bool = False

    @cached_property
    def sets(self) -> ChoiceSets:
        return ChoiceSets.of(self.frame[CASE].to_numpy())

    @cached_property
    def chosen(self) -> np.ndarray:
        return self.frame["chosen"].to_numpy()

    @cached_property
    def people(self) -> np.ndarray:
        """A number from 0 for each case's person. A case with no person is a person of its own."""
        if "person" not in self.frame.columns and self.target is None:
            return np.arange(len(self))
        first = self.frame[self.sets.starts]
        own = "case " + pl.col("case")
        names = first.select(pl.coalesce("person", own) if "person" in first.columns else own).to_series()
        return names.cast(pl.Enum(names.unique(maintain_order=True))).to_physical().to_numpy().astype(int)

    def __len__(self) -> int:
        return len(self.sets)

    def only(self, cases: np.ndarray) -> Self:
        """The cases where the mask is true."""
        return replace(self, frame=self.frame.filter(cases[self.sets.case]))

    def in_order(self) -> Self:
        """Sorted by name, so that random draws do not depend on the order of the file."""
        frame = self.frame.sort("case", CASE, "option")
        return replace(self, frame=frame.with_columns(pl.col(CASE).rle_id()))

    def at_most(self, count: int, seed: int) -> Self:
        """A random sample of so many cases, if there are more."""
        return self if len(self) <= count else self.only(np.random.default_rng(seed).permutation(len(self)) < count)

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each case's fold. A person's cases share one, unless there is only one person."""
        groups = self.people if self.people.max() else np.arange(len(self))
        return (np.random.default_rng(seed).permutation(groups.max() + 1) % count)[groups]


def read_cases(source: Source, target: str | None = None, holidays: str | None = None) -> Cases:
    """A choices table with its outcomes or, given `target`, a bookings table."""
    if target is not None and (target in RESERVED or not target.strip()):
        raise InputError("--target must name the column that holds the chosen label, not '{target}'.", target=target)
    table = read(source, CHOICES if target is None else bookings(target))
    frame = on_offer(table.frame) if target is None else _bookings_as_choices(table.frame, target)
    kinds = {name: kind for name, kind in table.further.items() if name not in ("option", "chosen")}
    if holidays and "date" in frame.columns:
        return Cases(with_day_off(frame, holidays), kinds | {DAY_OFF: "flag"}, target, holidays, table.simulated)
    if holidays:
        notify("--holidays has no effect: the table has no date column.")
    return Cases(frame, kinds, target, None, table.simulated)


def _bookings_as_choices(frame: pl.DataFrame, target: str) -> pl.DataFrame:
    labels = frame[target].unique().sort()
    if len(labels) > MOST_LABELS:
        raise InputError(
            "The column {target} holds {count:,} different labels, and the limit is {limit}. Is it the right --target?",
            target=target,
            count=len(labels),
            limit=MOST_LABELS,
        )
    rows = with_every_option(frame.rename({target: "_label"}), labels.to_list())
    return rows.with_columns(chosen=pl.col("option") == pl.col("_label"))


def with_day_off(frame: pl.DataFrame, country: str) -> pl.DataFrame:
    from railcast.methods.calendar import calendar

    days = calendar(frame["date"].drop_nulls(), country).select("date", DAY_OFF)
    return frame.drop(DAY_OFF, strict=False).join(days, on="date", how="left", maintain_order="left")


def on_offer(frame: pl.DataFrame) -> pl.DataFrame:
    """The available rows of a choices table, with each case's rows together."""
    frame = frame.with_row_index(PLACE)
    if "available" in frame.columns:
        frame = frame.filter("available")
    frame = frame.with_columns(pl.col("case").rle_id().alias(CASE))
    runs = frame["case"].filter(frame[CASE].diff().fill_null(1) != 0)
    if runs.n_unique() == len(runs):
        return frame
    return frame.with_columns(pl.col(PLACE).min().over("case").alias(CASE)).sort(CASE, maintain_order=True)


def with_every_option(travellers: pl.DataFrame, options: Sequence[str]) -> pl.DataFrame:
    """Bookings as choices: each traveller once for each option."""
    each = travellers.drop("option", strict=False).with_row_index(CASE)
    return each.join(pl.DataFrame({"option": options}), how="cross", maintain_order="left_right").with_row_index(PLACE)
