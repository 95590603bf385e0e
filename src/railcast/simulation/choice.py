"""Invented air–rail travellers from Alder to Quay, whose preferences are known, and the timetables of their region."""

import numpy as np
import polars as pl

from railcast.methods.choice_sets import ChoiceSets
from railcast.tables import labelled

# Each hub's own appeal, chance of being on offer, and usual fare, riding time, transfer time and wait beyond check-in.
HUBS = pl.DataFrame(
    [
        ("Birch", 0.5, 1.0, 620, 175, 20, 70),
        ("Cedar", 0.4, 0.95, 880, 180, 65, 40),
        ("Dunmore", 0.0, 0.85, 720, 195, 45, 65),
    ],
    ["option", "appeal", "offered", "fare", "riding", "transfer", "wait"],
    orient="row",
)
CHECK_IN_MIN = 60
# Utility per unit of fare, by purpose; per minute of the trip; and extra per minute of waiting or transfer.
PER_FARE = {"business": -0.0025, "leisure": -0.006}
PER_MINUTE, PER_WAIT, PER_TRANSFER = -0.008, -0.004, -0.012


def travellers(count: int, random: np.random.Generator) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "case": np.arange(1, count + 1),
            "purpose": np.where(random.random(count) < 0.35, "business", "leisure"),
            "seat": np.where(random.random(count) < 0.15, "first", "second"),
            "age": random.gamma(4, 4.5, count).clip(0, 60).astype(int) + 18,
        }
    )


def choices(count: int = 2_000, seed: int = 0) -> pl.DataFrame:
    """A choices table of so many travellers, each with two or three hubs to change at."""
    random = np.random.default_rng(seed)
    rows = travellers(count, random).join(HUBS, how="cross", maintain_order="left_right")

    def about(name: str, spread: float) -> pl.Expr:
        return (pl.col(name) * random.lognormal(0, spread, rows.height)).round().cast(pl.Int64)

    rows = rows.with_columns(
        offered=pl.col("offered") > random.random(rows.height),
        fare=about("fare", 0.25),
        transfer_min=about("transfer", 0.25),
        wait_min=CHECK_IN_MIN + about("wait", 0.7),
        riding=about("riding", 0.12),
    )
    rows = rows.filter(pl.col("offered") | ((pl.col("offered").sum().over("case") < 2) & (pl.col("option") == "Cedar")))
    rows = rows.with_columns(total_min=pl.col("riding") + pl.col("transfer_min") + pl.col("wait_min"))
    inputs = ("fare", "total_min", "wait_min", "transfer_min", "purpose", "seat", "age")
    return labelled(choose(rows, random).select("case", "option", "chosen", *inputs), True)


def choose(offers: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """The offers with `chosen`, as these travellers would choose."""
    chosen = np.zeros(offers.height, np.int8)
    chosen[_sets(offers).highest(_utility(offers) + random.gumbel(size=offers.height))] = 1
    return offers.with_columns(chosen=chosen)


def true_probabilities(offers: pl.DataFrame) -> np.ndarray:
    """For each row of a table shaped like `choices`, with any fares and times, the chance that it is chosen."""
    return _sets(offers).probabilities(_utility(offers))


def _utility(rows: pl.DataFrame) -> np.ndarray:
    lounge = 0.6 * ((pl.col("seat") == "first") & (pl.col("option") == "Cedar"))
    return (
        rows.select(
            pl.col("option").replace_strict(HUBS["option"], HUBS["appeal"])
            + lounge
            + pl.col("fare") * pl.col("purpose").replace_strict(PER_FARE)
            + pl.col("total_min") * PER_MINUTE
            + pl.col("wait_min") * PER_WAIT
            + pl.col("transfer_min") * PER_TRANSFER
        )
        .to_series()
        .to_numpy()
    )


def _sets(offers: pl.DataFrame) -> ChoiceSets:
    return ChoiceSets.of(offers["case"].rle_id().to_numpy())


def wishes(count: int, random: np.random.Generator) -> pl.DataFrame:
    """Travellers with the time at which each wants to leave."""
    departures = [_clock(minutes) for minutes in random.integers(6 * 12, 19 * 12, count) * 5]
    return travellers(count, random).with_columns(departure=pl.Series(departures))


def timetables(seed: int = 0, services: int = 12) -> dict[str, pl.DataFrame]:
    """The tables `rail`, `flights` and `transfers`, with so many daily trains and flights through each hub."""
    random = np.random.default_rng(seed)
    calls: list[tuple] = []
    flights: list[tuple] = []
    for number, hub in enumerate(HUBS.iter_rows(named=True), 1):
        name, usual_min = hub["option"], hub["riding"] - 130
        for index, leaves in enumerate(np.linspace(6 * 60, 20 * 60, services) + random.integers(0, 40, services)):
            train, riding_min = f"G{number}{index + 1:02}", usual_min + random.integers(-15, 40)
            calls.append((train, 1, "Alder Central", None, _clock(leaves), 0))
            calls.append((train, 2, f"{name} Central", _clock(leaves + riding_min), None, usual_min + 20))
        for index, leaves in enumerate(np.linspace(8 * 60, 22 * 60, services) + 5 * random.integers(0, 12, services)):
            fare = round((hub["fare"] - usual_min - 20) * random.lognormal(0, 0.25), -1)
            flights.append(
                (
                    f"QA{number}{index + 1:02}",
                    f"{name} Airport",
                    "Quay Airport",
                    _clock(leaves),
                    _clock(leaves + 5 * random.integers(22, 31)),
                    fare,
                )
            )
    tables = {
        "rail": pl.DataFrame(calls, ["train", "seq", "station", "arrival", "departure", "fare"], orient="row"),
        "flights": pl.DataFrame(
            flights, ["flight", "origin", "destination", "departure", "arrival", "fare"], orient="row"
        ),
        "transfers": HUBS.select(
            station=pl.col("option") + " Central",
            airport=pl.col("option") + " Airport",
            transfer_min="transfer",
            hub="option",
        ),
    }
    return {name: labelled(table, True) for name, table in tables.items()}


def _clock(minutes: float) -> str:
    return f"{int(minutes) // 60 % 24:02}:{int(minutes) % 60:02}"
