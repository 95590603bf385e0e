import pytest

from railcast import tables
from railcast.simulation.line import high_speed_line


@pytest.fixture(scope="session")
def line():
    """Eight simulated days of the demo line, with the true origin of every loss."""
    return tables.read(high_speed_line(8, seed=5, truth=True), tables.RUNS)


@pytest.fixture(scope="session")
def records():
    """Builds running records from `train station arrival departure` lines. A time is `10:00+3`, `10:00` if it was
    not measured, or `-`. Further words: `pass`, `cancelled`, or a cause."""
    from datetime import datetime, timedelta

    import polars as pl

    def times(word, day):
        if word == "-":
            return None, None
        planned = datetime.fromisoformat(f"{day} {word[:5]}")
        return planned, planned + timedelta(minutes=float(word[5:])) if word[5:] else None

    def build(text, day="2025-03-03"):
        rows = []
        for seq, row in enumerate(text.strip().splitlines()):
            train, station, arrival, departure, *notes = row.split()
            cause = next((note for note in notes if note not in ("pass", "cancelled")), None)
            flags = ("pass" not in notes, "cancelled" in notes, cause)
            rows.append((day, train, seq, station, *times(arrival, day), *times(departure, day), *flags))
        schema = {"date": str, "train": str, "seq": int, "station": str} | dict.fromkeys(tables.runs.TIMES, pl.Datetime)
        return pl.DataFrame(rows, schema | {"stop": bool, "cancelled": bool, "cause": str}, orient="row")

    return build
