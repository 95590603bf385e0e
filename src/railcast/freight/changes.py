"""What if a train is added, or a siding closed? The plan is simulated with and without the change, many times."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import polars as pl

from railcast import parallel
from railcast.errors import InputError
from railcast.freight.simulating import read_inputs
from railcast.language import Text
from railcast.report import Chart, Figure, Report, Section, View, charts
from railcast.settings import Overrides, configure
from railcast.simulation import Rules
from railcast.simulation.freight_trains import with_waits
from railcast.simulation.records import run_trains
from railcast.tables import Source
from railcast.tables.legs import legs
from railcast.tables.network import TRAIN, Network
from railcast.tables.network_reader import read_plan

REPEATS, MOST_REPEATS = 30, 10_000
CONFIDENCE = 0.95
ROUTE = ["origin", "destination"]
ROUTES_DRAWN = 20
NOTABLE_MIN = 0.1
# Some four seconds of simulating, which repays starting processes.
CALLS_WORTH_PROCESSES = 100_000


@dataclass(frozen=True)
class Trial:
    """`calls` are the legs of all trains, with `added` true for the new ones."""

    before: Network
    after: Network
    calls: pl.DataFrame
    rules: Rules
    seed: int

    def __call__(self, repeat: int) -> pl.DataFrame:
        """Each train's transit time before and after the change.

        Both runs share their random waits, so that their difference is the change's doing alone.
        """
        calls = with_waits(self.calls, self.rules, np.random.default_rng([self.seed, repeat]))
        before = _transits(run_trains(self.before, calls.filter(~pl.col("added")), self.rules))
        after = _transits(run_trains(self.after, calls, self.rules))
        both = after.join(before, on=[*TRAIN, *ROUTE], how="left", suffix="_before", maintain_order="left")
        return both.select(
            *TRAIN,
            *ROUTE,
            repeat=pl.lit(repeat),
            transit_before_min="transit_before",
            transit_after_min="transit",
            transit_change_min=pl.col("transit") - pl.col("transit_before"),
            arrival_change_min=(pl.col("arrival") - pl.col("arrival_before")).dt.total_seconds() / 60,
        )


def what_if(
    network: Source,
    plan: Source | None = None,
    *,
    add: Source | None = None,
    close: str | Sequence[str] = (),
    repeats: int = REPEATS,
    days: int | None = None,
    seed: int = 0,
    settings: Overrides = None,
) -> Report:
    """How transit times change if the trains of the plan `add` also run, and each station in `close` loses a siding.

    The tables `routes`, `trains` and `overall` hold the plan's own trains, the most affected first:
    transit_before_min, transit_after_min, transit_change_min: means over the repeats, from actual departure.
    change_low_min, change_high_min: the 95% confidence interval of that mean change.
    change_p10_min, change_p90_min: four in five single runs change by an amount between these.
    arrival_change_min: the mean change of the arrival, which includes any longer wait to leave the origin.
    The table `added` gives each new train's transit_p10_min, transit_p50_min and transit_p90_min.
    """
    close = [close] if isinstance(close, str) else list(close)
    if add is None and not close:
        raise InputError("Name a change: trains to --add, or a siding to --close.")
    if not 2 <= repeats <= MOST_REPEATS:
        raise InputError("--repeats must be from 2 to {most:,}, not {repeats}.", most=MOST_REPEATS, repeats=repeats)
    rules = configure(Rules(), settings)
    railway, trains = read_inputs(network, plan, days)
    trial = Trial(railway, _closed(railway, close), legs(railway, _with_added(trains, add)), rules, seed)
    long = trial.calls.height * repeats > CALLS_WORTH_PROCESSES
    runs = pl.concat(parallel.map(trial, range(repeats), Text("Simulating"), processes=long))
    new = pl.col("transit_before_min").is_null()
    tables = {
        "routes": _changes(runs.filter(~new), ROUTE),
        "trains": _changes(runs.filter(~new), [*TRAIN, *ROUTE]).drop("runs_compared"),
        "overall": _changes(runs.filter(~new).with_columns(all=0), ["all"]).drop("all"),
        "added": _added(runs.filter(new)),
    }
    return _report(tables, close, repeats, {"close": close, "repeats": repeats, "seed": seed, **asdict(rules)})


def _closed(network: Network, close: list[str]) -> Network:
    """Sidings close first, then yard tracks."""
    stations = network.stations
    sides = dict(stations.select("station", pl.col("sidings") + pl.col("yard_tracks")).iter_rows())
    for station, count in Counter(close).items():
        if count > sides.get(station, 0):
            raise InputError(
                "Cannot close {count} at {station}, which has {sides} side tracks. Stations that have some: {known}.",
                count=count,
                station=station,
                sides=sides.get(station, 0),
                known=[name for name, tracks in sides.items() if tracks][:30],
            )
    left = pl.col("sidings") - pl.col("station").replace_strict(Counter(close), default=0, return_dtype=pl.Int64)
    fewer = stations.with_columns(sidings=left.clip(0), yard_tracks=pl.col("yard_tracks") + left.clip(upper_bound=0))
    return replace(network, stations=fewer)


def _with_added(plan: pl.DataFrame, add: Source | None) -> pl.DataFrame:
    if add is None:
        return plan.with_columns(added=False)
    extra = read_plan(add)
    for day, train in extra.join(plan, on=TRAIN, how="semi").select(TRAIN).head(1).rows():
        raise InputError(
            "The plan already has a train {train} on {date}. Give the new one its own number.", train=train, date=day
        )
    first, last = plan["date"].min(), plan["date"].max()
    for day, train in extra.filter(~pl.col("date").is_between(first, last)).select(TRAIN).head(1).rows():
        raise InputError(
            "Train {train} is added on {date}, but the plan runs from {first} to {last}.",
            train=train,
            date=day,
            first=first,
            last=last,
        )
    if extra.schema != plan.schema:
        raise InputError("The plan and the added trains are in different time zones. Add --timezone.")
    return pl.concat([plan.with_columns(added=False), extra.with_columns(added=True)])


def _transits(outcomes: pl.DataFrame) -> pl.DataFrame:
    return outcomes.group_by(TRAIN, maintain_order=True).agg(
        origin=pl.first("station"),
        destination=pl.last("station"),
        transit=(pl.last("actual_arrival") - pl.first("actual_departure")).dt.total_seconds() / 60,
        arrival=pl.last("actual_arrival"),
    )


def _changes(runs: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Trains of one simulation hinder each other, so the interval comes from the means of whole simulations."""
    from scipy.special import stdtrit

    change, repeats = pl.col("transit_change_min"), runs["repeat"].n_unique()
    each = runs.group_by(*keys, "repeat").agg(change.mean()).sort("repeat")
    margins = each.group_by(keys).agg(margin=change.std() * stdtrit(repeats - 1, (1 + CONFIDENCE) / 2) / repeats**0.5)
    means = runs.group_by(keys).agg(
        pl.col("^.*_min$").mean(),
        runs_compared=pl.len() // repeats,
        change_p10_min=change.quantile(0.1, "linear"),
        change_p90_min=change.quantile(0.9, "linear"),
    )
    table = means.join(margins, on=keys).select(
        *keys,
        *("runs_compared", "transit_before_min", "transit_after_min", "transit_change_min"),
        (change - pl.col("margin")).alias("change_low_min"),
        (change + pl.col("margin")).alias("change_high_min"),
        *("change_p10_min", "change_p90_min", "arrival_change_min"),
    )
    return table.with_columns(pl.col(pl.Float64).round(2)).sort(-change.abs(), *keys)


