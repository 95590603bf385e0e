"""Occupancy and consolidation. The large size is a million records."""

from datetime import date

import polars as pl
from harness import Case, peer

from railcast import occupancy
from railcast.simulation.occupancy import timetable_records, train_days

TRAINS = {"small": 27, "usual": 274, "large": 2740}
VERSIONS, SEED, PLAN_FROM = 20, 61, date(2025, 1, 1)
LAYOUT = {"key": "train", "outcome": "load_factor", "by": "class", "weight": "days", "order": "version"}
ATTRIBUTES = ["origin", "destination", "departure", "stops"]
TOTALS = {"seats": "sum", "passengers": "sum", "load_factor": "passengers/seats"}


def cases(size, folder):
    days = train_days(TRAINS[size], 366 + 90, seed=SEED).drop("simulated")
    history, plan = (
        days.filter(pl.col("date") < PLAN_FROM),
        days.filter(pl.col("date") >= PLAN_FROM).drop("load_factor"),
    )
    records = timetable_records(history.height // VERSIONS, VERSIONS, seed=SEED).drop("simulated")
    past, future, versions, model, out, page = (
        folder / name for name in ("days.csv", "plan.csv", "records.csv", "occupancy.model", "out.csv", "page.html")
    )
    for table, path in ((history, past), (plan, future), (records, versions)):
        table.write_csv(path)

    roles = [word for name, column in LAYOUT.items() for word in (f"--{name}", column)]
    roles += [f"--attribute={name}" for name in ATTRIBUTES] + [
        f"--total={name}={rule}" for name, rule in TOTALS.items()
    ]
    yield Case(
        "consolidate records",
        records.height,
        ["consolidate", versions, *roles, "-o", out],
        lambda: occupancy.consolidate(versions, attributes=ATTRIBUTES, totals=TOTALS, **LAYOUT),
    )
    yield Case(
        "consolidate train days", history.height, ["consolidate", past, "-o", out], lambda: occupancy.consolidate(past)
    )

    rivals = {name: folder / f"{name}.peer" for name in ("knn", "boosted")}
    yield Case(
        "occupancy fit",
        history.height,
        ["occupancy", "fit", past, "--holidays", "CN", "-o", model],
        lambda: occupancy.fit(past, holidays="CN").save(model),
        {name: peer("occupancy", "fit", past, "--model", name, "-o", path) for name, path in rivals.items()},
    )
    # The neighbours peer compares every planned day with every past one, which at a million would take many minutes.
    asked = {name: path for name, path in rivals.items() if (name, size) != ("knn", "large")}
    yield Case(
        "occupancy predict",
        plan.height,
        ["occupancy", "predict", model, future, "-o", out],
        lambda: occupancy.load(model).predict(future),
        {name: peer("occupancy", "predict", path, future, "-o", out) for name, path in asked.items()},
    )
    yield Case(
        "occupancy changes",
        days.height,
        ["occupancy", "changes", past, future, "--model", model, "-o", out],
        lambda: occupancy.changes(past, future, model=model),
    )
    for verb, work in (("backtest", occupancy.backtest), ("study", occupancy.study)):
        words = ["occupancy", verb, past, "--holidays", "CN", "-o", page]
        yield Case(f"occupancy {verb}", history.height, words, lambda work=work: work(past, holidays="CN").save(page))
