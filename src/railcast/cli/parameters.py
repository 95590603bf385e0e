"""Annotated parameters as click's options and arguments. Typer does this too, at a seventh of a second a command."""

import inspect
import math
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click


class Option:
    """`flags` default to the parameter's name. `bounds` are a number's least and greatest; the rest go to click."""

    def __init__(self, *flags: str, bounds: tuple[float, float | None] | None = None, **shown: Any) -> None:
        self.flags, self.bounds, self.shown = flags, bounds, shown


class Argument(Option):
    """A parameter that is given by its place."""


def as_click(parameter: inspect.Parameter) -> click.Parameter:
    """A `bool` is a flag, a list is repeatable, and a parameter without a default is required."""
    annotation, about = get_args(parameter.annotation)
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = set(get_args(annotation)) - {NoneType}
    repeated, required = get_origin(annotation) is list, parameter.default is parameter.empty
    settings = about.shown | {"required": required} | ({} if required else {"default": parameter.default})
    settings["type"] = _type(get_args(annotation)[0] if repeated else annotation, about)
    settings["callback"] = _listed if repeated else _refuse_nan
    if isinstance(about, Argument):
        return click.Argument([parameter.name], nargs=-1 if repeated else 1, **settings)
    flags = about.flags or ["--" + parameter.name.replace("_", "-")]
    settings = {"show_default": True, "show_envvar": True} | settings
    return click.Option([parameter.name, *flags], is_flag=annotation is bool, multiple=repeated, **settings)


def _type(annotation: Any, about: Option) -> Any:
    if get_origin(annotation) is Literal:
        return click.Choice(get_args(annotation))
    if about.bounds:
        return (click.IntRange if annotation is int else click.FloatRange)(*about.bounds)  # type: ignore[arg-type]
    # A tuple of types takes so many values.
    return click.Path(readable=False, path_type=Path) if annotation is Path else get_args(annotation) or annotation


def _listed(context: click.Context, parameter: click.Parameter, values: tuple[Any, ...]) -> list[Any] | None:
    return list(values) or None


def _refuse_nan(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    if isinstance(value, float) and math.isnan(value):
        raise click.BadParameter("nan is not a number.")
    return value
