"""Asking a publisher's server politely: no more often than it allows, with back-off, and showing no key."""

import logging
import os
import re
import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import httpx

from railcast.errors import InputError
from railcast.language import Text, notify
from railcast.tables.cells import MAX_BYTES

HEADER_VARIABLE = "RAILCAST_FEED_HEADER"
USER_AGENT = "railcast"
TIMEOUT_S = 60
TRIES, MOST_REDIRECTS = 6, 5
FIRST_WAIT_S, LONGEST_WAIT_S, LONGEST_ASKED_WAIT_S = 2.0, 300.0, 3600.0
LONGEST_GAP_S = 86_400
TRY_AGAIN = {408, 425, 429, *range(500, 600)}

# httpx logs every address in full, and many feeds take their key in the address.
for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class FeedError(InputError):
    """A request failed. If the failure may pass, `wait_s` is how long the server asked us to stay away, or 0."""

    wait_s: float | None = None


def feed_headers(lines: Iterable[str] | None = None) -> dict[str, str]:
    """Headers written as `Name: value`, from the variable RAILCAST_FEED_HEADER, one a line, and from `lines`."""
    headers = {}
    for line in filter(str.strip, [*os.environ.get(HEADER_VARIABLE, "").splitlines(), *(lines or [])]):
        name, _, value = (part.strip() for part in line.partition(":"))
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and re.fullmatch(r"[ -~]+", value)):
            raise InputError("Write a header as 'Name: value', in ASCII letters, digits and signs.")
        headers[name] = value
    return headers


class Client:
    """Requests to one service, at least `gap_s` apart. Setting `stop` ends any wait at once."""

    def __init__(
        self, headers: Mapping[str, str] | None = None, gap_s: float = 0, stop: threading.Event | None = None
    ) -> None:
        if not 0 <= gap_s <= LONGEST_GAP_S:
            raise InputError("The time between requests must be from 0 to {most:,} seconds.", most=LONGEST_GAP_S)
        self.headers, self.gap_s, self.stop = dict(headers or {}), gap_s, stop or threading.Event()
        self._http = httpx.Client(headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip"}, timeout=TIMEOUT_S)
        self._conditions: dict[str, dict[str, str]] = {}
        self._next_turn = 0.0

    def close(self) -> None:
        self._http.close()

    def get(self, url: str, tries: float = TRIES) -> bytes | None:
        """The content, or None if it has not changed since our last request, or if we were stopped."""
        failures, wait_s = 0, FIRST_WAIT_S
        while not self.stop.wait(max(self._next_turn - time.monotonic(), 0)):
            self._next_turn = time.monotonic() + self.gap_s
            try:
                return self._ask(url)
            except FeedError as error:
                failures += 1
                if error.wait_s is None or failures >= tries:
                    raise
                pause_s = max(wait_s, error.wait_s, self.gap_s)
                notify("{problem} Trying again in {seconds:.0f} s.", problem=error.text, seconds=pause_s)
                self._next_turn, wait_s = time.monotonic() + pause_s, min(2 * wait_s, LONGEST_WAIT_S)
        return None

    def poll(self, url: str) -> Iterator[bytes]:
        """Each new content, until stopped. Once the address has answered, no failure ends it."""
        content, last = self.get(url), None
        while not self.stop.is_set():
            if content is not None and content != last:
                yield (last := content)
            try:
                content = self.get(url, tries=float("inf"))
            except FeedError as error:
                notify("{problem} Trying again in {seconds:.0f} s.", problem=error.text, seconds=LONGEST_WAIT_S)
                self._next_turn = time.monotonic() + LONGEST_WAIT_S

    def _ask(self, url: str) -> bytes | None:
        address = first = _address(url)
        try:
            for _ in range(MOST_REDIRECTS + 1):
                # The user's headers may hold a key, which a redirect must not hand to another server.
                own = self.headers if _server(address) == _server(first) else {}
                with self._http.stream("GET", address, headers=own | self._conditions.get(url, {})) as response:
                    if response.next_request is None:
                        return self._content(url, response)
                    address = response.next_request.url
            raise httpx.TooManyRedirects("")
        except httpx.HTTPError as error:
            # The library's own message may quote the address.
            problem = Text("No answer from {server} ({reason}).", server=_server(first), reason=type(error).__name__)
            raise _passing(problem) from None

    def _content(self, url: str, response: httpx.Response) -> bytes | None:
        status, server = response.status_code, _server(response.url)
        if status == httpx.codes.NOT_MODIFIED:
            return None
        if status in TRY_AGAIN:
            raise _passing(Text("{server} answered {status}.", server=server, status=status), _asked_wait_s(response))
        if status != httpx.codes.OK:
            raise FeedError("{server} answered {status}. Check the address and the key.", server=server, status=status)
        content = bytearray()
        for chunk in response.iter_bytes():
            content += chunk
            if len(content) > MAX_BYTES:
                raise FeedError("{server} sends more than {limit} GB.", server=server, limit=MAX_BYTES // 2**30)
        tag = response.headers.get("ETag", "")
        self._conditions[url] = {"If-None-Match": tag} if tag and tag.isascii() else {}
        return bytes(content)


def poll(
    url: str, every_s: float = 30, headers: Mapping[str, str] | None = None, stop: threading.Event | None = None
) -> Iterator[bytes]:
    """Each new content of `url`, asked for every so many seconds until `stop` is set. It blocks while it waits."""
    with closing(Client(headers, every_s, stop)) as client:
        yield from client.poll(url)


def _address(url: str) -> httpx.URL:
    with suppress(httpx.InvalidURL):
        address = httpx.URL(url)
        if address.scheme in ("http", "https") and address.host:
            return address
    raise InputError("A feed's address starts with http:// or https:// and names a server.")


def _server(address: httpx.URL) -> str:
    """All that we ever show of an address, since a key may stand in its user name, its path or its query."""
    return f"{address.scheme}://{address.netloc.decode()}"


def _passing(problem: Text, wait_s: float = 0) -> FeedError:
    error = FeedError(problem)
    error.wait_s = wait_s
    return error


def _asked_wait_s(response: httpx.Response) -> float:
    asked = response.headers.get("Retry-After", "")
    try:
        wait_s = int(asked) if asked.isdigit() else (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0
    return min(wait_s, LONGEST_ASKED_WAIT_S)
