"""The grey model GM(1,1) (Deng, 1982)."""

import numpy as np

LEAST_POINTS = 4
MOST_EXPONENT = 50.0


def grey_coefficients(series: np.ndarray) -> tuple[float, float]:
    """a and b of `x(k) + a·z(k) = b` by least squares, z being the mean of neighbouring cumulated values."""
    cumulated = np.cumsum(series, dtype=float)
    background = (cumulated[1:] + cumulated[:-1]) / 2
    centred = background - background.mean()
    a = -(centred @ series[1:]) / (centred @ centred) if centred.any() else 0.0
    return float(a), float(series[1:].mean() + a * background.mean())


def grey_forecast(series: np.ndarray, horizon: int) -> np.ndarray:
    """The next values: differences of `(x(1) − b/a)·exp(−a·k) + b/a`, written so that a may be zero."""
    a, b = grey_coefficients(series)
    steps = np.arange(len(series), len(series) + horizon)
    return (b - a * series[0]) * (np.expm1(a) / a if a else 1.0) * np.exp(np.minimum(-a * steps, MOST_EXPONENT))
