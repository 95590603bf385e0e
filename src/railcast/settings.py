"""Choosing a model by name, and changing its settings."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, TypeVar

from railcast.errors import InputError

T = TypeVar("T")
Overrides = Mapping[str, Any] | None


@dataclasses.dataclass(frozen=True)
class Recipe(Generic[T]):
    """One entry of a job's model list: how to fit the model, and its default settings, a frozen dataclass."""

    fit: T
    settings: Any


def choose(models: Mapping[str, T], name: str) -> T:
    """The entry of a job's model list that the user named."""
    if name not in models:
        raise InputError("There is no model '{name}'. Choose from: {known}.", name=name, known=list(models))
    return models[name]


def lineup(
    models: Mapping[str, Recipe[Any]], asked: Sequence[str] | None, baselines: Sequence[str], overrides: Overrides
) -> dict[str, Any]:
    """The models of a backtest, each with its settings: those `asked` for, or all, and always the baselines."""
    names = [asked] if isinstance(asked, str) else asked or models
    return configure_each({name: choose(models, name).settings for name in (*names, *baselines)}, overrides)


def configure_each(defaults: Mapping[str, Any], overrides: Overrides) -> dict[str, Any]:
    """`configure` for several named settings at once.

    `trees` reaches all that have such a setting, and `forest.trees` that one alone.
    """
    return {name: configure(defaults[name], own) for name, own in _share_out(defaults, overrides).items()}


def recorded(chosen: Mapping[str, Any]) -> dict[str, Any]:
    """Several named settings as a report keeps them, under the names that `--set` takes."""
    return {f"{name}.{key}": value for name, own in chosen.items() for key, value in dataclasses.asdict(own).items()}


def setting(default: T, low: float | None = None, high: float | None = None) -> T:
    """A field of a settings dataclass whose number, or each of whose numbers, must lie in `low..high`."""
    return dataclasses.field(default=default, metadata={"low": low, "high": high})


def configure(defaults: T, overrides: Overrides) -> T:
    """A settings dataclass with the user's changes. Text, as from `--set`, takes the type of the default."""
    fields = {field.name: field for field in dataclasses.fields(defaults)}  # type: ignore[arg-type]
    _refuse_unknown(overrides or {}, fields)
    changes = {name: _checked(fields[name], getattr(defaults, name), raw) for name, raw in (overrides or {}).items()}
    return dataclasses.replace(defaults, **changes)  # type: ignore[type-var]


def _share_out(defaults: Mapping[str, Any], overrides: Overrides) -> dict[str, dict[str, Any]]:
    overrides = overrides or {}
    own = {model: [field.name for field in dataclasses.fields(settings)] for model, settings in defaults.items()}
    _refuse_unknown(overrides, {key for model in own for name in own[model] for key in (name, f"{model}.{name}")})
    return {
        model: {name: overrides[key] for name in names for key in (name, f"{model}.{name}") if key in overrides}
        for model, names in own.items()
    }


def _refuse_unknown(names: Iterable[str], known: Iterable[str]) -> None:
    for name in sorted(set(names) - set(known)):
        plain = sorted(key for key in known if "." not in key)
        if not plain:
            raise InputError("There is no setting '{name}': this model has no settings.", name=name)
        raise InputError("There is no setting '{name}'. Choose from: {known}.", name=name, known=plain)


def _checked(field: dataclasses.Field[Any], default: Any, raw: Any) -> Any:
    try:
        value = _like(default, raw)
    except (KeyError, TypeError, ValueError):
        raise InputError(
            "The setting {name} cannot be '{value}'. Give a value like {default}.",
            name=field.name,
            value=raw,
            default=default,
        ) from None
    low, high = field.metadata.get("low"), field.metadata.get("high")
    low, high = float("-inf") if low is None else low, float("inf") if high is None else high
    for number in value if isinstance(value, tuple) else [value]:
        if isinstance(number, int | float) and not low <= number <= high:
            raise InputError(
                "The setting {name} must be from {low} to {high}, not {value}.",
                name=field.name,
                low=low,
                high=high,
                value=number,
            )
    return value


def _like(default: Any, raw: Any) -> Any:
    if isinstance(default, tuple):
        items = [item.strip() for item in raw.strip("[]()").split(",")] if isinstance(raw, str) else raw
        return tuple(_like(default[0] if default else "", item) for item in items if item != "")
    if isinstance(default, bool):
        return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[str(raw).lower()]
    return raw if default is None else type(default)(str(raw))
