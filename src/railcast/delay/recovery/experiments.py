"""The paper's studies of its variables and its forest, on the cases of one route."""

from functools import partial

import numpy as np
import polars as pl

from railcast import parallel
from railcast.delay.recovery.cases import INPUTS, VARIABLES
from railcast.delay.recovery.models import StudySettings, matrix
from railcast.language import Text
from railcast.methods.forest import Forest, fit_forest, fit_forest_out_of_bag

TRAINING_SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# The paper had 917 cases. Many more would slow its 900 repeats and show nothing new.
MOST_REPEATED_CASES = 1_000
MOST_CASES = 5_000
FEWEST_CASES = 10
REPEATS_WORTH_PROCESSES = 30


def experiments(cases: pl.DataFrame, settings: StudySettings, seed: int) -> dict[str, pl.DataFrame]:
    """One table per study. `cases` are those of one route under one protocol, and `test` marks the held-out ones."""
    past = _at_most(cases.filter(~pl.col("test")), MOST_CASES, seed)
    x, y = matrix(past)
    forest = fit_forest(x, y, **settings.forest(seed))
    tried = range(1, len(INPUTS) + 1)
    split_errors = [out_of_bag_errors(x, y, settings.forest(seed, inputs_per_split=count))[-1] for count in tried]
    tree_errors = out_of_bag_errors(x, y, settings.forest(seed, trees=settings.most_trees))
    tables = {
        "partial_correlations": partial_correlations(cases),
        "training_shares": _training_shares(_at_most(cases, MOST_REPEATED_CASES, seed), settings, seed),
        "error_by_trees": pl.DataFrame({"trees": np.arange(len(tree_errors)) + 1, "out_of_bag_mse": tree_errors}),
        "error_by_inputs": pl.DataFrame({"inputs_per_split": tried, "out_of_bag_mse": split_errors}),
        "tree_sizes": pl.DataFrame({"leaves": forest.tree_sizes()}),
        "importance": pl.DataFrame({"variable": INPUTS, "importance_share": forest.importance}),
        "residuals": _residuals(pl.concat([past, cases.filter("test")]), forest),
    }
    whose = [pl.lit(cases[name][0]).alias(name) for name in ("route", "protocol")]
    return {name: table.select(*whose, pl.all()) for name, table in tables.items()}


def _residuals(cases: pl.DataFrame, forest: Forest) -> pl.DataFrame:
    fitted = pl.Series(forest.predict(matrix(cases)[0]))
    used = pl.when("test").then(pl.lit("test")).otherwise(pl.lit("training"))
    return cases.select(*VARIABLES, cases_used=used, forecast_RT=fitted, residual_min=pl.col("RT") - fitted)


def partial_correlations(cases: pl.DataFrame) -> pl.DataFrame:
    """Each pair's correlation once the other variables are regressed out of both. Null where nothing is left."""
    values = cases.select(VARIABLES).to_numpy()
    values = values - values.mean(axis=0)

    def correlation(first: int, second: int) -> float | None:
        pair, others = values[:, [first, second]], np.delete(values, [first, second], axis=1)
        left = pair - others @ np.linalg.lstsq(others, pair)[0]
        return float(np.corrcoef(left.T)[0, 1]) if left.std(axis=0).min() > 1e-9 else None

    places = range(len(VARIABLES))
    columns = {name: [correlation(row, column) for row in places] for column, name in enumerate(VARIABLES)}
    return pl.DataFrame({"variable": VARIABLES} | columns, schema_overrides=dict.fromkeys(VARIABLES, pl.Float64))


def out_of_bag_errors(x: np.ndarray, y: np.ndarray, options: dict) -> np.ndarray:
    """The mean squared error of the first 1, 2, 3… trees, each case judged by those of them that did not see it."""
    forest, unseen = fit_forest_out_of_bag(x, y, **options)
    votes = unseen.cumsum(axis=0)
    means = (forest.predict_trees(x) * unseen).cumsum(axis=0) / np.maximum(votes, 1)
    return ((means - y) ** 2 * (votes > 0)).sum(axis=1) / np.maximum((votes > 0).sum(axis=1), 1)


def _training_shares(cases: pl.DataFrame, settings: StudySettings, seed: int) -> pl.DataFrame:
    work = partial(_one_repeat, *matrix(cases), settings)
    seeds, label = range(seed, seed + settings.repeats), Text("Trying each training share")
    repeats = parallel.map(work, seeds, label, processes=settings.repeats >= REPEATS_WORTH_PROCESSES)
    rows = [row for repeat in repeats for row in repeat]
    return pl.DataFrame(rows, ["training_share", "cases_used", "mse"], orient="row")


def _one_repeat(x: np.ndarray, y: np.ndarray, settings: StudySettings, seed: int) -> list[tuple[float, str, float]]:
    rng, rows = np.random.default_rng(seed), []
    for share in TRAINING_SHARES:
        trains = rng.permutation(len(y)) < round(share * len(y))
        forest = fit_forest(x[trains], y[trains], **settings.forest(seed, trees=settings.repeat_trees))
        squared = (forest.predict(x) - y) ** 2
        rows += [(share, "training", float(squared[trains].mean())), (share, "test", float(squared[~trains].mean()))]
    return rows


def _at_most(cases: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    return cases[np.sort(np.random.default_rng(seed).permutation(cases.height)[:count])]
