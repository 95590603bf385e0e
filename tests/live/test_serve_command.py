"""The real program, in a process of its own."""

import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from railcast.tables import RUNS, read


@contextmanager
def program(*words):
    """A client for `railcast WORDS`, which is killed without warning when the block ends."""
    command = [sys.executable, "-m", "railcast", *map(str, words), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.:]+", line)))
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield client
        finally:
            process.kill()


def test_an_acknowledged_event_survives_a_kill(small_table, tmp_path, cli):
    (tmp_path / "plan.csv").write_bytes(small_table)
    event = {"date": "2025-03-03", "train": "0700", "station": "Cedar", "event": "arrival", "time": "2025-03-03 11:09"}
    with program("serve", "--db", tmp_path / "a.db", "--timetable", tmp_path / "plan.csv") as client:
        assert client.post("/v1/events", json=event).json()["events"] == 1
    runs = read(cli("export", tmp_path / "a.db").stdout_bytes, RUNS).frame
    assert str(runs.filter(train="0700")["actual_arrival"][1]) == "2025-03-03 11:09:00"


def test_a_replay_shows_the_day_as_it_stood_and_moves_on(small_table, tmp_path, eventually, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    (tmp_path / "day.csv").write_bytes(small_table)
    with program("serve", "--replay", tmp_path / "day.csv", "--at", "2025-03-03 10:12", "--speed", 600) as client:
        board = eventually(lambda: (found := client.get("/v1/board").json())["now"] == "2025-03-03T10:29:00" and found)
        assert (board["replay_speed"], board["simulated"]) == (0, False)
        eventually(lambda: [row["delay_now_min"] for row in client.get("/v1/board").json()["trains"]] == [12, 1])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.model"], "No file found"),
        (["--feed", "never-asked"], "needs the static GTFS feed"),
        (["--replay", "a.csv", "--timetable", "b.csv"], "cannot be combined"),
        (["--at", "2025-03-03"], "needs --replay"),
        (["--token-file", "absent"], "Cannot read"),
        (["--within", "-1"], "--within must be"),
        (["--db", "."], "Cannot use the database"),
    ],
)
def test_mistakes_are_refused_before_serving(cli, words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in cli("serve", "--port", 0, *words, code=2).stderr


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in cli("serve", "--port", taken.getsockname()[1], code=2).stderr


def test_another_address_is_refused_before_any_socket_is_made(cli, monkeypatch):
    monkeypatch.delenv("RAILCAST_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it tried to listen"))
    assert "needs a token" in cli("serve", "--host", "0.0.0.0", code=2).stderr
