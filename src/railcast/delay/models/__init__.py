"""The delay models by name. A new one is a file with a `Method` and a line here."""

from railcast.delay.models.base import Method
from railcast.delay.models.baselines import Carried, Persistence, Timetable
from railcast.delay.models.forest import RecoveryForest
from railcast.delay.models.networks import Networks

MODELS: dict[str, type[Method]] = {
    "default": Networks,
    "forest": RecoveryForest,
    "carried": Carried,
    "persistence": Persistence,
    "timetable": Timetable,
}
BASELINES = [name for name, method in MODELS.items() if method.baseline]
