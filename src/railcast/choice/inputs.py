"""What fitting decides about a table: its options, and which columns are inputs, as which numbers."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from railcast.choice import roles
from railcast.choice.cases import MOST_LABELS, Cases
from railcast.errors import InputError
from railcast.language import Text
from railcast.storable import storable
from railcast.tables import Kind
from railcast.tables.schema import header_key

MOST_INPUTS = 200
MOST_CATEGORIES = 20
# Rarer categories, and rarer options where there are many, get no number of their own.
FEWEST_ROWS = 5
# An option added by a what-if question takes after the one named in this column.
LIKE = "_like"


@dataclass(frozen=True)
class InputSettings:
    """`inputs`: the columns to use, by default all. `fares`, `times`: by default, told from the names."""

    inputs: tuple[str, ...] = ()
    fares: tuple[str, ...] = ()
    times: tuple[str, ...] = ()


@storable("choice-term")
@dataclass(frozen=True)
class Term:
    """One number per row: an input's value, 1 for one `category` of it, or with `gap`, 1 where it is missing."""

    input: str
    category: str | None
    gap: bool
    mean: float
    spread: float
    lowest: float
    highest: float

    @property
    def is_number(self) -> bool:
        return self.category is None and not self.gap

    @property
    def name(self) -> str:
        return self.input if self.is_number else f"{self.input}={'?' if self.gap else self.category}"


@storable("choice-inputs")
@dataclass(frozen=True)
class Inputs:
    """options: those with a constant of their own, most chosen first.
    kinds: each input's kind.
    of_options: the inputs that describe an option. The others describe the traveller.
    """

    options: list[str]
    kinds: dict[str, Kind]
    of_options: list[str]
    fares: list[str]
    times: list[str]
    terms: list[Term]

    @property
    def burdens(self) -> list[str]:
        """The inputs that may never raise their option's share."""
        return [name for name in (*self.fares, *self.times) if name in self.of_options]

    def without(self, names: Container[str]) -> Self:
        return replace(
            self,
            kinds={name: kind for name, kind in self.kinds.items() if name not in names},
            of_options=[name for name in self.of_options if name not in names],
            fares=[name for name in self.fares if name not in names],
            times=[name for name in self.times if name not in names],
            terms=[term for term in self.terms if term.input not in names],
        )

    def values(self, cases: Cases) -> pl.DataFrame:
        """The inputs as text and numbers."""
        return _plain(cases.frame, self.kinds)

    def matrix(self, cases: Cases) -> np.ndarray:
        """A column per term. A missing value, or a category without a term, takes the term's mean."""
        values = self.values(cases)
        x = np.empty((cases.frame.height, len(self.terms)), order="F")
        for index, term in enumerate(self.terms):
            known = [other.category for other in self.terms if other.input == term.input and other.category is not None]
            x[:, index] = _term(values[term.input], term.category, term.gap, known).fill_null(term.mean).to_numpy()
        return x

    def codes(self, cases: Cases) -> np.ndarray:
        """Each row's place in `options`, or their count for any other option."""
        names = cases.frame[LIKE if LIKE in cases.frame.columns else "option"]
        codes = names.cast(pl.Enum(self.options), strict=False).to_physical().cast(pl.Int64)
        return codes.fill_null(len(self.options)).to_numpy()

    def membership(self, cases: Cases) -> np.ndarray:
        """A column per option, 1 on its rows. Any other option counts as an equal mix of them all."""
        count = len(self.options)
        return np.hstack([np.eye(count), np.full((count, 1), 1 / count)]).take(self.codes(cases), axis=1).T


def choose_inputs(cases: Cases, settings: InputSettings) -> tuple[Inputs, list[Text]]:
    """The inputs to fit on, and what the user should know about those left out."""
    if (cases.sets.sizes > 1).sum() < 2:
        raise InputError("Fitting needs at least two cases that each had two or more options.")
    kinds = _candidates(cases.kinds, settings)
    values = _plain(cases.frame, kinds)
    numbers = [name for name in kinds if values[name].dtype != pl.String]
    fares, times = (named(names, numbers) for names in (settings.fares, settings.times))
    durations = [name for name in numbers if kinds[name] in ("number", "minutes") and name not in fares + times]
    fares += [name for name in durations if roles.is_fare(name) and not settings.fares]
    times += [name for name in durations if roles.is_time(name) and not settings.times]

    same_case = pl.Series(np.diff(cases.sets.case, prepend=-1) == 0)
    of_options = [
        column.name
        for column in values
        if cases.target is None
        and (column.name in fares + times or (column.ne_missing(column.shift()) & same_case).any())
    ]
    options = _options(cases)
    terms = [term for column in values for term in _terms(column)]
    reasons = {} if settings.inputs else _unfit(cases, values, of_options, options)
    notes = [Text("{column} is not used: {reason}.", column=name, reason=why) for name, why in reasons.items()]
    never_vary = set(kinds) - {term.input for term in terms}
    return Inputs(options, kinds, of_options, fares, times, terms).without({*reasons, *never_vary}), notes


