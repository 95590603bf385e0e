"""What a fitted model does with its inputs: partial dependence (Friedman, 2001) and permutation importance."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl


def grid(column: pl.Series, points: int) -> pl.Series:
    """Values to try: a text column's commonest, all of a few numbers, or even steps across the middle 96%."""
    known = column.drop_nulls()
    if column.dtype == pl.String:
        counts = known.alias("value").value_counts().sort(["count", "value"], descending=[True, False])
        return counts["value"].head(points).alias(column.name)
    if known.n_unique() <= points:
        return known.unique().sort()
    low, high = np.quantile(known.to_numpy(), [0.02, 0.98])
    return pl.Series(column.name, np.linspace(low, high, points)).round_sig_figs(3).unique().sort()


def partial_dependence(
    predict: Callable[[pl.DataFrame], np.ndarray], rows: pl.DataFrame, settings: pl.DataFrame
) -> np.ndarray:
    """For each row of `settings`, the mean prediction for `rows` with those columns set to its values."""
    predictions = predict(settings.join(rows.drop(settings.columns), how="cross", maintain_order="left_right"))
    return predictions.reshape(settings.height, rows.height, *predictions.shape[1:]).mean(axis=1)


def permutation_importance(
    loss: Callable[[pl.DataFrame], float],
    rows: pl.DataFrame,
    groups: Mapping[str, Sequence[str]],
    repeats: int = 5,
    seed: int = 0,
) -> dict[str, float]:
    """How much `loss` rises, on average, when each group of columns is shuffled among the rows."""
    random, whole = np.random.default_rng(seed), loss(rows)

    def shuffled(columns: Sequence[str]) -> float:
        return loss(rows.with_columns(rows.select(columns)[random.permutation(rows.height)]))

    return {
        name: float(np.mean([shuffled(columns) for _ in range(repeats)])) - whole for name, columns in groups.items()
    }
