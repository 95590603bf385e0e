"""The classes that a stored model may hold. Opening a model builds these and nothing else."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
CLASSES: dict[str, type] = {}
TAGS: dict[type, str] = {}


def storable(tag: str) -> Callable[[type[T]], type[T]]:
    """Let a dataclass be stored under `tag`.

    The tag and the field names are the file format: the class may move or be renamed, they may not. Fields may hold
    None, numbers, text, dates, lists, tuples, dicts, numeric arrays, polars frames and other storable dataclasses.
    """

    def register(cls: type[T]) -> type[T]:
        CLASSES[tag], TAGS[cls] = cls, tag
        return cls

    return register
