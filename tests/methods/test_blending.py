from dataclasses import replace

import numpy as np
import pytest

from railcast.methods.blending import Blend, Cases
from railcast.methods.quantiles import pinball


def made_up(count, rng):
    """The first candidate is right when the switch is on, and the second when it is off, give or take 0.5."""
    switch, candidates = rng.random(count) < 0.5, rng.normal(size=(count, 2)).astype(np.float32)
    context = np.column_stack([2.0 * switch - 1, np.ones(count)]).astype(np.float32)
    return Cases(candidates, context, np.full(count, -99.0)), np.where(switch, *candidates.T)


def test_learns_which_candidate_to_trust_and_the_spread():
    rng = np.random.default_rng(0)
    cases, truth = made_up(20_000, rng)
    blend = Blend.untrained(cases, 2, 8, rng).trained(cases, truth + rng.normal(0, 0.5, 20_000), 400, 0.05, 0, rng)
    fresh, truth = made_up(500, rng)
    assert np.abs(blend.predict(fresh) - truth[:, None] - [-0.641, 0, 0.641]).mean() < 0.03


@pytest.mark.parametrize("part", [0, 1, 2])
def test_slopes_match_finite_differences(part):
    rng = np.random.default_rng(1)
    cases, actual = made_up(200, rng)
    blend = Blend(rng.normal(size=(1, 2, 4)), rng.normal(0, 0.3, (1, 4, 4)), rng.normal(0, 0.3, (1, 1, 4)))
    name, rows = ("inner", "outer", "bias")[part], np.arange(200)[None]
    nudge = 1e-7 * rng.normal(size=getattr(blend, name).shape)
    moved = replace(blend, **{name: getattr(blend, name) + nudge})
    change = 3 * (pinball(actual, moved.predict(cases)) - pinball(actual, blend.predict(cases)))
    assert (blend.slopes(cases[rows], actual[rows])[part] * nudge).sum() == pytest.approx(change, rel=1e-3)
