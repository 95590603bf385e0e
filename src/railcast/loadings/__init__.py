"""How many wagons will each station load in the coming days?"""

from typing import TYPE_CHECKING

from railcast.lazy import exports

if TYPE_CHECKING:
    from railcast.loadings.backtesting import backtest
    from railcast.loadings.example import demo
    from railcast.loadings.forecasting import forecast
    from railcast.loadings.studying import study

__all__ = ["backtest", "demo", "forecast", "study"]

__getattr__, __dir__ = exports(
    __name__, {"backtest": "backtesting", "demo": "example", "forecast": "forecasting", "study": "studying"}
)
