"""The HTTP routes that answer a posted table with a job's predictions, and store nothing."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response

from railcast.language import Text
from railcast.live.bodies import TABLE_BODY, Format, Posted, noting, table_answer
from railcast.live.routes import Live
from railcast.live.service import Service

PREDICTING = "Predictions for a posted table"
router = APIRouter(tags=[PREDICTING])


def _model(service: Service, job: str) -> Any:
    if job not in service.models.serving:
        raise HTTPException(404, Text("No {job} model is loaded. Give one to `railcast serve`.", job=job))
    return service.models.serving[job]


@router.post("/v1/delay/predict", openapi_extra=TABLE_BODY)
def delay(
    request: Request,
    service: Live,
    table: Posted,
    at: Annotated[str | None, Query(description="The moment. By default, that of the last report.")] = None,
    within: Annotated[float, Query(description="Include trains due within so many minutes.")] = 5,
    late: Annotated[float, Query(description="`chance_late` is that of more than so many minutes.")] = 5,
    form: Format = "json",
) -> Response:
    """As `railcast delay predict`, for running records of your own and not the stored ones."""
    with noting() as notes:
        rows = _model(service, "delay").predict(table, at=at, within=within, late=late)
    return table_answer(request, rows, form, notes=notes)


def _add_predict(job: str, description: str) -> None:
    @router.post(f"/v1/{job}/predict", openapi_extra=TABLE_BODY, name=job, description=description)
    def predict(request: Request, service: Live, table: Posted, form: Format = "json") -> Response:
        with noting() as notes:
            rows = _model(service, job).predict(table)
        return table_answer(request, rows, form, notes=notes)


_add_predict("freight", "As `railcast freight predict`: the transit time of each posted trip.")
_add_predict("occupancy", "As `railcast occupancy predict`: the load factor of each posted train and day.")
_add_predict("choice", "As `railcast choice predict`: the probability of each posted option.")


@router.post("/v1/loadings/forecast", openapi_extra=TABLE_BODY)
def loadings(
    request: Request,
    table: Posted,
    horizon: Annotated[int, Query(description="How many days, weeks or months ahead.")],
    model: Annotated[str, Query(description="Which model.")] = "default",
    holidays: Annotated[str | None, Query(description="Country whose public holidays apply, such as CN.")] = None,
    form: Format = "json",
) -> Response:
    """As `railcast loadings forecast`, from the posted history. It needs no stored model."""
    from railcast.loadings import forecast

    with noting() as notes:
        rows = forecast(table, horizon=horizon, model=model, holidays=holidays)
    return table_answer(request, rows, form, notes=notes)
