"""Each job answers over HTTP as it does in Python, on small invented tables."""

import io
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from railcast import choice, freight, loadings, occupancy
from railcast.tables.writer import csv_bytes

DAYS = [date(2025, 1, 1) + timedelta(days=n) for n in range(60)]


def trips():
    for n, day in enumerate(DAYS * 2):
        left = datetime.combine(day, datetime.min.time()) + timedelta(hours=n % 20)
        times = {
            "planned_departure": left,
            "actual_departure": left,
            "actual_arrival": left + timedelta(minutes=90 + n % 7),
        }
        yield {"trip": f"0{n}", "origin": "Alder", "destination": "Birch", **times}


def train_days():
    route = {"class": "G", "origin": "Alder", "destination": "Birch", "stops": 4}
    for n, day in enumerate(DAYS):
        for hour in (8, 12):
            yield {
                "date": day,
                "train": f"G{hour}",
                **route,
                "departure": f"{hour}:00",
                "load_factor": 5 * hour + n % 7,
            }


def choices():
    for n in range(120):
        for option, fare in (("Alder", 40 + n % 5 * 10), ("Birch", 60)):
            yield {"case": n, "option": option, "fare": fare, "chosen": (option == "Alder") == (n % 5 + n % 3 < 3)}


def assert_same(response, expected):
    assert response.status_code == 200, response.text
    assert_frame_equal(pl.read_csv(response.content), pl.read_csv(io.BytesIO(csv_bytes(expected))))


@pytest.mark.parametrize(
    ("job", "rows", "options"),
    [(freight, trips, {"promise": 0.9}), (occupancy, train_days, {"full": 50}), (choice, choices, {})],
)
def test_a_model_put_in_the_folder_is_served(job, rows, options, open_service, serving, eventually, tmp_path):
    table, path = pl.DataFrame(list(rows())), f"/v1/{job.__name__.removeprefix('railcast.')}/predict"
    model = job.fit(table)
    with serving(open_service(tmp_path)) as client:
        assert client.post(path, content=table.write_csv()).status_code == 404
        model.save(tmp_path / "new.model")
        eventually(lambda: len(client.get("/v1/status").json()["models"]) == 2)
        for body in (table.write_csv(), table.write_json()):
            assert_same(
                client.post(path, params=options | {"format": "csv"}, content=body), model.predict(table, **options)
            )
        assert client.post(path, content=str(tmp_path)).status_code == 400


def test_loadings_are_forecast_from_the_posted_history(open_service, serving):
    table = pl.DataFrame({"date": DAYS, "station": "0042", "loadings": [10 + day.weekday() for day in DAYS]})
    with serving(open_service()) as client:
        answer = client.post("/v1/loadings/forecast?horizon=3&format=csv", content=table.write_json())
        assert_same(answer, loadings.forecast(table, 3))
        assert client.post("/v1/loadings/forecast?horizon=-1", content=table.write_csv()).status_code == 400
