"""Building a history: a feed's own files, saved unchanged in a folder that every command reads as running records."""

import gzip
import hashlib
import io
import threading
import zipfile
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from railcast.errors import InputError
from railcast.files import replacing
from railcast.language import Text, log, notify
from railcast.live.collect_client import USER_AGENT, Client
from railcast.parallel import progress
from railcast.tables import day
from railcast.tables.cells import file_bytes
from railcast.tables.formats.digitraffic import MARK
from railcast.tables.formats.gtfs import feed_paths
from railcast.tables.formats.gtfs_files import MARK as STOP_TIMES
from railcast.tables.formats.gtfs_series import VERSION_TIME
from railcast.tables.formats.gtfs_snapshots import parse

DIGITRAFFIC = "https://rata.digitraffic.fi/api/v1"
# Digitraffic allows 60 requests a minute, and asks for gzip and for the program's name in this header.
DIGITRAFFIC_GAP_S = 1.1
DIGITRAFFIC_HEADERS = {"Digitraffic-User": USER_AGENT}
# A service day's last trains have arrived by the start of the day after next.
SETTLED_AFTER = timedelta(days=2)
MOST_DAYS = 3_660


def collect_gtfs(
    url: str,
    folder: str | Path,
    *,
    static: str | Path | None = None,
    every_s: float = 30,
    count: int | None = None,
    headers: Mapping[str, str] | None = None,
    stop: threading.Event | None = None,
) -> int:
    """Save each new snapshot of a GTFS-Realtime feed until `count` are saved or `stop` is set. Returns how many.

    `static` is the timetable's zip, as a file or an address. It is looked at again each day, and every version is kept.
    """
    folder, saved, timetable_day = Path(folder), 0, None
    if static is None and not feed_paths(folder):
        raise InputError("Snapshots are of no use without their timetable. Give its zip or address with --static.")
    with closing(Client(headers, every_s, stop)) as client:
        for number, content in enumerate(client.poll(url)):
            try:
                made = datetime.fromtimestamp(parse(content).header.timestamp, UTC)
                path = folder / f"{made:%Y-%m-%d}" / f"{made:%H%M%S}.pb.gz"
                if not path.exists():
                    _save(path, gzip.compress(content, mtime=0))
                    saved += 1
                    log.info(Text("Wrote {path}.", path=path))
                if static is not None and timetable_day != made.date():
                    timetable_day = made.date()
                    _save_timetable(static, folder, made, headers if _same_server(url, static) else None, stop)
            except InputError as error:
                # At the start a fault is a mistake to put right. Later it must not end months of collecting.
                if number == 0:
                    raise
                notify("{problem}", problem=error.text)
            if count is not None and saved >= count:
                break
    return saved


def collect_digitraffic(
    folder: str | Path,
    first: date | str,
    last: date | str | None = None,
    *,
    url: str = DIGITRAFFIC,
    headers: Mapping[str, str] | None = None,
) -> int:
    """Save every Finnish train of each day from `first` to `last`, by default yesterday. Returns the days fetched.

    Days already in the folder are skipped, unless they were fetched while their trains still ran.
    """
    first, last = day(first), day(last or date.today() - timedelta(1))
    if not 0 <= (last - first).days < MOST_DAYS:
        raise InputError("--from must be on or before --to, and less than {most:,} days before it.", most=MOST_DAYS)
    days = [first + timedelta(number) for number in range((last - first).days + 1)]
    paths = {when: Path(folder) / f"{when}.json.gz" for when in days}
    wanted = [when for when, path in paths.items() if not _settled(path, when)]
    with closing(Client(DIGITRAFFIC_HEADERS | dict(headers or {}), DIGITRAFFIC_GAP_S)) as client:
        for when in progress(wanted, len(wanted), Text("Downloading")):
            content = (client.get(f"{url.rstrip('/')}/trains/{when}") or b"").strip()
            if content != b"[]" and not (MARK in content and content.endswith(b"]")):
                raise InputError("The answer for {date} is not a list of Digitraffic's trains.", date=when)
            _save(paths[when], gzip.compress(content, 6, mtime=0))
    return len(wanted)


def _settled(path: Path, service_day: date) -> bool:
    return path.exists() and datetime.fromtimestamp(path.stat().st_mtime, UTC).date() >= service_day + SETTLED_AFTER


def _same_server(url: str, static: str | Path) -> bool:
    return url.split("/")[:3] == str(static).split("/")[:3]


def _save_timetable(
    static: str | Path, folder: Path, seen: datetime, headers: Mapping[str, str] | None, stop: threading.Event | None
) -> None:
    if "://" in str(static):
        with closing(Client(headers, stop=stop)) as client:
            content = client.get(str(static))
        if content is None:
            return
    else:
        content = file_bytes(Path(static))
    if not (zipfile.is_zipfile(io.BytesIO(content)) and STOP_TIMES.encode() in content):
        raise InputError("What --static names is not the zip of a static GTFS feed.")
    digest = hashlib.sha256(content).hexdigest()[:12]
    if not any(folder.glob(f"static-*-{digest}.zip")):
        _save(folder / f"static-{seen:{VERSION_TIME}}-{digest}.zip", content)


def _save(path: Path, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)
