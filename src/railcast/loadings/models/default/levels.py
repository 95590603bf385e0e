"""Each station's level and how well it has been forecast, as they were known at each period."""

from dataclasses import dataclass

import numpy as np

from railcast.loadings.panel import Panel
from railcast.methods.smoothing import carried, delayed, fading_mean, filled, ratio, running_median, tamed

# Half-lives of the smoothed levels, in periods. The middle one is the first guess.
HALF_LIVES = {"1d": (1, 3, 8, 21, 60), "1w": (0.7, 1.5, 3, 9, 30), "1mo": (0.4, 0.8, 1.5, 4, 12)}
QUICK, GUESS, SLOW = 0, 2, 4
MEDIANS = {"1d": (3, 7, 21, 56), "1w": (1, 3, 7, 15), "1mo": (1, 3, 6, 12)}
# Under this share of a normal period, a value says too little about the level to count in a median.
TELLING_SHAPE = 0.15


@dataclass(frozen=True)
class Levels:
    """Series × periods. `estimates` has the smoothed levels and then the medians as a third axis, `state` its facts.

    `adjusted` is the series without its calendar. `scale` is the first guess's usual error, and never zero.
    """

    adjusted: np.ndarray
    estimates: np.ndarray
    scale: np.ndarray
    state: np.ndarray

    @classmethod
    def of(cls, panel: Panel, shape: np.ndarray, ordinary: np.ndarray, typical: float) -> "Levels":
        """`shape` is each period's calendar factor, `ordinary` its weight, and `typical` the mean of all series."""
        values, lives = panel.values.astype(np.float32), HALF_LIVES[panel.every]
        adjusted = values / shape
        steady = np.where((ordinary == 1) & (shape > TELLING_SHAPE), adjusted, np.nan)
        estimates = _estimates(adjusted, steady, shape * ordinary, panel.every)

        def error(level: int, ahead: int, half_life: float) -> np.ndarray:
            return fading_mean(np.abs(values - delayed(estimates[level], ahead) * shape), half_life, ordinary)

        age = np.cumsum(~np.isnan(values), axis=1, dtype=np.float32)
        size = np.maximum(estimates[SLOW], estimates[GUESS])
        # A new series is taken to be off by 30% until it has errors of its own.
        usual = (filled(error(GUESS, 1, 0.7 * lives[SLOW])) * (age - 1) + 0.3 * size) / np.maximum(age, 1)
        scale = usual + 0.005 * size + 0.001 * np.fmax.accumulate(size, axis=1) + np.float32(1e-9 * typical)

        def against(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return np.log(ratio(first + 0.05 * scale, second + 0.05 * scale, 1.0))

        far = {level: error(level, 7 if panel.every == "1d" else 3, lives[SLOW]) for level in (QUICK, GUESS, SLOW)}
        state = [
            np.log(size / scale + 0.3) - 1.5,
            against(error(GUESS, 1, lives[QUICK]), usual),
            *(2 * against(error(GUESS, 1, life), usual) for life in (lives[GUESS], 3 * lives[SLOW])),
            *(4 * against(far[level], far[GUESS]) for level in (QUICK, SLOW)),
            2 * against(far[GUESS], usual),
            2 * fading_mean(np.where(np.isnan(values), values, values == 0), lives[GUESS + 1]),
            np.log1p(_periods_since(values > 0)),
            np.log1p(_periods_since(~np.isnan(values))),
            3 / np.sqrt(age + 1),
            np.log(size / np.float32(typical) + 0.001) / 3,
        ]
        return cls(steady, np.stack(estimates, axis=-1), scale, filled(np.stack(state, axis=-1)))


def _estimates(adjusted: np.ndarray, steady: np.ndarray, weight: np.ndarray, every: str) -> list[np.ndarray]:
    lives = HALF_LIVES[every]
    plain = fading_mean(adjusted, lives[GUESS], weight)
    medians = [filled(carried(running_median(steady, count)), plain) for count in MEDIANS[every]]
    # The middle levels ignore a storm or a breakdown; the quick ones follow it, in case it lasts.
    calm = tamed(adjusted, medians[2], lives[SLOW], most_errors=2.5, weight=~np.isnan(steady))
    means = [
        fading_mean(calm if index in (GUESS, GUESS + 1) else adjusted, life, weight) for index, life in enumerate(lives)
    ]
    return means + medians


def _periods_since(marks: np.ndarray) -> np.ndarray:
    at = np.arange(marks.shape[1], dtype=np.float32)
    return at - np.maximum.accumulate(np.where(marks, at, -1), axis=1)
