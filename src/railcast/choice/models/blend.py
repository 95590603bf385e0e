"""The default: a logit, a small network and boosted trees, each held to economic sense, weighed on held-out people."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from railcast import parallel
from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs, InputSettings
from railcast.choice.models import constant
from railcast.choice.models.features import SHAPED_OPTIONS, Columns, flexible_columns, linear_columns
from railcast.language import Text
from railcast.methods.boosting import lightgbm
from railcast.methods.choice_sets import ChoiceSets
from railcast.methods.logit import fit_logit
from railcast.methods.ranks import Ranks
from railcast.methods.utility_network import UtilityNetwork, fit_network
from railcast.methods.utility_trees import Binned, Grown, UtilityTrees, best_rounds, grow_trees
from railcast.settings import setting
from railcast.storable import storable

# With fewer cases, only the logit is fitted.
FEWEST_CASES = 100
FEWEST_FOLDS = 3
# The trees start from this share of the logit's utility: held to one direction, they could not undo more.
HEAD_START = 0.25
# The weights of the constant shares, logit, network and trees before any evidence, and how firmly they are held.
PRIOR_WEIGHTS, PRIOR_FIRMNESS = np.array([0, 0.2, 0.4, 0.4]), 10.0
# Bounds on memory: rows times terms while fitting, and rows at a time while predicting.
MOST_CELLS, ROWS_PER_BLOCK = 3_000_000, 10_000
ALL = slice(None)


@dataclass(frozen=True)
class BlendSettings(InputSettings):
    """From `many_cases` on, the fewest folds are used: each fit has cases enough, and more would only be slower."""

    folds: int = setting(5, FEWEST_FOLDS, 20)
    many_cases: int = setting(20_000, 10)
    rounds: int = setting(400, 1, 10_000)
    learning_rate: float = setting(0.15, 0.001, 1)
    leaves: int = setting(10, 2, 1_000)
    max_cases: int = setting(50_000, 10)


@dataclass(frozen=True)
class _Rows:
    """Everything that the members read, made once."""

    sets: ChoiceSets
    membership: np.ndarray
    group: np.ndarray
    linear: Columns
    flexible: Columns
    ranks: Ranks
    ranked: np.ndarray


@storable("choice-blend-member")
@dataclass(frozen=True)
class Member:
    """The three parts, fitted without one fold of the people. The trees add to `head_start` times the logit."""

    coefficients: np.ndarray
    network: UtilityNetwork | None = None
    trees: UtilityTrees | None = None
    head_start: float = HEAD_START

    def utilities(self, rows: _Rows, used: np.ndarray, only: np.ndarray | slice = ALL) -> np.ndarray:
        """A column for each part. One that is absent or not `used` repeats the logit's."""
        logit = network = trees = rows.linear.x[only] @ self.coefficients
        if self.network and used[1]:
            network = self.network.utility(rows.ranked[only], rows.membership[only])
        if self.trees and used[2]:
            trees = self.head_start * logit + self.trees.utility(rows.flexible.x[only], rows.group[only])
        return np.column_stack([logit, network, trees])


