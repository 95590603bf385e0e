import threading
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime

import httpx
import polars as pl
import pytest

from railcast import delay
from railcast.live import ReplayClock, Service, application, web
from railcast.simulation.line import high_speed_line

# An invented line. At 10:30, train 10 is 12 minutes late out of Birch, and 0700 has left Alder a minute late.
SMALL = b"""date,train,station,planned_arrival,actual_arrival,planned_departure,actual_departure
2025-03-03,10,Alder,,,10:00,10:10
2025-03-03,10,Birch,10:15,10:26,10:17,10:29
2025-03-03,10,Cedar,10:40,,10:42,
2025-03-03,10,Damson,11:00,,,
2025-03-03,0700,Alder,,,10:25,10:26
2025-03-03,0700,Cedar,11:05,,,
2025-03-03,12,Alder,,,12:00,
2025-03-03,12,Cedar,12:40,,,
"""


@pytest.fixture(scope="session")
def line():
    """Twelve simulated days, from 1 March 2025."""
    return high_speed_line(days=12)


@pytest.fixture(scope="session")
def model_file(line, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "delay.model"
    delay.fit(line.filter(pl.col("date").dt.day() <= 9), settings={"cases": 10_000}).save(path)
    return path


@pytest.fixture
def open_service(tmp_path):
    """Makes a service whose clock stands at `now` until it is set."""
    with ExitStack() as stack:

        def make(*models, now=datetime(2025, 3, 3, 10, 30), **options):
            zone = getattr(now.tzinfo, "key", None)
            service = Service(
                models, db=tmp_path / "a.db", timezone=zone, clock=ReplayClock(zone, start=now), **options
            )
            return stack.enter_context(closing(service))

        yield make


@pytest.fixture
def small_table():
    return SMALL


@pytest.fixture
def small(open_service):
    """The baseline's service on the invented line."""
    service = open_service()
    service.add_timetable(SMALL)
    service.settle()
    return service


@pytest.fixture
def serving():
    """A real server on loopback, for the length of a `with` block, which gives a client for it."""

    @contextmanager
    def serve(service, **options):
        listener = web.listen("127.0.0.1", 0, None)
        server = web.server(application(service, **options))
        thread = threading.Thread(target=server.run, args=([listener],))
        with httpx.Client(base_url=web.address(listener), timeout=120, trust_env=False) as client:
            thread.start()
            try:
                yield client
            finally:
                server.should_exit = True
                thread.join()

    return serve


@pytest.fixture
def eventually():
    def wait(condition):
        for _ in range(1200):
            if found := condition():
                return found
            threading.Event().wait(0.05)
        raise AssertionError("it never happened")

    return wait
