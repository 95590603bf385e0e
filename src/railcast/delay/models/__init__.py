"""The delay models by name. A new one is a file with a `Method` and a line here.

Every model's settings have `cases`, about the most rows to learn from.
"""

from railcast.delay.models.base import Method, NoSettings
from railcast.delay.models.baselines import Carried, Persistence, Timetable
from railcast.delay.models.forest import ForestSettings, RecoveryForest
from railcast.delay.models.networks import Networks, NetworkSettings
from railcast.settings import Recipe

MODELS: dict[str, Recipe[type[Method]]] = {
    "default": Recipe(Networks, NetworkSettings()),
    "forest": Recipe(RecoveryForest, ForestSettings()),
    "carried": Recipe(Carried, NoSettings()),
    "persistence": Recipe(Persistence, NoSettings()),
    "timetable": Recipe(Timetable, NoSettings()),
}
BASELINES = [name for name, recipe in MODELS.items() if recipe.fit.baseline]
