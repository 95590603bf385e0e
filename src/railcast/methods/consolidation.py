"""Merging records that differ by less than a threshold, after Kong et al., with each merged group's span bounded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

CLOCK_MIN = 1440
# Keeps 0.3 - 0.1 from passing for less than 0.2.
ROUNDING = 1e-9
MOST_DECIMALS = 6
# A sort key has 26 bits for the place of up to 67 million records, and 37 of each row's hash.
TIE_SHIFT = 27


@dataclass(frozen=True)
class Attribute:
    """exact: any change matters. clock: minutes after midnight, on a circle. number: changes are binned by size, with
    these lower `bins` edges if given. count: before is compared with after."""

    name: str
    kind: Literal["exact", "clock", "number", "count"]
    bins: tuple[float, ...] = ()

    def change(self, before: pl.Expr, after: pl.Expr) -> pl.Expr:
        """Signed, and on a clock the short way round: 23:55 to 00:05 is +10."""
        return (after - before + CLOCK_MIN / 2) % CLOCK_MIN - CLOCK_MIN / 2 if self.kind == "clock" else after - before


@dataclass(frozen=True)
class Total:
    """How a column is totalled. A mean is weighted by the column in `of`, if any. A ratio is `scale` times the sum of
    the first column in `of` over the sum of the second. `keep` takes the leading record's value."""

    rule: Literal["sum", "mean", "min", "max", "ratio", "keep"]
    of: tuple[str, ...] = ()
    scale: float = 1.0


def group_records(
    records: pl.DataFrame, same: Sequence[str], attributes: Sequence[Attribute], limits: Mapping[str, pl.Expr]
) -> np.ndarray:
    """Each record's group, counted from 0 in an order that does not depend on that of the rows.

    Records of a group agree in `same` and in the exact attributes. In each other attribute any two of them differ by
    less than its limit, so a chain of small changes cannot join records that lie far apart. A missing value matches
    only a missing one.
    """
    graded = [attribute for attribute in attributes if attribute.kind != "exact"]
    values = {a.name: pl.col(a.name) % CLOCK_MIN if a.kind == "clock" else pl.col(a.name) for a in graded}
    # What may not differ divides the records first, so that the other attributes are cut no more than they need.
    fixed = [pl.col(name) for name in (*same, *(a.name for a in attributes if a.kind == "exact"))]
    for name, value in values.items():
        fixed += [value.is_null(), pl.when(limits[name] <= 0).then(value)]
    group = ranks(records.with_columns(_one=0).select("_one", *(part.alias(str(i)) for i, part in enumerate(fixed))))
    for attribute in graded:
        both = records.select(value=values[attribute.name].fill_null(0), limit=limits[attribute.name]).cast(pl.Float64)
        line, limit = both.to_numpy().T
        group = _swept(group, _unwound(group, line) if attribute.kind == "clock" else line, limit)
    return group


def ranks(columns: pl.DataFrame) -> np.ndarray:
    """Each row's place, from 0, among the distinct rows in sorted order."""
    code, room = np.zeros(columns.height, np.int64), 1
    for column in columns:
        distinct, place = _places(column)
        if room * len(distinct) >= 2**62:
            code, room = _dense(code)[1], columns.height
        code, room = code * len(distinct) + place, room * len(distinct)
    return _dense(code)[1]


