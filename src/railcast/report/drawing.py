"""Making a chart ready to draw: its frames as data, its words in one language, and the house style."""

from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from railcast.errors import InputError
from railcast.files import replacing
from railcast.language import Language, heading, say, words
from railcast.report.cells import is_share
from railcast.report.charts import BLUE, INK, PALETTE
from railcast.report.content import Chart

FONT = "system-ui, 'Segoe UI', 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
LABELS = {"labelColor": "#4b5765", "titleColor": "#4b5765", "titleFontWeight": 500, "labelFontSize": 11}
STYLE = {
    "font": FONT,
    "mark": {"color": BLUE},
    "view": {"stroke": None},
    "range": {"category": PALETTE},
    "title": {"anchor": "start", "fontSize": 13, "fontWeight": 600, "color": INK, "offset": 10},
    "axis": LABELS | {"gridColor": "#edf0f3", "domainColor": "#c3cad2", "tickColor": "#c3cad2", "labelLimit": 220},
    "axisX": {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 6},
    "legend": LABELS | {"orient": "bottom", "columns": 5, "labelLimit": 220},
}
# Dates in figures read the same in every language.
TICKS = {"year": "%Y", "quarter": "%Y-%m", "month": "%Y-%m", "week": "%m-%d", "date": "%m-%d", "day": "%m-%d"}
TICKS |= {"hours": "%H:%M", "minutes": "%H:%M", "seconds": "%H:%M:%S"}
SIGNIFICANT_FIGURES = 6


def ready(chart: Chart, lang: Language) -> Chart:
    """The chart as plain JSON values, for vega-embed or vl-convert."""
    fitted = {"autosize": {"type": "fit-x", "contains": "padding"}} if "width" in chart else {}
    return {"config": STYLE} | fitted | _plain(chart, lang)


def save_picture(chart: Chart, path: str | Path, lang: Language = "en") -> None:
    """Write a chart as SVG or PNG, by the ending. A PNG's Chinese needs a Chinese font on this machine."""
    import vl_convert

    suffix = Path(path).suffix.lower()
    if suffix not in (".svg", ".png"):
        raise InputError("Cannot tell the format of {path}. End it in .svg or .png.", path=path)
    spec = vl_convert.vegalite_to_vega(ready(chart, lang))
    # Clipped one by one, each of a layer's lines would cost a mask as large as the picture.
    for layer in spec["marks"]:
        if layer["name"].endswith("pathgroup"):
            layer["clip"] = layer["marks"][0].pop("clip", False)
    content = vl_convert.vega_to_png(spec, scale=2) if suffix == ".png" else vl_convert.vega_to_svg(spec).encode()
    with replacing(path) as stream:
        stream.write(content)


def _plain(node: Any, lang: Language) -> Any:
    match node:
        case pl.DataFrame():
            return {"values": _values(node, lang)}
        case dict():
            plain = {key: _plain(value, lang) for key, value in node.items()}
            for name, encoding in plain.get("encoding", {}).items():
                for one in encoding if isinstance(encoding, list) else [encoding]:
                    _label(name, one, lang)
            if "facet" in plain:
                _label("facet", plain["facet"], lang)
            return plain
        case list() | tuple():
            return [_plain(item, lang) for item in node]
        case str():
            return say(node, lang)
    return node


def _values(frame: pl.DataFrame, lang: Language) -> list[dict[str, Any]]:
    """Times go as their wall clock taken for UTC, and scales are UTC, so the reader's own zone changes nothing."""
    return frame.with_columns(
        cs.datetime().dt.replace_time_zone(None).dt.epoch("ms"),
        cs.date().dt.epoch("ms"),
        pl.when(cs.float().is_finite()).then(cs.float().cast(pl.Float64).round_sig_figs(SIGNIFICANT_FIGURES)),
        *(
            pl.col(name).cast(pl.String).replace(codes)
            for name in frame.select(cs.string(include_categorical=True) | cs.enum()).columns
            if (codes := words(name, lang))
        ),
    ).to_dicts()


def _label(channel: str, encoding: Any, lang: Language) -> None:
    if not isinstance(encoding, dict) or "field" not in encoding or channel in ("x2", "y2", "detail", "order"):
        return
    field = encoding["field"]
    encoding.setdefault("title", heading(field, lang))
    codes = words(field, lang)
    for holder, key in ((encoding, "sort"), (encoding.get("scale") or {}, "domain")):
        if codes and isinstance(holder.get(key), list):
            holder[key] = [codes.get(code, code) for code in holder[key]]
    guide = {"x": "axis", "y": "axis", "color": "legend"}.get(channel)
    temporal = encoding.get("type") == "temporal"
    if guide and temporal:
        encoding["scale"] = {"type": "utc"} | encoding.get("scale", {})
    if guide and encoding.get(guide, {}) is not None and (temporal or is_share(field)):
        encoding[guide] = {"format": TICKS if temporal else "~%"} | encoding.get(guide, {})
