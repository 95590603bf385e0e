"""Consolidating a table: one record for versions that differ too little to matter."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.methods.consolidation import group_records, merge_groups
from railcast.methods.thresholds import Settings
from railcast.occupancy.gathering import read_days
from railcast.occupancy.limits import Given, Limits, classes_of, find_limits
from railcast.occupancy.records import Layout, Records, read_records
from railcast.settings import Overrides, configure
from railcast.tables import Source, labelled
from railcast.tables.train_days import clock_text

if TYPE_CHECKING:
    from railcast.report import Report


@dataclass(frozen=True)
class Consolidation:
    """records: the merged table. `record` numbers its rows from 1, and `records_merged` counts the records in each.
    map: a row per row of the source: `source_row` (as a spreadsheet numbers it; from 1 in a frame), `source_file` if
        there are several, the row's date in a train-days table, its key and attributes, and its new `record`.
    """

    records: pl.DataFrame
    map: pl.DataFrame
    limits: Limits
    source: Records
    settings: dict[str, Any]

    @property
    def thresholds(self) -> pl.DataFrame:
        """A row per class and attribute: the `threshold` below which a change is merged, its `threshold_basis`, and
        for one that was found, the `pairs` behind it and the `correlation` in the first bin."""
        return self.limits.tables["thresholds"]

    def report(self) -> "Report":
        from railcast.occupancy.evidence import evidence_report

        return evidence_report(self)

    def __repr__(self) -> str:
        return repr(self.report())


def consolidate(
    source: Source,
    *,
    key: Sequence[str] | str = (),
    attributes: Sequence[str] | Mapping[str, Any] | str = (),
    outcome: str | None = None,
    totals: Mapping[str, str] | None = None,
    by: str | None = None,
    weight: str | None = None,
    order: str | None = None,
    thresholds: Given = None,
    preset: str | None = None,
    keep: str = "most",
    settings: Overrides = None,
) -> Consolidation:
    """Merge records that differ by less than the thresholds, keeping every total.

    `Layout` describes `key` to `order`; a train-days table needs none of them. Thresholds that neither `thresholds`
    nor `preset` gives are found by the procedure of Kong et al. A merged record has the attributes of the one with
    the `most` weight, or their `mean`.
    """
    layout, tests = Layout(key, attributes, outcome, totals, by, weight, order), configure(Settings(), settings)
    records = records_of(source, layout)
    done = consolidated(records, find_limits(records, thresholds, preset, tests), keep)
    chosen = {name: value for name, value in asdict(layout).items() if value}
    return replace(done, settings=chosen | {"thresholds": thresholds or None} | done.settings | asdict(tests))


def records_of(source: Source, layout: Layout) -> Records:
    named = (layout.key, layout.attributes, layout.outcome, layout.by, layout.weight, layout.order)
    return read_records(source, layout) if any(named) else read_days(source, layout.totals)


def merge(records: Records, limits: Limits, keep: str = "most") -> tuple[pl.DataFrame, np.ndarray]:
    """The merged records with clock times still in minutes, and each old record's position among them."""
    if keep not in ("most", "mean"):
        raise InputError("--keep is most or mean, not '{value}'.", value=keep)
    classes = classes_of(records.frame, records.key[0], records.by, limits.preset)
    below = {attribute.name: pl.lit(limits.of(attribute.name, classes)) for attribute in records.graded}
    group = group_records(records.frame, records.same, records.attributes, below)
    averaged = records.graded if keep == "mean" else []
    merged = merge_groups(records.frame, group, records.totals, records.weight, averaged)
    return merged.drop("_measured", strict=False), group


def consolidated(records: Records, limits: Limits, keep: str) -> Consolidation:
    merged, group = merge(records, limits, keep)
    clocks = [attribute.name for attribute in records.attributes if attribute.kind == "clock"]
    arrival = ["arrival"] if "date" in records.origins.columns and "arrival" in merged.columns else []
    merged = _with_clocks(merged, [*clocks, *arrival]).with_columns(records_merged=np.bincount(group))
    merged = merged.with_row_index("record", 1)
    old = _with_clocks(records.frame.select(*records.key, *(a.name for a in records.attributes)), clocks)
    old = old.with_columns(record=group + 1)[records.origins["index"]]
    places = records.origins.select("^source_file$", pl.exclude("index", "source_file"))
    rows = places.hstack(old).sort("^source_file$", "source_row")
    merged, rows = (labelled(frame, records.simulated) for frame in (merged, rows))
    return Consolidation(merged, rows, limits, records, {"preset": limits.preset, "keep": keep})


def _with_clocks(frame: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
    """Minutes as times of day. There are few distinct ones, so each is written once."""
    distinct = {name: frame[name].drop_nulls().unique() for name in names}
    return frame.with_columns(
        pl.col(name).replace_strict(minutes, pl.select(clock_text(pl.lit(minutes))).to_series(), return_dtype=pl.String)
        for name, minutes in distinct.items()
    )
