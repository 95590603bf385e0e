"""When will a freight train arrive, and what time can we promise?"""

from typing import TYPE_CHECKING

from railcast.lazy import exports

if TYPE_CHECKING:
    from railcast.freight.backtesting import backtest
    from railcast.freight.changes import what_if
    from railcast.freight.example import demo
    from railcast.freight.fitting import fit
    from railcast.freight.model import FreightModel, load
    from railcast.freight.simulating import simulate
    from railcast.freight.sources import trips
    from railcast.freight.studying import study

__all__ = ["FreightModel", "backtest", "demo", "fit", "load", "simulate", "study", "trips", "what_if"]

__getattr__, __dir__ = exports(
    __name__,
    {
        "FreightModel": "model",
        "backtest": "backtesting",
        "demo": "example",
        "fit": "fitting",
        "load": "model",
        "simulate": "simulating",
        "study": "studying",
        "trips": "sources",
        "what_if": "changes",
    },
)
