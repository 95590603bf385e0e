"""The delay model that a service uses until it is given one."""

import numpy as np

from railcast.delay import DelayModel, Events
from railcast.delay.forecaster import Forecaster
from railcast.delay.history import History
from railcast.delay.intervals import Intervals
from railcast.delay.models.base import LEVELS
from railcast.delay.models.baselines import Carried
from railcast.store import About
from railcast.tables import RUNS, read

# A history takes its shape from records. No day of this one is kept.
ONE_CALL = b"date,train,station,planned_arrival,actual_arrival\n2000-01-01,1,A,12:00,12:00\n"


def baseline() -> DelayModel:
    """The carried delay, with no history and a range that no records have calibrated."""
    none = np.zeros(0, dtype=np.int64)
    history = History.of(Events.of(read(ONE_CALL, RUNS, quiet=True).frame), before=0)
    intervals = Intervals.fit(none, np.zeros((0, len(LEVELS))), none, none, none)
    return DelayModel(About("carried", 0), history, Forecaster(Carried(), intervals, 1, True))
