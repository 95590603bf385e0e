"""How actual times lie around a model's answer, learned from trips that the model had not seen."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from railcast.freight.models.default import KNEE, STARTS, typical_size, with_spreads, with_starts
from railcast.freight.pressure import PRESSURES
from railcast.freight.usual import CHANGE, INPUT, further_inputs, recency
from railcast.methods.effects import CONSTANT, Effects, Term, fit_effects
from railcast.methods.encoding import Encoding
from railcast.methods.quantile_trees import QuantileTrees, fit_quantile_trees
from railcast.methods.quantiles import at_level, conformal
from railcast.storable import storable

LEVELS = (0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.975, 0.99, 0.995, 0.999)
P10, P50, P90 = (LEVELS.index(level) for level in (0.1, 0.5, 0.9))
# Added to an error before its logarithm is taken, so that a near-perfect forecast is no outlier.
LOG_OFFSET = 0.3
FEWEST_FOR_TREES, MOST_FOR_TREES = 1_500, 100_000
# Small trees with random cuts: the effects leave mostly noise, which larger ones learn by heart.
TREES = {
    "learning_rate": 0.06,
    "num_leaves": 10,
    "min_data_in_leaf": 100,
    "extra_trees": True,
    "max_bin": 63,
    "bin_construct_sample_cnt": 10_000,
}
TREE_INPUTS = [
    "reference_min",
    "excess",
    "width",
    "late_min",
    "hour",
    "weekday",
    "day_off",
    "service_trips",
    "plan_change",
]
# The latest block has half the say in widening the intervals once it has this many trips.
LATEST_PRIOR_TRIPS = 200
# The widths were fitted to the same errors as the shape, which flatters them by about this many trips' worth.
FLATTERY_TRIPS = 12
USUAL_START: list[Term] = [
    (None, {CONSTANT: 0.01, "per_trip": 10}),
    ("origin", {CONSTANT: 8}),
    ("route", {CONSTANT: 10}),
    ("service", {CONSTANT: 8}),
]


@storable("freight-trees")
@dataclass(frozen=True)
class Trees:
    """What the effects missed: the errors' p10, p50 and p90, in widths."""

    encoding: Encoding
    quantiles: QuantileTrees


