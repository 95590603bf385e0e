"""The charts of the paper's further studies, for one route."""

import numpy as np
import polars as pl

from railcast.delay.recovery import bars
from railcast.delay.recovery.cases import VARIABLES
from railcast.delay.recovery.models import StudySettings
from railcast.delay.recovery.protocols import PAPER
from railcast.language import Text
from railcast.report import Chart, Section, charts

MEASURES = [name for name in VARIABLES if name != "ZC"]
MOST_PLACES = 40
MOST_MATRIX_POINTS = 300
BINS = 24
QUARTER = {"width": 236, "height": 130}


def route_sections(tables: dict[str, pl.DataFrame], route: str, settings: StudySettings) -> list[Section]:
    own = {name: table.filter(route=route) for name, table in tables.items() if "route" in table.columns}
    return [*_along_line(own, route), _variables(own["residuals"], route), _forest(own, route, settings)]


def _along_line(own: dict[str, pl.DataFrame], route: str) -> list[Section]:
    if "examples" not in own:
        return []
    examples = own["examples"].with_columns(late_train=pl.format("{} {}", "train", "date"))
    single = charts.lines(
        examples, "station", "delay_min", Text("Single trains' delay along the line"), "late_train", wide=True
    )
    single["layer"][0]["encoding"]["x"]["axis"] = {"labelAngle": -40, "labelOverlap": False, "title": None}
    sections = own["recovery_by_section"].with_columns(place=pl.format("{} → {}", "from_station", "to_station"))
    stations = own["recovery_by_station"].with_columns(place="station")
    kinds = [
        (sections, Text("Late trains that regain time, by section"), Text("Running time, planned and achieved")),
        (stations, Text("Late trains that regain time, by station"), Text("Dwell time, planned and achieved")),
    ]
    drawn, text = [single], []
    for table, rate_title, time_title in kinds:
        usual = table.filter(pl.col("trains") >= 0.05 * pl.col("trains").max()).head(MOST_PLACES)
        if usual.height:
            drawn.append(charts.bars(usual, "place", "recovery_share", rate_title, height=40 + 19 * usual.height))
            drawn.append(bars.paired(usual, "place", ("planned_time_min", "achieved_time_min"), time_title))
    for table, where in ((sections, Text("on a section")), (stations, Text("at a stop"))):
        if late := table["late_trains"].sum():
            share = table.select(pl.col("recovery_share").dot("late_trains") / late).item()
            text.append(
                Text(
                    "Of late trains {where}, {share:.0%} regain half a minute or more there.", where=where, share=share
                )
            )
    return [Section(Text("{route}: along the line", route=route), text, drawn)]


def _variables(cases: pl.DataFrame, route: str) -> Section:
    whose = Text("trains whose delay never grew") if cases["protocol"][0] == PAPER else Text("all late trains")
    text = Text(
        "{count:,} cases: {whose}. ZC is 1 for {share:.0%} of them.",
        count=cases.height,
        whose=whose,
        share=cases["ZC"].mean(),
    )
    spreads = [
        _histogram(cases, name, Text("Distribution of {variable}", variable=name)) | QUARTER for name in MEASURES
    ]
    return Section(Text("{route}: the variables", route=route), [text], [*spreads, _scatter_matrix(cases)])


def _forest(own: dict[str, pl.DataFrame], route: str, settings: StudySettings) -> Section:
    text = Text(
        "Each training share is tried on {repeats} random splits, with forests of {trees} trees. Out-of-bag error "
        "judges each training case by the trees that did not see it.",
        repeats=settings.repeats,
        trees=settings.repeat_trees,
    )
    residuals = own["residuals"]
    drawn = [
        _spread(own["training_shares"]),
        charts.lines(own["error_by_trees"], "trees", "out_of_bag_mse", Text("Error against the number of trees")),
        charts.columns(
            own["error_by_inputs"], "inputs_per_split", "out_of_bag_mse", Text("Error against inputs per split")
        ),
        _histogram(own["tree_sizes"], "leaves", Text("Sizes of the trees"), "trees"),
        charts.bars(own["importance"], "variable", "importance_share", Text("Importance of each input"), height=200),
        _histogram(residuals.filter(cases_used="training"), "residual_min", Text("Residuals of the training cases"))
        | {"height": 200},
    ]
    if (test := residuals.filter(cases_used="test")).height:
        drawn.append(_histogram(test, "residual_min", Text("Residuals of the test cases")))
        drawn.append(
            charts.scatter(test, "RT", "forecast_RT", Text("Test cases: forecast against outcome"), diagonal=True)
        )
    return Section(Text("{route}: the forest", route=route), [text], drawn)


def _histogram(table: pl.DataFrame, column: str, title: str, unit: str = "cases") -> Chart:
    """The outer 1% of values go into the end bars, so that one wild case does not flatten the rest."""
    values = table[column].to_numpy()
    counts, edges = np.histogram(values.clip(*np.quantile(values, [0.005, 0.995])), min(BINS, table[column].n_unique()))
    data = pl.DataFrame({column: edges[:-1], "up_to": edges[1:], unit: counts})
    across = charts.channel(data, column, bin="binned", axis={"tickCount": 5})
    return charts.chart(data, title, charts.layer(data, "bar", x=across, x2={"field": "up_to"}, y=unit))


def _scatter_matrix(cases: pl.DataFrame) -> Chart:
    data = cases.select(MEASURES).gather_every(cases.height // MOST_MATRIX_POINTS + 1)
    cell = {"mark": {"type": "circle", "size": 14, "opacity": 0.4}, "width": 280, "height": 130}
    rows = [
        {"hconcat": [cell | {"encoding": {"x": _loose(data, x), "y": _loose(data, y)}} for x in MEASURES[: row + 1]]}
        for row, y in enumerate(MEASURES[1:])
    ]
    return {"title": Text("Scatter matrix"), "data": data, "vconcat": rows}


def _loose(data: pl.DataFrame, column: str) -> Chart:
    return charts.channel(data, column, scale={"zero": False})


def _spread(repeats: pl.DataFrame) -> Chart:
    """The median of the repeats, inside the band of their middle 80%."""
    mse = pl.col("mse")
    data = repeats.group_by("training_share", "cases_used", maintain_order=True).agg(
        mse.median(), mse_p10=mse.quantile(0.1), mse_p90=mse.quantile(0.9)
    )
    shared: Chart = {"x": "training_share", "color": charts.channel(data, "cases_used", title=None)}
    low = charts.channel(data, "mse_p10", title=Text("mean squared error"), stack=None)
    band = charts.layer(data, {"type": "area", "opacity": 0.2}, y=low, y2={"field": "mse_p90"}, **shared)
    line = charts.layer(
        data, {"type": "line", "point": True}, y=charts.channel(data, "mse", title=low["title"]), **shared
    )
    return charts.chart(data, Text("Error against training share: median and middle 80%"), band, line)
