"""The demo: what a cheaper, quicker hub would gain among simulated travellers."""

from pathlib import Path

from railcast.choice.model import fit
from railcast.choice.what_if import whatif
from railcast.report import Demo
from railcast.simulation import choice as simulated
from railcast.tables import write

CHANGES = ("Dunmore:fare=-15%", "Dunmore:transfer_min=-15")


def demo(folder: str | Path = "railcast-demo") -> Demo:
    """Leaves choices, bookings, three timetable files and a model in `folder`."""
    folder, choices = Path(folder), simulated.choices()
    tables = {"choices": choices, "bookings": simulated.bookings(choices).head(768)} | simulated.timetables()
    files = [folder / f"{name}.csv" for name in tables]
    for table, path in zip(tables.values(), files, strict=True):
        write(table, path)
    model = fit(choices)
    model.save(folder / "choice.model")
    report = whatif(model, choices, CHANGES)
    return Demo(report["shares"][:, :6], report, [*files, folder / "choice.model"])
