"""The HTTP routes that answer a posted table with a job's predictions, and store nothing."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response

from railcast.language import Text
from railcast.live.bodies import TABLE_BODY, Format, Posted, noting, table_answer
from railcast.live.routes import Live
from railcast.live.service import Service
from railcast.tables import Input

PREDICTING = "Predictions for a posted table"
router = APIRouter(tags=[PREDICTING])


def _predicted(request: Request, service: Service, job: str, table: Input, form: str, **options: Any) -> Response:
    """Options that the caller left out keep the job's own defaults."""
    if job not in service.models.serving:
        raise HTTPException(404, Text("No {job} model is loaded. Give one to `railcast serve`.", job=job))
    given = {name: value for name, value in options.items() if value is not None}
    with noting() as notes:
        rows = service.models.serving[job].predict(table, **given)
    return table_answer(request, rows, form, notes=notes)


@router.post("/v1/delay/predict", openapi_extra=TABLE_BODY)
def delay(
    request: Request,
    service: Live,
    table: Posted,
    at: Annotated[str | None, Query(description="The moment. By default, that of the last report.")] = None,
    within: Annotated[float | None, Query(description="Include trains due within so many minutes.")] = None,
    late: Annotated[float | None, Query(description="`late_chance` is that of more than so many minutes.")] = None,
    form: Format = "json",
) -> Response:
    """As `railcast delay predict`, for running records of your own and not the stored ones."""
    return _predicted(request, service, "delay", table, form, at=at, within=within, late=late)


@router.post("/v1/freight/predict", openapi_extra=TABLE_BODY)
def freight(
    request: Request,
    service: Live,
    table: Posted,
    promise: Annotated[
        float | None, Query(description="Add the time that will be met this often, such as 0.9.")
    ] = None,
    form: Format = "json",
) -> Response:
    """As `railcast freight predict`: the transit time of each posted trip."""
    return _predicted(request, service, "freight", table, form, promise=promise)


@router.post("/v1/occupancy/predict", openapi_extra=TABLE_BODY)
def occupancy(
    request: Request,
    service: Live,
    table: Posted,
    full: Annotated[float | None, Query(description="Overfull is above this percentage.")] = None,
    empty: Annotated[float | None, Query(description="Nearly empty is below this percentage.")] = None,
    form: Format = "json",
) -> Response:
    """As `railcast occupancy predict`: the load factor of each posted train and day."""
    return _predicted(request, service, "occupancy", table, form, full=full, empty=empty)


@router.post("/v1/choice/predict", openapi_extra=TABLE_BODY)
def choice(request: Request, service: Live, table: Posted, form: Format = "json") -> Response:
    """As `railcast choice predict`: the probability of each posted option."""
    return _predicted(request, service, "choice", table, form)


@router.post("/v1/loadings/forecast", openapi_extra=TABLE_BODY)
def loadings(
    request: Request,
    table: Posted,
    horizon: Annotated[int | None, Query(description="How many days, weeks or months ahead.")] = None,
    holidays: Annotated[str | None, Query(description="Country whose public holidays apply, such as CN.")] = None,
    total: Annotated[bool, Query(description="Add the network's total, and sums over the horizon.")] = False,
    group: Annotated[str | None, Query(description="Add totals by this column.")] = None,
    service_level: Annotated[float | None, Query(description="Add the wagons that cover demand this often.")] = None,
    key: Annotated[list[str] | None, Query(description="A further column that tells series apart. Repeatable.")] = None,
    known: Annotated[list[str] | None, Query(description="A column of values known ahead. Repeatable.")] = None,
    form: Format = "json",
) -> Response:
    """As `railcast loadings forecast` with the default model, from the posted history. It needs no stored model."""
    from railcast.loadings import forecast

    with noting() as notes:
        rows = forecast(
            table,
            horizon,
            holidays=holidays,
            total=total,
            group=group,
            service_level=service_level,
            keys=key or (),
            known=known or (),
        )
    return table_answer(request, rows, form, notes=notes)
