"""Public names that are imported on first use, so that a command pays only for what it runs."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def exports(package: str, places: Mapping[str, str]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`. `places` gives each name's module within the package.

    A name that is its own place is that module. No other name may be shared with a module of the package, which
    would hide it once imported.
    """

    def attribute(name: str) -> Any:
        if name not in places:
            raise AttributeError(f"module '{package}' has no attribute '{name}'")
        module = import_module(f"{package}.{places[name]}")
        return module if places[name] == name else getattr(module, name)

    return attribute, lambda: sorted(places)
