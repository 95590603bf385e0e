"""The thresholds in force: given by the user, taken from a preset, or found in the records."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import polars as pl

from railcast.errors import InputError
from railcast.methods.anova import Anova, Effect
from railcast.methods.thresholds import Finding, Settings, check_control, find_threshold
from railcast.occupancy.records import Records, known_as
from railcast.tables.schema import header_key
from railcast.tables.train_days import ALL_CLASSES

Given = Mapping[str, Any] | None
# Kong et al., section 1.2. Their summary says 90 minutes for conventional trains, but their analysis finds 60.
PRESETS: dict[str, dict[str, dict[str, float]]] = {
    "china-railway": {"emu": {"departure": 30, "stops": math.inf}, "conventional": {"departure": 60, "stops": 0}},
}
EMU_NAMES = ["emu", "g", "d", "c", "highspeed", "multipleunit", "动车", "动车组", "动车组列车", "高铁", "高速", "城际"]
CONVENTIONAL_NAMES = ["conventional", "普速", "普速列车"]
EMU_NUMBER = r"^[GDCgdc]\d"

_WHICH = {"class": pl.String, "attribute": pl.String}
_BIN = _WHICH | {"bin_from": pl.Float64, "bin_to": pl.Float64, "pairs": pl.Int64}
_EFFECT = {field.name: pl.Float64 for field in fields(Effect)}
_ANOVA = {field.name: pl.Int64 if field.name.startswith("df") else pl.Float64 for field in fields(Anova)}
SCHEMAS: dict[str, dict[str, Any]] = {
    "thresholds": _WHICH
    | {"threshold": pl.Float64, "threshold_basis": pl.String, "pairs": pl.Int64, "correlation": pl.Float64},
    "bins": _BIN | {"response": pl.Float64} | _EFFECT | {"verdict": pl.String},
    "anova": _BIN | _ANOVA,
    "control": {"class": pl.String, "pairs": pl.Int64} | _EFFECT | _ANOVA,
}


@dataclass(frozen=True)
class Limits:
    """`tables` has the thresholds and the evidence for those that were found, as in SCHEMAS."""

    tables: dict[str, pl.DataFrame]
    preset: str | None

    def of(self, attribute: str, classes: pl.Series) -> pl.Series:
        """The threshold for each class in the series. For one never seen it is 0: every change matters."""
        own = self.tables["thresholds"].filter(attribute=attribute)
        return classes.replace_strict(own["class"], own["threshold"], default=0.0, return_dtype=pl.Float64)


def classes_of(frame: pl.DataFrame, train: str, by: str | None, preset: str | None) -> pl.Series:
    """Each row's class. Under a preset it is one of the preset's, by the class's name or else the train's letter."""
    named = frame[by].cast(pl.String).fill_null(ALL_CLASSES) if by else pl.repeat(ALL_CLASSES, frame.height, eager=True)
    if preset is None:
        return named
    keys = named.replace({name: header_key(name) for name in named.unique()})
    emu = keys.is_in(EMU_NAMES) | (~keys.is_in(CONVENTIONAL_NAMES) & frame[train].str.contains(EMU_NUMBER))
    return emu.replace_strict({True: "emu", False: "conventional"}, return_dtype=pl.String)


def find_limits(
    records: Records, given: Given = None, preset: str | None = None, settings: Settings | None = None
) -> Limits:
    """`given` maps `attribute` or `class.attribute` to a threshold, and wins over the preset. The rest are found."""
    settings = settings or Settings()
    if preset is not None and preset not in PRESETS:
        raise InputError("There is no preset '{name}'. Choose from: {known}.", name=preset, known=list(PRESETS))
    classes = classes_of(records.frame, records.key[0], records.by, preset)
    names = list(PRESETS[preset]) if preset else classes.unique().sort().to_list()
    fixed = _preset(records, preset) | _given(given or {}, names, [a.name for a in records.graded])
    wanted = [(name, attribute) for name in names for attribute in records.graded]
    searched = {name for name, attribute in wanted if (name, attribute.name) not in fixed}
    if searched and records.outcome is None:
        raise InputError(
            "Finding thresholds needs an outcome. Name one with --outcome, or give --preset or --threshold."
        )
    pairs = records.pairs(classes).partition_by("class", as_dict=True) if searched else {}

    rows: dict[str, list[dict[str, Any]]] = {table: [] for table in SCHEMAS}
    for name, attribute in wanted:
        which: dict[str, Any] = {"class": name, "attribute": attribute.name}
        finding = fixed.get((name, attribute.name))
        if finding is None:
            finding = find_threshold(pairs[name,], attribute, settings) if (name,) in pairs else Finding(0, "thin")
            which["pairs"] = sum(row["pairs"] for row in finding.bins)
        rows["thresholds"].append(which | asdict(finding) | {"threshold_basis": finding.basis})
        rows["bins"] += [which | row for row in finding.bins]
        rows["anova"] += [which | row for row in finding.tests]
    controls = {name: check_control(pairs[name,], settings) for name in sorted(searched) if (name,) in pairs}
    rows["control"] = [{"class": name} | control for name, control in controls.items() if control]
    return Limits({table: _frame(rows[table], schema) for table, schema in SCHEMAS.items()}, preset)


def _frame(rows: list[dict[str, Any]], schema: dict[str, Any]) -> pl.DataFrame:
    return pl.DataFrame([[row.get(name) for name in schema] for row in rows], schema, orient="row")


def _preset(records: Records, preset: str | None) -> dict[tuple[str, str], Finding]:
    """The preset's thresholds. It knows nothing of other attributes, so any change in those matters."""
    if preset is None:
        return {}
    if "departure" not in [known_as(attribute.name) for attribute in records.graded]:
        raise InputError("The preset needs an attribute called departure. Name yours with --column departure=NAME.")
    return {
        (name, attribute.name): Finding(published.get(known_as(attribute.name) or "", 0), "preset")
        for name, published in PRESETS[preset].items()
        for attribute in records.graded
    }


def _given(given: Mapping[str, Any], classes: list[str], attributes: list[str]) -> dict[tuple[str, str], Finding]:
    keys = {(name, attribute): (f"{name}.{attribute}", attribute) for name in classes for attribute in attributes}
    for key in sorted(set(given) - {key for both in keys.values() for key in both}):
        raise InputError(
            "There is no threshold '{name}'. Choose from {attributes}, led if need be by one of {classes} and a dot.",
            name=key,
            attributes=attributes,
            classes=classes[:20],
        )
    numbers = {key: _number(key, value) for key, value in given.items()}
    return {
        which: Finding(numbers.get(own, numbers.get(common, 0)), "given")
        for which, (own, common) in keys.items()
        if own in numbers or common in numbers
    }


def _number(key: str, value: Any) -> float:
    try:
        number = math.inf if value == "any" else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not number >= 0:
        raise InputError("The threshold {name} must be 0 or more, or 'any', not '{value}'.", name=key, value=value)
    return number
