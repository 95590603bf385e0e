"""Minimum running and dwell times, and the buffer that a timetable holds above them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from railcast.delay.recovery.trace import Trace
from railcast.storable import storable
from railcast.tables.minimum_times import MINIMUM_KEY

# The paper's rule: a train is late once it is more than this behind its plan.
LATE_MIN = 4.0
# A minimum time is the one that this share of the records beat. The very fastest are often errors of recording.
MINIMUM_QUANTILE = 0.05
FEWEST_RECORDS = 5
FEWEST_LATE_CROSSINGS = 10
SECTION = ["from_station", "station"]
STOP = ["station", "to_station"]
RUNNING = [*SECTION, "from_stop", "stop"]


@storable("recovery-buffers")
@dataclass(frozen=True)
class Buffers:
    """What the records of one railway say about its buffers.

    running: from_station, station, from_stop, stop, minimum_min, for the section that ends at `station`.
    dwell: station, to_station, minimum_min, for a stop at `station` of a train that goes on to `to_station`.
    regain: from_station, station, regained_min, the mean that late trains regain on the section.
    """

    running: pl.DataFrame
    dwell: pl.DataFrame
    regain: pl.DataFrame

    @classmethod
    def fit(cls, runs: pl.DataFrame, official: pl.DataFrame | None = None, late_min: float = LATE_MIN) -> Self:
        """Estimate from running records. `official`, a table of minimum times, takes the place of what it covers."""
        steps = steps_of(runs)
        running = _minimums(steps, RUNNING, "running_min")
        dwell = _minimums(steps.filter("stop", pl.col("planned_dwell_min") > 0), STOP, "dwell_min")
        regain = (
            steps.filter(pl.col("entry_delay_min") > late_min)
            .drop_nulls("running_min")
            .group_by(SECTION)
            .agg(pl.len(), regained_min=(pl.col("planned_running_min") - pl.col("running_min")).mean().round(6))
            .filter(pl.col("len") >= FEWEST_LATE_CROSSINGS)
            .drop("len")
        )
        if official is not None:
            running, dwell = official_running(running, official), official_dwell(dwell, official)
        running, dwell = running.drop_nulls("minimum_min"), dwell.drop_nulls("minimum_min")
        return cls(running.sort(RUNNING), dwell.sort(STOP), regain.sort(SECTION))

    def as_table(self) -> pl.DataFrame:
        """The minimum times in the columns of a table of official ones. A stop has the lower of its directions'."""
        running = self.running.select(
            "from_stop", "minimum_min", station="from_station", to_station="station", to_stop="stop"
        )
        dwell = self.dwell.group_by("station").agg(pl.col("minimum_min").min()).sort("station")
        return pl.concat([running, dwell], how="diagonal").select(*MINIMUM_KEY, pl.col("minimum_min").round(3))

    def marks(self, runs: pl.DataFrame) -> np.ndarray:
        """TD, RB and ZC from each run's start up to every event, as an array of shape (rows, 2, 3).

        The middle axis is arrival, departure. Between two events of one run the three are the later event's marks
        less the earlier one's. Only planned times are used. A section or stop with no known minimum has no buffer.
        """
        trace = Trace.of(runs)
        steps = steps_of(runs, trace).with_columns(run=trace.run[::2])
        for table, keys in ((self.running, RUNNING), (self.dwell.rename({"minimum_min": "least_dwell"}), STOP)):
            steps = steps.join(table, on=keys, how="left", maintain_order="left")
        steps = steps.join(self.regain, on=SECTION, how="left", maintain_order="left")
        best = (pl.col("regained_min") == pl.col("regained_min").max().over("run")) & (pl.col("regained_min") > 0)
        stands = pl.col("stop") & (pl.col("planned_dwell_min") > 0)
        dwell, running, crossing = steps.select(
            dwell=pl.when(stands).then(pl.col("planned_dwell_min") - pl.col("least_dwell")),
            running=pl.col("planned_running_min") - pl.col("minimum_min"),
            crossing=(best & (best.cum_sum().over("run") == 1)).cast(pl.Float64),
        ).fill_null(0)
        # Whole thousandths add up exactly, so a run's marks do not depend on the runs above it in the frame.
        gained = np.zeros((runs.height, 2, 3))
        gained[:, 1, 0], gained[:, 0, 1], gained[:, 0, 2] = dwell, running, crossing
        total = np.rint(gained * 1000).reshape(-1, 3).cumsum(axis=0)
        return ((total - total[trace.first_event][trace.run]) / 1000).reshape(-1, 2, 3)


def steps_of(runs: pl.DataFrame, trace: Trace | None = None) -> pl.DataFrame:
    """One row per call, describing the section that leads to it and the stay there.

    from_station, from_stop: the call before, null at an origin. station, stop: this call. to_station: the next.
    planned_running_min, running_min, entry_delay_min: over the section, and the delay on entering it.
    planned_dwell_min, dwell_min: at the call.
    Actual values follow `Trace.traced_s` across unmeasured points, and are null outside a run's measured part.
    """
    trace = trace or Trace.of(runs)
    planned = np.diff(trace.planned_s, prepend=np.nan) / 60
    planned[trace.first_event] = np.nan
    delay = trace.traced_s / 60
    entry = np.concatenate([[np.nan], delay[:-1]])[: len(delay)]
    entry[trace.first_event] = np.nan
    actual = planned + delay - entry
    numbers = {
        "planned_running_min": planned[::2],
        "running_min": actual[::2],
        "entry_delay_min": entry[::2],
        "planned_dwell_min": planned[1::2],
        "dwell_min": actual[1::2],
    }
    onward = pl.Series(~np.isnan(planned[::2]))
    return runs.select(
        "station",
        "stop",
        *(pl.when(onward).then(pl.col(name).shift()).alias(f"from_{name}") for name in ("station", "stop")),
        pl.when(onward.shift(-1)).then(pl.col("station").shift(-1)).alias("to_station"),
        *(pl.Series(name, values, nan_to_null=True) for name, values in numbers.items()),
    )


def official_running(table: pl.DataFrame, official: pl.DataFrame) -> pl.DataFrame:
    """`table`, keyed by RUNNING, with the official `minimum_min` where there is one.

    A row that names stop or pass at an end wins over one that leaves it open.
    """
    rows = official.drop_nulls("to_station").select(
        "from_stop", "minimum_min", from_station="station", station="to_station", stop="to_stop"
    )
    for left_open in (["from_stop", "stop"], ["from_stop"], ["stop"], []):
        keys = [name for name in RUNNING if name not in left_open]
        part = rows.filter(*(pl.col(name).is_null() for name in left_open), pl.lit(True))
        table = table.update(part.drop(left_open).drop_nulls(), on=keys)
    return table


def official_dwell(table: pl.DataFrame, official: pl.DataFrame) -> pl.DataFrame:
    """`table`, which has a `station`, with the official `minimum_min` where there is one."""
    return table.update(official.filter(pl.col("to_station").is_null()).select("station", "minimum_min"), on="station")


def _minimums(steps: pl.DataFrame, keys: list[str], time: str) -> pl.DataFrame:
    low = pl.col(time).quantile(MINIMUM_QUANTILE, "lower").clip(0)
    return (
        steps.drop_nulls(keys).group_by(keys).agg(minimum_min=pl.when(pl.col(time).count() >= FEWEST_RECORDS).then(low))
    )
