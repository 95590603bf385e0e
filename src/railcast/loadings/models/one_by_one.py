"""Running a model that sees one station at a time, with the stations divided among cores or machines."""

from collections.abc import Callable
from functools import partial

import numpy as np

from railcast import parallel
from railcast.language import Text
from railcast.loadings.models.baselines import with_fallback
from railcast.loadings.outlook import Outlook, trial_origins
from railcast.loadings.panel import Panel

# From one station's values, the origins and the horizon: origins × horizon forecasts, NaN where it has none.
StationModel = Callable[[np.ndarray, np.ndarray, int], np.ndarray]
MOST_TASKS = 500
# Fewer slow fits than this do not repay starting processes, and run on threads.
FEWEST_FOR_PROCESSES = 8


def station_by_station(panel: Panel, model: StationModel, *, slow: bool = False) -> Outlook:
    origins = trial_origins(panel)
    work = partial(_each, model, np.append(origins, panel.periods), panel.horizon)
    blocks = np.array_split(panel.values, min(len(panel.values), MOST_TASKS))
    made = parallel.map(work, blocks, Text("Stations"), processes=slow and len(blocks) >= FEWEST_FOR_PROCESSES)
    return with_fallback(panel, origins, np.concatenate(made))


def unbroken(values: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """The last `most` periods from first to last record, gaps bridged by straight lines; and the periods since."""
    recorded = np.flatnonzero(~np.isnan(values))
    if not len(recorded):
        return np.empty(0), 0
    periods = np.arange(recorded[0], recorded[-1] + 1)[-most:]
    return np.interp(periods, recorded, values[recorded]), len(values) - 1 - int(recorded[-1])


def _each(model: StationModel, origins: np.ndarray, horizon: int, block: np.ndarray) -> np.ndarray:
    return np.array([model(values, origins, horizon) for values in block])
