"""The table of forecasts."""

import numpy as np
import polars as pl

from railcast.delay.events import Events
from railcast.delay.forecaster import Forecaster
from railcast.delay.models.base import P10, P50, P90
from railcast.delay.outlook import Outlook
from railcast.delay.questions import as_times
from railcast.delay.reasons import reasons
from railcast.delay.spans import pick

QUANTILE_COLUMNS = {"delay_p10_min": P10, "delay_p50_min": P50, "delay_p90_min": P90}
STATUSES = pl.Series("status", ["not started", "running", "overdue", "out of contact"])
OVERDUE_MIN = 2
OUT_OF_CONTACT_MIN = 30


def answers(
    forecaster: Forecaster,
    outlook: Outlook,
    delay: np.ndarray,
    late_min: float,
    explain: bool,
    assumed: np.ndarray | float = 0,
) -> pl.DataFrame:
    """The columns are described at `DelayModel.predict`. `assumed` is the part of each median due to assumptions."""
    events = outlook.events
    planned, last = events.planned[outlook.event], outlook.questions.last[outlook.question]
    figures = {name: delay[:, level].round(2) + 0.0 for name, level in QUANTILE_COLUMNS.items()} | {
        "late_chance": (1 - forecaster.chance_by(delay, planned, planned + late_min * 60)).round(6),
        "last_delay_min": pick(events.delay, last).astype(float).round(2),
        "carried_min": outlook.carried.round(2),
    }
    moment, forecast = outlook.questions.moment[outlook.question], planned + delay[:, P50] * 60
    frame = _table(events, outlook.event, last, moment, forecast, _status(outlook)[outlook.question], figures)
    return frame.with_columns(reasons(forecaster, outlook, delay[:, P50], assumed)) if explain else frame


def no_answers(events: Events, explain: bool) -> pl.DataFrame:
    none = np.zeros(0, dtype=int)
    figures = dict.fromkeys([*QUANTILE_COLUMNS, "late_chance", "last_delay_min", "carried_min"], np.zeros(0))
    frame = _table(events, none, none, none, none, none, figures)
    return frame.with_columns(pl.Series("reasons", [], pl.String)) if explain else frame


def _table(
    events: Events,
    event: np.ndarray,
    last: np.ndarray,
    moment: np.ndarray,
    forecast: np.ndarray,
    status: np.ndarray,
    figures: dict[str, np.ndarray],
) -> pl.DataFrame:
    ahead = events.frame[event]
    reported = pl.Series(np.where(last >= 0, last, np.nan), nan_to_null=True).cast(pl.UInt32)
    column = {name: pl.Series(name, values, nan_to_null=True) for name, values in figures.items()}
    return pl.DataFrame(
        [
            as_times(moment, events.zone).alias("as_of"),
            *(ahead[name] for name in ("date", "train", "run", "seq", "station", "event")),
            *(column[name] for name in QUANTILE_COLUMNS),
            ahead["planned"],
            as_times(forecast, events.zone).alias("forecast"),
            column["late_chance"],
            ahead["stop"],
            STATUSES.gather(status),
            events.frame["station"].gather(reported).alias("last_station"),
            events.frame["actual"].gather(reported).alias("last_report"),
            column["last_delay_min"],
            column["carried_min"],
        ]
    )


def _status(outlook: Outlook) -> np.ndarray:
    """Per question, its place in STATUSES."""
    beyond = outlook.overdue - np.maximum(outlook.last_delay, 0)
    awaited = pick(beyond, outlook.next_measured, -np.inf)
    # With no measured point ahead a train is never overdue, but it cannot be running long after it should have ended.
    final = beyond[outlook.rows.first + outlook.rows.stop - outlook.rows.start - 1]
    lost = np.maximum(awaited, final) > OUT_OF_CONTACT_MIN
    return np.select([lost, awaited > OVERDUE_MIN, outlook.questions.last >= 0], [3, 2, 1], 0)


def brief(forecasts: pl.DataFrame) -> pl.DataFrame:
    """The columns that fit a screen, with times of day."""
    moment = ["as_of"] if forecasts["as_of"].n_unique() > 1 else []
    more = [name for name in ("effect_min", "reasons", "simulated") if name in forecasts.columns]
    clocks = pl.col("planned", "forecast").dt.strftime("%H:%M")
    return forecasts.select(
        *moment, "train", "station", "event", clocks, *QUANTILE_COLUMNS, "late_chance", "status", *more
    )
