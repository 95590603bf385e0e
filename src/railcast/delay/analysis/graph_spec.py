"""The time–distance train graph as a chart: planned and actual lines, and a forecast inside its band."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import polars as pl

from railcast.delay.analysis.corridor import corridor_of
from railcast.language import Language, Text
from railcast.report import Chart, charts
from railcast.report.drawing import ready
from railcast.tables import RUN
from railcast.tables.runs import EVENTS

Window = tuple[datetime, datetime]
BEFORE_NOW, AFTER_NOW = timedelta(hours=2), timedelta(hours=3)
LATE_MIN, VERY_LATE_MIN = 5, 15
COLOURS = {
    "plan": "#aab2bc",
    "cancelled": charts.INK,
    "on_time": charts.BLUE,
    "late": charts.ORANGE,
    "very_late": "#c02a1d",
    "forecast": "#7b3294",
}
HEIGHT, LABEL_HEIGHT = 560, 13
MOST_LABELLED_RUNS = 100
QUANTILES = ("p10", "p50", "p90")


def graph_spec(
    runs: pl.DataFrame,
    forecast: pl.DataFrame | None = None,
    *,
    at: datetime | None = None,
    corridor: Sequence[str] | None = None,
    lang: Language = "en",
) -> Chart:
    """The graph of these runs as plain Vega-Lite, as wide as its container. `forecast` is `predict`'s, as of `at`."""
    line = corridor_of(runs, corridor or ())
    points = points_of(runs, line, forecast, at)
    window = whole_span(points) if at is None else around(at)
    return ready(graph_chart(within(points, window), line, window, at) | {"width": "container"}, lang)


def points_of(
    runs: pl.DataFrame, corridor: pl.DataFrame, forecast: pl.DataFrame | None, at: datetime | None
) -> pl.DataFrame:
    """One row per arrival and departure on the corridor, in order of travel, with nothing that happened after `at`.

    date, train, run, seq, station, stop, cancelled, position, event, planned, actual and delay_min; with a forecast
    also the times forecast_p10, forecast_p50 and forecast_p90.
    """
    calls = runs.join(corridor, on="station").filter(pl.col("station").n_unique().over(RUN) > 1)
    points = pl.concat(
        calls.select(
            *(*RUN, "seq", "station", "stop", "cancelled", "position"),
            event=pl.lit(event),
            planned=f"planned_{event}",
            actual=f"actual_{event}",
        )
        for event in EVENTS
    ).drop_nulls("planned")
    if at is not None:
        points = points.with_columns(pl.when(pl.col("actual") <= at).then("actual"))
    points = points.with_columns(delay_min=(pl.col("actual") - pl.col("planned")).dt.total_seconds() / 60)
    if forecast is not None:
        keys = [name for name in (*RUN, "seq", "event") if name in forecast.columns]
        delays = [f"delay_{level}_min" for level in QUANTILES]
        forecast = forecast.select(*keys, *delays).with_columns(pl.col(pl.Enum, pl.Categorical).cast(pl.String))
        forecast = forecast.with_columns(pl.col("^run$").fill_null(""))
        times = {
            f"forecast_{level}": pl.col("planned") + pl.duration(seconds=(pl.col(delay) * 60).round())
            for level, delay in zip(QUANTILES, delays, strict=True)
        }
        points = points.join(forecast, on=keys, how="left").with_columns(**times)
    return points.sort(*RUN, "seq", "event")


def around(at: datetime) -> Window:
    return at - BEFORE_NOW, at + AFTER_NOW


def whole_span(points: pl.DataFrame) -> Window:
    first, last = points.select(first=_earliest().min(), last=_latest().max()).row(0)
    return first - timedelta(minutes=10), last + timedelta(minutes=10)


def within(points: pl.DataFrame, window: Window) -> pl.DataFrame:
    """The runs of which any part shows in the window."""
    return points.filter((_earliest().min().over(RUN) <= window[1]) & (_latest().max().over(RUN) >= window[0]))


