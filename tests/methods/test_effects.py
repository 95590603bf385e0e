import numpy as np
import polars as pl
import pytest

from railcast.methods.effects import CONSTANT, fit_effects

TERMS = [(None, {CONSTANT: 0.01}), ("group", {CONSTANT: 3, "x": 3})]


def test_large_groups_follow_their_data_past_outliers_and_small_ones_stay_near_the_rest():
    rng = np.random.default_rng(0)
    group, x = np.repeat(["plain", "steep", "rare"], [900, 300, 1]), rng.normal(size=1201)
    y = rng.normal(0, 0.3, 1201) + (group == "steep") * (1 + 2 * x) + (group == "rare") * 5
    y[1::50] += 1000
    effects = fit_effects(pl.DataFrame({"group": group, "x": x}), y, np.ones(1201), TERMS, knee=0.25, sweeps=4)
    asked = pl.DataFrame({"group": ["plain", "steep", "steep", "rare", "unseen", None], "x": [1.0, 0, 1, 0, 1, None]})
    found = effects.predict(asked)
    assert found[:3] == pytest.approx([0, 1, 3], abs=0.1)
    assert found[3] - found[4] == pytest.approx(0.1, abs=0.1)
    assert found[4] == found[5] == effects.effects[0].coefficients[0, 0]
