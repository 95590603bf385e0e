"""From a frame to a matrix, with the categories and scales that fitting saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.storable import storable

ONE_HOT_LIMIT = 50


@storable("encoding")
@dataclass(frozen=True)
class Encoding:
    """Text columns are categories, commonest first; all others are numbers, with a mean and a spread."""

    columns: list[str]
    categories: dict[str, list[str]]
    means: dict[str, float]
    spreads: dict[str, float]

    @classmethod
    def fit(cls, frame: pl.DataFrame, columns: Sequence[str]) -> "Encoding":
        categories = {name: _commonest_first(frame[name]) for name in columns if frame[name].dtype == pl.String}
        numbers = frame.select(_number(name) for name in columns if name not in categories)
        means = {column.name: float(column.mean() or 0) for column in numbers}  # type: ignore[arg-type]
        spreads = {column.name: float(column.std() or 1) for column in numbers}  # type: ignore[arg-type]
        return cls(list(columns), categories, means, spreads)

    @property
    def categorical(self) -> list[int]:
        """The positions of the category columns in `codes`."""
        return [index for index, name in enumerate(self.columns) if name in self.categories]

    def codes(self, frame: pl.DataFrame) -> np.ndarray:
        """For trees: a float32 column per input. A missing value or an unseen category is NaN."""
        columns = [self._code(name) if name in self.categories else _number(name) for name in self.columns]
        return frame.select(columns).cast(pl.Float32).to_numpy(order="c")

    def standardised(self, frame: pl.DataFrame, limit: int = ONE_HOT_LIMIT) -> np.ndarray:
        """For distances and networks: numbers in spreads from their mean, and 0/1 for the `limit` commonest categories.

        A missing value or an unseen category is all zeros.
        """
        columns: list[pl.Expr] = []
        for name in self.columns:
            if name in self.categories:
                columns += [pl.col(name).cast(pl.String) == value for value in self.categories[name][:limit]]
            else:
                columns.append((_number(name) - self.means[name]) / self.spreads[name])
        named = [column.cast(pl.Float64).fill_null(0).alias(str(index)) for index, column in enumerate(columns)]
        return frame.select(named).to_numpy(order="c") if named else np.zeros((frame.height, 0))

    def unseen(self, frame: pl.DataFrame, name: str) -> pl.Series:
        """Which rows hold a category that fitting never saw."""
        return frame.select(pl.col(name).is_not_null() & self._code(name).is_null()).to_series()

    def _code(self, name: str) -> pl.Expr:
        return pl.col(name).cast(pl.String).cast(pl.Enum(self.categories[name]), strict=False).to_physical()


def _number(name: str) -> pl.Expr:
    return pl.col(name).cast(pl.Float64).fill_nan(None)


def _commonest_first(column: pl.Series) -> list[str]:
    counts = column.alias("value").drop_nulls().value_counts()
    return counts.sort(["count", "value"], descending=[True, False])["value"].to_list()
