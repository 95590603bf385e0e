"""Running live: the collector, the event store, and the service with its HTTP routes and board."""

from typing import TYPE_CHECKING

from railcast.lazy import exports

if TYPE_CHECKING:
    from railcast.live.clock import ReplayClock
    from railcast.live.collecting import collect_digitraffic, collect_gtfs
    from railcast.live.export import stored_runs
    from railcast.live.service import Service
    from railcast.live.web import application

__all__ = ["ReplayClock", "Service", "application", "collect_digitraffic", "collect_gtfs", "stored_runs"]

__getattr__, __dir__ = exports(
    __name__,
    {"ReplayClock": "clock", "Service": "service", "application": "web", "stored_runs": "export"}
    | dict.fromkeys(("collect_digitraffic", "collect_gtfs"), "collecting"),
)
