"""Sentences and labels that can be shown in English or Chinese.

The catalogues are the TOML files in `locale/<language>/`, one per package. Each may hold `[text]` (English template
to translation), `[columns]` (column name to heading) and `[values.<column>]` (our own codes in that column to words).
"""

import logging
import re
import tomllib
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from typing import Any, Literal, Self

Language = Literal["en", "zh"]
NUMBER = re.compile(r"\d+(?:\.\d+)?")
# These values of a sentence are names of our models.
MODEL_SLOTS = ("model", "baseline", "best", "ours")
log = logging.getLogger("railcast")
# The language of the running command, for progress bars and messages.
spoken_language: ContextVar[Language] = ContextVar("spoken_language", default="en")


class Text(str):
    """An English sentence that remembers its template, so that it can be said again in another language.

    Users' words go in `values`, never in the template: values are not translated unless they are `Text` too.
    A list or tuple among the values is joined with commas.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        text = super().__new__(cls, _fill(template, values, "en"))
        text.template, text.values = template, values
        return text

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


def say(text: Any, lang: Language) -> str:
    """`text` in that language. Anything but a `Text` is somebody's own words and stays as it is."""
    if not isinstance(text, Text):
        return str(text)
    return _fill(catalogue(lang)["text"].get(text.template, text.template), text.values, lang)


def notify(template: str, /, **values: Any) -> None:
    """Tell the user something beside the result: on standard error, through the `railcast` logger."""
    log.warning(Text(template, **values))


def heading(column: str, lang: Language) -> str:
    """What a column is called above a table or along an axis. `share_within_{}_min` in a catalogue fits any number."""
    headings = catalogue(lang)["columns"]
    if column not in headings and (general := NUMBER.sub("{}", column)) in headings:
        return headings[general].format(*NUMBER.findall(column))
    plain = column.removesuffix("_min") + " (min)" if column.endswith("_min") else column
    return headings.get(column, plain.replace("_", " "))


def words(column: str, lang: Language) -> dict[str, str]:
    """The words for our own codes in a column, such as `arrival` in `event`."""
    return catalogue(lang)["values"].get(column, {})


@cache
def catalogue(lang: Language) -> dict[str, dict[str, Any]]:
    merged: dict[str, dict[str, Any]] = {"text": {}, "columns": {}, "values": {}}
    for file in sorted((files("railcast") / "locale" / lang).iterdir(), key=lambda file: file.name):
        part = tomllib.loads(file.read_text(encoding="utf-8"))
        merged["text"] |= part.get("text", {})
        merged["columns"] |= part.get("columns", {})
        for column, codes in part.get("values", {}).items():
            merged["values"].setdefault(column, {}).update(codes)
    return merged


def _fill(template: str, values: dict[str, Any], lang: Language) -> str:
    def spoken(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return ("、" if lang == "zh" else ", ").join(say(item, lang) for item in value)
        return say(value, lang) if isinstance(value, Text) else value

    said = {name: spoken(value) for name, value in values.items()}
    if lang != "en":
        said |= {name: words("model", lang).get(said[name], said[name]) for name in MODEL_SLOTS if name in said}
    return template.format(**said)
