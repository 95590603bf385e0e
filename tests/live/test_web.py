import gzip
import socket

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from prometheus_client.parser import text_string_to_metric_families

from railcast import delay
from railcast.errors import InputError
from railcast.live.guards import check_exposure
from railcast.live.service import Duty
from railcast.tables import RUNS, read

TOKEN = "an-invented-test-token"
EVENT = {"date": "2025-03-03", "train": "0700", "seq": 1, "event": "departure", "time": "2025-03-03T10:28:00"}


@pytest.fixture
def client(small, serving):
    with serving(small, max_body_mb=1) as client:
        yield client


def delays(client, train):
    return [row["delay_p50_min"] for row in client.get("/v1/forecasts", params={"train": train}).json()["rows"]]


def test_a_posted_event_moves_its_trains_forecast_and_is_counted(client, eventually):
    assert delays(client, "0700") == [1]
    assert delays(client, "700") == []
    assert client.get("/v1/forecasts?train=0700").json()["rows"][0] in client.get("/v1/forecasts").json()["rows"]
    receipt = client.post("/v1/events?lang=zh", json=[EVENT, EVENT, EVENT | {"event": "teleported"}]).json()
    assert (receipt["events"], receipt["repeated"], receipt["unmatched"]) == (1, 1, 0)
    assert "事件不是" in receipt["notes"][0]
    eventually(lambda: delays(client, "0700") == [3])
    families = text_string_to_metric_families(client.get("/metrics").text)
    metrics = {sample.name: sample.value for family in families for sample in family.samples}
    assert (metrics["railcast_events_total"], metrics["railcast_trains"]) == (5, 2)
    assert metrics["railcast_last_report_age_seconds"] == 60
    assert client.get("/health").json() == {"status": "ok"}


def test_a_timetable_may_be_a_gzipped_chinese_file_and_comes_back_in_the_export(client):
    text = "日期,班次,车站,图定到达,图定出发\n2025-03-04,G1,北京南,,08:00\n2025-03-04,G1,=济南西,09:30,\n"
    posted = client.post("/v1/timetable?column=train=班次", content=gzip.compress(text.encode("gb18030")))
    assert posted.json()["calls"] == 2
    assert read(client.get("/v1/runs").content, RUNS).frame.height == 10
    exported = client.get("/v1/runs?from=2025-03-04").content
    assert b"'=" in exported
    assert read(exported, RUNS).frame["station"].to_list() == ["北京南", "=济南西"]


def test_every_documented_get_answers_with_trains_and_with_none(small, serving):
    for hours in (0, 100):
        small.clock.set(small.clock.now().replace(day=3 + hours // 24))
        small.settle()
        with serving(small) as client:
            paths = [path for path, methods in client.get("/openapi.json").json()["paths"].items() if "get" in methods]
            statuses = {client.get(path, params={"train": "10", "station": "Elm"}).status_code for path in paths}
            assert (statuses, len(paths)) == ({200}, 12)


@pytest.mark.parametrize("path", ["/v1/events", "/v1/timetable"])
def test_bad_bodies_get_a_reason_and_store_nothing(client, small, path):
    before = small.store.revision()
    bodies = [b"", b"[]", b"{}", b"[1]", b"[{", b"[" * 5000, b'[{"a": {"b": 1}}]', b"\0\1\2", b'[{"a": "\\ud800"}]']
    for body in [*bodies, b"PK\x03\x04", b"date,train\n2025-03-03,1\n"]:
        refused = client.post(path, content=body)
        assert (refused.status_code, bool(refused.json()["error"])) == (400, True), body
    assert client.post(path + "?timezone=Mars/Olympus", json=EVENT).status_code == 400
    assert "date_order" in client.post(path + "?date_order=up", json=EVENT).json()["error"]
    assert small.store.revision() == before


def test_a_body_that_names_a_file_does_not_read_it(client, small_table, tmp_path):
    (path := tmp_path / "runs.csv").write_bytes(small_table)
    for body in ({"content": str(path)}, {"json": str(path)}, {"json": [str(path)]}, {"json": {"source": str(path)}}):
        assert client.post("/v1/timetable", **body).status_code == 400


def test_a_large_body_is_refused_before_it_is_sent_or_as_it_passes_the_limit(client):
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as line:
        line.sendall(b"POST /v1/events HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1048577\r\n\r\n")
        assert line.recv(999).startswith(b"HTTP/1.1 413")
    refused = client.post("/v1/events", content=(b"x" * 2**16 for _ in range(17)))
    assert (refused.status_code, "1 MB" in refused.json()["error"]) == (413, True)


def test_other_origins_cannot_write_and_other_names_cannot_read(client):
    own = str(client.base_url)
    for headers in ({"Origin": "http://elsewhere.test"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
        assert client.post("/v1/events", json=EVENT, headers=headers).status_code == 403
    assert client.post("/v1/events", json=EVENT, headers={"Origin": own}).json()["events"] == 1
    for host, status in {"rebound.test": 403, "127.0.0.1.rebound.test": 403, "localhost:1": 200, "[::1]": 200}.items():
        assert client.get("/v1/forecasts", headers={"Host": host}).status_code == status


def test_a_token_guards_everything_but_health(small, serving):
    with serving(small, token=TOKEN) as client:
        assert {client.get(path).status_code for path in ("/", "/v1/runs", "/metrics", "/openapi.json")} == {401}
        for wrong in ("Bearer nope", "Basic !!", "Basic a", TOKEN):
            assert client.post("/v1/events", json=EVENT, headers={"Authorization": wrong}).status_code == 401
        assert client.get("/health").status_code == 200
        assert client.get("/", auth=("anyone", TOKEN), headers={"Host": "board.test"}).status_code == 200
        assert client.post("/v1/events", json=EVENT, headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "board.test", "localhost.test"])
def test_any_address_but_loopback_needs_a_good_token(host):
    with pytest.raises(InputError, match="needs a token"):
        check_exposure(host, None)
    with pytest.raises(InputError, match="16 or more"):
        check_exposure(host, "short")
    check_exposure(host, TOKEN)


def test_a_failing_feed_is_shown_as_stale_and_the_service_goes_on(small, serving, eventually):
    def broken(service):
        raise InputError("No file found at {path}.", path="x")

    with serving(small, feeds=[Duty("The feed", broken, 0.05)]) as client:
        assert eventually(lambda: client.get("/v1/status").json()["stale"]) == ["The feed failed: No file found at x."]
        assert delays(client, "0700") == [1]


def test_a_posted_table_gets_the_models_own_prediction(open_service, serving, model_file, line):
    today = line.filter(pl.col("date").dt.day() == 12)
    expected = delay.load(model_file).predict(today, at="2025-03-12 12:00")
    with serving(open_service(model_file)) as client:
        rows = client.post("/v1/delay/predict?at=2025-03-12 12:00", content=today.write_csv()).json()["rows"]
        assert "No freight model" in client.post("/v1/freight/predict", content=b"a,b\n1,2").json()["error"]
    columns = ["train", "seq", "delay_p50_min"]
    assert_frame_equal(pl.DataFrame(rows).select(columns), expected.select(columns), check_dtypes=False)
