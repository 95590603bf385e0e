"""Freight. The large size is 300,000 trips, and conflict counts for 100,000."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from harness import PEER_PYTHON, Case, peer

from railcast import freight, simulation
from railcast.freight.route_inputs import ROUTE_INPUTS
from railcast.simulation.freight_line import invented

TRIPS = {"small": 300, "usual": 30_000, "large": 300_000}
PLANNED_TRIPS = {"small": 1_000, "usual": 10_000, "large": 100_000}
SEED, DAYS, TRAINS_A_DAY = 83, 80, 53
# Of the usual, a fifth is held out, which leaves the paper's 3,000 to train on.
PAPERS_TRIPS = {"small": 375, "usual": 3_750, "large": 37_500}
DEEPCTR = Path(__file__).parents[1] / "peers" / "deepctr_xdeepfm.py"


def cases(size, folder):
    network, plan = invented(DAYS, seed=SEED)
    runs = simulation.simulate(network, plan, seed=SEED)
    simulated = freight.trips(runs, network=network).sort("planned_departure")
    yield from _default(_many(simulated, TRIPS[size]), size, folder)

    (folder / "network").mkdir()
    long_plan = simulation.repeat(plan, PLANNED_TRIPS[size] // TRAINS_A_DAY + 1)
    for name, table in {"stations": network.stations, "sections": network.sections, "plan": long_plan}.items():
        table.write_parquet(folder / "network" / f"{name}.parquet")
    yield Case(
        "freight trips, with conflict counts",
        long_plan.n_unique(["date", "train"]),
        [
            "freight",
            "trips",
            folder / "network/plan.parquet",
            "--network",
            folder / "network",
            "-o",
            folder / "out.csv",
        ],
        lambda: freight.trips(folder / "network/plan.parquet", network=folder / "network"),
    )
    yield from _deep(simulated, size, folder)


def _many(trips, count, further=()):
    """So many trips, from copies of the railway with other names and a few minutes of noise."""
    copies = pl.DataFrame({"copy": range(count // trips.height + 1)})
    named = (
        pl.concat_str(name, "copy", separator="#").alias(name) for name in ("trip", "train", "origin", "destination")
    )
    trips = (
        trips.join(copies, how="cross")
        .select(*named, "^(planned|actual)_.*$", *further)
        .sort("planned_departure")
        .head(count)
    )
    noise_s = pl.Series(np.random.default_rng(SEED).integers(0, 300, count))
    return trips.with_columns(pl.col("actual_arrival") + pl.duration(seconds=noise_s))


def _default(trips, size, folder):
    past, future, model, out = (folder / name for name in ("trips.csv", "next.csv", "freight.model", "out.csv"))
    ahead = trips.tail(trips.height // 4).drop("actual_arrival")
    trips.write_csv(past)
    ahead.write_csv(future)
    rivals = {name: folder / f"{name}.peer" for name in ["boosted", "forest"][: 1 if size == "large" else 2]}
    yield Case(
        "freight fit",
        trips.height,
        ["freight", "fit", past, "-o", model],
        lambda: freight.fit(past).save(model),
        {name: peer("freight", "fit", past, "--model", name, "-o", path) for name, path in rivals.items()},
    )
    yield Case(
        "freight predict",
        ahead.height,
        ["freight", "predict", model, future, "-o", out],
        lambda: freight.load(model).predict(future),
        {name: peer("freight", "predict", path, future, "-o", out) for name, path in rivals.items()},
    )
    yield Case(
        "freight backtest, default and baselines",
        trips.height,
        ["freight", "backtest", past, "--model", "default", "-o", folder / "page.html"],
        lambda: freight.backtest(past, models=["default"]).save(folder / "page.html"),
    )


def _deep(simulated, size, folder):
    path, model, page = (folder / name for name in ("twelve.csv", "xdeepfm.model", "page.html"))
    count = PAPERS_TRIPS[size]
    (simulated.head(count) if count <= simulated.height else _many(simulated, count, ROUTE_INPUTS)).write_csv(path)

    def case(name, verb, out, peers=None, **settings):
        chosen = {"model": "xdeepfm"} if verb == "fit" else {}
        words = [*(f"--model={name}" for name in chosen.values()), *(f"--set={k}={v}" for k, v in settings.items())]
        work = partial(getattr(freight, verb), path, settings=settings, **chosen)
        return Case(name, count, ["freight", verb, path, *words, "-o", out], lambda: work().save(out), peers or {})

    if size == "usual":
        peers = {"deepctr-torch": [PEER_PYTHON, DEEPCTR, path]}
        yield case("freight fit xdeepfm, published run", "fit", model, peers, early_stopping=False)
    yield case("freight fit xdeepfm, early stopping", "fit", model)
    yield case("freight study, 10 epochs, no curves", "study", page, epochs=10, sensitivity_trips=0)