def _places(column: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct values in order, and each row's place among them. Hashing first leaves little to sort."""
    distinct = column.unique().sort()
    if len(distinct) == 1:
        return distinct, np.zeros(len(column), np.int64)
    places = distinct.to_frame("value").with_row_index()
    found = column.to_frame("value").join(places, on="value", how="left", nulls_equal=True, maintain_order="left")
    return distinct, found["index"].to_numpy()


def _dense(code: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `_places`, for whole numbers from 0."""
    if code.max() > 4 * len(code):
        return np.unique(code, return_inverse=True)
    used = np.zeros(code.max() + 1, bool)
    used[code] = True
    return np.flatnonzero(used), (used.cumsum() - 1)[code]


def _points(group: np.ndarray, value: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct values, the distinct (group, value) pairs as ordered codes, and each record's pair."""
    values, place = _places(pl.Series(value))
    return values.to_numpy(), *_dense(group * len(values) + place)


def _unwound(group: np.ndarray, minutes: np.ndarray) -> np.ndarray:
    """Clock times on a line, by cutting each group's circle at its widest gap."""
    values, points, _ = _points(group, minutes)
    owner, time = points // len(values), values[points % len(values)]
    firsts = np.flatnonzero(np.diff(owner, prepend=-1))
    gap = np.diff(time, prepend=0)
    gap[firsts] = time[firsts] + CLOCK_MIN - np.maximum.reduceat(time, firsts)
    widest = gap == np.maximum.reduceat(gap, firsts)[owner]
    start = np.minimum.reduceat(np.where(widest, time, np.inf), firsts)
    return np.where(minutes < start[group], minutes + CLOCK_MIN, minutes)


def _swept(group: np.ndarray, value: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Divide each group from its lowest value up, which gives the fewest parts whose span is under the limit."""
    values, points, point = _points(group, value)
    reach = np.empty(len(points))
    reach[point] = value + limit * (1 - ROUNDING)
    beyond = np.searchsorted(points, points - points % len(values) + np.searchsorted(values, reach))
    following = np.maximum(beyond, np.arange(1, len(points) + 1)).tolist()
    starts, index, count = bytearray(len(points)), 0, len(points)
    while index < count:
        starts[index], index = 1, following[index]
    return np.cumsum(starts, dtype=np.int64)[point] - 1


def merge_groups(
    records: pl.DataFrame,
    group: np.ndarray,
    totals: Mapping[str, Total],
    weight: str | None = None,
    averaged: Sequence[Attribute] = (),
) -> pl.DataFrame:
    """A row per group, in order. Columns without a total are those of the leading record, which has the most `weight`,
    except that the `averaged` attributes are weighted means."""
    rank = ranks(records.select(-pl.col(weight).fill_null(0))) if weight else np.zeros(records.height, np.int64)
    # The rows' own content breaks ties and fixes the order of addition, so shuffling them changes no digit.
    tie = (records.hash_rows().to_numpy() >> TIE_SHIFT).astype(np.int64)
    order = np.argsort(_dense(group * (rank.max() + 1) + rank)[1] << (64 - TIE_SHIFT) | tie)
    rules = {name: _totalled(records, name, totals.get(name, Total("keep"))) for name in records.columns}
    for attribute in averaged:
        lead = pl.col(attribute.name).first()
        mean = lead + _mean(attribute.change(lead, pl.col(attribute.name)), [weight] if weight else [])
        rules[attribute.name] = mean % CLOCK_MIN if attribute.kind == "clock" else mean
    ordered = records[order].with_columns(_group=pl.Series(group[order]).set_sorted())
    return (
        ordered.group_by("_group", maintain_order=True).agg(r.alias(name) for name, r in rules.items()).drop("_group")
    )


def _totalled(records: pl.DataFrame, name: str, total: Total) -> pl.Expr:
    column = pl.col(name)
    match total.rule:
        case "sum":
            return pl.when(column.count() > 0).then(_without_dust(column.sum(), records[name]))
        case "mean":
            return _mean(column, total.of)
        case "ratio":
            above, below = (pl.col(part).filter(pl.all_horizontal(pl.col(total.of).is_not_null())) for part in total.of)
            return pl.when(below.sum() != 0).then(total.scale * above.sum() / below.sum())
    return {"min": column.min(), "max": column.max(), "keep": column.first()}[total.rule]


def _mean(column: pl.Expr, weights: Sequence[str]) -> pl.Expr:
    if not weights:
        return column.mean()
    weight = pl.col(weights[0]).cast(pl.Float64)
    counted = (weight * column.is_not_null()).sum()
    return pl.when(counted > 0).then((column * weight).sum() / counted).otherwise(column.mean())


def _without_dust(total: pl.Expr, column: pl.Series) -> pl.Expr:
    """A sum to the decimals of its terms: 0.1 and 0.2 make 0.3."""
    if not column.dtype.is_float():
        return total
    exact = (places for places in range(MOST_DECIMALS + 1) if (column.round(places) == column).all())
    return next((total.round(places) for places in exact), total)
