"""Any table made ready to consolidate: its columns' roles, how each is totalled, and its pairs of versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from railcast.errors import InputError
from railcast.methods.consolidation import Attribute, Total, ranks
from railcast.methods.thresholds import successive_pairs
from railcast.tables import ROW, Account, Column, Schema, Source, read
from railcast.tables.account import ROWS_PER_FILE
from railcast.tables.kinds import infer_kind, typed
from railcast.tables.schema import Kind, header_key
from railcast.tables.train_days import TRAIN_DAYS

KINDS = ("exact", "clock", "number", "count")
READ_AS: dict[str, Kind] = {"exact": "text", "clock": "clock", "number": "number", "count": "integer"}
# What a column that goes by one of the train-days table's names is taken for.
KNOWN_KINDS = {"departure": "clock", "arrival": "clock", "stops": "count", "origin": "exact", "destination": "exact"}
OWN_COLUMNS = ("record", "records_merged", "source_row", "source_file")


@dataclass(frozen=True)
class Layout:
    """The roles of a table's columns, in the user's words. With no `key` it is a train-days table.

    key: what makes records the same unit, such as `train`.
    attributes: names, or names with a kind: exact, clock, number, count, or the lower edges of bins.
    outcome: the column whose changes decide the thresholds.
    totals: for each other numeric column: sum, mean, mean:WEIGHT, min, max, keep, or a ratio as ABOVE/BELOW.
    by: the column of classes, each of which gets its own thresholds.
    weight: how much each record counts, such as the days it ran.
    order: a date or number that puts a unit's versions in order.
    """

    key: Sequence[str] | str = ()
    attributes: Sequence[str] | Mapping[str, Any] | str = ()
    outcome: str | None = None
    totals: Mapping[str, str] | None = None
    by: str | None = None
    weight: str | None = None
    order: str | None = None


@dataclass(frozen=True)
class Records:
    """`origins` has a row per source row: where it stood, and `index`, its record's position in `frame`.

    `observed` gives the pairs of versions, with their `class`, where they do not simply follow from the records.
    """

    frame: pl.DataFrame
    key: list[str]
    attributes: list[Attribute]
    totals: dict[str, Total]
    origins: pl.DataFrame
    simulated: bool
    outcome: str | None = None
    by: str | None = None
    weight: str | None = None
    order: str | None = None
    observed: pl.DataFrame | None = None

    @property
    def same(self) -> list[str]:
        return list(dict.fromkeys([*self.key, *filter(None, [self.by])]))

    @property
    def graded(self) -> list[Attribute]:
        return [attribute for attribute in self.attributes if attribute.kind != "exact"]

    def pairs(self, classes: pl.Series) -> pl.DataFrame:
        """Each unit's successive versions. With no `order` they follow one another by their attributes."""
        if self.observed is not None:
            return self.observed
        assert self.outcome is not None
        # Our own names for the columns, so that none of the user's can clash with those of the pairs.
        own = {a.name: f"_{index}" for index, a in enumerate(self.attributes)}
        unit = pl.Series("_unit", ranks(self.frame.select(self.same)))
        place = ranks(self.frame.select(unit, *filter(None, [self.order])))
        if place.max() + 1 < len(place):
            place = ranks(self.frame.select(pl.Series("_place", place), *own, self.outcome))
        rows = self.frame.select(
            *(pl.col(name).alias(ours) for name, ours in own.items()),
            classes.alias("class"),
            unit=unit,
            outcome=pl.col(self.outcome),
        )[place.argsort()]
        pairs = successive_pairs(rows, ["unit"], [replace(a, name=own[a.name]) for a in self.attributes], "outcome")
        theirs = pl.col("attribute").replace({ours: name for name, ours in own.items()})
        return pairs.select("class", theirs, "change", "before", "after")


def known_as(header: str) -> str | None:
    """The column of the train-days table that goes by this name."""
    keys = {header_key(name): column.name for column in TRAIN_DAYS.columns for name in (column.name, *column.aliases)}
    return keys.get(header_key(header))


