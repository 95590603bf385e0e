"""Trips from whatever the user has: a trips table, running records or a plan."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from railcast.errors import InputError
from railcast.freight.from_runs import RUNS_WITH_PLAN, reports_of, trip_calls, trips_of
from railcast.freight.route_inputs import ROUTE_INPUTS, with_route_inputs
from railcast.language import notify
from railcast.tables import Kind, Schema, Source, Table, as_input, labelled, optional, read
from railcast.tables.formats.ras import is_ras, sheet_names
from railcast.tables.headers import NotThisTable
from railcast.tables.network import PLAN, Network
from railcast.tables.network_reader import read_network, read_plan
from railcast.tables.trips import FAULTS, TRIPS


@dataclass(frozen=True)
class Trips:
    """`frame` has the columns of TRIPS, then the `further` ones. `reports` are the events on the way, if known."""

    frame: pl.DataFrame
    further: dict[str, Kind]
    zone: str | None
    simulated: bool
    reports: pl.DataFrame | None = None
    network: Network | None = None
    plan: pl.DataFrame | None = None


def trips(source: Source, *, network: Source = None, plan: Source = None) -> pl.DataFrame:
    """The trips table that the models see, from a trips table, running records or a plan.

    With a `network` it has the paper's inputs too, which `route_inputs` describes. They are computed from `plan`, by
    default the records' own planned times or the plan kept with the network.
    """
    found = read_trips(source, network=network, plan=plan)
    empty = [name for name in ("train", "last_station", "last_time") if not found.frame[name].count()]
    return labelled(found.frame.drop(empty), found.simulated)


def read_trips(
    source: Source,
    *,
    network: Source = None,
    plan: Source = None,
    kinds: Mapping[str, Kind] | None = None,
    timezone: str | None = None,
) -> Trips:
    """`kinds` are the further columns that a model wants, where they are not to be guessed again."""
    schema = TRIPS
    if kinds is not None:
        schema = replace(TRIPS, further="drop").with_columns(*(optional(*wanted) for wanted in kinds.items()))
    table = _read_either(source, schema, timezone)
    runs = table.frame if table.schema is RUNS_WITH_PLAN else None
    calls = None if runs is None else trip_calls(runs)
    typed = table if calls is None else _derived(table, trips_of(calls), schema)
    found = Trips(typed.frame, typed.further, table.zone, table.simulated, None if calls is None else reports_of(calls))
    if network is None:
        if plan is not None:
            raise InputError("A plan is of use only with its network. Add --network.")
        return found
    if plan is None and runs is None and kinds is not None and isinstance(network, Network):
        # With the model's own network and no plan, the table must bring the paper's inputs itself.
        return found
    planned = _plan(plan, runs, network)
    laid_out = read_network(network)
    frame = with_route_inputs(found.frame, laid_out, planned)
    further: dict[str, Kind] = found.further | dict.fromkeys(ROUTE_INPUTS, "number")
    return replace(found, frame=frame, further=further, network=laid_out, plan=planned)


def _read_either(source: Source, schema: Schema, timezone: str | None) -> Table:
    path = as_input(source).source
    if isinstance(path, str | Path) and is_ras(sheet_names(Path(path))):
        source = read_plan(source)
    try:
        return read(source, schema, timezone=timezone)
    except InputError as not_trips:
        try:
            return read(source, RUNS_WITH_PLAN, timezone=timezone)
        except InputError as not_runs:
            # A fault in the rows means that the columns were right.
            raise max(not_trips, not_runs, key=lambda miss: getattr(miss, "likeness", 1)) from None


def _derived(runs: Table, derived: pl.DataFrame, schema: Schema) -> Table:
    """Trips made from runs, with the further columns given their kinds. A fault is told by trip, having no row."""
    derived = derived.with_columns(last_time=pl.lit(None, derived.schema["planned_departure"]))
    for reason, bad in FAULTS.items():
        lost = derived.filter(bad)["trip"]
        if len(lost):
            notify("{count:,} runs set aside: {reason} (first: {trip}).", count=len(lost), reason=reason, trip=lost[0])
            derived = derived.remove(bad)
    if derived.is_empty():
        raise runs.account.error("no run has both an origin and a destination.")
    return read(replace(runs.account.input, source=derived, columns={}), schema, timezone=runs.zone, quiet=True)


def _plan(plan: Source, runs: pl.DataFrame | None, network: Source) -> pl.DataFrame:
    """The plan as given, else the records' planned times, else the one kept with the network."""
    if plan is not None:
        return read_plan(plan)
    if runs is not None:
        planned = runs.select(column.name for column in PLAN.columns if column.name in runs)
        return read(
            planned.filter(runs["run"] == runs.select(pl.col("run").first().over("date", "train"))["run"]),
            PLAN,
            quiet=True,
        ).frame
    if not isinstance(as_input(network).source, Network):
        with suppress(NotThisTable):
            return read_plan(network)
    raise InputError("A trips table does not say which way each train goes. Add its plan with --plan.")
