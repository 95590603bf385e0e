"""A report as one HTML file that opens offline."""

from functools import cache
from importlib.resources import files
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from railcast import __version__
from railcast.language import Language, Text, heading, say
from railcast.report.cells import written
from railcast.report.content import Report, View
from railcast.report.drawing import ready
from railcast.report.vega import vega_script

PHRASES = {
    "simulated": Text("Simulated data: nothing on this page describes a real railway."),
    "settings": Text("Settings"),
    "made_by": Text("Made by railcast {version}", version=__version__),
    "no_script": Text("The charts need JavaScript."),
}


def render(report: Report, lang: Language) -> str:
    charts = [ready(chart, lang) for section in report.sections for chart in section.charts]
    return (
        _templates()
        .get_template("report.html")
        .render(
            report=report,
            lang=lang,
            phrases=PHRASES,
            say=lambda text: say(text, lang),
            shown=lambda view: _shown(view, report[view.table], lang),
            settings=report.settings_table().rows(),
            charts=charts,
            styles=styles(),
            vega=vega_script() if charts else "",
        )
    )


def styles() -> str:
    """The style sheet of every page."""
    return (files("railcast.report") / "templates" / "page.css").read_text(encoding="utf-8")


@cache
def _templates() -> Environment:
    templates = Environment(loader=PackageLoader("railcast.report"), autoescape=True, undefined=StrictUndefined)
    templates.trim_blocks = templates.lstrip_blocks = True
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    return templates


def _shown(view: View, whole: pl.DataFrame, lang: Language) -> dict[str, Any]:
    frame = whole.select(view.columns or whole.columns).head(view.rows)
    cut = Text("The first {shown:,} of {rows:,} rows. --tables saves them all.", shown=frame.height, rows=whole.height)
    return {
        "headings": [heading(name, lang) for name in frame.columns],
        "numeric": [dtype.is_numeric() for dtype in frame.dtypes],
        "rows": written(frame, lang),
        "cut": cut if frame.height < whole.height else "",
    }