def with_origin(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A reading step that keeps where each row stood."""
    frame = frame.with_columns(source_row=pl.col(ROW) % ROWS_PER_FILE)
    if len(account.files) < 2:
        return frame
    return frame.with_columns(source_file=pl.Series(account.files).gather(frame[ROW] // ROWS_PER_FILE))


def read_records(source: Source, layout: Layout) -> Records:
    key = [layout.key] if isinstance(layout.key, str) else list(layout.key)
    given = [layout.attributes] if isinstance(layout.attributes, str) else layout.attributes
    kinds = dict(given) if isinstance(given, Mapping) else dict.fromkeys(given)
    if not key or not kinds:
        raise InputError("Name both the key and the attributes, as in --key train --attribute departure.")
    attributes = {name: _attribute(name, kind) for name, kind in kinds.items()}
    totals = {name: parse_total(name, rule, layout.weight) for name, rule in (layout.totals or {}).items()}
    _refuse_double_roles([*key, *kinds], [*totals, *filter(None, [layout.outcome, layout.weight, layout.order])])

    table = read(source, _schema(layout, key, attributes, totals))
    origins = table.frame.select("^source_(row|file)$").with_row_index()
    leading = list(dict.fromkeys(filter(None, [*key, layout.by, layout.order, *kinds, layout.weight])))
    frame = table.frame.select(*leading, pl.exclude(*leading, *OWN_COLUMNS))
    settled = [attribute for attribute in attributes.values() if attribute]
    if layout.weight and (frame[layout.weight] < 0).any():
        raise table.account.error("the weight {column} cannot be negative.", column=layout.weight)
    usual = {
        layout.outcome: parse_total("", "mean", layout.weight),
        layout.weight: Total("sum"),
        layout.order: Total("min"),
    }
    totals = {name: total for name, total in usual.items() if name} | totals
    totals = {name: in_own_unit(frame, name, total) for name, total in totals.items()}
    others = [column for column in frame if column.name not in (*key, *kinds, *totals, layout.by)]
    # A number left as the leading record's would quietly lose the rest of its total.
    untotalled = [column.name for column in others if infer_kind(column) == "number"]
    if untotalled:
        raise table.account.error(
            "say how to total {columns}, as in --total {first}=sum (or mean, min, max, keep, ABOVE/BELOW).",
            columns=untotalled,
            first=untotalled[0],
        )
    roles = (layout.outcome, layout.by, layout.weight, layout.order)
    return Records(whole_numbers(frame, totals), key, settled, totals, origins, table.simulated, *roles)


def parse_total(name: str, rule: str, weight: str | None) -> Total:
    word, _, by = (part.strip() for part in rule.partition(":"))
    above, slash, below = (part.strip() for part in rule.partition("/"))
    if word == "mean":
        return Total("mean", tuple(filter(None, [by or weight])))
    if rule.strip() in ("sum", "min", "max", "keep"):
        return Total(word)  # type: ignore[arg-type]
    if slash and above and below and above != below:
        return Total("ratio", (above, below))
    raise InputError(
        "{column} cannot be totalled by '{rule}'. Choose from: sum, mean, mean:WEIGHT, min, max, keep, ABOVE/BELOW.",
        column=name,
        rule=rule,
    )


def numeric_columns(totals: Mapping[str, Total]) -> list[Column]:
    names = [name for name, total in totals.items() if total.rule in ("sum", "mean", "ratio")]
    return [Column(name, "number", filled=False) for name in (*names, *(n for t in totals.values() for n in t.of))]


def whole_numbers(frame: pl.DataFrame, totals: Mapping[str, Total]) -> pl.DataFrame:
    """Counts as integers, which add up exactly and are written without a decimal point."""
    floats = [frame[name] for name, total in totals.items() if total.rule not in ("mean", "ratio")]
    whole = [c for c in floats if c.dtype.is_float() and ((c == c.floor()) & (c.abs() < 2**53 / frame.height)).all()]
    return frame.with_columns(column.cast(pl.Int64) for column in whole)


def _attribute(name: str, kind: Any) -> Attribute | None:
    """None where only the values can tell the kind."""
    known: Any = KNOWN_KINDS.get(known_as(name) or "")
    if kind is None or kind in KINDS:
        return Attribute(name, kind or known) if kind or known else None
    try:
        edges = sorted({0.0, *map(float, kind.split(",") if isinstance(kind, str) else kind)})
    except (TypeError, ValueError):
        edges = []
    if len(edges) < 2 or not all(0 <= edge < float("inf") for edge in edges):
        raise InputError(
            "The attribute {column} cannot be '{kind}'. Choose from: {known}, or bin edges such as 0,5,15,30.",
            column=name,
            kind=kind,
            known=KINDS,
        )
    return Attribute(name, "clock" if known == "clock" else "number", tuple(edges))


def _refuse_double_roles(describing: list[str], totalled: list[str]) -> None:
    for name in describing + totalled:
        if name in OWN_COLUMNS:
            raise InputError("The result has its own column {column}. Rename yours with --column.", column=name)
        if name in describing and (describing.count(name) > 1 or name in totalled):
            raise InputError("The column {column} is named for two roles. Give it one.", column=name)


def _schema(
    layout: Layout, key: list[str], attributes: dict[str, Attribute | None], totals: dict[str, Total]
) -> Schema:
    """The named columns. Reading fills in the `attributes` whose kind only their values can tell."""
    columns = [Column(name, "text", filled=False) for name in (*totals, *attributes, layout.order, layout.by) if name]
    columns += [Column(name, READ_AS[a.kind], filled=False) for name, a in attributes.items() if a]
    columns += [Column(name, "number", filled=False) for name in (layout.outcome, layout.weight) if name]
    schema = Schema("records", ()).with_columns(*(Column(name, "text") for name in key))
    schema = schema.with_columns(*(c for c in (*columns, *numeric_columns(totals)) if c.name not in key))
    ranked = [name for name, total in totals.items() if total.rule in ("min", "max")]
    unknown = [name for name, attribute in attributes.items() if attribute is None]

    def finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
        for name in set(OWN_COLUMNS) & set(frame.columns):
            frame = frame.rename({name: f"{name}_original"})
        kinds = {name: infer_kind(frame[name]) for name in (*ranked, *unknown, *filter(None, [layout.order]))}
        frame = typed(frame, kinds, account)
        for name in unknown:
            kind = kinds[name]
            attributes[name] = Attribute(
                name, "clock" if kind == "minutes" else "number" if kind == "number" else "exact"
            )
        return with_origin(frame, account)

    return replace(schema, finish=finish)


def in_own_unit(frame: pl.DataFrame, name: str, total: Total) -> Total:
    """A ratio stays in the unit that the file has it in, such as percent."""
    if total.rule != "ratio":
        return total
    factor = frame.select((pl.col(name) * pl.col(total.of[1]) / pl.col(total.of[0])).fill_nan(None).median()).item()
    for scale in (1.0, 100.0, 1000.0):
        if factor is None or 0.9 < factor / scale < 1.1:
            return replace(total, scale=scale)
    raise InputError(
        "{column} is not {above} over {below} in this table.", column=name, above=total.of[0], below=total.of[1]
    )
