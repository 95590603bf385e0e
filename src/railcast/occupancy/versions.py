"""From a train's days to its versions: the spells in which its timetable stayed the same."""

import polars as pl

from railcast.methods.consolidation import Attribute

VERSION = ["class", "origin", "destination", "departure", "stops"]
DEPARTURE, STOPS = Attribute("departure", "clock"), Attribute("stops", "count")


def with_service(days: pl.DataFrame) -> pl.DataFrame:
    """`days`, in the reader's order, with `service`: the train's number, marked if it is its second run of the day."""
    index = pl.int_range(pl.len())
    again = (pl.col("date") == pl.col("date").shift()) & (pl.col("train") == pl.col("train").shift())
    turn = index - pl.when(~again.fill_null(False)).then(index).forward_fill() + 1
    return days.with_columns(service=pl.when(turn > 1).then(pl.format("{}\t{}", "train", turn)).otherwise("train"))


def with_spell(days: pl.DataFrame) -> pl.DataFrame:
    """`days` in order of service and date, with `spell` counting from 1 at each change of train or version."""
    days = with_service(days).sort("service", "date")
    changed = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in ("service", *VERSION))
    return days.with_columns(spell=changed.cum_sum())


def recent(days: pl.DataFrame, within_days: int) -> pl.DataFrame:
    """The rows in the last days of each service's own record."""
    return days.filter((pl.col("date").max().over("service") - pl.col("date")).dt.total_days() < within_days)


def shift_min(before: str, after: str) -> pl.Expr:
    """From one time of day to another, the short way round the clock: negative if earlier."""
    return DEPARTURE.change(pl.col(before), pl.col(after))
