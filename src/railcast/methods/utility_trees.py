"""Boosted trees for options' utilities: one set of trees per group of options, fitted to the softmax over each case."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from railcast.methods.boosting import BoostedTrees, lightgbm, parameters
from railcast.methods.choice_sets import ChoiceSets
from railcast.storable import storable

PATIENCE = 6
FEWEST_ROWS = 50
BINS = {"max_bin": 63, "bin_construct_sample_cnt": 10_000, "data_random_seed": 0, "feature_pre_filter": False}
SHAPE = {"feature_fraction": 0.4, "lambda_l2": 1.5, "min_data_in_leaf": 15}
OWN_LOSS = {"objective": "none", "metric": "none"}


@storable("utility-trees")
@dataclass(frozen=True)
class UtilityTrees:
    """Each group's trees, or None for a group with too little to learn from."""

    groups: list[BoostedTrees | None]

    def utility(self, x: np.ndarray, group: np.ndarray) -> np.ndarray:
        """A row of no known group gets the mean of them all."""
        utility, unknown = np.zeros(len(x)), group >= len(self.groups)
        for index, trees in enumerate(self.groups):
            rows = np.flatnonzero((group == index) | unknown)
            utility[rows] += trees.predict(x[rows], raw_score=True) if trees else 0
        return np.where(unknown, utility / len(self.groups), utility)


@dataclass(frozen=True)
class Grown:
    """Boosters grown past their best, with the held-out loss after each round."""

    boosters: list[Any]
    losses: list[float]

    def keep(self, rounds: int) -> UtilityTrees:
        return UtilityTrees([own and BoostedTrees(own.model_to_string(num_iteration=rounds)) for own in self.boosters])


@dataclass(frozen=True)
class Binned:
    """One group's `rows`, sorted into LightGBM's bins once for all folds. `data` is None if no input varies."""

    rows: np.ndarray
    data: Any

    @classmethod
    def of(cls, x: np.ndarray, mask: np.ndarray) -> "Binned":
        rows = np.flatnonzero(mask)
        if len(rows) < FEWEST_ROWS or not np.ptp(x[rows], axis=0).any():
            return cls(rows, None)
        return cls(rows, lightgbm().Dataset(x[rows], params=parameters(0, 0, BINS)).construct())


class _Grower:
    """One group's booster, which reads its rows' probabilities and writes their utilities."""

    def __init__(self, group: Binned, held_out: np.ndarray, settings: dict[str, Any]) -> None:
        fit, check = np.flatnonzero(~held_out[group.rows]), np.flatnonzero(held_out[group.rows])
        self.fit, self.check = group.rows[fit], group.rows[check]
        self.booster = lightgbm().Booster(settings, group.data.subset(fit.tolist()))
        if len(check):
            self.booster.add_valid(group.data.subset(check.tolist()), "held out")

    def grow(self, probability: np.ndarray, chosen: np.ndarray, learned: np.ndarray) -> None:
        def copy_to(rows: np.ndarray) -> Any:
            # LightGBM hands its running scores only to an evaluation function.
            def evaluate(scores: np.ndarray, _: object) -> tuple[str, float, bool]:
                learned[rows] = scores
                return "", 0.0, False

            return evaluate

        own = probability[self.fit]
        self.booster.update(fobj=lambda *_: (own - chosen[self.fit], own * (1 - own)))
        self.booster.eval_train(copy_to(self.fit))
        self.booster.eval_valid(copy_to(self.check))


def grow_trees(
    groups: Sequence[Binned],
    start: np.ndarray,
    chosen: np.ndarray,
    sets: ChoiceSets,
    held_out: np.ndarray,
    *,
    rounds: int,
    seed: int,
    **own: Any,
) -> Grown:
    """Add trees to the utility `start` until the `held_out` rows stop gaining.

    `own` are LightGBM's parameters, such as `monotone_constraints`.
    """
    growers: list[_Grower | None] = []
    for index, group in enumerate(groups):
        learnable = group.data is not None and (~held_out[group.rows]).sum() >= FEWEST_ROWS
        settings = parameters(0, seed * len(groups) % 2**30 + index, BINS | SHAPE | OWN_LOSS | own)
        growers.append(_Grower(group, held_out, settings) if learnable else None)
    learned, probability, losses = np.zeros(len(start)), sets.probabilities(start), []
    for done in range(rounds):
        for grower in filter(None, growers):
            grower.grow(probability, chosen, learned)
        probability = sets.probabilities(start + learned)
        losses.append(-float(np.log(probability[chosen & held_out].clip(1e-300)).sum()))
        if done > np.argmin(losses) * 1.15 + PATIENCE:
            break
    return Grown([grower and grower.booster for grower in growers], losses)


def best_rounds(folds: Sequence[Grown]) -> int:
    """The number of rounds that is best over all folds together, which is steadier than each fold's own."""
    longest = max(len(fold.losses) for fold in folds)
    return int(np.argmin(sum(np.pad(fold.losses, (0, longest - len(fold.losses)), "edge") for fold in folds))) + 1
