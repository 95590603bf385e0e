import json
import zipfile

import polars as pl
import pytest

from railcast.errors import InputError
from railcast.tables import RUN, RUNS, Input, read


@pytest.mark.parametrize(
    ("name", "counts", "call", "event", "delay_s"),
    [
        ("train_1_2020-07-15.json", (1, 68, 134, 126, 8), ("1", "PAR"), "arrival", 412),
        ("commuter_2016-04-23.json.gz", (19, 468, 898, 485, 241), ("9864", "MLÄ"), "arrival", 300),
        ("long_distance_2025-02-11.json.gz", (5, 345, 680, 607, 73), ("5", "LR"), "departure", 394),
    ],
)
def test_real_samples(shared, name, counts, call, event, delay_s):
    runs = read(shared / "native/digitraffic" / name, RUNS).frame
    kinds = ("planned", "actual", "forecast")
    events = pl.concat(runs.select(**{kind: f"{kind}_{e}" for kind in kinds}) for e in ("arrival", "departure"))
    estimated = events.filter(pl.col("actual").is_null())["forecast"].count()
    assert (
        runs.select(RUN).n_unique(),
        runs.height,
        events["planned"].count(),
        events["actual"].count(),
        estimated,
    ) == counts
    row = runs.filter(train=call[0], station=call[1]).row(0, named=True)
    assert (row[f"actual_{event}"] - row[f"planned_{event}"]).total_seconds() == delay_s


def test_a_ring_line_train_calls_twice(shared):
    stations = read(shared / "native/digitraffic", RUNS).frame.filter(train="8761")["station"].to_list()
    assert (stations[0], stations[-1], stations.count("PSL")) == ("HKI", "HKI", 2)


def train(number, version=1, category="Cargo", **more):
    """An invented train that leaves at 00:30 Finnish time, and is cut short at B."""

    def entry(station, kind, minute, **more):
        time = f"2025-02-10T22:{minute}:00.000Z"
        return {"stationShortCode": station, "type": kind, "scheduledTime": time, "trainStopping": True, **more}

    entries = [
        entry("A", "DEPARTURE", 30, actualTime=f"2025-02-10T22:3{version}:00.000Z", causes=[{"categoryCode": "K"}]),
        entry("B", "ARRIVAL", 40, liveEstimateTime="2025-02-10T22:45:00.000Z", unknownDelay=True),
        entry("B", "DEPARTURE", 42, cancelled=True),
        entry("C", "ARRIVAL", 50, cancelled=True),
    ]
    facts = {"trainNumber": number, "departureDate": "2025-02-11", "trainCategory": category, "version": version}
    return facts | {"timeTableRows": entries} | more


def test_cancellations_versions_and_deletions_in_a_monthly_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "month.zip", "w") as archive:
        archive.writestr("a.json", json.dumps([train(1, version=2), train(2, cancelled=True), train(3, deleted=True)]))
        archive.writestr("b.json", json.dumps([train(1, version=1)], indent=2))
        archive.writestr("c.json", "[]")
    runs = read(tmp_path / "month.zip", RUNS).frame
    assert runs["cancelled"].to_list() == [False, False, True, True, True, True]
    assert (f"{runs['actual_departure'][0]:%d %H:%M}", runs["cause"][0]) == ("11 00:32", "K")
    assert runs.select("planned_departure", "forecast_arrival").row(1) == (None, None)


def test_one_train_a_line_or_alone_reads_like_an_array():
    array = read(json.dumps([train(1), train(2)]).encode(), RUNS).frame
    assert read(f"{json.dumps(train(1))}\n{json.dumps(train(2))}\n".encode(), RUNS).frame.equals(array)
    assert read(json.dumps(train(1), indent=1).encode("utf-8-sig"), RUNS).frame.equals(array.head(3))


@pytest.mark.parametrize(
    "text", [json.dumps([train(1)])[:-30], "[]", '[{"timeTableRows": 3}]', '{"timeTableRows": []}']
)
def test_a_broken_or_empty_file_is_named(tmp_path, text):
    (tmp_path / "day.json").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=r"day\.json"):
        read(tmp_path, RUNS)


@pytest.mark.parametrize("out", ["runs.csv", "runs.parquet", "runs.xlsx"])
def test_convert_writes_what_reads_back_the_same(cli, tmp_path, out):
    (tmp_path / "day.json").write_text(json.dumps([train(1), train(2, category="Commuter")]), encoding="utf-8")
    cli("convert", tmp_path / "day.json", "--only", "category=Cargo", "-o", tmp_path / out)
    own = [column.name for column in RUNS.columns if column.name not in ("km", "forecast_made_at")]
    again = read(Input(tmp_path / out, timezone="Europe/Helsinki"), RUNS).frame
    assert again.select(own).equals(read(tmp_path / "day.json", RUNS).frame.filter(train="1").select(own))
    assert "only Cargo, Commuter" in cli("convert", tmp_path / "day.json", "--only", "category=Goods", code=2).stderr
