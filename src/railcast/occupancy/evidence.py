"""The page of a consolidation: each threshold in words, then the evidence for it."""

import math
from typing import TYPE_CHECKING, Any

import polars as pl

from railcast.language import Text
from railcast.report import Chart, Figure, Report, Section, View, charts

if TYPE_CHECKING:
    from railcast.occupancy.consolidating import Consolidation

MOST_TOLD, MOST_ROWS = 12, 120
# Our own names for classes and attributes, in words. The user's stay as they are.
WORDS = {
    "emu": Text("multiple units"),
    "conventional": Text("conventional trains"),
    "all": Text("all trains"),
    "departure": Text("departure time"),
    "stops": Text("number of stops"),
}


def evidence_report(done: "Consolidation") -> Report:
    source, tables = done.source, done.limits.tables
    rows, before, after = done.map.height, source.frame.height, done.records.height
    findings: list[str] = [
        Text("{before:,} records became {after:,}, and every total is kept.", before=before, after=after)
    ]
    if "date" in source.origins.columns:
        findings.insert(
            0,
            Text("{rows:,} train days make {records:,} records, one per train and version.", rows=rows, records=before),
        )
    clocks = {attribute.name for attribute in source.attributes if attribute.kind == "clock"}
    findings += threshold_findings(done.thresholds, clocks)
    alpha = done.settings.get("alpha", 0.05)
    findings += [
        Text(
            "For {kind}: unchanged trains moved too, by {effect:+.3g}. That is taken off before testing.",
            kind=_word(row["class"]),
            effect=row["effect"],
        )
        for row in tables["control"].filter(pl.col("p_value") < alpha).head(MOST_TOLD).iter_rows(named=True)
    ]
    sections = [
        Section(
            Text("Thresholds"),
            [Text("Records merge only if they differ by less than the threshold.")],
            views=[View("thresholds", rows=MOST_ROWS)],
        )
    ]
    if tables["bins"].height:
        sections += _evidence(tables)
    sections.append(Section(Text("Merged records"), views=[View("records", rows=15)]))
    return Report(
        Text("Which timetable changes matter"),
        findings,
        sections,
        tables
        | {
            name: frame.drop("simulated", strict=False)
            for name, frame in (("records", done.records), ("map", done.map))
        },
        figures=[Figure(f"{before:,}", Text("records before")), Figure(f"{after:,}", Text("records after"))],
        settings=done.settings,
        simulated=source.simulated,
    )


def threshold_findings(thresholds: pl.DataFrame, clocks: set[str]) -> list[str]:
    """A sentence per threshold. `clocks` are the attributes that are in minutes."""
    return [
        Text(
            "For {kind}, by {attribute}: {finding}",
            kind=_word(row["class"]),
            attribute=_word(row["attribute"]),
            finding=_finding(row, clocks),
        )
        for row in thresholds.head(MOST_TOLD).iter_rows(named=True)
    ]


def _word(name: str) -> str:
    return WORDS.get(name, name)


def _finding(row: dict[str, Any], clocks: set[str]) -> Text:
    limit, basis = row["threshold"], row["threshold_basis"]
    size = Text("{minutes:g} min", minutes=limit) if row["attribute"] in clocks else f"{limit:g}"
    if basis == "thin":
        return Text(
            "the data is too thin to find a threshold ({pairs:,} changes), so only equal values merge.",
            pairs=row["pairs"],
        )
    if basis in ("given", "preset"):
        if math.isinf(limit):
            return Text("no change matters, by the given threshold.")
        if limit:
            return Text("changes matter from {size}, by the given threshold.", size=size)
        return Text("every change matters, by the given threshold.")
    if basis == "tested":
        return Text("no effect shows in changes under {size}, as far as the data reaches.", size=size)
    if limit:
        return Text("changes matter from {size} ({pairs:,} changes compared).", size=size, pairs=row["pairs"])
    return Text("even the smallest changes matter ({pairs:,} changes compared).", pairs=row["pairs"])


def _evidence(tables: dict[str, pl.DataFrame]) -> list[Section]:
    tested = tables["bins"].partition_by("class", "attribute")
    drawn = [_effects(bins) for bins in tested if bins.height > 1 and bins["effect"].count()][:MOST_TOLD]
    how = Text(
        "Each pair is one train before and after a revision that changed one attribute alone. The response is how far "
        "its outcome moved, up or down. A bin's effect is its response less that of the first bin, with a confidence "
        "interval; the first bin's own is against unchanged trains. For a count, such as stops, the effect is the "
        "outcome with more less the outcome with fewer."
    )
    control = Text("Unchanged trains should show no effect from one period to the next.")
    if tables["control"].is_empty():
        control = Text("There are too few unchanged trains for a control.")

    def views(name: str) -> list[View]:
        return [View(name, rows=MOST_ROWS)] if tables[name].height else []

    enough = Text("One-way ANOVA of each bin against the first, or of fewer against more.")
    return [
        Section(Text("Effect by size of change"), [how], drawn, views("bins")),
        Section(
            Text("Analysis of variance"),
            [enough if tables["anova"].height else Text("No bin has enough pairs to test.")],
            views=views("anova"),
        ),
        Section(Text("The control"), [control], views=views("control")),
    ]


def _effects(bins: pl.DataFrame) -> Chart:
    labels = [f"{low:g}–{high:g}" for low, high in bins.select("bin_from", "bin_to").rows()]
    data = bins.select("pairs", "^effect.*$", "verdict", change_size=pl.Series(labels))
    colours = {"reference": charts.INK, "alike": charts.BLUE, "differs": charts.RED, "thin": charts.GREY}
    colour = charts.channel(
        data, "verdict", title=None, scale={"domain": list(colours), "range": list(colours.values())}
    )
    low = charts.channel(data, "effect_low", title=Text("effect on the outcome"))
    point = charts.channel(data, "effect", title=Text("effect on the outcome"))
    return charts.chart(
        data,
        Text("{kind}, {attribute}", kind=_word(bins["class"][0]), attribute=_word(bins["attribute"][0])),
        charts.rule(y=0),
        charts.layer(
            data, {"type": "rule", "strokeWidth": 2}, x="change_size", y=low, y2={"field": "effect_high"}, color=colour
        ),
        charts.layer(data, {"type": "circle", "size": 70, "opacity": 1}, x="change_size", y=point, color=colour),
    )
