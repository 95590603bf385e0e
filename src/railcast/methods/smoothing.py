"""Smoothing many series at once: a row per series, a column per period, NaN where nothing was recorded."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SORTED_CELLS_PER_BLOCK = 4_000_000


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float | np.ndarray = np.nan) -> np.ndarray:
    """`top / bottom` where `bottom` is positive and both are known."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        quotient = top / bottom
    return np.where((bottom > 0) & np.isfinite(quotient), quotient, otherwise)


def filled(values: np.ndarray, otherwise: float | np.ndarray = 0.0) -> np.ndarray:
    return np.where(np.isnan(values), otherwise, values)


def fading_mean(values: np.ndarray, half_life: float, weight: np.ndarray | float = 1.0, step: int = 1) -> np.ndarray:
    """At each period, the mean of it and of every `step`-th one before, their weights halving each `half_life` steps.

    Only recorded periods age the rest, so a mean is carried across a gap. NaN before the first record.
    """
    known = ~np.isnan(values) & (np.asarray(weight) > 0)
    weight = np.where(known, weight, 0).astype(np.float32)
    sums = np.ascontiguousarray(np.stack([np.where(known, values, 0) * weight, weight]).transpose(2, 0, 1), np.float32)
    kept = np.where(known.T, np.float32(0.5 ** (1 / half_life)), np.float32(1))[:, None].copy()
    for period in range(step, len(sums)):
        sums[period] += kept[period] * sums[period - step]
    return ratio(sums[:, 0], sums[:, 1]).T


def running_median(values: np.ndarray, count: int, step: int = 1, ahead: int = 0) -> np.ndarray:
    """At each period, the median of the records among `count` periods `step` apart, ending `ahead` periods later."""
    span = (count - 1) * step
    padded = np.pad(values, ((0, 0), (span - ahead, ahead)), constant_values=np.nan)
    windows = sliding_window_view(padded, span + 1, axis=1)[:, :, ::step]
    blocks = np.array_split(windows, min(len(windows), windows.size // SORTED_CELLS_PER_BLOCK + 1))
    return np.concatenate([median(block) for block in blocks])


def median(values: np.ndarray) -> np.ndarray:
    """The median of the records along the last axis: many times faster than `nanmedian`, and silent if none."""
    ordered = np.sort(values, axis=-1)
    middle = (ordered[..., (values.shape[-1] - 1) // 2] + ordered[..., values.shape[-1] // 2]) / 2
    gaps = np.isnan(ordered[..., -1])
    rows = ordered[gaps]
    count, index = (~np.isnan(rows)).sum(-1), np.arange(len(rows))
    middle[gaps] = (rows[index, np.maximum(count - 1, 0) // 2] + rows[index, count // 2]) / 2
    return middle


def centred_mean(values: np.ndarray, count: int) -> np.ndarray:
    """The mean of the records among the `count` periods around each. An even count takes half of each end."""
    known = ~np.isnan(values)
    sums = np.pad(np.cumsum([np.where(known, values, 0), known], axis=2, dtype=float), ((0, 0), (0, 0), (1, 0)))
    at, last = np.arange(values.shape[1]), values.shape[1]
    shorter, longer = (
        sums[:, :, np.minimum(at + reach + 1, last)] - sums[:, :, np.maximum(at - reach, 0)]
        for reach in ((count - 1) // 2, count // 2)
    )
    top, bottom = shorter + longer
    return ratio(top, bottom).astype(np.float32)


def carried(values: np.ndarray) -> np.ndarray:
    """Each gap filled with the last record before it."""
    last = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[1])), axis=1)
    return np.take_along_axis(values, last, axis=1)


def delayed(values: np.ndarray, periods: int, length: int | None = None) -> np.ndarray:
    """At each of `length` periods, the value `periods` earlier (later, if negative)."""
    at = np.arange(length or values.shape[1]) - periods
    return np.where((at >= 0) & (at < values.shape[1]), values[:, at.clip(0, values.shape[1] - 1)], np.nan)


def mean(values: np.ndarray, weight: np.ndarray | None = None, axis: int = 0, prior_weight: float = 0.0) -> np.ndarray:
    """The mean of the records along `axis`, drawn towards zero by `prior_weight`. NaN if there are none."""
    weight = np.where(np.isnan(values), 0, np.float32(1) if weight is None else filled(weight))
    return ratio((filled(values) * weight).sum(axis), weight.sum(axis) + prior_weight)


def tamed(
    values: np.ndarray, centre: np.ndarray, half_life: float, most_errors: float, weight: np.ndarray | float = 1.0
) -> np.ndarray:
    """`values` held within `most_errors` times their fading mean distance from `centre`."""
    reach = most_errors * fading_mean(np.abs(values - centre), half_life, weight)
    return filled(np.clip(values, centre - reach, centre + reach), values)
