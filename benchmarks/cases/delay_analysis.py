"""`delay report`, `graph` and `study` on the simulated line, and `report` on a national network's daily files."""

from functools import partial

import national
from harness import Case

from railcast import delay, tables
from railcast.simulation.line import high_speed_line

DAYS = {"small": 10, "usual": 90, "large": 900}
NATIONAL_MILLIONS = {"small": 0.1, "usual": 1, "large": 10}
REPEATS = 10


def cases(size, folder):
    runs, page = folder / "line.csv", folder / "page.html"
    line = high_speed_line(DAYS[size], seed=21)
    tables.write(line, runs)
    yield Case(
        "delay report", line.height, ["delay", "report", runs, "-o", page], lambda: delay.report(runs).save(page)
    )
    for name in ("html", "png"):
        out = folder / f"graph.{name}"
        yield Case(
            f"delay graph {name}",
            line.height,
            ["delay", "graph", runs, "-o", out],
            lambda out=out: delay.graph(runs).save(out),
        )

    days, millions = folder / "national", NATIONAL_MILLIONS[size]
    national.generate(days, millions, days=max(2, round(7.3 * millions)), seed=21)
    words = ["delay", "report", days, "-o", page]
    yield Case("delay report, national", round(millions * 1e6), words, lambda: delay.report(days).save(page))

    words = ["delay", "study", runs, "--set", f"repeats={REPEATS}", "-o", page]
    study = partial(delay.study, runs, settings={"repeats": REPEATS})
    yield Case(f"delay study, {REPEATS} repeats", line.height, words, lambda: study().save(page))
