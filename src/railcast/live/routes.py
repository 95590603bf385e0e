"""The HTTP routes for running trains. Each docstring is that route's entry on the API's page."""

from dataclasses import asdict
from datetime import date
from typing import Annotated

import polars as pl
from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse

from railcast import __version__
from railcast.language import Text, say
from railcast.live.bodies import TABLE_BODY, Format, Posted, answer, noting, table_answer
from railcast.live.clock import ReplayClock
from railcast.live.export import csv_parts
from railcast.live.graph import live_graph
from railcast.live.guards import language
from railcast.live.service import Service
from railcast.live.trip_updates import trip_updates
from railcast.tables import labelled

router = APIRouter()
BOARD_ROWS = 200
FEEDING, READING, OPERATING = "Feeding it", "Delay forecasts", "Operating it"


async def _service(request: Request) -> Service:
    return request.app.state.service


Live = Annotated[Service, Depends(_service)]


@router.post("/v1/timetable", tags=[FEEDING], openapi_extra=TABLE_BODY)
def add_timetable(request: Request, service: Live, table: Posted) -> Response:
    """Running records: `date`, `train`, `station`, `planned_arrival`, `planned_departure` and any of the other columns.

    Send whole runs: each replaces the plan held for it. Actual times are stored as events, so past days go in this way
    too. The answer counts the `calls` stored, new `events` and `repeated` ones, and has `notes` on rows set aside.
    """
    with noting() as notes:
        return answer(request, **asdict(service.add_timetable(table)), notes=notes)


@router.post("/v1/events", tags=[FEEDING], openapi_extra=TABLE_BODY)
def add_events(request: Request, service: Live, table: Posted) -> Response:
    """Train events: `date`, `train`, `station` or `seq`, `event` (arrival, departure, cancelled or reinstated), `time`.

    Optional are `run`, `cause`, `reported_at` (of two reports of one event, the later stands) and `withdrawn`.
    The events are on the disk when the answer comes. It counts new `events`, `repeated` ones, and those `unmatched` by
    any call so far, which are kept for a later timetable.
    """
    with noting() as notes:
        return answer(request, **asdict(service.add_events(table)), notes=notes)


@router.get("/v1/forecasts", tags=[READING])
async def forecasts(
    request: Request,
    service: Live,
    train: Annotated[str | None, Query(description="One train's number. By default, all.")] = None,
    form: Format = "json",
) -> Response:
    """The current forecasts in the columns of `railcast delay predict`: a row for each event ahead of each train."""
    snapshot = service.snapshot
    rows = snapshot.forecasts if train is None else snapshot.forecast_of(train)
    if train is not None and form == "json":
        # The commonest request is answered on the spot: it waits for no thread, ours or polars'.
        label = {"simulated": True} if service.simulated else {}
        return answer(request, rows=[row | label for row in rows.iter_rows(named=True)], now=snapshot.now)
    return await run_in_threadpool(
        lambda: table_answer(request, labelled(rows, service.simulated), form, now=snapshot.now)
    )


@router.get("/v1/trip-updates", tags=[READING], response_class=Response)
def gtfs_realtime(service: Live) -> Response:
    """The same as a GTFS-Realtime TripUpdates feed. `uncertainty` is the width of the 80% range, in seconds."""
    return Response(trip_updates(service.snapshot), media_type="application/x-protobuf")


@router.get("/v1/board", tags=[READING])
def board(
    request: Request,
    service: Live,
    search: Annotated[str, Query(description="Part of a train's number, next station or destination.")] = "",
) -> Response:
    """The 200 worst `trains`, with `counts`, the live `scores`, and the reasons why the data is `stale`, if it is."""
    snapshot, clock = service.snapshot, service.clock
    names = pl.col("train", "next_station", "destination").str.to_lowercase()
    matching = snapshot.trains.filter(pl.any_horizontal(names.str.contains(search.strip().lower(), literal=True)))
    heard = pl.col("status") != "out of contact"
    counts = snapshot.trains.select(
        running=(heard & pl.col("last_report").is_not_null()).sum(),
        late=(heard & (pl.col("delay_now_min") > service.late)).sum(),
        ending_late=(heard & (pl.col("delay_p50_min") > service.late)).sum(),
        out_of_contact=(~heard).sum(),
    )
    return answer(
        request,
        now=snapshot.now,
        trains=matching.head(BOARD_ROWS),
        matching=matching.height,
        counts=counts.row(0, named=True),
        late_min=service.late,
        scores=service.scorer.scores,
        stale=service.staleness(),
        problems=service.problems(),
        model=say(Text("Model: {name}", name=service.memory.model.about.name), language(request)),
        simulated=service.simulated,
        replay_speed=clock.speed * (snapshot.now != clock.end) if isinstance(clock, ReplayClock) else None,
    )


@router.get("/v1/train", tags=[READING])
def train(request: Request, service: Live, train: str, form: Format = "json") -> Response:
    """One train's run: each arrival and departure, with its `planned` time and its `actual` time or its forecast."""
    return table_answer(request, labelled(service.snapshot.train(train), service.simulated), form)


@router.get("/v1/station", tags=[READING])
def station(request: Request, service: Live, station: str, form: Format = "json") -> Response:
    """One station's arrivals, and the trains that start there, from 10 minutes ago to 3 hours ahead."""
    return table_answer(request, labelled(service.snapshot.arrivals(station), service.simulated), form)


@router.get("/v1/stations", tags=[READING])
def stations(request: Request, service: Live) -> Response:
    """The stations at which trains stop today, the busiest first."""
    return answer(request, stations=service.snapshot.stations)


@router.get("/v1/graph", tags=[READING])
def graph(
    request: Request,
    service: Live,
    train: Annotated[str | None, Query(description="Draw this train's route. By default, the busiest.")] = None,
) -> Response:
    """The train graph around now, as a Vega-Lite `chart`, or null if there is nothing to draw."""
    return answer(request, chart=live_graph(service.snapshot, train, language(request)))


@router.get("/v1/scores", tags=[OPERATING])
def scores(request: Request, service: Live, form: Format = "json") -> Response:
    """Error and coverage over the last 24 hours, beside the baseline's error: in all, then by minutes ahead."""
    return table_answer(request, labelled(service.scorer.scores, service.simulated), form)


@router.get("/v1/runs", tags=[OPERATING], response_class=StreamingResponse)
def runs(
    service: Live,
    first: Annotated[date | None, Query(alias="from", description="The first service day, as 2025-03-05.")] = None,
    last: Annotated[date | None, Query(alias="to", description="The last service day.")] = None,
) -> Response:
    """The stored timetables and events as running records in CSV, ready for `railcast delay fit`."""
    return StreamingResponse(csv_parts(service.store, first, last), media_type="text/csv")


@router.get("/v1/status", tags=[OPERATING])
def status(request: Request, service: Live) -> Response:
    """The service's clock and zone, the models in use, the time of the last report, and whatever is wrong."""
    models = service.models.serving | {"delay": service.memory.model}
    return answer(
        request,
        version=__version__,
        now=service.clock.now(),
        timezone=service.store.zone,
        last_report=service.store.last_report(),
        models={
            job: {"name": m.about.name, "rows": m.about.rows, "last_day": m.about.last_day} for job, m in models.items()
        },
        stale=service.staleness(),
        problems=service.problems(),
    )


@router.get("/health", tags=[OPERATING])
async def health(service: Live) -> Response:
    """200 while the forecasts keep up with the clock, and otherwise 503. This alone needs no token."""
    return JSONResponse({"status": "ok"}) if service.forecasting else JSONResponse({"status": "failing"}, 503)