def graph_chart(points: pl.DataFrame, corridor: pl.DataFrame, window: Window, at: datetime | None) -> Chart:
    points = points.with_columns(line=pl.struct(RUN).rle_id(), step=pl.int_range(pl.len()))
    forecast = _forecast_layers(points) if "forecast_p50" in points.columns else []
    absent = {"forecast": not forecast, "cancelled": not points["cancelled"].any()}
    kinds = [kind for kind in COLOURS if not absent.get(kind)]
    layers = [_planned(points), _cancelled(points), *forecast, _actual(points), *_now(at), *_names(points, window)]
    labelled = _labelled_stations(points, corridor)
    ends_ms = pl.Series(window).dt.replace_time_zone(None).dt.epoch("ms").to_list()
    station_axis: Chart = {
        "values": labelled["position"].to_list(),
        "labelExpr": "stations[indexof(places, datum.value)]",
    }
    # Vega drops given ticks beyond this count.
    station_axis |= {"tickCount": 2 * labelled.height, "labelOverlap": False}
    # The first layer's guides and zoom serve them all.
    first = layers[0]["encoding"]
    first["x"]["scale"] = {"domain": ends_ms}
    first["y"] |= {"scale": {"domain": [-0.07, 1.07], "reverse": True, "nice": False}, "axis": station_axis}
    first["color"] |= {"scale": {"domain": kinds, "range": [COLOURS[kind] for kind in kinds]}}
    first["color"] |= {"legend": {"symbolType": "stroke", "symbolStrokeWidth": 3, "symbolOpacity": 1}}
    layers[0]["params"] = [{"name": "zoom", "select": {"type": "interval", "encodings": ["x"]}, "bind": "scales"}]
    # Vega warns where layers' axes differ in format.
    for layer in layers:
        layer["encoding"]["x"] = layer["encoding"]["x"] | {"axis": {"grid": True, "format": "%H:%M", "tickCount": 12}}
    return {
        "width": charts.FULL,
        "height": HEIGHT,
        "params": [
            {"name": "stations", "value": labelled["station"].to_list()},
            {"name": "places", "value": labelled["position"].to_list()},
        ],
        "layer": layers,
    }


def _earliest() -> pl.Expr:
    return pl.min_horizontal("planned", "actual")


def _latest() -> pl.Expr:
    return pl.max_horizontal("planned", "actual", "^forecast_p50$")


def _layer(data: pl.DataFrame, mark: Chart, tips: Sequence[str], **more: Chart) -> Chart:
    """A mark over `time` and `position`, coloured by `line_kind`."""
    encoding = {
        "x": {"field": "time", "type": "temporal", "title": None},
        "y": {"field": "position", "type": "quantitative", "title": None},
        "color": {"field": "line_kind", "type": "nominal", "title": None},
        "tooltip": charts.tooltips(data.select(tips)),
    }
    return {"data": data, "mark": mark | {"clip": True}, "encoding": encoding | more}


def _path(points: pl.DataFrame, time: str, kind: str, mark: Chart) -> Chart:
    data = points.select("train", "line", "step", "position", time=time, line_kind=pl.lit(kind))
    return _layer(data, {"type": "line"} | mark, ["train"], detail={"field": "line"}, order={"field": "step"})


def _planned(points: pl.DataFrame) -> Chart:
    return _path(points, "planned", "plan", {"strokeWidth": 1})


def _stretches(points: pl.DataFrame, time: str, *shown: str | pl.Expr) -> pl.DataFrame:
    """From each point to the one before it, so that every stretch has its own colour and its own hover."""
    before = {f"{name}_before": pl.col(own).shift().over("line") for name, own in (("time", time), ("position",) * 2)}
    return points.select("train", "line", "station", "position", *shown, time=time, **before).drop_nulls("time_before")


def _rules(data: pl.DataFrame, tips: Sequence[str], mark: Chart, **more: Chart) -> Chart:
    ends = {"x2": {"field": "time_before"}, "y2": {"field": "position_before"}}
    return _layer(data, {"type": "rule"} | mark, ["train", "station", "time", *tips], **ends, **more)


def _cancelled(points: pl.DataFrame) -> Chart:
    data = _stretches(points, "planned", "cancelled", pl.lit("cancelled").alias("line_kind")).filter("cancelled")
    return _rules(data, [], {"strokeDash": [1, 3]})


