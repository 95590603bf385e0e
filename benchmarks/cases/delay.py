"""`delay fit`, `predict`, `backtest` and `connections` on the simulated line, and `check` on its records."""

from datetime import datetime, time, timedelta
from functools import partial

import polars as pl
from harness import Case, peer

from railcast import check, delay, tables
from railcast.simulation.line import high_speed_line

DAYS = {"small": 10, "usual": 90, "large": 900}
MOMENTS = {"small": 10, "usual": 300, "large": 3_000}
ASSUMED = "G556,郴州西,+15"


def cases(size, folder):
    line = high_speed_line(DAYS[size], seed=21).drop("cause", "km")
    runs, today, links, times = (folder / name for name in ("runs.csv", "today.csv", "links.csv", "times.txt"))
    model, rival, out = folder / "delay.model", folder / "peer.model", folder / "out.csv"
    now = datetime.combine(line["date"].max(), time(13, 30))
    day = line.filter(date=now.date())
    # The peer reads plain CSV, with no byte-order mark.
    line.write_csv(runs, datetime_format="%Y-%m-%d %H:%M:%S")
    day.write_csv(today, datetime_format="%Y-%m-%d %H:%M:%S")
    tables.write(connections(day, now), links)
    times.write_text("".join(f"{now - timedelta(minutes=97 * n)}\n" for n in range(MOMENTS[size])), encoding="utf-8")

    def case(name, rows, verb, *words, call=None, beside=None):
        peers = {"boosted": peer("delay", verb, *beside)} if beside else {}
        return Case(f"delay {name}", rows, ["delay", verb, *words], call, peers)

    def predict(file, at, **options):
        tables.write(delay.load(model).predict(file, at, **options), out)

    beside = [runs, "--model", "boosted", "-o", rival]
    yield case("fit", line.height, "fit", runs, "-o", model, call=lambda: delay.fit(runs).save(model), beside=beside)
    for name, file, rows, words, at in (
        ("predict now", today, day.height, ["--at", now], now),
        ("predict many moments", runs, line.height, ["--at-file", times], times.read_text("utf-8").splitlines()),
    ):
        yield case(
            name,
            rows,
            "predict",
            *(model, file, *words, "-o", out),
            call=partial(predict, file, at),
            beside=[rival, file, *words, "-o", out],
        )
    words = [model, today, "--at", now, "-o", out]
    for name, more, options in (
        ("predict, explained", ["--explain"], {"explain": True}),
        ("predict, assuming", ["--assume", ASSUMED], {"assume": ASSUMED}),
    ):
        yield case(name, day.height, "predict", *words, *more, call=partial(predict, today, now, **options))
    yield case(
        "connections",
        day.height,
        "connections",
        *(model, today, links, "--at", now, "-o", out),
        call=lambda: delay.connections(delay.load(model), today, links, now),
    )
    page = folder / "page.html"
    yield case("backtest", line.height, "backtest", runs, "-o", page, call=lambda: delay.backtest(runs).save(page))
    yield Case("check", line.height, ["check", runs], lambda: check(runs))


def connections(day, now):
    """Every arrival of the next two hours, with a deadline 12 minutes after it."""
    soon = day.filter("stop", pl.col("planned_arrival").is_between(now, now + timedelta(hours=2)))
    return soon.select("train", "station", change_min=10, deadline=pl.col("planned_arrival") + timedelta(minutes=12))
