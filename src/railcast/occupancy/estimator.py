"""Consolidation in the manner of scikit-learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import polars as pl
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from railcast.methods.thresholds import Settings
from railcast.occupancy.consolidating import Consolidation, consolidated, records_of
from railcast.occupancy.limits import Given, find_limits
from railcast.occupancy.records import Layout, Records
from railcast.settings import Overrides, configure
from railcast.tables import Source


@dataclass(eq=False, repr=False)
class Consolidator(BaseEstimator):
    """`fit` finds the thresholds in one table and `transform` merges any table by them.

    The parameters are those of `consolidate`. After fitting, `thresholds_` holds the thresholds. The result has fewer
    rows than its input and carries the outcome as a column, so it comes before a pipeline and not within one.
    """

    key: Sequence[str] | str = ()
    attributes: Sequence[str] | Mapping[str, Any] | str = ()
    outcome: str | None = None
    totals: Mapping[str, str] | None = None
    by: str | None = None
    weight: str | None = None
    order: str | None = None
    thresholds: Given = None
    preset: str | None = None
    keep: str = "most"
    settings: Overrides = None

    def fit(self, X: Source, y: None = None) -> Self:
        self._fit(self._records(X))
        return self

    def transform(self, X: Source) -> pl.DataFrame:
        """The merged records."""
        return self.consolidate(X).records

    def fit_transform(self, X: Source, y: None = None) -> pl.DataFrame:
        self._fit(records := self._records(X))
        return consolidated(records, self.limits_, self.keep).records

    def consolidate(self, X: Source) -> Consolidation:
        """The merged records with their map and report."""
        check_is_fitted(self)
        return consolidated(self._records(X), self.limits_, self.keep)

    def _fit(self, records: Records) -> None:
        self.limits_ = find_limits(records, self.thresholds, self.preset, configure(Settings(), self.settings))
        self.thresholds_ = self.limits_.tables["thresholds"]

    def _records(self, source: Source) -> Records:
        return records_of(source, Layout(**{field.name: getattr(self, field.name) for field in fields(Layout)}))
