"""Which transfer city will travellers take, and what if fares or timings change?"""

from typing import TYPE_CHECKING

from railcast.lazy import exports

if TYPE_CHECKING:
    from railcast.choice.backtesting import backtest
    from railcast.choice.example import demo
    from railcast.choice.fitting import fit
    from railcast.choice.model import ChoiceModel, load
    from railcast.choice.routing.itineraries import itineraries
    from railcast.choice.studying import study
    from railcast.choice.what_if import whatif

__all__ = ["ChoiceModel", "backtest", "demo", "fit", "itineraries", "load", "study", "whatif"]

__getattr__, __dir__ = exports(
    __name__,
    dict.fromkeys(("ChoiceModel", "load"), "model")
    | {"backtest": "backtesting", "study": "studying", "whatif": "what_if", "demo": "example"}
    | {"fit": "fitting", "itineraries": "routing.itineraries"},
)
