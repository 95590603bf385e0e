"""The paper's forest and its rivals, which see each case as one row and the chosen option as its class."""

from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from itertools import product
from typing import Any, ClassVar

import numpy as np
import polars as pl

from railcast import parallel
from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs, InputSettings
from railcast.errors import InputError
from railcast.language import Text
from railcast.methods.encoding import Encoding
from railcast.methods.forest import Forest, fit_forest
from railcast.methods.neighbours import Neighbours, fit_neighbours
from railcast.methods.svm import KernelClassifier, fit_svc
from railcast.settings import setting
from railcast.storable import storable

# Only the most chosen options get columns of their own.
DESCRIBED_OPTIONS = 12
SEARCH_FOLDS, SEARCH_CASES = 10, 3_000
# Added to every class's probability, since a vote of none does not make an option impossible.
FLOOR = 1e-3


@dataclass(frozen=True)
class ForestSettings(InputSettings):
    """As published. 0 means all inputs, or no limit on depth. `search` picks from `grid` by cross-validation."""

    trees: int = setting(100, 1, 2_000)
    inputs_per_split: int = setting(0, 0)
    min_split: int = setting(8, 2)
    max_depth: int = setting(0, 0, 1_000)
    max_cases: int = setting(30_000, 10)
    search: bool = False

    grid: ClassVar = {"trees": (20, 100), "inputs_per_split": (0, 3), "min_split": (8, 2, 20), "max_depth": (0, 10, 5)}

    @property
    def options(self) -> dict[str, Any]:
        limits = {"inputs_per_split": self.inputs_per_split or None, "max_depth": self.max_depth or None}
        return {"trees": self.trees, "min_split": self.min_split} | limits

    def fit(self, x: np.ndarray, y: np.ndarray, classes: int, seed: int) -> Forest:
        return fit_forest(x, y, classes=classes, seed=seed, **self.options)


@dataclass(frozen=True)
class NeighbourSettings(InputSettings):
    neighbours: int = setting(15, 1, 1_000)
    max_cases: int = setting(30_000, 10)
    search: bool = False

    grid: ClassVar = {"neighbours": (15, 3, 5, 9, 25, 51)}

    def fit(self, x: np.ndarray, y: np.ndarray, classes: int, seed: int) -> Neighbours:
        return fit_neighbours(x, np.eye(classes)[y], k=self.neighbours, standardise=False)


@dataclass(frozen=True)
class KernelSettings(InputSettings):
    """A `gamma` of 0 means one over the number of inputs."""

    c: float = setting(1.0, 1e-3, 1e4)
    gamma: float = setting(0.0, 0, 1e3)
    max_cases: int = setting(4_000, 10, 50_000)
    search: bool = False

    grid: ClassVar = {"c": (1.0, 0.3, 10.0), "gamma": (0.0, 0.01, 0.3)}

    def fit(self, x: np.ndarray, y: np.ndarray, classes: int, seed: int) -> KernelClassifier:
        return fit_svc(x, y, classes, c=self.c, gamma=self.gamma, seed=seed)


Settings = ForestSettings | NeighbourSettings | KernelSettings


@storable("choice-classifier")
@dataclass(frozen=True)
class Classifier:
    """`search` holds each point of the grid with its accuracy, best first, if there was a search."""

    encoding: Encoding
    fitted: Forest | Neighbours | KernelClassifier
    search: pl.DataFrame | None = None

    def probabilities(self, inputs: Inputs, cases: Cases) -> np.ndarray:
        """An option that is no class gets the mean weight of its case's others."""
        codes, sets = inputs.codes(cases), cases.sets
        known = codes < len(inputs.options)
        weight = (self.votes(side_by_side(inputs, cases))[sets.case, codes * known] + FLOOR) * known
        usual = np.where(sets.total(known) > 0, sets.total(weight) / sets.total(known).clip(1), 1)
        return sets.probabilities(np.log(np.where(known, weight, usual[sets.case])))

    def votes(self, rows: pl.DataFrame) -> np.ndarray:
        """Class probabilities for rows of `side_by_side`, whatever was on offer."""
        return self.fitted.predict(_matrix(self.encoding, rows, isinstance(self.fitted, Forest)))


