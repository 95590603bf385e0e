"""`railcast serve`, `railcast demo serve` and `railcast export`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from railcast.cli import app
from railcast.cli.feeds import Headers
from railcast.cli.options import Out, Reading
from railcast.cli.output import show_table
from railcast.cli.parameters import Argument, Option
from railcast.errors import InputError, require
from railcast.language import Text, log

if TYPE_CHECKING:
    from railcast.live.launch import Launch

DEMO_DAYS = 40
# Shortly before a disruption, so that there is something to watch.
DEMO_AT = "2025-04-07 13:00"
Speed = Annotated[float, Option(bounds=(0, 100_000), metavar="TIMES", help="How much faster than life to replay.")]
At = Annotated[str | None, Option(metavar="TIME", help="Where to begin the replay.")]


@dataclass(frozen=True)
class Listening:
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but a loopback address needs a token.")] = "127.0.0.1"
    port: Annotated[int, Option(bounds=(0, 65535), metavar="N", help="0 takes any free port.")] = 8000
    token_file: Annotated[Path | None, Option(metavar="FILE", help="Holds the token. Or set RAILCAST_TOKEN.")] = None
    max_body: Annotated[int, Option(bounds=(1, 1024), metavar="MB", help="The largest request accepted.")] = 32

    @contextmanager
    def launch(self, **options: Any) -> Iterator["Launch"]:
        """The port is taken first, so that a refusal comes before any long work."""
        for module in ("fastapi", "uvicorn", "prometheus_client"):
            require(module, "serve")
        from railcast.live.launch import Launch
        from railcast.live.web import listen
        from railcast.tables.cells import file_bytes

        token = os.environ.get("RAILCAST_TOKEN") or None
        if self.token_file:
            token = file_bytes(self.token_file).decode("utf-8-sig", errors="replace").strip()
        with listen(self.host, self.port, token) as listener:
            yield Launch(listener, token=token, max_body_mb=self.max_body, **options)


@app.command(app.root)
def serve(
    models: Annotated[
        list[Path] | None, Argument(metavar="[MODEL]...", help="Models of any jobs, or folders of *.model files.")
    ] = None,
    *,
    db: Annotated[Path | None, Option(metavar="FILE", help="Where events are kept. Default: railcast.db.")] = None,
    timetable: Annotated[Path | None, Option(metavar="FILE", help="Running records or a GTFS feed to load.")] = None,
    feed: Annotated[str | None, Option(metavar="URL", help="A GTFS-Realtime TripUpdates feed to poll.")] = None,
    header: Headers = None,
    every: Annotated[float, Option(bounds=(1, 86_400), metavar="SECONDS", help="How often to poll.")] = 30,
    replay: Annotated[Path | None, Option(metavar="FILE", help="Play running records back as if live.")] = None,
    at: At = None,
    speed: Speed = 30,
    within: Annotated[float, Option(metavar="MINUTES", help="Also forecast trains due this soon.")] = 5,
    late: Annotated[float, Option(metavar="MINUTES", help="Later than this counts as late.")] = 5,
    listening: Listening,
    reading: Reading,
) -> None:
    """Serve live forecasts over HTTP, and the dispatcher's board."""
    if replay and (timetable or feed):
        raise InputError("--replay cannot be combined with {option}.", option="--feed" if feed else "--timetable")
    if at and not replay:
        raise InputError("{option} needs {other}.", option="--at", other="--replay")
    with listening.launch(models=models or [], db=db, within=within, late=late) as launch:
        if replay:
            launch.replay(reading(replay), at, speed)
        else:
            launch.live(reading(timetable), feed, every, header or [])


@app.command(app.demo, "serve")
def demo_serve(listening: Listening, at: At = None, speed: Speed = 30) -> None:
    """Replay a simulated day on the dispatcher's board."""
    from railcast.simulation.line import high_speed_line

    with listening.launch() as launch:
        log.warning(Text("This demo runs on simulated data: it describes no real railway."))
        launch.replay(high_speed_line(DEMO_DAYS), at or DEMO_AT, speed)


@app.command(app.root)
def export(
    db: Annotated[Path, Argument(metavar="DATABASE", help="The file that `serve` keeps its events in.")],
    out: Out = None,
    first: Annotated[str | None, Option("--from", metavar="DATE", help="The first service day.")] = None,
    last: Annotated[str | None, Option("--to", metavar="DATE", help="The last service day.")] = None,
) -> None:
    """Write the service's stored events as running records, for the next fit."""
    from railcast.live.export import stored_runs

    show_table(stored_runs(db, first, last), out)
