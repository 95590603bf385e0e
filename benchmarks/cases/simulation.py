"""The simulator: the invented railway at three sizes, the competition's plan, a what-if and the high-speed line."""

from harness import DATA, Case

from railcast import freight
from railcast.simulation.freight_line import invented
from railcast.simulation.line import high_speed_line
from railcast.tables import write

DAYS = {"small": 2, "usual": 20, "large": 200}
RAS = DATA / "ras2020" / "ras2020_cleaned.xlsx"
RAS_CALLS, LINE_CALLS_A_DAY, REPEATS = 8013, 78 * 16, 5


def cases(size, folder):
    network, plan = invented(DAYS[size], seed=11)
    source, out = folder / "network", folder / "simulated.parquet"
    for name, frame in {"stations": network.stations, "sections": network.sections, "plan": plan}.items():
        write(frame, source / f"{name}.csv")
    yield Case(
        "freight simulate", plan.height, ["freight", "simulate", source, "-o", out], lambda: freight.simulate(source)
    )
    yield Case(
        "freight simulate, what if",
        plan.height * 2 * REPEATS,
        ["freight", "simulate", source, "--close", "Juniper", "--repeats", REPEATS, "-o", folder / "what_if.html"],
        lambda: freight.what_if(source, close="Juniper", repeats=REPEATS),
    )
    yield Case("simulated high-speed line", DAYS[size] * LINE_CALLS_A_DAY, call=lambda: high_speed_line(DAYS[size]))
    if size == "usual" and RAS.exists():
        yield Case(
            "freight simulate, RAS 2020",
            RAS_CALLS,
            ["freight", "simulate", RAS, "-o", out],
            lambda: freight.simulate(RAS),
        )
