"""The collector against a server of our own on loopback."""

import gzip
import io
import json
import logging
import os
import threading
import zipfile
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from google.transit.gtfs_realtime_pb2 import FeedMessage

from railcast.errors import InputError
from railcast.live import collect_client, collecting
from railcast.live.collect_client import Client, feed_headers
from railcast.tables import RUNS, read

KEY = "sesame-1234"
EIGHT = int(datetime(2025, 3, 1, 8, tzinfo=UTC).timestamp())


class Publisher(HTTPServer):
    """Gives each path's answers in turn, and the last one from then on. An answer is a body or (status, headers)."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.answers, self.requests = f"http://127.0.0.1:{self.server_port}", {}, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        self.server.requests.append((path, self.headers))
        answers = self.server.answers.get(path, [(404, {})])
        answer = answers.pop(0) if len(answers) > 1 else answers[0]
        if answer is None:
            return
        status, headers = (200, {"Content-Encoding": "gzip", "ETag": '"tag"'}) if isinstance(answer, bytes) else answer
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(gzip.compress(answer) if status == 200 else b"")

    def log_message(self, *_):
        pass


class NoWaiting(threading.Event):
    """Notes each wait and skips it."""

    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)
        return self.is_set()


@pytest.fixture
def start(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    servers = []
    yield lambda: servers.append(Publisher()) or servers[-1]
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start):
    return start()


def static(minute=10):
    files = {
        "agency": "agency_timezone\nUTC",
        "routes": "route_id,route_type\nr,2",
        "stops": "stop_id\nA\nB",
        "calendar_dates": "service_id,date,exception_type\ns,20250301,1",
        "trips": "route_id,service_id,trip_id\nr,s,t",
        "stop_times": f"trip_id,stop_sequence,stop_id,departure_time\nt,1,A,8:00:00\nt,2,B,8:{minute}:00",
    }
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.txt"), text)
    return content.getvalue()


def snapshot(minute):
    update = {"trip": {"trip_id": "t"}, "stop_time_update": [{"stop_id": "B", "arrival": {"delay": 60}}]}
    header = {"gtfs_realtime_version": "2.0", "timestamp": EIGHT + 60 * minute}
    return FeedMessage(header=header, entity=[{"id": "1", "trip_update": update}]).SerializeToString()


def trains(day):
    entries = [
        {"stationShortCode": station, "type": kind, "scheduledTime": f"{day}T{hour}:00:00.000Z"}
        for station, kind, hour in (("A", "DEPARTURE", 10), ("B", "ARRIVAL", 11))
    ]
    return json.dumps([{"trainNumber": 1, "departureDate": day, "timeTableRows": entries}]).encode()


def test_it_backs_off_honours_retry_after_and_never_shows_the_key(server, caplog):
    caplog.set_level(logging.DEBUG)
    server.answers[f"/{KEY}"] = [(503, {}), None, (500, {}), (429, {"Retry-After": "90"}), b"feed"]
    client = Client({"x-api-key": KEY}, stop=(stop := NoWaiting()))
    assert client.get(f"{server.url}/{KEY}?key={KEY}") == b"feed"
    assert stop.waits == pytest.approx([0, 2, 4, 8, 90], abs=1)
    assert server.requests[-1][1]["x-api-key"] == KEY
    assert "answered 503" in caplog.text
    assert KEY not in caplog.text


def test_it_gives_up_in_the_end(server):
    server.answers["/"] = [(503, {})]
    with pytest.raises(InputError, match="answered 503"):
        Client(stop=NoWaiting()).get(server.url)
    assert len(server.requests) == collect_client.TRIES


def test_a_redirect_does_not_hand_the_key_to_another_server(start):
    server, other = start(), start()
    server.answers = {"/": [(302, {"Location": "/moved"})], "/moved": [(302, {"Location": other.url})]}
    other.answers["/"] = [b"feed"]
    assert Client({"x-api-key": KEY}).get(server.url) == b"feed"
    assert [headers["x-api-key"] for _, headers in server.requests + other.requests] == [KEY, KEY, None]


def test_polling_outlasts_faults_and_builds_running_records(server, tmp_path):
    faults = [(304, {}), b"<html>", (404, {}), *[(502, {})] * 8]
    server.answers = {"/rt": [snapshot(1), snapshot(1), *faults, snapshot(12)], "/static": [static()]}
    saved = collecting.collect_gtfs(
        f"{server.url}/rt", tmp_path, static=f"{server.url}/static", count=2, stop=(stop := NoWaiting())
    )
    assert saved == len(list(tmp_path.rglob("*.pb.gz"))) == 2
    assert server.requests[-1][1]["If-None-Match"] == '"tag"'
    assert min(stop.waits[2:]) > 25
    assert f"{read(tmp_path, RUNS).frame['actual_arrival'][1]:%R}" == "08:11"


def test_the_command_resumes_and_takes_its_key_from_the_environment(cli, server, tmp_path, monkeypatch):
    monkeypatch.setenv("RAILCAST_FEED_HEADER", f"Authorization: apikey {KEY}")
    server.answers["/rt"] = [snapshot(1), snapshot(12)]
    (tmp_path / "gtfs.zip").write_bytes(static())
    words = "collect", f"{server.url}/rt", "-o", tmp_path / "history", "--count", 1
    assert "--static" in cli(*words, code=2).stderr
    cli(*words, "--static", tmp_path / "gtfs.zip")
    cli(*words)
    assert server.requests[-1][1]["Authorization"] == f"apikey {KEY}"
    assert "08:11:00" in cli("convert", tmp_path / "history").stdout


@pytest.mark.parametrize(
    ("answer", "message"), [((401, {}), "Check the address and the key"), (b"<html>", "not a GTFS")]
)
def test_a_wrong_address_or_key_ends_the_command_at_once(cli, server, tmp_path, answer, message):
    server.answers["/rt"] = [answer]
    said = cli(
        "collect", f"{server.url}/rt?key={KEY}", "--static", tmp_path / "gtfs.zip", "-o", tmp_path / "new", code=2
    ).stderr
    assert message in said
    assert KEY not in said
    assert (len(server.requests), list(tmp_path.iterdir())) == (1, [])


def test_digitraffic_is_asked_as_it_wishes_and_resumes(cli, server, tmp_path, monkeypatch):
    assert 60 / collecting.DIGITRAFFIC_GAP_S < 60
    monkeypatch.setattr(collecting, "DIGITRAFFIC_GAP_S", 0)
    days = [f"2025-03-0{day}" for day in (1, 2, 3)]
    server.answers = {f"/trains/{day}": [trains(day)] for day in days}
    server.answers[f"/trains/{days[2]}"].insert(0, trains(days[2])[:-9])
    words = "collect", "digitraffic", "--url", server.url, "--from", days[0], "--to", days[2], "-o", tmp_path
    assert days[2] in cli(*words, code=2).stderr
    # As if the first day had been fetched while its trains still ran.
    os.utime(tmp_path / f"{days[0]}.json.gz", (EIGHT, EIGHT))
    cli(*words)
    assert [path[-10:] for path, _ in server.requests] == [*days, days[0], days[2]]
    assert (server.requests[0][1]["Digitraffic-User"], server.requests[0][1]["Accept-Encoding"]) == ("railcast", "gzip")
    assert read(tmp_path, RUNS).frame["date"].n_unique() == 3


@pytest.mark.parametrize("line", [KEY, f"x key: {KEY}", f"x-key: {KEY}\r\nHost: other", "x-key: 密钥"])
def test_a_malformed_header_is_refused_without_being_shown(line):
    with pytest.raises(InputError) as caught:
        feed_headers([line])
    assert KEY not in str(caught.value)


def test_a_republished_timetable_does_not_rewrite_earlier_delays(server, tmp_path):
    next_day = FeedMessage(header={"gtfs_realtime_version": "2.0", "timestamp": EIGHT + 86_400}).SerializeToString()
    server.answers = {"/rt": [snapshot(12), next_day], "/static": [static(10), static(30)]}
    collecting.collect_gtfs(f"{server.url}/rt", tmp_path, static=f"{server.url}/static", count=2, stop=NoWaiting())
    assert len(list(tmp_path.glob("*.zip"))) == 2
    assert f"{read(tmp_path, RUNS).frame['planned_arrival'][1]:%R}" == "08:10"
