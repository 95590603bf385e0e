"""The HTTP application around a service, and running it."""

import signal
import socket
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from railcast import __version__
from railcast.errors import InputError, RailcastError
from railcast.language import Language, Text
from railcast.live import job_routes, pages, routes
from railcast.live.database import DatabaseError
from railcast.live.guards import Guard, check_exposure, refusal
from railcast.live.metrics import Timing, registry_of
from railcast.live.service import Duty, Service

DESCRIPTION = """A posted table is a JSON list of objects, or the bytes of a CSV (also gzipped), Parquet or Excel \
file. It may hold up to {limit} MB. Tables come back under `rows`, or as CSV with `format=csv`. Times are ISO 8601 on \
the railway's clock.

A mistake gets a 4xx status and an `error` that says what to change; add `lang=zh` for Chinese. If the service has a \
token, send it as `Authorization: Bearer TOKEN`."""


def application(
    service: Service,
    *,
    feeds: Iterable[Duty] = (),
    token: str | None = None,
    max_body_mb: int = 32,
    lang: Language = "en",
) -> FastAPI:
    """The ASGI application. While a server runs it, the service keeps itself current."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with service.running(feeds):
            yield

    tags = (routes.FEEDING, routes.READING, job_routes.PREDICTING, routes.OPERATING)
    app = FastAPI(
        title="railcast",
        version=__version__,
        description=DESCRIPTION.format(limit=max_body_mb),
        openapi_tags=[{"name": tag} for tag in tags],
        # FastAPI's own pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers=dict.fromkeys((RailcastError, HTTPException, RequestValidationError), _explain),
    )
    app.state.service, app.state.max_body_mb, app.state.lang = service, max_body_mb, lang
    for router in (routes.router, job_routes.router, pages.router):
        app.include_router(router)
    registry = registry_of(service)

    @app.get("/metrics", tags=[routes.OPERATING], response_class=Response)
    def metrics() -> Response:
        """Prometheus metrics: events taken in, the age of reports and forecasts, live error, and request times."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    app.add_middleware(Guard, token=token)
    app.add_middleware(Timing, registry=registry)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return refusal(request, 422, Text("Parameter {name}: {reason}.", name=first["loc"][-1], reason=first["msg"]))
    return refusal(request, 503 if isinstance(error, DatabaseError) else 400, getattr(error, "text", ""))


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """The socket to serve on. Port 0 takes any that is free."""
    check_exposure(host, token)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            "Cannot listen on {host}, port {port}: {reason}. Choose another with --host or --port.",
            host=host,
            port=port,
            reason=error.strerror,
        ) from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for the client to acknowledge its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server(app: FastAPI) -> uvicorn.Server:
    return uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=5))


def run(app: FastAPI, listener: socket.socket) -> None:
    """Serve until Ctrl-C, or until asked to stop."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # A request takes Python's lock many times, and each time would wait 5 ms behind a thread that is forecasting.
    sys.setswitchinterval(0.0005)
    with suppress(KeyboardInterrupt):
        server(app).run([listener])