@storable("freight-spread")
@dataclass(frozen=True)
class Spread:
    """The time at each of LEVELS is a centre plus `shape` times a width, which `trees` may make differ by side.

    The `width` and `shift` effects are in `unit_min` times a trip's size.
    """

    unit_min: float
    numbers: Encoding
    width: Effects
    shape: np.ndarray
    shift: Effects | None = None
    trees: Trees | None = None

    def quantiles(self, inputs: pl.DataFrame) -> np.ndarray:
        """A row for each of `inputs`, which has the model's `point_min`, and a column for each of LEVELS."""
        centre, below, above = (column[:, None] for column in self.centre_and_widths(inputs))
        return centre + self.shape * np.where(self.shape < 0, below, above)

    def centre_and_widths(self, inputs: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        covariates, unit = _covariates(inputs, self.numbers, self.unit_min), self.unit_min * inputs["size"].to_numpy()
        centre = inputs["point_min"].to_numpy() + (unit * self.shift.predict(covariates) if self.shift else 0)
        width = unit * np.maximum(np.exp(self.width.predict(covariates)) - LOG_OFFSET / 2, LOG_OFFSET / 4)
        if self.trees is None:
            return centre, width, width
        x = self.trees.encoding.codes(_for_trees(inputs, centre, width))
        low, middle, high = self.trees.quantiles.predict(x)
        below, above = np.maximum([middle - low, high - middle], LOG_OFFSET)
        return centre + width * middle, width * below, width * above


def fit_spread(held_out: pl.DataFrame, *, shifted: bool = False, rounds: int = 0, seed: int = 0) -> Spread:
    """From trips with `point_min`, the outcome `transit_min`, and `latest` on those forecast from earlier days alone.

    `shifted` lets each route and train have a bias of its own. `rounds` of boosting follow if there are trips enough.
    """
    error = ((held_out["transit_min"] - held_out["point_min"]) / held_out["size"]).to_numpy()
    numbers, unit_min = Encoding.fit(held_out, further_inputs(held_out, text=False)), typical_size(error)
    covariates, weight, left = _covariates(held_out, numbers, unit_min), recency(held_out), error / unit_min
    shift = fit_effects(covariates, left, weight, USUAL_START, KNEE, sweeps=2) if shifted else None
    left = left - (shift.predict(covariates) if shift else np.median(left))
    width = fit_effects(covariates, np.log(np.abs(left) + LOG_OFFSET), weight, _width_terms(numbers.columns), knee=3)
    spread = Spread(unit_min, numbers, width, np.zeros(len(LEVELS)), shift)
    if rounds and held_out.height >= FEWEST_FOR_TREES:
        trips = _for_trees(held_out, *spread.centre_and_widths(held_out)[:2])
        spread = replace(spread, trees=_fit_trees(trips.tail(MOST_FOR_TREES), rounds, seed))
    centre, below, above = spread.centre_and_widths(held_out)
    miss = held_out["transit_min"].to_numpy() - centre
    return replace(spread, shape=_held_shape(miss / np.where(miss < 0, below, above), held_out["latest"].to_numpy()))


def _covariates(inputs: pl.DataFrame, numbers: Encoding, unit_min: float) -> pl.DataFrame:
    return with_spreads(with_starts(inputs, unit_min), numbers).with_columns(
        pl.col("early").clip(-3),
        per_trip=1 / pl.col("size"),
        log_size=pl.col("size").log(),
        replanned=pl.col("plan_change").abs().sqrt(),
    )


def _width_terms(numbers: list[str]) -> list[Term]:
    overall = dict.fromkeys([*STARTS, *PRESSURES, "day_off", "log_size", "novelty", "replanned", *numbers], 40.0)
    return [(None, {CONSTANT: 0.01} | overall), *((group, {CONSTANT: 30.0}) for group in ("route", "train", "service"))]


def _for_trees(inputs: pl.DataFrame, centre: np.ndarray, width: np.ndarray) -> pl.DataFrame:
    return inputs.with_columns(centre=centre, width=width, excess=centre - inputs["reference_min"].to_numpy())


def _fit_trees(trips: pl.DataFrame, rounds: int, seed: int) -> Trees:
    further = [name for name in trips.columns if name.startswith((INPUT, CHANGE))]
    encoding = Encoding.fit(trips, [*TREE_INPUTS, *PRESSURES, *further])
    x, width = encoding.codes(trips), trips["width"].to_numpy()
    error = (trips["transit_min"] - trips["centre"]).to_numpy() / width
    options: dict = TREES | {"weight": width / width.mean(), "categorical": encoding.categorical, "seed": seed}
    return Trees(encoding, fit_quantile_trees(x, error, (0.1, 0.5, 0.9), rounds, **options))


def _held_shape(errors: np.ndarray, latest: np.ndarray) -> np.ndarray:
    """The errors' quantiles, widened where those of the latest block were wider: the future drifts further still."""
    shape, late = _shape(errors), _shape(errors[latest])
    side = np.sign(np.array(LEVELS) - 0.5)
    wider = np.maximum(side * (late - late[P50] - shape + shape[P50]), 0)
    shape = np.sort(shape + side * wider * latest.sum() / (latest.sum() + LATEST_PRIOR_TRIPS))
    return shape + (shape - shape[P50]) * FLATTERY_TRIPS / len(errors)


def _shape(errors: np.ndarray) -> np.ndarray:
    """Quantiles at LEVELS. Those too far out for so few errors to show carry on the trend of the last two that do."""
    shown = [level for level in LEVELS if min(level, 1 - level) >= min(2 / (len(errors) + 1), 0.09)]
    measured = np.array([[conformal(errors, level) for level in shown]])
    return np.array([at_level(measured, shown, level)[0] for level in LEVELS])
