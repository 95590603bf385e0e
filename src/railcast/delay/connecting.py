"""The chance that each connection holds."""

import numpy as np
import polars as pl

from railcast.delay.events import Events, seconds
from railcast.delay.model import DelayModel, Moment, moments_asked, relevant
from railcast.delay.models.base import LEVELS, P50
from railcast.delay.outlook import Outlook
from railcast.delay.questions import Questions, as_times
from railcast.delay.spans import Spans
from railcast.errors import InputError
from railcast.language import notify
from railcast.methods.quantiles import at_level
from railcast.tables import RUN, RUNS, Source, labelled, read
from railcast.tables.connections import CONNECTIONS
from railcast.tables.names import spelled_as

# The onward train's departure is tried at the middle of each of this many equal shares of its chances.
DEPARTURE_DRAWS = 40
RESULTS = ["planned_arrival", "expected_arrival", "planned_onward", "expected_onward", "spare_min", "chance", "outlook"]


def connections(model: DelayModel, runs: Source, links: Source, at: Moment | None = None) -> pl.DataFrame:
    """The chance that each connection in `links` holds as of `at`, if nobody holds the onward train for it.

    `links` has train, station, change_min, and either onward_train or a deadline. Without a `date` the run nearest to
    the moment is meant; the onward train is its run that leaves nearest to the arrival. Each row comes back with:
    as_of: the moment. planned_arrival, expected_arrival: of the arriving train; the actual time once it is known.
    planned_onward, expected_onward: the same for the onward departure, or the deadline.
    spare_min: the minutes left after changing, at those forecasts.
    chance: that the arrival plus change_min is no later than the departure. Null where a train is not found.
    outlook: open, held, missed, cancelled or not found.
    """
    table = read(runs, RUNS, timezone=model.timezone)
    trains, stations = (table.frame[name].unique() for name in ("train", "station"))
    asked = read(links, CONNECTIONS, timezone=table.zone).frame
    asked = _with_moments(spelled_as(asked, train=trains, onward_train=trains, station=stations), table.frame, at)
    calls = relevant(table.frame, asked["as_of"])
    events = Events.of(calls)
    model, moment = model.having_seen(events, asked["as_of"]), seconds(asked["as_of"])

    arriving = _find(calls, events, _side(asked, "", pl.col("as_of")), "arrival")
    onward = _find(calls, events, _side(asked, "onward_", arriving["planned"]), "departure")
    fixed = asked.select(_column(asked, "deadline", asked["as_of"].dtype)).to_series()
    onward = onward.with_columns(pl.col("planned").fill_null(fixed), cancelled=pl.col("cancelled").fill_null(False))
    (arrival, arrived), (departure, left) = (
        _delays(model, events, side["event"], moment) for side in (arriving, onward)
    )

    change_s, due, due_out = (
        asked["change_min"].to_numpy() * 60,
        seconds(arriving["planned"]),
        seconds(onward["planned"]),
    )
    timed = fixed.is_null().to_numpy()
    draws = []
    for level in (np.arange(DEPARTURE_DRAWS) + 0.5) / DEPARTURE_DRAWS:
        leaves, step = due_out + at_level(departure, LEVELS, level) * 60, model.forecaster.resolution_s
        latest = np.where(timed & ~left, np.rint(leaves / step) * step, np.rint(leaves)) - change_s
        made = np.rint(due + arrival[:, P50] * 60) <= latest
        draws.append(np.where(arrived, made, model.forecaster.chance_by(arrival, due, latest)))

    def forecast(side: pl.DataFrame, delay: np.ndarray) -> pl.Expr:
        times = as_times(seconds(side["planned"]) + delay[:, P50] * 60, events.zone)
        return pl.when(side["planned"].is_not_null() & ~side["cancelled"]).then(times)

    found = arriving["planned"].is_not_null() & onward["planned"].is_not_null()
    cancelled = (arriving["cancelled"] | onward["cancelled"]).fill_null(False)
    result = asked.with_columns(
        planned_arrival=arriving["planned"],
        expected_arrival=forecast(arriving, arrival),
        planned_onward=onward["planned"],
        expected_onward=forecast(onward, departure),
        chance=pl.when(cancelled).then(0.0).when(found).then(pl.Series(np.mean(draws, axis=0).round(6))),
    )
    result = _judged(result, cancelled, pl.Series(arrived), pl.Series(left | ~timed))
    return labelled(
        result.select("as_of", pl.exclude("as_of", *RESULTS), *RESULTS), table.simulated or model.about.simulated
    )


def _with_moments(links: pl.DataFrame, runs: pl.DataFrame, at: Moment | None) -> pl.DataFrame:
    dtype = runs["planned_arrival"].dtype
    if any(links[name].dtype != dtype for name in ("as_of", "deadline") if name in links.columns):
        raise InputError("This moment carries an offset, but the records do not. Give their zone with --timezone.")
    own = _column(links, "as_of", dtype)
    if at is None and not links.select(own.has_nulls()).item():
        return links
    times = moments_asked(runs, at)
    if len(times) != 1:
        raise InputError("Connections are judged at a single moment. For several, add an as_of column to their table.")
    return links.with_columns(as_of=pl.lit(times).first() if at is not None else own.fill_null(pl.lit(times).first()))


