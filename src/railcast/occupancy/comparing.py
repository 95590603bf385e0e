"""What changed between two timetables, and whether it matters."""

from datetime import date
from pathlib import Path

import polars as pl

from railcast.language import Text, log, notify
from railcast.occupancy.gathering import gather
from railcast.occupancy.limits import Given, Limits, classes_of, find_limits
from railcast.occupancy.model import DECIMALS, OccupancyModel, load
from railcast.occupancy.timetables import PATTERN, Side, read_side
from railcast.occupancy.versions import VERSION, shift_min
from railcast.tables import Source, labelled
from railcast.tables.train_days import clock_text

CHANGES = ("added", "removed", "stops changed", "retimed", "same")
DEFAULT_PRESET = "china-railway"


def changes(
    old: Source,
    new: Source,
    *,
    model: OccupancyModel | str | Path | None = None,
    thresholds: Given = None,
    preset: str | None = None,
    old_date: date | str | None = None,
    new_date: date | str | None = None,
) -> pl.DataFrame:
    """Compare two train-days tables or GTFS feeds by train number: a row per train, or per changed version of one.

    Thresholds are those given, else the preset's, else those found in `old`'s load factors, else China Railway's.

    train, change: added, removed, stops changed (the ends included), retimed (the same stops at other times) or same.
    material: added, removed, run between other ends, or changed by at least a threshold.
    first_date: the first day of this version in `new`.
    old_departure, new_departure, shift_min, arrival_shift_min: negative if earlier.
    old_stops, new_stops, old_route, new_route.
    old_load_factor, new_load_factor, load_factor_change: with a model, the mean forecast over the new version's days
        with each timetable. A removed train is forecast on the last days that it ran.
    """
    fitted = model if model is None or isinstance(model, OccupancyModel) else load(model)
    before, after = read_side(old, old_date, latest=True), read_side(new, new_date, latest=False)
    rows = _judged(_matched(before.versions(), after.versions()), _limits(before, after, thresholds, preset))
    if rows["change"].is_in(["added", "removed"]).all():
        notify("No train number is in both timetables. In a feed with no trip_short_name, the trip_id stands for it.")
    if fitted is not None:
        rows = _with_loads(rows, before, after, fitted)
    counts = {name: (rows["change"] == name).sum() for name in CHANGES}
    log.info(
        Text(
            "{added:,} added, {removed:,} removed, {stops:,} with changed stops, {retimed:,} retimed, "
            "{same:,} the same. Material changes: {material:,}.",
            stops=counts.pop("stops changed"),
            material=rows["material"].sum(),
            **counts,
        )
    )
    rows = rows.sort(~pl.col("material"), pl.col("change").cast(pl.Enum(CHANGES)), "train", "service", "first_date")
    shown = rows.select(
        "train",
        "change",
        "material",
        "first_date",
        clock_text(pl.col("departure_old")).alias("old_departure"),
        clock_text(pl.col("departure")).alias("new_departure"),
        "shift_min",
        shift_min("arrival_old", "arrival").alias("arrival_shift_min"),
        pl.col("stops_old").alias("old_stops"),
        pl.col("stops").alias("new_stops"),
        pl.format("{} > {}", "origin_old", "destination_old").alias("old_route"),
        pl.format("{} > {}", "origin", "destination").alias("new_route"),
        "^.*load_factor.*$",
    )
    return labelled(shown, before.simulated or after.simulated or (fitted is not None and fitted.about.simulated))


def _limits(before: Side, after: Side, given: Given, preset: str | None) -> Limits:
    if before.history is not None and preset is None:
        limits = find_limits(gather(before.history), given)
    else:
        trains = pl.concat(side.days.select("date", "train", *VERSION) for side in (before, after))
        records, classes = gather(trains.sort("date", "train")), set(trains["class"])
        own_classes = any(key.rpartition(".")[0] in classes - {"emu", "conventional"} for key in given or {})
        # Thresholds for the user's own classes cannot be laid over the preset's, so the rest are then 0.
        base = dict.fromkeys(("departure", "stops"), 0) if own_classes and preset is None else {}
        limits = find_limits(records, base | dict(given or {}), None if base else preset or DEFAULT_PRESET)
    told = limits.tables["thresholds"].select(
        pl.format("{}.{}={}", "class", "attribute", "threshold").str.strip_suffix(".0")
    )
    log.info(
        Text("Thresholds: {thresholds}.", thresholds=told.to_series().str.replace("=inf$", "=any").head(20).to_list())
    )
    if (limits.tables["thresholds"]["threshold_basis"] == "thin").any():
        log.info(Text("Where the data is too thin for a threshold, every change counts. Add --preset or --threshold."))
    return limits


