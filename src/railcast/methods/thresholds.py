"""How large a change must be before it moves an outcome: the procedure of Kong et al., and its evidence.

It works on pairs: a row for one unit before and after a revision, with `attribute` (the one that changed, or null if
none did), `change` (signed) and the outcome `before` and `after`. If a common trend has been taken out of those,
`raw_before` and `raw_after` let the control show it.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from railcast.methods import anova
from railcast.methods.consolidation import ROUNDING, Attribute
from railcast.settings import setting

CLOCK_BINS_MIN = (0, 10, 20, 30, 60, 90, 120)
BINS = 7
Row = dict[str, Any]


@dataclass(frozen=True)
class Settings:
    """`least_pairs`: a bin with fewer is not tested. `tolerance`: the effect, as a share of the mean outcome, that a
    bin's interval must rule out before "not significant" is taken for "no effect"."""

    alpha: float = setting(0.05, 1e-9, 0.5)
    correlation: float = setting(0.3, 0, 1)
    least_pairs: int = setting(20, 3)
    tolerance: float = setting(0.05, 0)


@dataclass(frozen=True)
class Finding:
    """Changes smaller than `threshold` do not matter. `basis` says why:

    correlated, control: even the smallest changes move the outcome.
    differs: a bin or test shows an effect from there on.
    tested: none does, as far as the data reaches.
    thin: there are too few pairs to tell.
    """

    threshold: float
    basis: str
    correlation: float | None = None
    bins: list[Row] = field(default_factory=list)
    tests: list[Row] = field(default_factory=list)


def successive_pairs(
    records: pl.DataFrame, same: Sequence[str], attributes: Sequence[Attribute], outcome: str
) -> pl.DataFrame:
    """The pairs among neighbouring rows that agree in `same` and differ in at most one attribute, not an exact one.

    Every column of the later row is kept.
    """
    graded = [attribute for attribute in attributes if attribute.kind != "exact"]
    fixed = [*same, *(attribute.name for attribute in attributes if attribute.kind == "exact")]
    changes = [
        pl.when(pl.col(a.name).eq_missing(pl.col(a.name).shift()))
        .then(0.0)
        .otherwise(a.change(pl.col(a.name).shift(), pl.col(a.name)))
        for a in graded
    ]
    names = [pl.when(change != 0).then(pl.lit(a.name)) for a, change in zip(graded, changes, strict=True)]
    comparable = pl.all_horizontal(
        True, *(pl.col(name).eq_missing(pl.col(name).shift()) for name in fixed), *(c.is_not_null() for c in changes)
    )
    pairs = records.with_columns(
        attribute=pl.coalesce(*names, pl.lit(None, pl.String)),
        change=pl.sum_horizontal(0.0, *changes),
        before=pl.col(outcome).shift(),
        after=pl.col(outcome),
        comparable=comparable & (pl.sum_horizontal(0, *(change != 0 for change in changes)) <= 1),
    )
    return pairs.filter("comparable").drop("comparable").drop_nulls(["before", "after"])


def check_control(pairs: pl.DataFrame, settings: Settings) -> Row | None:
    """Before against after for the unchanged units, which should show no effect. None if they are too few."""
    unchanged = pairs.filter(pl.col("attribute").is_null())
    if "raw_before" in pairs.columns:
        unchanged = unchanged.select(before="raw_before", after="raw_after")
    before, after = _outcomes(unchanged)
    if len(before) < settings.least_pairs:
        return None
    test, effect = anova.one_way([before, after], settings.alpha), anova.mean_effect(after - before, settings.alpha)
    return {"pairs": len(before)} | asdict(effect) | asdict(test)


def find_threshold(pairs: pl.DataFrame, attribute: Attribute, settings: Settings) -> Finding:
    """From one class's pairs. Whatever the unchanged units gained or lost is taken off every pair first."""
    control = np.subtract(*_outcomes(pairs.filter(pl.col("attribute").is_null()))[::-1])
    control = control if len(control) >= settings.least_pairs else control[:0]
    tide = control.mean() if len(control) else 0.0
    changed = pairs.filter(pl.col("attribute") == attribute.name)
    change, (before, after) = changed["change"].to_numpy(), _outcomes(changed)
    if not len(change):
        return Finding(0, "thin")
    margin = settings.tolerance * float(np.abs(before).mean())
    if attribute.kind == "count":
        return _before_against_after(change, before, after - tide, margin, settings)
    size, response = np.abs(change), np.abs(after - tide - before)
    edges = np.array(attribute.bins or (CLOCK_BINS_MIN if attribute.kind == "clock" else _even_bins(size)), float)
    return _by_bins(size, response, np.abs(control - tide), edges, margin, settings)


