"""Measure `railcast serve` on loopback, on a simulated national network, and time the other jobs over HTTP.

python benchmarks/service.py [--running 2000] [--days 90] [--replay-days 7]
"""

import argparse
import json
import logging
import statistics
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from cases.service import cases, served
from harness import time_call

from railcast import delay
from railcast.live import Service
from railcast.live.events import events_of
from railcast.simulation.line import high_speed_line
from railcast.tables import RUNS, read

TIMES = pl.col(pl.Datetime)
EVENT_COLUMNS = ["date", "train", "seq", "station", "event", "time"]
READS, NEW_EVENTS, BATCHES, BATCH_EVENTS = 2000, 40, 40, 500
REPLAY_SPEED = 3600


def network(running, days, days_after, now):
    """Copies of the simulated line, each with its own names and days, timed so that `now` is the busiest hour."""
    span = days + 1 + days_after
    line = read(high_speed_line(span, seed=41), RUNS, quiet=True).frame.filter("stop").drop("cause", "km")
    first = line["date"].min()
    noon = datetime.combine(first, datetime.min.time()) + timedelta(hours=14)
    under_way = (pl.col("planned_departure").min() <= noon) & (pl.col("planned_arrival").max() > noon)
    per_line = line.filter(pl.col("date") == first).group_by("train").agg(on=under_way)["on"].sum()
    number = (pl.col("date") - first).dt.total_days()
    for copy in range(-(-running // per_line)):
        moved = pl.duration(days=(number + copy) % span - number - days) + (now - noon) + timedelta(seconds=copy)
        runs = line.with_columns(TIMES + moved, pl.col("train", "station") + f"-{copy}", simulated=True)
        yield runs.with_columns(date=pl.col("planned_departure").min().over("date", "train").dt.date())


def percentiles(seconds):
    return {f"p{p}_ms": round(float(np.percentile(seconds, p)) * 1000, 1) for p in (50, 95, 100)}


def post(client, events):
    return client.post("/v1/events", content=events.select(EVENT_COLUMNS).write_json()).raise_for_status().json()


def forecast(client, train):
    return client.get("/v1/forecasts", params={"train": train}).raise_for_status().json()["rows"]


@contextmanager
def traffic(client, events):
    """Meanwhile the network's events come in as they happen, and a dispatcher has the board open."""
    stop = threading.Event()

    def send():
        waiting = events
        while not stop.wait(1):
            due = waiting.filter(pl.col("time") <= datetime.now())
            waiting = waiting[due.height :]
            if due.height:
                post(client, due)
            client.get("/v1/board")

    (thread := threading.Thread(target=send)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def read_times(client, trains):
    for train in np.random.default_rng(0).choice(trains, READS):
        began = time.perf_counter()
        forecast(client, train)
        yield time.perf_counter() - began
        # Spread over several rounds of forecasting.
        time.sleep(0.01)


def event_times(client, trains):
    """From sending a train's next event to reading a forecast that starts after it."""
    for train in trains[:: max(1, len(trains) // NEW_EVENTS)][:NEW_EVENTS]:
        time.sleep(0.3)
        for event in forecast(client, train)[:1]:
            began = time.perf_counter()
            post(client, pl.DataFrame([event | {"time": f"{datetime.now():%F %T}"}]))
            while any(all(row[k] == event[k] for k in ("date", "seq", "event")) for row in forecast(client, train)[:1]):
                time.sleep(0.01)
            yield time.perf_counter() - began


def events_per_second(client, recent):
    """Corrections to recent events, each of which is stored as a new report."""
    rounds = -(-BATCHES * BATCH_EVENTS // recent.height)
    events = pl.concat(recent.with_columns(TIMES - timedelta(seconds=n + 1)) for n in range(rounds))
    began = time.perf_counter()
    stored = sum(post(client, batch)["events"] for batch in events[: BATCHES * BATCH_EVENTS].iter_slices(BATCH_EVENTS))
    return round(stored / (time.perf_counter() - began))


def memory_by_day(client, process, days):
    """The median resident memory during each replayed day, in MB."""
    for _ in range(days):
        samples = []
        for _ in range(86_400 // REPLAY_SPEED):
            time.sleep(1)
            client.get("/v1/board").raise_for_status()
            samples.append(psutil.Process(process.pid).memory_info().rss)
        yield round(statistics.median(samples) / 2**20)


def measure(running, days, replay_days, folder):
    now, model, db = datetime.now().replace(microsecond=0), folder / "delay.model", folder / "service.db"
    lines = list(network(running, days, replay_days, now))
    delay.fit(lines[0].filter(pl.col("date") < now.date() - timedelta(days=1))).save(model)
    runs = pl.concat(lines)
    del lines
    past = runs.filter(pl.col("date") <= now.date() + timedelta(days=1))
    with closing(Service(db=db)) as service:
        for day in past.partition_by("date"):
            service.add_timetable(day.with_columns(pl.when(pl.col("^actual_.*$") <= now).then(pl.col("^actual_.*$"))))
    yield {"calls_stored": past.height, "days": days, "database_mb": round(db.stat().st_size / 2**20)}
    runs = runs.filter(pl.col("date") >= now.date() - timedelta(days=1))
    events = events_of(runs).select(EVENT_COLUMNS).sort("time")

    began = time.perf_counter()
    with served(model, "--db", db) as (client, _), traffic(client, events.filter(pl.col("time") > now)):
        while client.get("/v1/status").json()["problems"]:
            time.sleep(0.5)
        yield {"history_read_after_s": round(time.perf_counter() - began, 1)}
        time.sleep(5)
        started = (row for row in client.get("/v1/forecasts").json()["rows"] if row["last_report"])
        trains = sorted({row["train"] for row in started})
        yield {"trains_running": len(trains), "read_one_forecast": percentiles(list(read_times(client, trains)))}
        yield {"event_to_forecast": percentiles(list(event_times(client, trains)))}
        recent = events.filter(pl.col("time").is_between(now - timedelta(hours=2), now))
        yield {"events_per_second": events_per_second(client, recent), "batch": BATCH_EVENTS}

    if replay_days:
        runs.write_parquet(week := folder / "week.parquet")
        with served(model, "--db", db, "--replay", week, "--at", now, "--speed", REPLAY_SPEED) as (client, process):
            yield {"memory_mb_by_replayed_day": list(memory_by_day(client, process, replay_days))}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--running", type=int, default=2000, help="trains under way at once")
    parser.add_argument("--days", type=int, default=90, help="days of history in the database")
    parser.add_argument("--replay-days", type=int, default=7)
    parser.add_argument("--jobs", default="usual", choices=["small", "usual", "large", "none"], help="their input size")
    args = parser.parse_args()
    logging.getLogger("railcast").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        for figures in measure(args.running, args.days, args.replay_days, Path(folder)):
            print(json.dumps(figures), flush=True)
        for case in cases(args.jobs, Path(folder)) if args.jobs != "none" else ():
            print(json.dumps({"case": case.name, "rows": case.rows, "seconds": round(time_call(case.request)[0], 3)}))


if __name__ == "__main__":
    main()
