"""`railcast convert` and `railcast collect`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from railcast.cli import app
from railcast.cli.app import command
from railcast.cli.options import Out, Reading, pairs
from railcast.cli.output import show_table
from railcast.cli.parameters import Argument, Option
from railcast.errors import InputError
from railcast.language import Text, log

Headers = Annotated[
    list[str] | None,
    Option("--header", metavar="'NAME: VALUE'", help="Sent to the feed. Keys are safer in RAILCAST_FEED_HEADER."),
]


@command(app.root)
def convert(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="A publisher's files, or a folder or glob of them.")],
    reading: Reading,
    out: Out = None,
    only: Annotated[
        list[str] | None, Option(metavar="COLUMN=VALUE", help="Keep these runs: category=Cargo. Repeatable.")
    ] = None,
) -> None:
    """Write GTFS, Digitraffic, Ist-Daten, Darwin or Chinese files as runs."""
    from railcast.tables.converting import convert

    wanted = [pair for text in only or [] for pair in pairs([text], "--only").items()]
    values = {column: [value for name, value in wanted if name == column] for column, _ in wanted}
    runs = convert(reading(files), only=values)
    show_table(runs, out)
    zone = getattr(runs.schema["planned_departure"], "time_zone", None)
    if zone and out and out.suffix.lower() != ".parquet":
        log.info(Text("The file keeps offsets but not the zone's name. Read it with --timezone {zone}.", zone=zone))


@command(app.root)
def collect(
    source: Annotated[str, Argument(metavar="SOURCE", help="A GTFS-Realtime TripUpdates URL, or `digitraffic`.")],
    out: Annotated[Path, Option("--out", "-o", metavar="FOLDER", help="Where the history grows.")],
    static: Annotated[str | None, Option(metavar="ZIP|URL", help="GTFS: the static timetable.")] = None,
    every: Annotated[float, Option(bounds=(1, None), metavar="SECONDS", help="GTFS: time between requests.")] = 30,
    count: Annotated[
        int | None, Option(bounds=(1, None), metavar="N", help="GTFS: stop after so many snapshots.")
    ] = None,
    first: Annotated[str | None, Option("--from", metavar="DATE", help="Digitraffic: the first day.")] = None,
    last: Annotated[
        str | None, Option("--to", metavar="DATE", help="Digitraffic: the last. Default: yesterday.")
    ] = None,
    url: Annotated[str | None, Option(metavar="ADDRESS", help="Digitraffic: a mirror of its /api/v1.")] = None,
    header: Headers = None,
) -> None:
    """Build a history from a GTFS-Realtime feed or from Digitraffic."""
    from railcast.live import collecting
    from railcast.live.collect_client import feed_headers

    headers = feed_headers(header)
    if source.lower() == "digitraffic":
        if first is None or static or count:
            raise InputError("Digitraffic takes --from DATE, and neither --static nor --count.")
        days = collecting.collect_digitraffic(out, first, last, url=url or collecting.DIGITRAFFIC, headers=headers)
        log.info(Text("Downloaded {days:,} days. Source: Fintraffic / digitraffic.fi, licence CC BY 4.0.", days=days))
    elif first or last or url:
        raise InputError("A GTFS-Realtime feed tells only the present. --from, --to and --url are for digitraffic.")
    else:
        with suppress(KeyboardInterrupt):  # Ctrl-C is the usual way to end.
            collecting.collect_gtfs(source, out, static=static, every_s=every, count=count, headers=headers)
    log.info(Text("Give the folder {path} to any command that takes running records.", path=out))
