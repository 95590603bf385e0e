"""Forecasts as if a train left a station so many minutes late."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from railcast.delay.events import Events, seconds
from railcast.delay.questions import GIVEN_UP_S, Questions, as_times
from railcast.delay.timeline import NEVER
from railcast.errors import InputError
from railcast.tables import RUN

if TYPE_CHECKING:
    from railcast.delay.model import DelayModel

Assumption = str | tuple[str, str, float]
MOST_MINUTES = 24 * 60
KEYS = [*RUN, "seq", "event"]


def forecast_assuming(
    model: "DelayModel",
    events: Events,
    times: pl.Series,
    assume: Assumption | Iterable[Assumption],
    within: float,
    late: float,
    trains: Iterable[str] | None,
    explain: bool,
) -> pl.DataFrame:
    """The forecast under the assumptions, with `change_min`: how far each median is from the one without them."""
    if len(times) != 1:
        raise InputError("--assume needs a single moment.")
    moment = int(seconds(times)[0])
    one = isinstance(assume, str) or (isinstance(assume, tuple) and isinstance(assume[-1], int | float))
    parsed = [_parse(item) for item in ([assume] if one else assume)]  # type: ignore[arg-type]
    minutes = {_find(events, train, station, moment): delay for train, station, delay in parsed}
    runs = np.unique(events.run[list(minutes)])

    def forecast(world: Events) -> pl.DataFrame:
        """The assumed trains are forecast whenever they are due."""
        own = Questions.of(world, runs, np.full(len(runs), moment))
        own = own[own.last < world.runs.stop[runs] - 1]
        others = model.forecast(world, times, within=within, late=late, trains=trains, explain=explain)
        return pl.concat([model.answer(world, own, late, explain), others]).unique(
            KEYS, keep="first", maintain_order=True
        )

    plain, world = forecast(events), _assumed(events, minutes, moment)
    changed = pl.concat([forecast(world), _leading_up(plain, world, list(minutes), late)])
    before = plain.select(*KEYS, before="delay_p50_min")
    real = plain.select(*RUN, "status", "last_station", "last_report", "last_delay_min").unique(RUN)
    return (
        changed.update(real, on=RUN, include_nulls=True)
        .join(before, on=KEYS, how="left")
        .with_columns(change_min=(pl.col("delay_p50_min") - pl.col("before")).round(2))
        .drop("before")
        .sort(KEYS)
    )


def _parse(assumption: Assumption) -> tuple[str, str, float]:
    text = assumption if isinstance(assumption, str) else ",".join(map(str, assumption))
    # A station's name may itself hold a comma.
    found = re.fullmatch(r"\s*(.+?)\s*[,，]\s*(.+?)\s*[,，]\s*([+-]?\d+\.?\d*)\s*", text)
    if not found or not math.fabs(float(found[3])) <= MOST_MINUTES:
        raise InputError(
            "--assume takes TRAIN,STATION,MINUTES, such as G554,郴州西,+15, up to {limit:,} minutes; not '{value}'.",
            limit=MOST_MINUTES,
            value=text,
        )
    return found[1], found[2], float(found[3])


def _find(events: Events, train: str, station: str, moment: int) -> int:
    """The departure meant: that of the run under way or next to start. At a terminus, the arrival."""
    runs = events.runs_of([train])
    runs = runs[
        (events.reported[events.runs.stop[runs] - 1] > moment) & (events.due_to_end[runs] + GIVEN_UP_S > moment)
    ]
    if not len(runs):
        raise InputError("Train {train} is not running or due in these records at that moment.", train=train)
    # A run whose last report never came stays open for hours, so the one nearest to its planned span is meant.
    run = runs[np.argmin(np.maximum(events.due[runs] - moment, moment - events.due_to_end[runs]))]
    route = np.arange(events.runs.start[run], events.runs.stop[run])
    stations = events.frame["station"].gather(route)
    there = route[(stations == station).to_numpy()]
    if not len(there):
        known = stations.unique(maintain_order=True).to_list()
        raise InputError(
            "Train {train} does not call at {station}, only at {known}.", train=train, station=station, known=known
        )
    there = there[there >= events.last_known(np.array([run]), np.array([moment]))[0]]
    if not len(there):
        raise InputError("Train {train} has already been reported beyond {station}.", train=train, station=station)
    return int(there[events.call[there] == events.call[there[0]]][-1])


def _assumed(events: Events, minutes: dict[int, float], moment: int) -> Events:
    """The events as known at the moment, and the assumed ones as if they were known too."""
    actual = np.where(events.actual <= moment, events.actual, NEVER)
    reported, chosen = actual.copy(), list(minutes)
    actual[chosen] = events.planned[chosen] + np.rint(np.array(list(minutes.values())) * 60)
    reported[chosen] = np.minimum(actual[chosen], moment)
    frame = events.frame.with_columns(actual=pl.when(pl.Series(actual != NEVER)).then(as_times(actual, events.zone)))
    return replace(events, frame=frame, actual=actual, reported=reported)


def _leading_up(plain: pl.DataFrame, world: Events, chosen: list[int], late: float) -> pl.DataFrame:
    """The rows up to and at the assumed events: as without the assumptions, but in order with the assumed times."""
    fixed = world.frame[chosen].select(*KEYS, fixed="actual")
    rows = plain.join(fixed, on=KEYS, how="left", maintain_order="left")
    rows = rows.with_columns(
        most=pl.col("fixed").backward_fill().over(RUN), least=pl.col("fixed").forward_fill().over(RUN)
    )
    most, least = ((pl.col(name) - pl.col("planned")).dt.total_seconds() / 60 for name in ("most", "least"))
    delays = pl.col("^delay_p.*$")
    rows = rows.drop_nulls("most").with_columns(delays.clip(least.fill_null(-math.inf), most).round(2))
    return rows.with_columns(
        forecast=pl.col("forecast").clip(
            pl.col("least").fill_null(pl.min_horizontal("forecast", "most")), pl.col("most")
        ),
        chance_late=pl.when(most <= late).then(0.0).when(least > late).then(1.0).otherwise("chance_late"),
    ).select(plain.columns)
