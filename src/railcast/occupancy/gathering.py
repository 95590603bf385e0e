"""A train-days table as records to consolidate: one per train and version."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.language import notify
from railcast.methods.consolidation import Attribute, Total, merge_groups
from railcast.methods.thresholds import successive_pairs
from railcast.occupancy.models.demand import shared_by_day
from railcast.occupancy.records import (
    OWN_COLUMNS,
    Records,
    in_own_unit,
    numeric_columns,
    parse_total,
    whole_numbers,
    with_origin,
)
from railcast.occupancy.versions import DEPARTURE, STOPS, VERSION, with_spell
from railcast.tables import Source, read
from railcast.tables.train_days import ANY_DAYS

ATTRIBUTES = [Attribute("origin", "exact"), Attribute("destination", "exact"), DEPARTURE, STOPS]
FIXED = ("date", "train", *VERSION, "arrival", "days", "first_date", "last_date")
# A version is judged by the four weeks next to the revision, and only if it ran at least a week.
WINDOW_DAYS, LEAST_DAYS = 28, 7


def read_days(source: Source, totals: Mapping[str, str] | None = None) -> Records:
    """`totals` are for further columns, which are otherwise left out."""
    further = {name: parse_total(name, rule, None) for name, rule in (totals or {}).items()}
    # Days are totalled twice, into versions and then into records, which works only if weights and parts are sums.
    parts = [part for total in further.values() for part in total.of]
    for name, total in further.items():
        if name in FIXED or (name in parts and total.rule != "sum"):
            raise InputError("The column {column} is named for two roles. Give it one.", column=name)
    numbers = numeric_columns({name: replace(total, rule="sum") for name, total in further.items()})
    own, finish = {column.name for column in ANY_DAYS.columns}, ANY_DAYS.finish
    assert finish is not None
    schema = ANY_DAYS.with_columns(*(column for column in numbers if column.name not in own))
    table = read(source, replace(schema, finish=lambda frame, account: with_origin(finish(frame, account), account)))
    left_out = [name for name in table.frame.columns if name not in (*own, *further, *parts, *OWN_COLUMNS)]
    if left_out:
        notify("Left out: {columns}. To total one, add --total {first}=sum.", columns=left_out, first=left_out[0])
    further = {name: in_own_unit(table.frame, name, total) for name, total in further.items()}
    return gather(table.frame, table.simulated, further)


def gather(days: pl.DataFrame, simulated: bool = False, further: Mapping[str, Total] | None = None) -> Records:
    """Columns: train, the version, first_date, last_date, days, and as the table allows: arrival, seats (capacity
    summed over the days), load_factor (weighted by seats), passengers and revenue."""
    days = with_spell(days).with_columns(first_date="date", last_date="date", days=pl.lit(1, pl.Int64))
    totals = {"first_date": Total("min"), "last_date": Total("max"), "days": Total("sum")}
    weight = "days"
    if "capacity" in days.columns:
        days, totals["seats"] = days.with_columns(seats="capacity"), Total("sum")
        weight = "days" if days["seats"].has_nulls() else "seats"
    known = "load_factor" in days.columns and days["load_factor"].count() > 0
    if known:
        # Days with no load factor would otherwise weigh on the mean of the merged versions.
        days = days.with_columns(_measured=pl.col(weight) * pl.col("load_factor").is_not_null())
        totals |= {"load_factor": Total("mean", ("_measured",)), "_measured": Total("sum")}
    totals |= {name: Total("sum") for name in ("passengers", "revenue") if name in days.columns}
    for name, total in (further or {}).items():
        totals[name] = replace(total, of=total.of or ("days",)) if total.rule == "mean" else total
        totals |= {part: Total("sum") for part in total.of if part not in totals}
    shown = ["train", *VERSION, *(["arrival"] if "arrival" in days.columns else []), *totals]
    spell = days["spell"].cast(pl.Int64).to_numpy() - 1
    return Records(
        merge_groups(whole_numbers(days.select(shown), totals), spell, totals),
        key=["train"],
        attributes=ATTRIBUTES,
        totals=totals,
        origins=days.select("^source_(row|file)$", "date", index=pl.Series(spell)),
        simulated=simulated,
        outcome="load_factor" if known else None,
        by="class",
        weight="days",
        observed=_pairs(days.drop_nulls("load_factor")) if known else None,
    )


def _pairs(days: pl.DataFrame) -> pl.DataFrame:
    """Four weeks before each revision against four weeks after, net of what the whole class did on those days.

    The control is the same comparison between successive four-week stretches of one version.
    """
    days = pl.concat(map(_net_of_class, days.partition_by("class"))).sort("spell", "date")
    day = pl.col("date").cast(pl.Int32)
    since, until = day - day.min().over("spell"), day.max().over("spell") - day
    days = days.with_columns(stretch=since // WINDOW_DAYS, closing=until < WINDOW_DAYS)

    def means(rows: pl.DataFrame, *within: str) -> pl.DataFrame:
        found = rows.group_by("spell", *within, maintain_order=True).agg(
            pl.col("service", *VERSION).first(), pl.col("net", "load_factor").mean(), days=pl.len()
        )
        return found.with_columns(pl.when(pl.col("days") >= LEAST_DAYS).then("net"))

    opening, closing = means(days.filter(stretch=0)), means(days.filter("closing"))
    ends = pl.concat([opening, closing]).sort("spell", maintain_order=True)
    changed = successive_pairs(ends, ["service", "class"], ATTRIBUTES, "net").drop_nulls("attribute")
    stretches = means(days, "stretch").with_columns(raw_before=pl.col("load_factor").shift(), raw_after="load_factor")
    unchanged = successive_pairs(stretches, ["spell"], ATTRIBUTES, "net").filter(pl.col("stretch") % 2 == 1)
    pairs = pl.concat([changed, unchanged], how="diagonal")
    return pairs.select("class", "attribute", "change", "before", "after", "raw_before", "raw_after")


def _net_of_class(days: pl.DataFrame) -> pl.DataFrame:
    load = days["load_factor"].to_numpy()
    service, day = (days[name].rank("dense").to_numpy() - 1 for name in ("service", "date"))
    # With only a few trains, the class's mean is mostly the train's own, and would take the effect away with it.
    enough = np.bincount(day)[day] >= 5
    return days.with_columns(net=load - shared_by_day(load, service, day)[day] * enough)
