"""Boosted trees for an option's utility, fitted to the softmax over each case."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from railcast.methods.boosting import BoostedTrees, lightgbm, parameters
from railcast.methods.choice_sets import ChoiceSets

PATIENCE = 20
# Deep trees with random thresholds suit being averaged over folds.
SHAPE = {"extra_trees": True, "feature_fraction": 0.6, "lambda_l2": 5, "min_data_in_leaf": 4, "max_bin": 63}


@dataclass(frozen=True)
class Grown:
    """Trees grown past their best, with the held-out loss after each round."""

    booster: Any
    losses: list[float]

    def keep(self, rounds: int) -> BoostedTrees:
        return BoostedTrees(self.booster.model_to_string(num_iteration=rounds))


def grow_trees(
    x: np.ndarray,
    start: np.ndarray,
    chosen: np.ndarray,
    sets: ChoiceSets,
    held_out: np.ndarray,
    direction: np.ndarray,
    *,
    rounds: int,
    seed: int,
    **own: Any,
) -> Grown:
    """Add trees to the utility `start` until the `held_out` rows stop gaining. `own` are LightGBM's parameters.

    Utility never falls with an input whose `direction` is 1, nor rises with one at −1.
    """
    fixed = {"objective": "none", "metric": "none", "feature_pre_filter": False, "num_threads": 1}
    settings = parameters(x.size, seed, SHAPE | fixed | {"monotone_constraints": direction.tolist()} | own)
    fit, check = ~held_out, held_out
    data = lightgbm().Dataset(x[fit], chosen[fit], init_score=start[fit], params=settings)
    booster = lightgbm().Booster(settings, data)
    booster.add_valid(data.create_valid(x[check], chosen[check], init_score=start[check], params=settings), "held out")
    fit_sets, fit_chosen, check_sets, check_chosen = sets.only(fit), chosen[fit], sets.only(check), chosen[check]

    def slopes(utility: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        probability = fit_sets.probabilities(utility)
        return probability - fit_chosen, probability * (1 - probability)

    def loss(utility: np.ndarray, _: Any) -> tuple[str, float, bool]:
        return "loss", check_sets.loss(utility, check_chosen), False

    losses: list[float] = []
    for done in range(rounds):
        booster.update(fobj=slopes)
        losses.append(booster.eval_valid(loss)[0][2])
        if done > np.argmin(losses) * 1.2 + PATIENCE:
            break
    return Grown(booster, losses)


def best_rounds(folds: Sequence[Grown]) -> int:
    """The number of rounds that is best over all folds together, which is steadier than each fold's own."""
    longest = max(len(fold.losses) for fold in folds)
    return int(np.argmin(sum(np.pad(fold.losses, (0, longest - len(fold.losses)), "edge") for fold in folds))) + 1