def _differs(name: str) -> pl.Expr:
    """False where either side does not know."""
    return (pl.col(name) != pl.col(f"{name}_old")).fill_null(False)


def _matched(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Each new version beside its train's nearest old one, and the old trains that have no new version."""
    old = old.drop("first_date").sort("service", "days", descending=[False, True], maintain_order=True)
    old = old.rename(lambda name: name if name in ("service", "train") else f"{name}_old")
    rows = new.with_row_index("version").join(
        old, on=["service", "train"], how="full", coalesce=True, maintain_order="right_left"
    )
    rows = rows.with_columns(
        shift_min=shift_min("departure_old", "departure"),
        # A station may be renamed and a platform changed; the end has moved only if both name and id differ.
        rerouted=pl.any_horizontal(
            _differs(end) & (pl.col(f"{end}_id") != pl.col(f"{end}_id_old")).fill_null(True)
            for end in ("origin", "destination")
        ),
    )
    moved = (pl.col("shift_min") != 0) | (shift_min("arrival_old", "arrival") != 0).fill_null(False) | _differs("times")
    change = (
        pl.when(pl.col("departure_old").is_null())
        .then(pl.lit("added"))
        .when(pl.col("departure").is_null())
        .then(pl.lit("removed"))
        .when(pl.col("rerouted") | _differs("stops") | _differs("calls"))
        .then(pl.lit("stops changed"))
        .when(moved)
        .then(pl.lit("retimed"))
        .otherwise(pl.lit("same"))
    )
    same = pl.col("change") == "same"
    rows = rows.with_columns(change=change, retimed=moved)
    rows = rows.sort(~same, "rerouted", pl.col("shift_min").abs(), _differs("stops"), maintain_order=True)
    rows = rows.filter(pl.struct("service", "version").is_first_distinct())
    # A train that is new, or the same throughout, has one row, for its first version.
    rows, once = rows.sort("version"), pl.col("change").is_in(["same", "added"])
    return rows.filter(~once | (once.all().over("service") & pl.col("service").is_first_distinct()))


def _judged(rows: pl.DataFrame, limits: Limits) -> pl.DataFrame:
    named = rows.select("train", pl.coalesce("class_old", "class").alias("class"))
    classes = classes_of(named, "train", "class", limits.preset)
    retimed = pl.col("retimed") & (pl.col("shift_min").abs() >= limits.of("departure", classes))
    restopped = (pl.col("change") == "stops changed") & (
        (pl.col("stops") - pl.col("stops_old")).abs() >= limits.of("stops", classes)
    )
    return rows.with_columns(
        material=pl.col("change").is_in(["added", "removed"]) | pl.col("rerouted") | retimed | restopped
    )


def _with_loads(rows: pl.DataFrame, before: Side, after: Side, model: OccupancyModel) -> pl.DataFrame:
    rows = rows.with_row_index("row")
    planned = after.days.join(rows, on=["service", *VERSION, *PATTERN], nulls_equal=True)
    as_before = planned.drop_nulls("departure_old").with_columns(pl.col(f"{name}_old").alias(name) for name in VERSION)
    removed = before.days.join(rows.filter(change="removed").select("service", "row"), on="service")

    def mean_forecast(days: pl.DataFrame) -> pl.Expr:
        if days.is_empty():
            return pl.lit(None, pl.Float64)
        means = model.forecast(days).with_columns(days["row"]).group_by("row").agg(pl.col("load_factor_p50").mean())
        return pl.col("row").replace_strict(means["row"], means["load_factor_p50"], default=None)

    old, new = pl.coalesce(mean_forecast(as_before), mean_forecast(removed)), mean_forecast(planned)
    loads = {"old_load_factor": old, "new_load_factor": new, "load_factor_change": new - old}
    return rows.with_columns(load.round(DECIMALS[model.unit]).alias(name) for name, load in loads.items())
