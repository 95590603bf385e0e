"""What a planner wants from the forecasts: which trains will be overfull or nearly empty, and when."""

import polars as pl

from railcast.language import Text
from railcast.occupancy.model import OccupancyModel
from railcast.report import Chart, Figure, Report, Section, View, charts
from railcast.tables.train_days import FULL, Unit

LIKELY = 0.5
MOST_CELLS, MOST_TRAINS = 20_000, 150
NAMED = 5


def outlook_report(model: OccupancyModel, forecast: pl.DataFrame, full: float, empty: float) -> Report:
    simulated, forecast = "simulated" in forecast.columns, forecast.drop("simulated", strict=False)
    findings, sections, tables = outlook(forecast, model.unit, full, empty)
    strangers = forecast.filter("new_train")["train"].unique().sort()
    if len(strangers):
        findings.append(
            Text(
                "Trains with no record, forecast from similar ones: {count:,} ({trains}).",
                count=len(strangers),
                trains=_some(strangers),
            )
        )
    typical = forecast.select(pl.col("load_factor_p50").mean() / FULL[model.unit]).item()
    return Report(
        Text("How full the trains will be"),
        findings,
        sections,
        {"forecasts": forecast} | tables,
        subtitle=Text("{first} to {last}", first=forecast["date"][0], last=forecast["date"][-1]),
        figures=[
            Figure(f"{typical:.0%}", Text("mean forecast load factor")),
            Figure(f"{tables['overfull']['likely_days'].sum():,}", Text("train days likely to be overfull")),
            Figure(f"{tables['nearly_empty']['likely_days'].sum():,}", Text("train days likely to be nearly empty")),
        ],
        settings={"model": model.about.name, "holidays": model.about.holidays, "full": full, "empty": empty},
        simulated=simulated,
    )


def outlook(
    forecast: pl.DataFrame, unit: Unit, full: float, empty: float
) -> tuple[list[str], list[Section], dict[str, pl.DataFrame]]:
    """Findings, sections and the tables `overfull` and `nearly_empty`, from `predict`'s frame."""
    tables = {"overfull": _likely(forecast, "overfull_chance"), "nearly_empty": _likely(forecast, "empty_chance")}
    crowded, quiet = (table["train"] for table in tables.values())
    findings: list[str] = [
        Text(
            "Trains likely to pass {limit:g}% on some day: {count:,} ({trains}).",
            limit=full,
            count=len(crowded),
            trains=_some(crowded),
        )
        if len(crowded)
        else Text("No train is likely to pass {limit:g}%.", limit=full),
        Text(
            "Trains likely to fall below {limit:g}% on some day: {count:,} ({trains}).",
            limit=empty,
            count=len(quiet),
            trains=_some(quiet),
        )
        if len(quiet)
        else Text("No train is likely to fall below {limit:g}%.", limit=empty),
    ]
    sections = [_heat_map(forecast, unit)]
    for (name, table), title in zip(
        tables.items(), (Text("Likely to be overfull"), Text("Likely to be nearly empty")), strict=True
    ):
        if table.height:
            sections.append(
                Section(
                    title,
                    [Text("A day counts as likely when its chance is at least a half.")],
                    views=[View(name, rows=15)],
                )
            )
    return findings, sections, tables


def _some(trains: pl.Series) -> list[str]:
    return [*trains.head(NAMED), *(["…"] if len(trains) > NAMED else [])]


def _likely(forecast: pl.DataFrame, chance: str) -> pl.DataFrame:
    """A row per train with a likely day: how many it has, and the worst with its forecast."""
    worst = pl.col(chance).arg_max()
    trains = forecast.group_by("train").agg(
        pl.col("^load_factor_p.*$", chance).get(worst),
        days=pl.len(),
        likely_days=(pl.col(chance) >= LIKELY).sum(),
        worst_date=pl.col("date").get(worst),
    )
    trains = trains.filter(pl.col("likely_days") > 0).sort(
        "likely_days", chance, "train", descending=[True, True, False]
    )
    return trains.select("train", "days", "likely_days", "worst_date", "^load_factor_p.*$", chance)


def _heat_map(forecast: pl.DataFrame, unit: Unit) -> Section:
    """Trains from fullest to emptiest. A large plan shows its two ends, and weeks or months in place of days."""
    load = pl.col("load_factor_p50")
    trains = forecast.group_by("train").agg(load.mean()).sort(load, "train", descending=[True, False])["train"]
    text: list[str] = []
    if len(trains) > MOST_TRAINS:
        trains = pl.concat([trains.head(MOST_TRAINS // 2), trains.tail(MOST_TRAINS // 2)])
        text.append(Text("Only the {count} fullest and the {count} emptiest trains are drawn.", count=MOST_TRAINS // 2))
    shown = trains.to_frame().join(forecast, on="train", maintain_order="left_right")
    for every in ("1d", "1w", "1mo"):
        cells = shown.group_by("train", pl.col("date").dt.truncate(every), maintain_order=True).agg(
            load.mean().round(2)
        )
        if cells.height <= MOST_CELLS:
            break
    if every != "1d":
        text.append(Text("Each cell is the mean of the days from its date to the next."))
    chart: Chart = charts.heatmap(
        cells,
        "date",
        "train",
        "load_factor_p50",
        Text("Forecast load factor"),
        wide=True,
        height=150 + 11 * len(trains),
    )
    encoding = chart["layer"][0]["encoding"]
    encoding["x"]["sort"], encoding["y"]["axis"] = "ascending", {"labelFontSize": 9, "ticks": False}
    encoding["x"]["axis"] |= {"ticks": False, "labelSeparation": 30}
    steps = [share * FULL[unit] for share in (0, 0.3, 0.65, 1, 1.25)]
    encoding["color"]["scale"] = {
        "domain": steps,
        "range": ["#08457e", "#5ba3d0", "#e9e4cf", "#ec8a3c", "#8f1d10"],
        "clamp": True,
        "interpolate": "lab",
    }
    return Section(Text("Every train on every day"), text, [chart])
