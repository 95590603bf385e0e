from dataclasses import dataclass

import pytest

from railcast import InputError
from railcast.settings import choose, configure, configure_each, setting


@dataclass(frozen=True)
class Settings:
    trees: int = setting(125, 1, 1000)
    rate: float = 0.1
    layers: tuple[int, ...] = setting((10, 10), 1)
    grid: bool = False


def test_text_takes_the_type_of_the_default():
    changes = {"trees": "50", "rate": "1e-2", "layers": "[6, 7, 8]", "grid": "yes"}
    assert configure(Settings(), changes) == Settings(50, 0.01, (6, 7, 8), True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tree": 5}, "no setting 'tree'. Choose from: grid, layers, rate, trees"),
        ({"trees": "many"}, "like 125"),
        ({"trees": 0}, "from 1 to 1000"),
        ({"layers": "4,0"}, "not 0"),
        ({"rate": "nan"}, "not nan"),
    ],
)
def test_slips_are_named(changes, message):
    with pytest.raises(InputError, match=message):
        configure(Settings(), changes)


def test_a_models_own_setting_wins_over_the_shared_one():
    parts = configure_each({"a": Settings(), "b": Settings()}, {"b.trees": 2, "trees": 1})
    assert parts == {"a": Settings(trees=1), "b": Settings(trees=2)}


def test_an_unknown_model_lists_the_known():
    with pytest.raises(InputError, match="Choose from: default, forest"):
        choose({"default": 1, "forest": 2}, "tree")
