"""How late will each train be at every stop ahead? Where is time lost and regained?"""

from typing import TYPE_CHECKING

from railcast.lazy import exports

if TYPE_CHECKING:
    from railcast.delay.analysis.reporting import report
    from railcast.delay.analysis.train_graph import graph
    from railcast.delay.backtesting import backtest
    from railcast.delay.connecting import connections
    from railcast.delay.events import Events
    from railcast.delay.example import demo
    from railcast.delay.fitting import fit
    from railcast.delay.history import history_day
    from railcast.delay.model import DelayModel, baseline, load
    from railcast.delay.recovery.studying import study

__all__ = [
    "DelayModel", "Events", "backtest", "baseline", "connections", "demo", "fit", "graph", "history_day", "load",
    "report", "study",
]  # fmt: skip

__getattr__, __dir__ = exports(
    __name__,
    {
        "DelayModel": "model",
        "Events": "events",
        "backtest": "backtesting",
        "baseline": "model",
        "connections": "connecting",
        "demo": "example",
        "fit": "fitting",
        "graph": "analysis.train_graph",
        "history_day": "history",
        "load": "model",
        "report": "analysis.reporting",
        "study": "recovery.studying",
    },
)
