"""Tables over HTTP. A request's table is always its own bytes: no request can name a path or an address to read."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import Depends, HTTPException, Query, Request, Response
from starlette.requests import ClientDisconnect

from railcast.errors import InputError
from railcast.language import Text, log, say
from railcast.live.guards import language
from railcast.tables import Input
from railcast.tables.writer import csv_bytes

MEGABYTE = 2**20
MOST_JSON_COLUMNS = 1000
Format = Annotated[Literal["json", "csv"], Query(alias="format", description="`json` or `csv`.")]
# For the OpenAPI description of a route that takes a table.
TABLE_BODY = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"type": "array", "items": {"type": "object"}}},
            "text/csv": {"schema": {"type": "string"}},
            "application/octet-stream": {"schema": {"type": "string", "format": "binary"}},
        },
    }
}
_notes: ContextVar[list[Any] | None] = ContextVar("notes", default=None)


async def _content(request: Request) -> bytes:
    """The body. One that declares too much is refused unread, and any other as soon as it passes the limit."""
    limit_mb = request.app.state.max_body_mb
    too_large = HTTPException(413, Text("A body may hold {limit} MB at most. Send it in parts.", limit=limit_mb))
    if int(request.headers.get("content-length", 0)) > limit_mb * MEGABYTE:
        raise too_large
    content = bytearray()
    try:
        async for part in request.stream():
            content += part
            if len(content) > limit_mb * MEGABYTE:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400) from None
    return bytes(content)


def _posted(
    content: Annotated[bytes, Depends(_content)],
    column: Annotated[list[str] | None, Query(description="Name a column: `train=Zugnummer`. Repeatable.")] = None,
    timezone: Annotated[str | None, Query(description="The zone of times that carry no offset.")] = None,
    encoding: Annotated[str | None, Query(description="Of a text body, where detection is wrong.")] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, Query(description="How to read 01/02/2024.")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, Query(description="The decimal mark.")] = None,
    sheet: Annotated[str | None, Query(description="Which sheet of a workbook.")] = None,
) -> Input:
    columns = dict(pair.partition("=")[::2] for pair in column or [])
    return Input(_table_in(content), columns, encoding, timezone, date_order, decimal, sheet)


Posted = Annotated[Input, Depends(_posted)]


def _table_in(content: bytes) -> bytes | pl.DataFrame:
    """JSON rows as cells of text, which the reader treats as it would CSV. Anything else is the reader's to judge."""
    if not content[:1000].removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"[", b"{")):
        return content
    try:
        parsed = json.loads(content, parse_int=str, parse_float=str, parse_constant=str)
        rows = [parsed] if isinstance(parsed, dict) else parsed
        names = dict.fromkeys(name for row in rows for name in row.keys())  # noqa: SIM118 (a row must be an object)
        if len(names) > MOST_JSON_COLUMNS:
            raise InputError("JSON rows may have {limit:,} fields at most.", limit=MOST_JSON_COLUMNS)
        cells = {name: [_cell(row.get(name)) for row in rows] for name in names}
        return pl.DataFrame(cells, schema=dict.fromkeys(names, pl.String))
    except _Nested:
        return content
    except (json.JSONDecodeError, UnicodeError, RecursionError, AttributeError) as error:
        raise InputError("The body is not a JSON list of objects, one for each row ({reason}).", reason=error) from None


class _Nested(Exception):
    """The JSON is not rows. It may still be a publisher's own format."""


def _cell(value: Any) -> str | None:
    if isinstance(value, list | dict):
        raise _Nested
    return str(value).lower() if isinstance(value, bool) else value


@contextmanager
def noting() -> Iterator[list[Any]]:
    """Gather what would be said on standard error, such as the rows set aside, to say it to the caller instead."""
    notes: list[Any] = []
    token = _notes.set(notes)
    log.addFilter(_divert)
    try:
        yield notes
    finally:
        _notes.reset(token)


def _divert(record: logging.LogRecord) -> bool:
    notes = _notes.get()
    if notes is not None and record.levelno >= logging.WARNING:
        notes.append(record.msg)
    return notes is None


def answer(request: Request, **fields: Any) -> Response:
    """A JSON object whose values may be frames, which become lists of rows, and sentences, which are translated."""
    members = (f'"{name}":{_json(value, request)}' for name, value in fields.items())
    return Response("{" + ",".join(members) + "}", media_type="application/json")


def table_answer(request: Request, frame: pl.DataFrame, form: str, **more: Any) -> Response:
    if form == "csv":
        return Response(csv_bytes(frame), media_type="text/csv")
    return answer(request, rows=frame, **more)


def _json(value: Any, request: Request) -> str:
    if isinstance(value, pl.DataFrame):
        return _rows(value)
    return json.dumps(_spoken(value, request), ensure_ascii=False, default=lambda moment: moment.isoformat())


def _spoken(value: Any, request: Request) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], Text):
        return [say(item, language(request)) for item in value]
    return value


def _rows(frame: pl.DataFrame) -> str:
    """Times are ISO 8601 on the railway's clock, with its offset if the zone is known."""
    times = {name: dtype for name, dtype in frame.schema.items() if isinstance(dtype, pl.Datetime)}
    spelled = (frame[n].dt.to_string("%Y-%m-%dT%H:%M:%S" + "%:z" * bool(t.time_zone)) for n, t in times.items())
    return frame.with_columns(spelled).write_json()
