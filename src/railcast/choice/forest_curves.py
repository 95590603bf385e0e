"""The paper's out-of-bag curves: the forest's error, and the mean of its trees' own, against each setting."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from railcast import parallel
from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs
from railcast.choice.models.classifiers import ForestSettings, classified, training_rows
from railcast.language import Text
from railcast.methods.forest import fit_forest_out_of_bag
from railcast.report import Section, charts

MOST_CASES = 1_500
TREE_COUNTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200)
DEPTHS, MIN_SPLITS, INPUT_COUNTS = (1, 2, 3, 5, 7, 10, 15, 20), (2, 4, 8, 12, 20, 40), 6
TITLES = {
    "trees": Text("Error against the number of trees"),
    "inputs_per_split": Text("Error against inputs tried per split"),
    "max_depth": Text("Error against depth"),
    "min_split": Text("Error against the fewest cases to split"),
}


def out_of_bag(inputs: Inputs, cases: Cases, settings: ForestSettings, seed: int) -> tuple[Section, pl.DataFrame]:
    """One row per `setting`, `setting_value` and `error_of` (forest, or mean tree), with its `error_share`."""
    _, x, y = training_rows(inputs, classified(inputs, cases).at_most(MOST_CASES, seed), for_trees=True)
    counts = np.unique(np.linspace(1, x.shape[1], INPUT_COUNTS).round().astype(int)).tolist()
    tried = {"trees": [2 * settings.trees], "inputs_per_split": counts, "max_depth": DEPTHS, "min_split": MIN_SPLITS}
    points = [(name, value) for name, values in tried.items() for value in values]
    work = partial(_errors, x, y, len(inputs.options), seed)
    curves = parallel.map(work, [replace(settings, **{name: value}) for name, value in points], Text("Growing forests"))
    rows = [
        (name, trees if name == "trees" else value, kind, curve[trees - 1 if name == "trees" else -1])
        for (name, value), pair in zip(points, curves, strict=True)
        for trees in ([count for count in TREE_COUNTS if count < value] + [value] if name == "trees" else [0])
        for kind, curve in zip(("forest", "mean tree"), pair, strict=True)
    ]
    table = pl.DataFrame(rows, ["setting", "setting_value", "error_of", "error_share"], orient="row")
    drawn = [
        charts.lines(table.filter(setting=name).rename({"setting_value": name}), name, "error_share", title, "error_of")
        for name, title in TITLES.items()
    ]
    text = [Text("Each tree is tested on the training cases that it did not draw. One setting changes at a time.")]
    if cases.people.max() + 1 < len(cases):
        text.append(Text("A tree may have drawn the same person's other cases, so these errors are too low."))
    return Section(Text("The forest's out-of-bag error"), text, drawn), table


def _errors(
    x: np.ndarray, y: np.ndarray, classes: int, seed: int, settings: ForestSettings
) -> tuple[np.ndarray, np.ndarray]:
    """After each tree: the error of their joint vote, and the mean of their own errors."""
    forest, unseen = fit_forest_out_of_bag(x, y, classes=classes, seed=seed, **settings.options)
    votes = forest.predict_trees(x) * unseen[:, :, None]
    judged = np.logical_or.accumulate(unseen)
    joint = ((votes.cumsum(axis=0).argmax(axis=2) != y) & judged).sum(axis=1) / judged.sum(axis=1).clip(1)
    own = ((votes.argmax(axis=2) != y) & unseen).sum(axis=1) / unseen.sum(axis=1).clip(1)
    return joint, own.cumsum() / np.arange(1, len(own) + 1)
