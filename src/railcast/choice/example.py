"""The demo: what a cheaper, quicker hub would gain among simulated travellers."""

from pathlib import Path

import numpy as np
import polars as pl

from railcast.choice.fitting import fit
from railcast.choice.routing.itineraries import itineraries
from railcast.choice.what_if import whatif
from railcast.report import Demo
from railcast.simulation import choice as simulated
from railcast.tables import Source, labelled, write

CHANGES = ("Dunmore:fare=-15%", "Dunmore:transfer_min=-15")


def demo(folder: str | Path = "railcast-demo") -> Demo:
    """Leaves choices, bookings, three timetable files and a model in `folder`."""
    folder, timetables = Path(folder), simulated.timetables()
    files = {name: folder / f"{name}.csv" for name in ("choices", "bookings", *timetables)}
    for name, table in (timetables | {"choices": simulated.choices()}).items():
        write(table, files[name])
    write(bookings({name: files[name] for name in timetables}), files["bookings"])
    model = fit(files["choices"])
    model.save(folder / "choice.model")
    report = whatif(model, files["choices"], CHANGES)
    return Demo(report["shares"][:, :6], report, [*files.values(), folder / "choice.model"])


def bookings(timetables: dict[str, Source], count: int = 768, seed: int = 0) -> pl.DataFrame:
    """What a ticket seller would keep of simulated choices among these timetables: the booked trip alone."""
    random = np.random.default_rng(seed)
    wishes = simulated.wishes(count, random)
    # Whichever hub a booking names, the result lists every hub's trip.
    rail, flights, transfers = timetables.values()
    offers = itineraries(rail, flights, transfers, "Alder", "Quay", bookings=wishes.with_columns(hub=pl.lit("Birch")))
    booked = simulated.choose(offers, random).filter(chosen=1)
    columns = pl.col("fare", "total_min", "wait_min", "age").cast(pl.Int64)
    table = booked.with_columns(columns, departure=wishes["departure"], booking="case", hub="option")
    return labelled(
        table["booking", "hub", "departure", "fare", "total_min", "wait_min", "purpose", "seat", "age"], True
    )
