"""Putting a service together from what the user names, and serving it."""

import socket
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from railcast.errors import InputError
from railcast.language import Text, log, notify, spoken_language
from railcast.live import web
from railcast.live.replay import Replay
from railcast.live.service import Duty, Service
from railcast.tables import RUNS, Input, Source, labelled, read
from railcast.tables.formats.gtfs import feed_paths, read_timetable

DEFAULT_DB = Path("railcast.db")


@dataclass(frozen=True)
class Launch:
    """What serving live and replaying have in common."""

    listener: socket.socket
    models: Sequence[Path] = ()
    db: Path | None = None
    token: str | None = None
    max_body_mb: int = 32
    within: float = 5
    late: float = 5

    def live(self, timetable: Input, url: str | None, every_s: float, headers: list[str]) -> None:
        """`timetable` holds running records or a GTFS feed, or has no source and gives only the time zone."""
        table, duties, zone = None, [], None
        if timetable.source and feed_paths(timetable):
            from railcast.live.collect_client import feed_headers
            from railcast.live.polling import GtfsFeed

            published = read_timetable(timetable)
            duties, zone = GtfsFeed(published, url, every_s, feed_headers(headers)).duties(), published.zone
        elif url:
            raise InputError("--feed needs the static GTFS feed as --timetable.")
        elif timetable.source:
            zone = (table := read(timetable, RUNS)).zone
        options = {"within": self.within, "late": self.late, "timezone": timetable.timezone, "likely_zone": zone}
        with closing(Service(self.models, db=self.db or DEFAULT_DB, **options)) as service:  # type: ignore[arg-type]
            if table:
                service.add_timetable(labelled(table.frame, table.simulated))
            if not service.store.zone:
                log.info(Text("No time zone is known, so times are on this computer's clock. --timezone sets one."))
            if "delay" not in service.models.serving:
                notify("No delay model is given, so the forecasts are the baseline's.")
            self._serve(service, duties)

    def replay(self, source: Source, at: str | None, speed: float) -> None:
        """With no `db` named, nothing is kept. With no models, one is fitted on the days before the replay."""
        replay = Replay(source, at, speed)
        with TemporaryDirectory(prefix="railcast-", ignore_cleanup_errors=True) as folder:
            models = self.models or replay.fit(Path(folder, "delay.model"))
            db = self.db or Path(folder, DEFAULT_DB)
            service = Service(
                models, db=db, timezone=replay.zone, within=self.within, late=self.late, clock=replay.clock
            )
            with closing(service):
                replay.begin(service)
                self._serve(service, replay.duties())

    def _serve(self, service: Service, feeds: list[Duty]) -> None:
        lang, address = spoken_language.get(), web.address(self.listener)
        app = web.application(service, feeds=feeds, token=self.token, max_body_mb=self.max_body_mb, lang=lang)
        notify("The board is at {address}/ and the API at {address}/docs. Stop with Ctrl-C.", address=address)
        web.run(app, self.listener)