def fit(inputs: Inputs, cases: Cases, settings: Settings, seed: int) -> Classifier:
    if not inputs.kinds:
        raise InputError("The table has no column that varies and could be an input. Use --model constant.")
    cases = classified(inputs, cases).at_most(settings.max_cases, seed)
    search = _search(inputs, cases.at_most(SEARCH_CASES, seed), settings, seed) if settings.search else None
    if search is not None:
        settings = replace(settings, **search.drop("accuracy").row(0, named=True))
    encoding, x, y = training_rows(inputs, cases, isinstance(settings, ForestSettings))
    return Classifier(encoding, settings.fit(x, y, len(inputs.options), seed), search)


def classified(inputs: Inputs, cases: Cases) -> Cases:
    """The cases whose chosen option is one of the classes."""
    return cases.only(inputs.codes(cases)[cases.chosen] < len(inputs.options)).in_order()


def training_rows(inputs: Inputs, cases: Cases, for_trees: bool) -> tuple[Encoding, np.ndarray, np.ndarray]:
    rows = side_by_side(inputs, cases)
    encoding = Encoding.fit(rows, rows.columns)
    return encoding, _matrix(encoding, rows, for_trees), inputs.codes(cases)[cases.chosen]


def columns_of(inputs: Inputs) -> dict[str, list[str]]:
    """Each input's columns in `side_by_side`: its own name, or one for each option."""
    options = inputs.options[:DESCRIBED_OPTIONS]
    return {
        name: [f"{name} [{option}]" for option in options] if name in inputs.of_options else [name]
        for name in inputs.kinds
    }


def side_by_side(inputs: Inputs, cases: Cases) -> pl.DataFrame:
    """One row per case. An option that was not on offer has empty columns."""
    values, sets = inputs.values(cases), cases.sets
    rows = np.full((len(inputs.options) + 1, len(cases)), np.nan)
    rows[inputs.codes(cases), sets.case] = np.arange(len(sets.case))
    of_option = [pl.Series(own, nan_to_null=True).cast(pl.UInt32) for own in rows[:DESCRIBED_OPTIONS]]
    return pl.DataFrame(
        {
            column: values[name].gather(of_option[index] if name in inputs.of_options else sets.starts)
            for name, columns in columns_of(inputs).items()
            for index, column in enumerate(columns)
        }
    )


def _matrix(encoding: Encoding, rows: pl.DataFrame, for_trees: bool) -> np.ndarray:
    return encoding.codes(rows) if for_trees else encoding.standardised(rows)


def _search(inputs: Inputs, cases: Cases, settings: Settings, seed: int) -> pl.DataFrame:
    import_module("sklearn.ensemble")  # Before threads start.
    points = [dict(zip(settings.grid, values, strict=True)) for values in product(*settings.grid.values())]
    candidates = [replace(settings, search=False, **point) for point in points]
    accuracy = parallel.map(partial(_accuracy, inputs, cases, seed), candidates, Text("Searching the grid"))
    return (
        pl.DataFrame(points)
        .with_columns(accuracy=pl.Series(accuracy))
        .sort("accuracy", descending=True, maintain_order=True)
    )


def _accuracy(inputs: Inputs, cases: Cases, seed: int, settings: Settings) -> float:
    folds, right = cases.folds(SEARCH_FOLDS, seed), 0
    for fold in np.unique(folds):
        test = cases.only(folds == fold)
        probability = fit(inputs, cases.only(folds != fold), settings, seed).probabilities(inputs, test)
        right += test.chosen[test.sets.highest(probability)].sum()
    return right / len(cases)
