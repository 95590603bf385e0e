"""The usual charts, as Vega-Lite specifications over polars frames. Axis titles come from the column names."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from railcast.report.cells import is_share
from railcast.report.content import Chart

# Okabe and Ito's colours, which stay apart for colour-blind readers, then Tol's.
PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6b7280", "#882255", "#999933", "#332288"]
BLUE, ORANGE, GREEN, RED, GREY, INK = PALETTE[0], PALETTE[1], PALETTE[2], PALETTE[5], "#8b95a1", "#1c2733"
# Two half-width charts stand side by side on a page.
HALF, FULL, HEIGHT = 500, 1040, 280
MOST_POINTS = 3_000


def channel(data: pl.DataFrame, field: str, **more: Any) -> dict[str, Any]:
    """An encoding of one column by its type. Text keeps the frame's order."""
    dtype = data.schema[field]
    own: dict[str, Any] = {"type": "nominal", "sort": data[field].unique(maintain_order=True).cast(pl.String).to_list()}
    if dtype.is_temporal():
        own = {"type": "temporal"}
    elif dtype.is_numeric():
        own = {"type": "quantitative"}
    return {"field": field} | own | more


def tooltips(data: pl.DataFrame) -> list[dict[str, Any]]:
    def tip(name: str, dtype: pl.DataType) -> dict[str, Any]:
        if dtype.is_temporal():
            pattern = "%Y-%m-%d" if dtype == pl.Date else "%Y-%m-%d %H:%M"
            return {"field": name, "type": "temporal", "formatType": "utc", "format": pattern}
        if dtype.is_numeric():
            return {"field": name, "type": "quantitative", "format": ".1%" if is_share(name) else ",.3~f"}
        return {"field": name, "type": "nominal"}

    return [tip(name, dtype) for name, dtype in data.schema.items()]


def chart(data: pl.DataFrame, title: str, *layers: Chart, wide: bool = False, height: int = HEIGHT) -> Chart:
    """Layers over one frame, in the page's sizes."""
    return {"title": title, "data": data, "width": FULL if wide else HALF, "height": height, "layer": list(layers)}


def layer(data: pl.DataFrame, mark: str | dict[str, Any], **channels: str | dict[str, Any] | None) -> Chart:
    """One mark. A channel is a column's name, a whole encoding, or None to leave it out."""
    given = {name: channel(data, c) if isinstance(c, str) else c for name, c in channels.items() if c is not None}
    return {"mark": mark, "encoding": {"tooltip": tooltips(data)} | given}


def rule(**position: float) -> Chart:
    """A dashed reference line, such as `rule(y=0.8)`, to add as a layer."""
    mark = {"type": "rule", "color": GREY, "strokeDash": [4, 3]}
    return {"data": {"values": [{}]}, "mark": mark, "encoding": {axis: {"datum": at} for axis, at in position.items()}}


def lines(
    data: pl.DataFrame, x: str, y: str, title: str, color: str | None = None, *, at: float | None = None, **size: Any
) -> Chart:
    """A line per `color`, with a reference line `at` a height."""
    data = _only(data, x, y, color)
    mark = {"type": "line", "point": data[x].n_unique() <= 30}
    line = layer(data, mark, x=x, y=channel(data, y, scale={"zero": False}), color=color)
    return chart(data, title, line, *([] if at is None else [rule(y=at)]), **size)


def bars(data: pl.DataFrame, label: str, value: str, title: str, color: str | None = None, **size: Any) -> Chart:
    """Level bars, one per row in the frame's order, which leaves room for long names. `color` groups them."""
    data = _only(data, label, value, color).with_columns(pl.col(label).cast(pl.String))
    offset = color if color != label else None
    bar = layer(data, "bar", y=channel(data, label, title=None), x=value, color=color, yOffset=offset)
    size.setdefault("height", 10 + data.height * (12 if offset else 22))
    return chart(data, title, bar, **size)


def columns(data: pl.DataFrame, x: str, y: str, title: str, color: str | None = None, **size: Any) -> Chart:
    """Upright bars along an ordered `x`, stacked by `color`."""
    data = _only(data, x, y, color)
    across = channel(data, x, type="ordinal") if data.schema[x].is_numeric() else x
    return chart(data, title, layer(data, "bar", x=across, y=y, color=color), **size)


def scatter(
    data: pl.DataFrame, x: str, y: str, title: str, color: str | None = None, *, diagonal: bool = False, **size: Any
) -> Chart:
    """At most MOST_POINTS points, evenly thinned. `diagonal` draws y = x."""
    data = _only(data, x, y, color).drop_nulls([x, y])
    data = data.gather_every(data.height // MOST_POINTS + 1)
    across, up = (channel(data, name, scale={"zero": False}) for name in (x, y))
    layers = [layer(data, {"type": "circle", "opacity": 0.45}, x=across, y=up, color=color)]
    if diagonal:
        ends = pl.DataFrame({name: [data[x].min(), data[x].max()] for name in (x, y)})
        layers.append({"data": ends} | layer(ends, {"type": "line", "color": GREY, "strokeDash": [4, 3]}, x=x, y=y))
    return chart(data, title, *layers, **size)


def heatmap(data: pl.DataFrame, x: str, y: str, value: str, title: str, scheme: str = "blues", **size: Any) -> Chart:
    data = _only(data, x, y, value).with_columns(pl.col(pl.Date).cast(pl.String))
    across, up = (channel(data, name, type="ordinal", axis={"labelOverlap": True}) for name in (x, y))
    cells = layer(data, "rect", x=across, y=up, color=channel(data, value, scale={"scheme": scheme}))
    return chart(data, title, cells, **size)


def band(
    data: pl.DataFrame, x: str, quantiles: Sequence[str], title: str, actual: str | None = None, **size: Any
) -> Chart:
    """The median as a line inside its band, from the three `quantiles` columns, with what happened in black."""
    low, middle, high = quantiles
    data = _only(data, x, low, middle, high, actual)

    def up(name: str) -> dict[str, Any]:
        return channel(data, name, title=None, scale={"zero": False})

    layers = [
        layer(data, {"type": "area", "opacity": 0.2}, x=x, y=up(low), y2={"field": high}),
        layer(data, "line", x=x, y=up(middle)),
    ]
    if actual:
        layers.append(layer(data, {"type": "line", "color": INK, "strokeWidth": 1}, x=x, y=up(actual)))
    return chart(data, title, *layers, **size)


def _only(data: pl.DataFrame, *names: str | None) -> pl.DataFrame:
    return data.select(dict.fromkeys(name for name in names if name).keys())
