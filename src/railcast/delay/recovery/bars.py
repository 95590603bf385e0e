"""Bar charts in fixed colours, which the delay report and the recovery study share."""

import polars as pl

from railcast.report import Chart, charts


def coloured(data: pl.DataFrame, part: str, colours: dict[str, str], **channels: str | Chart) -> Chart:
    """Bars stacked by `part`, in the order of `colours`."""
    colour = charts.channel(data, part, title=None, scale={"domain": list(colours), "range": list(colours.values())})
    bars = charts.layer(data, "bar", color=colour, order={"field": "rank"}, **channels)
    bars["encoding"]["tooltip"] = [
        tip | ({"title": " "} if tip["field"] == part else {}) for tip in charts.tooltips(data)
    ]
    return bars | {"data": data.with_columns(rank=pl.col(part).replace_strict(list(colours), range(len(colours))))}


def level_bars(data: pl.DataFrame, label: str, value: str, part: str, colours: dict[str, str], title: str) -> Chart:
    bars = coloured(data, part, colours, y=charts.channel(data, label, title=None), x=value)
    return charts.chart(bars.pop("data"), title, bars, height=40 + 19 * data[label].n_unique())


def time_parts(table: pl.DataFrame, label: str, columns: tuple[str, ...]) -> pl.DataFrame:
    return table.unpivot(columns, index=label, variable_name="time_part", value_name="minutes")


def paired(table: pl.DataFrame, label: str, columns: tuple[str, str], title: str) -> Chart:
    colours = dict(zip(columns, (charts.GREY, charts.BLUE), strict=True))
    chart = level_bars(time_parts(table, label, columns), label, "minutes", "time_part", colours, title)
    chart["layer"][0]["encoding"]["yOffset"] = {"field": "rank"}
    return chart