@storable("choice-blend")
@dataclass(frozen=True)
class Blend:
    """`weights` are those of the constant shares, the logit, the network and the trees. None is negative."""

    constants: np.ndarray
    ranks: Ranks
    members: list[Member]
    weights: np.ndarray

    @property
    def degrees_of_freedom(self) -> float:
        return len(self.members) - 1

    def probabilities(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        return cases.sets.probabilities(self._utilities(inputs, cases).mean(axis=1))

    def with_deviations(self, inputs: Inputs, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """By the jackknife: each member left out one group of people."""
        utilities = self._utilities(inputs, cases)
        each = np.column_stack([cases.sets.probabilities(own) for own in utilities.T])
        deviations = (each - each.mean(axis=1, keepdims=True)) * np.sqrt(1 - 1 / len(self.members))
        return cases.sets.probabilities(utilities.mean(axis=1)), deviations

    def _utilities(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        """A column for each member."""

        def of_block(block: slice) -> np.ndarray:
            part = replace(cases, frame=cases.frame[block])
            rows = _rows(inputs, part, self.ranks)
            shares = self.weights[0] * rows.membership @ self.constants
            own = self.weights[1:]
            return np.column_stack([shares + member.utilities(rows, own > 0) @ own for member in self.members])

        blocks = cases.sets.blocks(ROWS_PER_BLOCK // cases.sets.sizes.max() + 1)
        if any(member.trees for member in self.members):
            lightgbm()
        return np.vstack(parallel.map(of_block, blocks, local=True))


def fit(inputs: Inputs, cases: Cases, settings: BlendSettings, seed: int) -> Blend:
    fitting_cells = MOST_CELLS * len(cases) // (cases.frame.height * (len(inputs.terms) + 1))
    cases = cases.in_order().at_most(min(settings.max_cases, max(fitting_cells, FEWEST_CASES)), seed)
    rows = _rows(inputs, cases)
    folds = cases.folds(settings.folds if len(cases) < settings.many_cases else FEWEST_FOLDS, seed)[cases.sets.case]
    training = _Training(rows, cases.chosen, folds, settings, seed)
    members = training.members(flexible=len(cases) >= FEWEST_CASES and bool(inputs.terms))

    constants = constant.fit(inputs, cases, settings, seed).constants
    held_out = np.empty((len(folds), len(PRIOR_WEIGHTS)))
    held_out[:, 0] = rows.membership @ constants
    tests = (partial(member.utilities, rows, np.ones(3), folds == fold) for fold, member in enumerate(members))
    for fold, utilities in enumerate(parallel.together(tests)):
        held_out[folds == fold, 1:] = utilities
    firmness, positive = np.full(len(PRIOR_WEIGHTS), PRIOR_FIRMNESS), np.ones(len(PRIOR_WEIGHTS), bool)
    weights = fit_logit(held_out, cases.chosen, cases.sets, firmness, prior=PRIOR_WEIGHTS, positive=positive)
    return Blend(constants, rows.ranks, members, weights)


def _rows(inputs: Inputs, cases: Cases, ranks: Ranks | None = None) -> _Rows:
    """Without `ranks`, the rows are ranked among themselves."""
    values, membership = inputs.matrix(cases), inputs.membership(cases)
    linear, flexible = linear_columns(inputs, values, membership), flexible_columns(inputs, cases, values, membership)
    ranks = ranks or Ranks.fit(flexible.x)
    # Beyond the most chosen options, the rest share one set of trees.
    group = inputs.codes(cases).clip(max=SHAPED_OPTIONS - 1)
    return _Rows(cases.sets, membership, group, linear, flexible, ranks, ranks.apply(flexible.x))


@dataclass(frozen=True)
class _Training:
    """`folds` gives each row's fold, from 0. Each member is fitted without one."""

    rows: _Rows
    chosen: np.ndarray
    folds: np.ndarray
    settings: BlendSettings
    seed: int

    def members(self, flexible: bool) -> list[Member]:
        """Unless `flexible`, the logits alone."""
        if not flexible:
            return [Member(self._logit(self.folds != fold)) for fold in self._each_fold]
        lightgbm()
        rows, groups = self.rows, range(min(self.rows.membership.shape[1], SHAPED_OPTIONS))
        binning = (partial(Binned.of, rows.flexible.x, rows.group == group) for group in groups)
        overall, *binned = parallel.together([partial(self._logit, ALL), *binning])
        # The networks' short steps would fight each other for Python's lock, so they share one thread.
        boosting = (partial(self._boosted, binned, overall, fold) for fold in self._each_fold)
        networks, *boosted = parallel.together([self._networks, *boosting], Text("Fitting the choice model"))
        logits, grown = zip(*boosted, strict=True)
        return list(map(Member, logits, networks, (trees.keep(best_rounds(grown)) for trees in grown)))

    @property
    def _each_fold(self) -> range:
        return range(self.folds.max() + 1)

    def _logit(self, own: np.ndarray | slice, start: np.ndarray | None = None) -> np.ndarray:
        linear, sets = self.rows.linear, self.rows.sets.only(own)
        x, positive = np.asfortranarray(linear.x[own]), linear.direction > 0
        # From the logit of nearly the same cases, a step that gains less than chance would is the last one needed.
        tolerance = 0.5 if start is None else len(start)
        return fit_logit(x, self.chosen[own], sets, linear.penalty, positive=positive, start=start, tolerance=tolerance)

    def _networks(self) -> list[UtilityNetwork]:
        rows, kept = self.rows, (self.folds != fold for fold in self._each_fold)
        return [
            fit_network(
                rows.ranked[own],
                rows.membership[own],
                self.chosen[own],
                rows.sets.only(own),
                rows.flexible.direction,
                seed,
            )
            for seed, own in enumerate(kept, self.seed)
        ]

    def _boosted(self, binned: list[Binned], overall: np.ndarray, fold: int) -> tuple[np.ndarray, Grown]:
        """The logit, which needs few steps from the `overall` one, and the trees that start from it."""
        logit = self._logit(self.folds != fold, overall)
        return logit, grow_trees(
            binned,
            self.rows.linear.x @ logit * HEAD_START,
            self.chosen,
            self.rows.sets,
            self.folds == fold,
            rounds=self.settings.rounds,
            seed=self.seed + fold,
            learning_rate=self.settings.learning_rate,
            num_leaves=self.settings.leaves,
            monotone_constraints=self.rows.flexible.direction.tolist(),
        )
