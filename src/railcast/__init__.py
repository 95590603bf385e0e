"""Forecasts with honest error bars from a railway's own records."""

from typing import TYPE_CHECKING

from railcast.lazy import exports

if TYPE_CHECKING:
    from railcast import choice, delay, freight, loadings, occupancy, tables
    from railcast.errors import InputError, ModelError, RailcastError, SetupError
    from railcast.tables import Input, write
    from railcast.tables.checking import check
    from railcast.tables.converting import convert

__version__ = "0.1.0"
__all__ = [
    "Input", "InputError", "ModelError", "RailcastError", "SetupError",
    "check", "choice", "convert", "delay", "freight", "loadings", "occupancy", "tables", "write",
]  # fmt: skip

__getattr__, __dir__ = exports(
    __name__,
    {name: name for name in ("choice", "delay", "freight", "loadings", "occupancy", "tables")}
    | dict.fromkeys(("InputError", "ModelError", "RailcastError", "SetupError"), "errors")
    | {"Input": "tables", "write": "tables", "check": "tables.checking", "convert": "tables.converting"},
)
