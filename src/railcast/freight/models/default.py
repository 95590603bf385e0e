"""The default: the timetable, plus what each route and train usually loses and gives back of an early or late start."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.freight.models.interface import FreightRecipe
from railcast.freight.pressure import PRESSURES, START
from railcast.freight.usual import further_inputs, recency
from railcast.methods.effects import CONSTANT, Effects, Term, fit_effects
from railcast.methods.encoding import Encoding
from railcast.settings import setting
from railcast.storable import storable

CONDITIONS = (*PRESSURES, "late_under_pressure", "off_path", "plan_change", "novelty")
STARTS = ("early", "little_late", "very_late")
# In units of the typical error. Up to this size an error counts squared, which steadies the median of a few trips.
KNEE = 0.25
SWEEPS = 2
MOST_SPREADS = 4


@dataclass(frozen=True)
class Settings:
    """`shrinkage` multiplies the pull of each train towards its route. `rounds` of boosting; 0 leaves the trees out."""

    shrinkage: float = setting(1.0, 0.01, 100)
    rounds: int = setting(40, 0, 5_000)


def typical_size(errors: np.ndarray) -> float:
    """The mean distance from the median, with the wildest tamed. Never 0."""
    distance = np.abs(errors - np.median(errors))
    return max(float(distance.clip(max=np.quantile(distance, 0.98, method="lower")).mean()), 0.01)


def with_starts(inputs: pl.DataFrame, unit_min: float) -> pl.DataFrame:
    """`inputs` with STARTS. An early train waits for its path, and a late one regains time only while it has slack."""
    start = pl.col("late_min") / (unit_min * pl.col("size"))
    return inputs.with_columns(
        early=start.clip(-12, 0),
        little_late=0.7 * (start.clip(0) / 0.7).tanh(),
        very_late=1.7 * (start.clip(0) / 3).tanh(),
    )


def with_spreads(inputs: pl.DataFrame, numbers: Encoding) -> pl.DataFrame:
    """`inputs` with each of `numbers` in standard deviations from its mean."""
    spreads = numbers.standardised(inputs).clip(-MOST_SPREADS, MOST_SPREADS)
    return inputs.with_columns(pl.Series(name, column) for name, column in zip(numbers.columns, spreads.T, strict=True))


@storable("freight-default")
@dataclass(frozen=True)
class Default:
    """`effects` are in `unit_min` times the trip's size."""

    effects: Effects
    numbers: Encoding
    unit_min: float

    def predict(self, inputs: pl.DataFrame) -> np.ndarray:
        effect = self.effects.predict(_covariates(inputs, self.numbers, self.unit_min))
        return inputs["reference_min"].to_numpy() + effect * self.unit_min * inputs["size"].to_numpy()


def fit(inputs: pl.DataFrame, held_out: pl.DataFrame, settings: Settings, seed: int) -> Default:
    excess = ((inputs["transit_min"] - inputs["reference_min"]) / inputs["size"]).to_numpy()
    numbers, unit_min = Encoding.fit(inputs, further_inputs(inputs, text=False)), typical_size(excess)
    terms = _terms(numbers.columns, further_inputs(inputs, text=True), settings.shrinkage)
    covariates = _covariates(inputs, numbers, unit_min)
    return Default(fit_effects(covariates, excess / unit_min, recency(inputs), terms, KNEE, SWEEPS), numbers, unit_min)


def _covariates(inputs: pl.DataFrame, numbers: Encoding, unit_min: float) -> pl.DataFrame:
    size, pressure = pl.col("size"), (pl.col("pressure_hours") + pl.col("pressure_day")) / 2
    return with_spreads(with_starts(inputs, unit_min), numbers).with_columns(
        # A stop in a yard costs the same minutes on any trip, and a bad day costs in proportion to its length.
        *(pl.col(name) / size for name in numbers.columns),
        pl.col(PRESSURES) * size,
        per_trip=1 / size,
        pressure=pressure * size,
        late_under_pressure=pressure * size * START / 2,
        # A train that has lost its path goes on losing time.
        off_path=(pl.col("late_min") / (unit_min * size) - 3).clip(0, 30).sqrt(),
    )


def _terms(numbers: list[str], categories: list[str], shrinkage: float) -> list[Term]:
    """From coarse to fine. The priors, in trips, were chosen on early splits of two railways' records."""

    def priors(level: float, **columns: float) -> dict[str, float]:
        return {name: prior * shrinkage for name, prior in ({CONSTANT: level} | columns).items()}

    def with_slopes(level: float, slope: float) -> dict[str, float]:
        return priors(level, **dict.fromkeys(STARTS, slope))

    overall = {CONSTANT: 0.01, "per_trip": 30.0} | dict.fromkeys(STARTS, 1.5) | dict.fromkeys(CONDITIONS, 40.0)
    overall |= dict.fromkeys(["day_off", *numbers], 20.0)
    return [
        (None, overall),
        *((name, priors(6)) for name in categories),
        ("origin", priors(8)),
        ("destination", with_slopes(8, 24)),
        ("route", with_slopes(3, 12) | priors(3, day_off=12, pressure=12)),
        ("train", priors(5, day_off=8)),
        ("service", with_slopes(3, 12)),
        ("path", priors(4)),
    ]


DEFAULT = FreightRecipe(fit, Settings(), refined=True)
