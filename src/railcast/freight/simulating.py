"""Simulated running records of a freight plan."""

import polars as pl

from railcast import simulation
from railcast.errors import InputError
from railcast.settings import Overrides, configure
from railcast.tables import Source, as_input
from railcast.tables.network import Network
from railcast.tables.network_reader import read_network, read_plan

# Every call is held in memory as a Python object while it is simulated.
MOST_CALLS = 2_000_000


def simulate(
    network: Source, plan: Source | None = None, *, days: int | None = None, seed: int = 0, settings: Overrides = None
) -> pl.DataFrame:
    """Run a plan on its network, with random waits for locomotives, crews and yards.

    `network` is the RAS 2020 workbook, or a folder or workbook with the tables stations, sections and, unless `plan`
    is given, plan. `days` repeats the plan to that length. `settings` change `simulation.Rules`.
    Returns running records, as `simulation.simulate` describes them.
    """
    rules = configure(simulation.Rules(), settings)
    return simulation.simulate(*read_inputs(network, plan, days), rules, seed)


def read_inputs(network: Source, plan: Source | None, days: int | None) -> tuple[Network, pl.DataFrame]:
    railway = read_network(network)
    if plan is None and isinstance(as_input(network).source, Network):
        raise InputError("A Network holds no plan. Give one as `plan`.")
    return railway, stretched(read_plan(network if plan is None else plan), days)


def stretched(plan: pl.DataFrame, days: int | None) -> pl.DataFrame:
    """The plan repeated to so many days, unless that is too much to simulate."""
    if days is not None and days < 1:
        raise InputError("--days must be 1 or more, not {days}.", days=days)
    own_days = plan.select((pl.max("date") - pl.min("date")).dt.total_days() + 1).item()
    if plan.height * (days or own_days) / own_days > MOST_CALLS:
        raise InputError("At most {limit:,} calls are simulated at once. Ask for fewer --days.", limit=MOST_CALLS)
    return plan if days is None else simulation.repeat(plan, days)
