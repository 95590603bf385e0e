"""One ridge regression per train, all solved together."""

import numpy as np

TRAINS_AT_ONCE, ROWS_AT_ONCE = 1_000, 50_000


def ridges(
    x: np.ndarray, day: np.ndarray, train: np.ndarray, weight: np.ndarray, outcomes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Every train's ridge regression of each outcome on its days' rows of `x`: the coefficients by outcome and train,
    and each train's inverse matrix, which says how far a prior mean would pull them."""
    width, count = x.shape[1], train.max() + 1
    squares = (x[:, :, None] * x[:, None, :]).reshape(len(x), -1)
    solved, inverses = np.empty((len(outcomes), count, width)), np.empty((count, width, width), np.float32)
    for start in range(0, count, TRAINS_AT_ONCE):
        rows, size = train // TRAINS_AT_ONCE == start // TRAINS_AT_ONCE, min(TRAINS_AT_ONCE, count - start)
        grid = np.zeros((1 + len(outcomes), size, len(x)))
        grid[:, train[rows] - start, day[rows]] = weight[rows] * np.vstack([np.ones(rows.sum()), outcomes[:, rows]])
        # Trains that ran on the same days share one matrix.
        fingerprints = grid[0] @ np.random.default_rng(0).random(len(x))
        _, first, pattern = np.unique(fingerprints, return_index=True, return_inverse=True)
        inverse = np.linalg.inv((grid[0, first] @ squares).reshape(-1, width, width) + np.eye(width))[pattern]
        solved[:, start : start + size] = np.einsum("tij,otj->oti", inverse, grid[1:] @ x)
        inverses[start : start + size] = inverse
    return solved, inverses


def dots(left: np.ndarray, left_row: np.ndarray, right: np.ndarray, right_row: np.ndarray) -> np.ndarray:
    """The dot products of the named pairs of rows."""
    if len(left) * len(right) <= 8 * len(left_row):
        return (left @ right.T)[left_row, right_row]
    blocks = (slice(start, start + ROWS_AT_ONCE) for start in range(0, len(left_row), ROWS_AT_ONCE))
    return np.concatenate([np.einsum("ij,ij->i", left[left_row[block]], right[right_row[block]]) for block in blocks])
