"""Prometheus metrics."""

import time
from collections.abc import Iterator
from typing import Any

import polars as pl
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from railcast.live.clock import to_us
from railcast.live.service import Service


class ServiceCollector(Collector):
    def __init__(self, service: Service) -> None:
        self.service = service

    def collect(self) -> Iterator[Metric]:
        service = self.service
        now, last = service.clock.now(), service.store.last_report()
        trains, score = service.snapshot.trains, service.scorer.scores.row(0, named=True)
        oldest = trains.select(pl.col("as_of").min()).item()
        for name, meaning in (("calls", "Timetable calls"), ("events", "New events"), ("repeated", "Repeated events")):
            yield CounterMetricFamily(f"railcast_{name}", f"{meaning} taken in", service.received[name])
        gauges: list[tuple[str, str, Any]] = [
            ("trains", "Runs that have a forecast", trains.height),
            ("stale", "1 if the forecasts should not be taken for current", bool(service.staleness())),
            ("problems", "Other faults, such as a model that cannot be opened", len(service.problems())),
            ("last_report_age_seconds", "Age of the latest report", last and (to_us(now) - to_us(last)) / 1e6),
            ("forecast_age_seconds", "Age of the oldest forecast", oldest and (to_us(now) - to_us(oldest)) / 1e6),
            ("scored_forecasts", "Forecasts scored over 24 hours", score["forecasts"]),
            ("error_minutes", "Their mean absolute error", score["mae_min"]),
            ("baseline_error_minutes", "The baseline's mean absolute error", score["baseline_mae_min"]),
            ("coverage_ratio", "Share of outcomes within the 80% range", score["coverage_share"]),
        ]
        for name, meaning, value in gauges:
            yield GaugeMetricFamily(f"railcast_{name}", meaning, float("nan" if value is None else value))


def registry_of(service: Service) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(ServiceCollector(service))
    ProcessCollector(registry=registry)
    return registry


class Timing:
    """Times requests by route, not by path, so that no client can add series."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self.app = app
        self.seconds = Histogram("railcast_request_seconds", "Time to answer", ["route", "status"], registry=registry)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began = time.perf_counter()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self.seconds.labels(route, message["status"]).observe(time.perf_counter() - began)
            await send(message)

        await self.app(scope, receive, send_timed)
