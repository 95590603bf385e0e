"""The models, by name. Each turns a panel into an `Outlook`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from railcast.loadings.models import baselines, grey, pso_svr
from railcast.loadings.models.default import blended
from railcast.loadings.outlook import Outlook
from railcast.loadings.panel import Panel


@dataclass(frozen=True)
class Forecaster:
    """`run(panel, settings, seed)`. A `slow` model is backtested on a sample of the stations unless asked for."""

    run: Callable[[Panel, Any, int], Outlook]
    settings: Any
    slow: bool = False


MODELS = {
    "default": Forecaster(blended.outlook, blended.Settings()),
    "pso-svr": Forecaster(pso_svr.outlook, pso_svr.Settings(), slow=True),
    "grey": Forecaster(grey.outlook, grey.Settings()),
    **{name: Forecaster(rule.outlook, baselines.Settings()) for name, rule in baselines.BASELINES.items()},
}
