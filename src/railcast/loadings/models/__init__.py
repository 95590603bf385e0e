"""The models, by name. Each one's `fit(panel, settings, seed)` gives an `Outlook`."""

from collections.abc import Callable
from typing import Any

from railcast.loadings.models import baselines, grey, pso_svr
from railcast.loadings.models.default import blended
from railcast.loadings.outlook import Outlook
from railcast.loadings.panel import Panel
from railcast.settings import Recipe

MODELS: dict[str, Recipe[Callable[[Panel, Any, int], Outlook]]] = {
    "default": Recipe(blended.outlook, blended.Settings()),
    "pso-svr": Recipe(pso_svr.outlook, pso_svr.Settings()),
    "grey": Recipe(grey.outlook, grey.Settings()),
    **{name: Recipe(rule.outlook, baselines.Settings()) for name, rule in baselines.RULES.items()},
}
BASELINES = tuple(baselines.RULES)
# These are backtested on a sample of the stations unless they are asked for.
SLOW = ("pso-svr",)