def _column(frame: pl.DataFrame, name: str, dtype: pl.DataType | type[pl.DataType]) -> pl.Expr:
    return pl.col(name) if name in frame.columns else pl.repeat(None, pl.len(), dtype=dtype)


def _side(asked: pl.DataFrame, prefix: str, near: pl.Expr | pl.Series) -> pl.DataFrame:
    """One side of each connection: which train, where, and the time that its planned one should be nearest to."""
    return asked.select(
        link=pl.int_range(pl.len()),
        train=_column(asked, f"{prefix}train", pl.String),
        station=_column(asked, f"{prefix}station", pl.String).fill_null(pl.col("station")),
        wanted_date=_column(asked, f"{prefix}date", pl.Date),
        wanted_run=_column(asked, f"{prefix}run", pl.String),
        near=near,
    )


def _find(calls: pl.DataFrame, events: Events, side: pl.DataFrame, event: str) -> pl.DataFrame:
    """Per connection: the planned time, whether the call is cancelled, and its number among the events, or null."""
    number = np.full(calls.height, -1)
    which = np.flatnonzero(events.departs == (event == "departure"))
    number[events.call[which]] = which
    stops = calls.select(*RUN, "station", "stop", "cancelled", planned=f"planned_{event}", event=pl.Series(number))
    nearest = (
        side.lazy()
        .join(stops.lazy().filter("stop").drop_nulls("planned"), on=["train", "station"])
        .filter(
            pl.col(f"wanted_{name}").is_null() | (pl.col(f"wanted_{name}") == pl.col(name)) for name in ("date", "run")
        )
        .sort((pl.col("planned") - pl.col("near")).abs(), "planned")
        .unique("link", keep="first")
        .select("link", "planned", "cancelled", "event")
        .collect()
    )
    return side.select("link").join(nearest, on="link", how="left", maintain_order="left")


def _delays(model: DelayModel, events: Events, wanted: pl.Series, moment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Quantiles of each wanted event's delay, and whether it has happened. Zeros where there is no event."""
    delay, over = np.zeros((len(wanted), len(LEVELS))), np.zeros(len(wanted), dtype=bool)
    rows = np.flatnonzero(wanted.fill_null(-1).to_numpy() >= 0)
    if not len(rows):
        return delay, over
    rows = rows[np.argsort(moment[rows], kind="stable")]
    event = wanted.fill_null(-1).to_numpy()[rows]
    questions = Questions.of(events, events.run[event], moment[rows])
    over[rows] = passed = event <= questions.last

    # An event that was passed unmeasured takes the delay of the next report.
    since = Spans(event[passed], questions.last[passed] + 1)
    reported = events.reported[since.index] <= questions.moment[passed][since.owner]
    delay[rows[passed]] = events.delay[since.index[since.coming(reported)[since.first]], None]

    rows, event, done = rows[~passed], event[~passed], 0
    for batch in questions[~passed].batches(events):
        outlook, part = Outlook(model.history, events, batch), slice(done, done + len(batch))
        delay[rows[part]] = model.forecaster.quantiles(outlook)[outlook.rows.first + event[part] - outlook.rows.start]
        done += len(batch)
    return delay, over


def _judged(result: pl.DataFrame, cancelled: pl.Series, arrived: pl.Series, left: pl.Series) -> pl.DataFrame:
    """With spare_min and outlook. A connection is held or missed only once no later report can change that."""
    change = pl.duration(seconds=pl.col("change_min") * 60)
    spare = (pl.col("expected_onward") - pl.col("expected_arrival") - change).dt.total_seconds() / 60
    held = pl.lit(arrived) & pl.when(left).then(spare >= 0).otherwise(
        (pl.col("expected_arrival") + change <= pl.col("as_of")) & (pl.col("chance") == 1)
    )
    too_late = (pl.col("as_of") + change > pl.col("expected_onward")) & (pl.col("chance") < 1e-3)
    missed = pl.lit(left) & pl.when(arrived).then(spare < 0).otherwise(too_late)
    void = pl.when(cancelled).then(pl.lit("cancelled")).when(pl.col("chance").is_null()).then(pl.lit("not found"))
    outlook = void.when(held).then(pl.lit("held")).when(missed).then(pl.lit("missed")).otherwise(pl.lit("open"))
    result = result.with_columns(spare_min=spare.round(2), outlook=outlook)
    lost = result.filter(outlook="not found")
    for row in lost.head(1).iter_rows(named=True):
        notify(
            "{count:,} connections name a train that does not stop there in these records, first that of {train} at "
            "{station}.",
            count=lost.height,
            train=row["train"],
            station=row["station"],
        )
    return result