def named(names: tuple[str, ...], columns: list[str]) -> list[str]:
    """The columns that the user named, whatever their case and spacing."""
    by_key = {header_key(column): column for column in columns}
    for name in names:
        if name not in columns and header_key(name) not in by_key:
            raise InputError(
                "'{name}' is not an input that can be used here. Choose from: {known}.", name=name, known=columns
            )
    return list(dict.fromkeys(name if name in columns else by_key[header_key(name)] for name in names))


def twins(inputs: Inputs, x: np.ndarray) -> list[tuple[str, str]]:
    """Pairs of inputs that are one quantity in two units, from their `matrix`."""
    numbers = [index for index, term in enumerate(inputs.terms) if term.is_number]
    if len(x) < 20:
        return []
    correlation = np.atleast_2d(np.corrcoef(x[:, numbers].T)) if numbers else np.empty((0, 0))
    return [
        (inputs.terms[numbers[one]].input, inputs.terms[numbers[other]].input)
        for one, other in combinations(range(len(numbers)), 2)
        if correlation[one, other] > 0.9999
    ]


def _candidates(kinds: dict[str, Kind], settings: InputSettings) -> dict[str, Kind]:
    kinds = {name: kinds[name] for name in named(settings.inputs, list(kinds)) or kinds}
    if len(kinds) > MOST_INPUTS:
        raise InputError(
            "The table has {count} inputs, and the limit is {limit}. Name some with --set inputs=A,B.",
            count=len(kinds),
            limit=MOST_INPUTS,
        )
    return kinds


def _plain(frame: pl.DataFrame, kinds: dict[str, Kind]) -> pl.DataFrame:
    """A date counts as its weekday, and a time as its minute of the day."""

    def plain(name: str, kind: Kind) -> pl.Expr:
        column = pl.col(name)
        if kind == "time":
            column = column.dt.hour().cast(pl.Float64) * 60 + column.dt.minute()
        return column if kind == "text" else (column.dt.weekday() if kind == "date" else column).cast(pl.Float64)

    return frame.select(plain(name, kind) for name, kind in kinds.items())


def _options(cases: Cases) -> list[str]:
    counts = cases.frame.group_by("option").agg(pl.col("chosen").sum(), offers=pl.len())
    counts = counts.sort(["chosen", "offers", "option"], descending=[True, True, False])
    if counts.height > MOST_LABELS:
        counts = counts.filter((pl.col("offers") >= FEWEST_ROWS) | (pl.int_range(pl.len()) == 0))
    return counts["option"].head(MOST_LABELS).to_list()


def _term(column: pl.Series, category: str | None, gap: bool, known: list[str]) -> pl.Series:
    if gap:
        return column.is_null().cast(pl.Float64)
    return column if category is None else (column.cast(pl.Enum(known), strict=False) == category).cast(pl.Float64)


def _terms(column: pl.Series) -> list[Term]:
    """Those that vary. The commonest category comes last, which makes it the logit's base."""
    known: list[str] = []
    if column.dtype == pl.String:
        counts = column.alias("value").drop_nulls().value_counts().filter(pl.col("count") >= FEWEST_ROWS)
        known = counts.sort("count", "value")["value"].tail(MOST_CATEGORIES).to_list()
    shapes = [(category, False) for category in (known if column.dtype == pl.String else [None])]
    terms = []
    for category, gap in [*shapes, (None, True)] if column.has_nulls() else shapes:
        values = _term(column, category, gap, known).drop_nulls().to_numpy()
        if len(values) and values.min() < values.max():
            summary = map(float, (values.mean(), values.std(), values.min(), values.max()))
            terms.append(Term(column.name, category, gap, *summary))
    return terms


def _unfit(cases: Cases, values: pl.DataFrame, of_options: list[str], options: list[str]) -> dict[str, Text]:
    """The columns that would mislead a model, each with the reason."""
    option, reasons = cases.frame["option"], {}

    def fixed_per_option(column: pl.Series, rows: int) -> bool:
        pairs = pl.DataFrame({"option": option, "value": column}).head(rows).unique()
        return pairs.height == pairs["option"].n_unique() <= len(options)

    for column in values:
        if column.name in of_options:
            # The first rows nearly always settle it.
            if fixed_per_option(column, 1_000) and fixed_per_option(column, len(column)):
                reasons[column.name] = Text(
                    "it is fixed for each option, so its effect cannot be told from the option's"
                )
        elif column.dtype == pl.String and (column == option).filter(cases.chosen).sum() > 0.99 * len(cases):
            reasons[column.name] = Text("it names the chosen option")
    return reasons