def _outcomes(pairs: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return pairs["before"].to_numpy(), pairs["after"].to_numpy()


def _even_bins(size: np.ndarray) -> list[float]:
    """Lower edges that share the changes out about evenly, to two figures."""
    edges = np.quantile(size, np.arange(1, BINS) / BINS, method="higher")
    return [0, *sorted(edge for edge in {float(f"{edge:.2g}") for edge in edges} if edge > size.min())]


def _before_against_after(
    change: np.ndarray, before: np.ndarray, after: np.ndarray, margin: float, settings: Settings
) -> Finding:
    """Each pair is turned to run from the lower count to the higher, or gains and losses would cancel."""
    row: Row = {"bin_from": float(np.abs(change).min()), "bin_to": float(np.abs(change).max()), "pairs": len(change)}
    if len(change) < settings.least_pairs:
        return Finding(0, "thin", bins=[row | {"verdict": "thin"}])
    fewer, more = np.where(change > 0, before, after), np.where(change > 0, after, before)
    test, effect = anova.one_way([fewer, more], settings.alpha), anova.mean_effect(more - fewer, settings.alpha)
    # Differences between units drown the effect in the ANOVA, so the paired interval may also show it.
    verdict = _verdict(test.p_value < settings.alpha or effect.clear, effect, margin)
    row |= asdict(effect) | {"response": float(np.abs(more - fewer).mean()), "verdict": verdict}
    threshold, basis = (row["bin_to"] + 1, "tested") if verdict == "alike" else (0, verdict)
    return Finding(threshold, basis, bins=[row], tests=[row | asdict(test)])


def _verdict(differs: bool, effect: anova.Effect, margin: float) -> str:
    return "differs" if differs else "alike" if effect.reach <= margin else "thin"


def _by_bins(
    size: np.ndarray, response: np.ndarray, control: np.ndarray, edges: np.ndarray, margin: float, settings: Settings
) -> Finding:
    """`response` is how far the outcome moved, up or down: a retiming may help or harm."""
    which = np.searchsorted(edges, size * (1 + ROUNDING), side="right") - 1
    groups = [response[which == index] for index in range(len(edges))]
    tops = [*edges[1:].tolist(), max(float(size.max()), edges[-1])]
    rows: list[Row] = [
        {"bin_from": low, "bin_to": top, "pairs": len(group), "verdict": "thin"}
        | ({"response": float(group.mean())} if len(group) else {})
        for low, top, group in zip(edges.tolist(), tops, groups, strict=True)
    ]
    # Where timetables move only in coarse steps, the first bin is the lowest that holds anything.
    first = int(which.min())
    finding = Finding(0, "thin", anova.correlation(size[which == first], groups[first]), rows)
    if len(groups[first]) < settings.least_pairs:
        return finding
    rows[first]["verdict"] = "reference"
    for row, group in zip(rows[first + 1 :], groups[first + 1 :], strict=True):
        if len(group) >= settings.least_pairs:
            finding.tests.append(_compare(row, groups[first], group, margin, settings))
    if (finding.correlation or 0) >= settings.correlation:
        return replace(finding, basis="correlated")
    if len(control):
        # The bins cannot show an effect that the first one shares with all the others.
        effect = anova.difference(control, groups[first], settings.alpha)
        rows[first] |= asdict(effect)
        if effect.effect_low > 0 and effect.effect > margin / 2:
            return replace(finding, basis="control")
    elif first:
        return finding
    return _first_that_differs(finding, [(row, size[which == i]) for i, row in enumerate(rows) if i >= first])


def _compare(row: Row, first: np.ndarray, group: np.ndarray, margin: float, settings: Settings) -> Row:
    """Enter a bin's effect and verdict in its row, and give its test."""
    test, effect = anova.one_way([first, group], settings.alpha), anova.difference(first, group, settings.alpha)
    row |= asdict(effect) | {"verdict": _verdict(test.p_value < settings.alpha, effect, margin)}
    return row | asdict(test)


def _first_that_differs(finding: Finding, bins: Sequence[tuple[Row, np.ndarray]]) -> Finding:
    """Go up the bins from the first. A thin one lies below the threshold only if a later one is alike."""
    largest, edge = 0.0, bins[0][0]["bin_to"]
    for row, sizes in bins[1:]:
        if row["verdict"] == "differs":
            return replace(finding, threshold=edge, basis="differs")
        if row["verdict"] == "alike":
            largest, edge = float(sizes.max()), row["bin_to"]
    return replace(finding, threshold=largest, basis="tested") if largest else finding
