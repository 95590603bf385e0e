"""Which timetable changes matter, and how full each train will be."""

from typing import TYPE_CHECKING

from railcast.lazy import exports

if TYPE_CHECKING:
    from railcast.occupancy.backtesting import backtest
    from railcast.occupancy.comparing import changes
    from railcast.occupancy.consolidating import Consolidation, consolidate
    from railcast.occupancy.estimator import Consolidator
    from railcast.occupancy.example import demo
    from railcast.occupancy.fitting import fit
    from railcast.occupancy.model import OccupancyModel, load
    from railcast.occupancy.studying import study

__all__ = [
    "Consolidation", "Consolidator", "OccupancyModel",
    "backtest", "changes", "consolidate", "demo", "fit", "load", "study",
]  # fmt: skip

__getattr__, __dir__ = exports(
    __name__,
    dict.fromkeys(("OccupancyModel", "load"), "model")
    | dict.fromkeys(("Consolidation", "consolidate"), "consolidating")
    | {"Consolidator": "estimator", "backtest": "backtesting", "changes": "comparing"}
    | {"demo": "example", "fit": "fitting", "study": "studying"},
)
