"""Yu Jiaojiao's method: wavelet denoising, a phase space by the C-C method, and an SVR tuned by particle swarm."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from railcast.loadings.models.one_by_one import station_by_station, unbroken
from railcast.loadings.outlook import Outlook
from railcast.loadings.panel import Panel
from railcast.methods.phase_space import Curves, cc_curves, delay_vectors
from railcast.methods.svm import KernelMachine, fit_svr
from railcast.methods.swarm import Search, minimise
from railcast.settings import setting

LEAST_POINTS = 24
LEAST_VECTORS = 10
VALIDATION_SHARE = 0.2
# The swarm moves in the decimal logarithms of C, γ and ε.
LOWEST, HIGHEST = np.array([-1.0, -2.0, -2.5]), np.array([2.0, 1.0, -0.7])


@dataclass(frozen=True)
class Settings:
    """history: the latest periods used. levels: the wavelet's, 0 for no denoising. delay, dimension: 0 for C-C's."""

    history: int = setting(365, LEAST_POINTS, 3000)
    levels: int = setting(3, 0, 10)
    delay: int = setting(0, 0, 100)
    dimension: int = setting(0, 0, 100)
    particles: int = setting(15, 2, 500)
    moves: int = setting(15, 0, 1000)


@dataclass(frozen=True)
class Tuned:
    """What the method chose for one station."""

    curves: Curves
    delay: int
    dimension: int
    search: Search

    @property
    def reach(self) -> int:
        return (self.dimension - 1) * self.delay + 1

    @property
    def svr(self) -> dict[str, float]:
        return _svr_settings(self.search.best)


@dataclass(frozen=True)
class Fitted:
    """The SVR, on values scaled so that `low` is 0 and `low + span` is 1."""

    tuned: Tuned
    machine: KernelMachine
    low: float
    span: float

    @classmethod
    def of(cls, smooth: np.ndarray, tuned: Tuned) -> "Fitted":
        x, y = _pairs(smooth, tuned.dimension, tuned.delay)
        return cls(tuned, fit_svr(x, y, standardise=False, **tuned.svr), *_range(smooth))

    def rescaled(self, series: np.ndarray) -> "Fitted":
        """The same SVR, reading and writing values in the range of another series."""
        low, span = _range(series)
        return replace(self, low=low, span=span)

    def ahead(self, recent: np.ndarray, steps: int) -> np.ndarray:
        """The values after each row of `recent`, which is `tuned.reach` long. Each forecast feeds the next."""
        path = np.hstack([(recent - self.low) / self.span, np.zeros((len(recent), steps))])
        reach = self.tuned.reach
        for step in range(steps):
            path[:, reach + step] = self.machine.predict(path[:, step : reach + step : self.tuned.delay])
        return path[:, reach:] * self.span + self.low


def outlook(panel: Panel, settings: Settings, seed: int) -> Outlook:
    return station_by_station(panel, partial(points, settings=settings, seed=seed), slow=True)


def points(values: np.ndarray, origins: np.ndarray, horizon: int, settings: Settings, seed: int) -> np.ndarray:
    """The forecast from the last origin, after trials from the others with its settings but an SVR fitted earlier."""
    forecasts = np.full((len(origins), horizon), np.nan)
    tuned = tune(smoothed(values, settings)[0], settings, seed)
    if tuned is not None:
        forecasts[-1:] = from_origins(values, origins[-1:], horizon, tuned, settings)
        forecasts[:-1] = from_origins(values, origins[:-1], horizon, tuned, settings)
    return forecasts


def smoothed(values: np.ndarray, settings: Settings) -> tuple[np.ndarray, int]:
    """The denoised series up to its last record, and the periods since."""
    from railcast.methods.wavelets import denoise

    series, silent = unbroken(values, settings.history)
    return denoise(series, levels=settings.levels), silent


def tune(smooth: np.ndarray, settings: Settings, seed: int) -> Tuned | None:
    """The phase space and the swarm's C, γ and ε, scored on the last fifth. None if the series is too short."""
    from sklearn import config_context

    if len(smooth) < LEAST_POINTS:
        return None
    curves = cc_curves(smooth)
    delay, dimension = settings.delay or curves.delay, settings.dimension or curves.dimension
    if len(smooth) - (dimension - 1) * delay <= LEAST_VECTORS:
        return None
    x, y = _pairs(smooth, dimension, delay)
    cut = round(len(y) * (1 - VALIDATION_SHARE))

    def squared_error(position: np.ndarray) -> float:
        machine = fit_svr(x[:cut], y[:cut], standardise=False, **_svr_settings(position))
        return float(np.mean((machine.predict(x[cut:]) - y[cut:]) ** 2))

    # scikit-learn's checks take longer than a fit of this size, and hold up the other threads.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        search = minimise(squared_error, LOWEST, HIGHEST, particles=settings.particles, moves=settings.moves, seed=seed)
    return Tuned(curves, delay, dimension, search)


def from_origins(values: np.ndarray, origins: np.ndarray, horizon: int, tuned: Tuned, settings: Settings) -> np.ndarray:
    """Origins × horizon forecasts, each from its own past, by one SVR fitted at the first origin that has enough."""
    forecasts = np.full((len(origins), horizon), np.nan)
    pasts = {row: smoothed(values[:origin], settings) for row, origin in enumerate(origins)}
    pasts = {row: past for row, past in pasts.items() if len(past[0]) >= tuned.reach + LEAST_VECTORS}
    if pasts:
        smooths, silences = zip(*pasts.values(), strict=True)
        recent = np.array([smooth[-tuned.reach :] for smooth in smooths])
        paths = Fitted.of(smooths[0], tuned).ahead(recent, max(silences) + horizon)
        forecasts[list(pasts)] = [path[silent : silent + horizon] for path, silent in zip(paths, silences, strict=True)]
    return forecasts


def _pairs(smooth: np.ndarray, dimension: int, delay: int) -> tuple[np.ndarray, np.ndarray]:
    """Delay vectors scaled to [0, 1], and the value that followed each."""
    low, span = _range(smooth)
    scaled = (smooth - low) / span
    x = np.ascontiguousarray(delay_vectors(scaled[:-1], dimension, delay))
    return x, scaled[-len(x) :]


def _range(series: np.ndarray) -> tuple[float, float]:
    return float(series.min()), float(np.ptp(series)) or 1.0


def _svr_settings(position: np.ndarray) -> dict[str, float]:
    return dict(zip(("c", "gamma", "epsilon"), (10**position).tolist(), strict=True))