def _actual(points: pl.DataFrame) -> Chart:
    kind = (
        pl.when(pl.col("delay_min") > VERY_LATE_MIN).then(pl.lit("very_late"))
        .when(pl.col("delay_min") > LATE_MIN).then(pl.lit("late"))
        .otherwise(pl.lit("on_time"))
    )  # fmt: skip
    data = _stretches(points.drop_nulls("actual"), "actual", pl.col("delay_min").round(1), kind.alias("line_kind"))
    width = {"condition": {"param": "hover", "empty": False, "value": 4}, "value": 1.7}
    hover = {"name": "hover", "select": {"type": "point", "fields": ["line"], "on": "pointerover"}}
    return _rules(data, ["delay_min"], {"strokeCap": "round"}, strokeWidth=width) | {"params": [hover]}


def _forecast_layers(points: pl.DataFrame) -> list[Chart]:
    """The band and the median, each from the train's last measured point."""
    forecast = pl.col("forecast_p50").is_not_null()
    last_seen = pl.col("step") == pl.col("step").filter(pl.col("actual").is_not_null()).max().over("line")
    ahead = points.filter(forecast.any().over("line") & (forecast | last_seen))
    ahead = ahead.with_columns(pl.coalesce(f"forecast_{level}", "actual") for level in QUANTILES)
    # Out along the early edge and back along the late one.
    outline = pl.concat(
        [
            ahead.with_columns(edge="forecast_p10"),
            ahead.with_columns(edge="forecast_p90", step=2 * points.height - pl.col("step")),
        ]
    )
    band = {"interpolate": "linear-closed", "fill": COLOURS["forecast"], "fillOpacity": 0.18, "strokeWidth": 0}
    delays = [f"delay_{level}_min" for level in QUANTILES]
    median = _stretches(ahead, "forecast_p50", pl.col(delays).round(1), pl.lit("forecast").alias("line_kind"))
    return [
        _path(outline, "edge", "forecast", band),
        _rules(median, delays, {"strokeWidth": 1.5, "strokeDash": [5, 3]}),
    ]


def _now(at: datetime | None) -> list[Chart]:
    if at is None:
        return []
    data = pl.DataFrame({"time": [at]})
    across = {"x": {"field": "time", "type": "temporal", "title": None}}
    label = {"type": "text", "text": Text("now"), "y": 0, "dx": 4, "align": "left", "baseline": "top"}
    marks = ({"type": "rule", "strokeWidth": 1}, label)
    return [{"data": data, "mark": mark | {"color": charts.INK, "clip": True}, "encoding": across} for mark in marks]


def _names(points: pl.DataFrame, window: Window) -> list[Chart]:
    """Each train's number where its line begins, for a graph on paper. Too many would hide each other."""
    if points["line"].n_unique() > MOST_LABELLED_RUNS:
        return []
    starts = points.group_by("line", maintain_order=True).agg(
        pl.col("train", "position").first(),
        time=pl.col("planned").first(),
        down=pl.col("position").last() > pl.col("position").first(),
    )
    text = {"type": "text", "angle": 270, "fontSize": 9, "color": "#4b5765"}
    layers = []
    for down, place in ((True, {"align": "left", "dx": 3}), (False, {"align": "right", "dx": -3})):
        data = starts.filter(pl.col("down") == down, pl.col("time") >= window[0]).select("train", "time", "position")
        layers.append(_layer(data, text | place, ["train"], text={"field": "train"}))
        del layers[-1]["encoding"]["color"]
    return layers


def _labelled_stations(points: pl.DataFrame, corridor: pl.DataFrame) -> pl.DataFrame:
    """As many stations as have room for their names: the two ends first, then those where most trains stop."""
    stops = points.group_by("station").agg(stops=pl.col("stop").sum())
    by_rank = corridor.join(stops, on="station", how="left").sort(
        pl.col("position").is_in([0.0, 1.0]), "stops", "position", descending=True, nulls_last=True
    )
    kept: list[float] = []
    for position in by_rank["position"]:
        if all(abs(position - other) * HEIGHT >= LABEL_HEIGHT for other in kept):
            kept.append(position)
    return corridor.filter(pl.col("position").is_in(kept))