def _added(runs: pl.DataFrame) -> pl.DataFrame:
    transit = pl.col("transit_after_min")
    quantiles = {f"transit_p{share}_min": transit.quantile(share / 100, "linear").round(2) for share in (10, 50, 90)}
    return runs.group_by(*TRAIN, *ROUTE, maintain_order=True).agg(**quantiles)


def _report(tables: dict[str, pl.DataFrame], close: list[str], repeats: int, settings: dict) -> Report:
    overall = tables["overall"].row(0, named=True)
    method = Text(
        "The plan was simulated {repeats} times with and without the change, each pair with the same random waits. "
        "A bar is the 95% interval of the mean change: where it crosses zero, chance could explain the change.",
        repeats=repeats,
    )
    sections = [
        Section(Text("Change by route"), [method], [_chart(tables["routes"].head(ROUTES_DRAWN))], [View("routes")]),
        Section(Text("The trains most affected"), views=[View("trains", rows=15)]),
    ]
    if tables["added"].height:
        sections.append(Section(Text("The added trains"), views=[View("added")]))
    return Report(
        Text("What if the plan or the network changes?"),
        _findings(tables),
        sections,
        tables,
        subtitle=Text(
            "Trains added: {added}. Sidings closed: {closed}.", added=tables["added"].height, closed=close or 0
        ),
        figures=[
            Figure(f"{overall['transit_change_min']:+.2f}", Text("minutes a train, on average")),
            Figure(f"{overall['runs_compared']:,}", Text("trains compared")),
        ],
        settings=settings,
        simulated=True,
    )


def _findings(tables: dict[str, pl.DataFrame]) -> list[Text]:
    overall, route = (tables[name].row(0, named=True) for name in ("overall", "routes"))
    findings = [
        Text(
            "The mean transit time of the plan's trains changes by {transit_change_min:+.2f} min (95% interval "
            "{change_low_min:+.2f} to {change_high_min:+.2f}), from {transit_before_min:.1f} min.",
            **overall,
        )
    ]
    if overall["change_low_min"] <= 0 <= overall["change_high_min"]:
        findings.append(Text("That cannot be told from no change. More --repeats narrow the interval."))
    if abs(overall["arrival_change_min"] - overall["transit_change_min"]) >= NOTABLE_MIN:
        findings.append(
            Text("With the wait to leave the origin, arrivals change by {arrival_change_min:+.2f} min.", **overall)
        )
    if route["transit_change_min"]:
        findings.append(
            Text(
                "The largest change is from {origin} to {destination}: {transit_change_min:+.2f} min a train "
                "({change_low_min:+.2f} to {change_high_min:+.2f}).",
                **route,
            )
        )
    return findings + [
        Text(
            "The added train {train} takes {transit_p50_min:.0f} min, and four times in five between "
            "{transit_p10_min:.0f} and {transit_p90_min:.0f}.",
            **train,
        )
        for train in tables["added"].head(3).iter_rows(named=True)
    ]


def _chart(routes: pl.DataFrame) -> Chart:
    data = routes.select(
        "transit_change_min", "change_low_min", "change_high_min", route=pl.concat_str(ROUTE, separator=" → ")
    )
    route = charts.channel(data, "route", title=None)
    low = charts.channel(data, "change_low_min", title=Text("change in transit time (min)"))
    mean = low | {"field": "transit_change_min"}
    return charts.chart(
        data,
        Text("Mean change in transit time, with its 95% interval"),
        charts.rule(x=0),
        charts.layer(
            data, {"type": "bar", "height": 4, "opacity": 0.4}, y=route, x=low, x2={"field": "change_high_min"}
        ),
        charts.layer(data, {"type": "circle", "size": 70, "opacity": 1}, y=route, x=mean),
        wide=True,
        height=20 + 22 * data.height,
    )
