"""Why a forecast is what it is, in a dispatcher's words."""

import numpy as np
import polars as pl

from railcast.delay.forecaster import Forecaster, modelled
from railcast.delay.outlook import Outlook
from railcast.delay.spans import pick
from railcast.language import Text, say, spoken_language

MOST_REASONS = 3
SMALLEST_EFFECT_MIN = 0.5
# For each group of inputs, what it means when it adds delay and when it takes delay away.
WORDS: dict[str, tuple[Text, Text]] = {
    "silence": (Text("overdue at its next point"), Text("probably passed a point unreported")),
    "trend": (Text("how it has run so far"), Text("how it has run so far")),
    "route": (Text("trains usually lose time on the way"), Text("the timetable has slack on the way")),
    "record": (Text("this train usually loses time here"), Text("this train usually makes up time here")),
    "line": (Text("the last trains lost time ahead"), Text("the last trains had a clear run")),
    "ahead": (Text("held up by trains in front"), Text("a clear road in front")),
    "inbound": (Text("the incoming train is late"), Text("the incoming train is in good time")),
    "network": (Text("the railway is running late now"), Text("the railway is running well now")),
    "assumed": (Text("the assumed delay"), Text("the assumed time")),
    "calendar": (Text("a busy hour or day"), Text("a quiet hour or day")),
}


def effects(forecaster: Forecaster, outlook: Outlook, median: np.ndarray, assumed: np.ndarray | float) -> pl.DataFrame:
    """Per row, the minutes that the last delay and each group of WORDS add. They sum to the median."""
    parts = dict.fromkeys(WORDS, np.zeros(len(median))) | {"assumed": np.zeros(len(median)) + assumed}
    answered = modelled(outlook)
    if answered.any():
        learned = forecaster.method.effects(forecaster.method.inputs(outlook, np.flatnonzero(answered)))
        # A row that was filled in takes the reasons of the answered one before it.
        source = pick(
            np.cumsum(answered) - 1, np.where(answered, np.arange(len(median)), outlook.rows.latest(answered)), -1
        )
        parts |= {group.name: pick(group.to_numpy(), source, 0) for group in learned if group.name in WORDS}
    parts["silence"] = parts["silence"] + outlook.carried - outlook.last_delay
    # What is left is the ordinary course of a delay of this size over this distance.
    parts["route"] = parts["route"] + median - outlook.last_delay - sum(parts.values())
    return pl.DataFrame({"last": outlook.last_delay} | parts)


def reasons(forecaster: Forecaster, outlook: Outlook, median: np.ndarray, assumed: np.ndarray | float) -> pl.Series:
    table, lang = effects(forecaster, outlook, median, assumed), spoken_language.get()
    minutes, groups = table.to_numpy(), table.columns
    stations = outlook.events.frame["station"].gather(outlook.questions.last.clip(0)[outlook.question])
    order = np.argsort(-np.abs(minutes), axis=1, kind="stable")[:, :MOST_REASONS]

    def sentence(row: int, station: str) -> str:
        named = [(groups[at], minutes[row, at]) for at in order[row] if abs(minutes[row, at]) >= SMALLEST_EFFECT_MIN]
        said = [say(_reason(group, effect, station), lang) for group, effect in named]
        return ("；" if lang == "zh" else "; ").join(said) or say(Text("nothing out of the ordinary"), lang)

    return pl.Series("reasons", [sentence(row, station) for row, station in enumerate(stations)], pl.String)


def _reason(group: str, minutes: float, station: str) -> Text:
    if group != "last":
        return Text("{reason} ({minutes:+.1f} min)", reason=WORDS[group][int(minutes < 0)], minutes=minutes)
    if minutes > 0:
        return Text("{minutes:g} min late at {station}", minutes=round(minutes, 1), station=station)
    return Text("{minutes:g} min early at {station}", minutes=round(-minutes, 1), station=station)
