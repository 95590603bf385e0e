"""Random forests (Breiman, 2001), grown by scikit-learn and kept as plain arrays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from railcast import parallel
from railcast.storable import storable

LARGEST = np.finfo(np.float32).max
# Walks (rows times trees) taken together: enough to hide Python's overhead, few enough to stay in the cache.
WALKS_PER_BLOCK = 32_768
STEPS_BETWEEN_SWEEPS = 4


@storable("forest")
@dataclass(frozen=True)
class Forest:
    """All trees' nodes end to end. Inputs are a matrix of numbers, with NaN for a missing value.

    roots: each tree's first node.
    children: each node's left and right child. A leaf is its own child.
    feature, threshold, missing_right: a row goes right if its value exceeds the threshold, or is missing and so marked.
    value: each node's mean outcome or, for classes, a row of their shares.
    importance: each input's share of the impurity removed (the Gini importance, for classes).
    """

    roots: np.ndarray
    children: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    missing_right: np.ndarray
    value: np.ndarray
    importance: np.ndarray

    def predict(self, x: np.ndarray) -> np.ndarray:
        """The trees' mean: a number per row, or a row of class probabilities."""
        total = np.zeros((len(x), *self.value.shape[1:]))
        for _, rows, leaves in self._walk(x):
            total[rows] += self.value[leaves].sum(axis=0)
        return total / len(self.roots)

    def predict_trees(self, x: np.ndarray) -> np.ndarray:
        """Each tree's own prediction: trees by rows, or trees by rows by classes."""
        each = np.empty((len(self.roots), len(x), *self.value.shape[1:]))
        for trees, rows, leaves in self._walk(x):
            each[trees, rows] = self.value[leaves]
        return each

    def tree_sizes(self) -> np.ndarray:
        """The number of leaves of each tree."""
        return (np.diff(self.roots, append=len(self.feature)) + 1) // 2

    def _walk(self, x: np.ndarray) -> Iterator[tuple[slice, slice, np.ndarray]]:
        """Blocks of trees and rows, with the leaf that each row reaches in each tree."""
        x = _single(x)
        # Each input twice, with gaps as the lowest and as the highest value, so that one comparison decides.
        both = np.hstack([np.where(np.isnan(x), gap, x) for gap in np.array([-np.inf, np.inf], np.float32)])
        column = self.feature + self.missing_right * x.shape[1]
        trees_per_block = max(1, WALKS_PER_BLOCK // max(len(x), 1))
        for first_tree in range(0, len(self.roots), trees_per_block):
            trees = slice(first_tree, first_tree + trees_per_block)
            for first_row in range(0, len(x), WALKS_PER_BLOCK):
                rows = slice(first_row, first_row + WALKS_PER_BLOCK)
                yield trees, rows, self._leaves(both[rows], column, self.roots[trees])

    def _leaves(self, x: np.ndarray, column: np.ndarray, roots: np.ndarray) -> np.ndarray:
        node = np.repeat(roots, len(x)).astype(np.intp)
        row_start = np.tile(np.arange(len(x)) * x.shape[1], len(roots))
        leaves, walking = node.copy(), np.arange(len(node))
        while len(node):
            for _ in range(STEPS_BETWEEN_SWEEPS):
                right = x.take(row_start + column.take(node)) > self.threshold.take(node)
                node = self.children.take(2 * node + right).astype(np.intp)
            leaves[walking] = node
            on = np.flatnonzero(self.children.take(2 * node) != node)
            node, row_start, walking = node.take(on), row_start.take(on), walking.take(on)
        return leaves.reshape(len(roots), len(x))


def fit_forest(x: np.ndarray, y: np.ndarray, *, classes: int | None = None, **options: Any) -> Forest:
    """A regression forest or, if `y` holds codes below `classes`, a classification forest.

    options: `trees`, `inputs_per_split` (a count, a share, "sqrt", or None for all), `min_split` (smaller nodes are
    not split), `min_leaf`, `max_depth`, `rows_per_tree` (a count or a share), `weight` (per row) and `seed`.
    """
    return _as_arrays(_grow(x, y, classes, **options), classes)


def fit_forest_out_of_bag(
    x: np.ndarray, y: np.ndarray, *, classes: int | None = None, **options: Any
) -> tuple[Forest, np.ndarray]:
    """As `fit_forest`, with a trees by rows mask of the rows that each tree did not see."""
    grown = _grow(x, y, classes, **options)
    unseen = np.array([np.bincount(rows, minlength=len(x)) == 0 for rows in grown.estimators_samples_])
    return _as_arrays(grown, classes), unseen


def _grow(
    x: np.ndarray,
    y: np.ndarray,
    classes: int | None,
    *,
    trees: int = 100,
    inputs_per_split: int | float | str | None = None,
    min_split: int = 2,
    min_leaf: int = 1,
    max_depth: int | None = None,
    rows_per_tree: int | float | None = None,
    weight: np.ndarray | None = None,
    seed: int = 0,
) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    return (RandomForestRegressor if classes is None else RandomForestClassifier)(
        n_estimators=trees,
        max_features=min(inputs_per_split, x.shape[1]) if isinstance(inputs_per_split, int) else inputs_per_split,
        min_samples_split=min_split,
        min_samples_leaf=min_leaf,
        max_depth=max_depth,
        max_samples=min(rows_per_tree, len(x)) if isinstance(rows_per_tree, int) else rows_per_tree,
        random_state=seed,
        n_jobs=parallel.threads(),
    ).fit(_single(x), y, sample_weight=weight)


def _as_arrays(grown: Any, classes: int | None) -> Forest:
    trees = [estimator.tree_ for estimator in grown.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])

    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(tree, field) for tree in trees])

    children = np.column_stack([joined("children_left"), joined("children_right")])
    children = np.where(children < 0, np.arange(len(children))[:, None], children + np.repeat(roots, sizes)[:, None])
    if classes is None:
        value = joined("value")[:, 0, 0].copy()
    else:
        value = np.zeros((len(children), classes))
        value[:, grown.classes_] = joined("value")[:, 0]
    # Rounded down, a threshold divides single-precision inputs exactly as it did in double precision.
    exact = joined("threshold")
    threshold = _single(exact)
    return Forest(
        roots=roots,
        children=children.astype(np.int32),
        feature=joined("feature").clip(0).astype(np.int32),
        threshold=np.where(threshold > exact, np.nextafter(threshold, -LARGEST), threshold),
        missing_right=joined("missing_go_to_left") == 0,
        value=value,
        importance=grown.feature_importances_,
    )


def _single(x: np.ndarray) -> np.ndarray:
    return np.clip(x, -LARGEST, LARGEST).astype(np.float32)
