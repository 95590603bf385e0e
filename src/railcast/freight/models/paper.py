"""The models of Jiang, Ge, Chen and Mi: xDeepFM and its five rivals.

Where the table has the paper's twelve inputs they take those alone and learn the transit time, as published.
Elsewhere they take all that the default takes, and learn the minutes beyond the timetable.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.freight.models.interface import FreightRecipe
from railcast.freight.route_inputs import LINE_TRACKS, TWELVE
from railcast.freight.usual import INPUT
from railcast.language import notify
from railcast.methods.deep import NeuralNetwork, Training, fit_network
from railcast.methods.encoding import Encoding
from railcast.methods.forest import Forest, fit_forest
from railcast.methods.lssvm import fit_lssvm
from railcast.methods.svm import KernelMachine
from railcast.settings import setting
from railcast.storable import storable

GENERAL = [
    "route",
    "train",
    "reference_min",
    "late_min",
    "hour",
    "weekday",
    "day_off",
    "pressure_hours",
    "pressure_day",
]
CATEGORY_PRIOR_TRIPS = 10
WIDEST, MOST_LAYERS = 4_096, 12


@dataclass(frozen=True)
class Inputs:
    """`line_tracks` adds that input to the twelve. `all_inputs` takes all that the default takes, even with them."""

    line_tracks: bool = False
    all_inputs: bool = False


@dataclass(frozen=True)
class DnnSettings(Inputs, Training):
    network: tuple[int, ...] = setting((800, 800, 400, 400), 1, WIDEST)


@dataclass(frozen=True)
class XdeepfmSettings(DnnSettings):
    cin: tuple[int, ...] = setting((10, 10, 10), 1, 256)
    embedding: int = setting(8, 1, 128)


@dataclass(frozen=True)
class CnnSettings(Inputs, Training):
    patience: int = setting(120, 1, 1_000_000)
    filters: tuple[int, ...] = setting((32, 32), 1, 512)
    head: tuple[int, ...] = setting((128,), 1, WIDEST)


@dataclass(frozen=True)
class LstmSettings(Inputs, Training):
    learning_rate: float = setting(1e-2, 1e-7, 1)
    patience: int = setting(120, 1, 1_000_000)
    units: int = setting(32, 1, 512)
    head: tuple[int, ...] = setting((64,), 1, WIDEST)


@dataclass(frozen=True)
class ForestSettings(Inputs):
    trees: int = setting(100, 1, 2_000)
    min_leaf: int = setting(10, 1, 10_000)


@dataclass(frozen=True)
class LssvmSettings(Inputs):
    """`gamma` 0 is one over the number of inputs. The matrix takes 8 bytes times the square of `most_trips`."""

    c: float = setting(1.0, 1e-6, 1e6)
    gamma: float = setting(0.0, 0, 1e3)
    most_trips: int = setting(6_000, 10, 20_000)


@storable("freight-fields")
@dataclass(frozen=True)
class Fields:
    """From trips to a matrix. A category that is not embedded stands as its mean outcome, from `means` by its code."""

    encoding: Encoding
    means: dict[str, np.ndarray]
    published: bool

    @classmethod
    def fit(cls, inputs: pl.DataFrame, settings: Inputs, *, embed: bool = False) -> "Fields":
        twelve = [INPUT + name for name in [*TWELVE, LINE_TRACKS][: len(TWELVE) + settings.line_tracks]]
        published = not settings.all_inputs and set(twelve) <= set(inputs.columns)
        encoding = Encoding.fit(
            inputs, twelve if published else GENERAL + [c for c in inputs.columns if c.startswith(INPUT)]
        )
        bare = cls(encoding, {}, published)
        codes, y, means = bare.matrix(inputs), bare.target(inputs), {}
        for index in [] if embed else encoding.categorical:
            known = ~np.isnan(codes[:, index])
            code = codes[known, index].astype(int)
            total = np.bincount(code, y[known] - y.mean())
            means[encoding.columns[index]] = total / (np.bincount(code) + CATEGORY_PRIOR_TRIPS)
        return cls(encoding, means, published)

    @property
    def levels(self) -> list[int]:
        categories = self.encoding.categories
        return [0 if name in self.means else len(categories.get(name, ())) for name in self.encoding.columns]

    def matrix(self, inputs: pl.DataFrame) -> np.ndarray:
        x = self.encoding.codes(inputs).astype(float)
        for name, means in self.means.items():
            index = self.encoding.columns.index(name)
            x[:, index] = np.append(means, 0)[np.nan_to_num(x[:, index], nan=-1).astype(int)]
        return x

    def start(self, inputs: pl.DataFrame) -> np.ndarray:
        """What the model's output is added to."""
        return np.zeros(inputs.height) if self.published else inputs["reference_min"].to_numpy()

    def target(self, inputs: pl.DataFrame) -> np.ndarray:
        return inputs["transit_min"].to_numpy() - self.start(inputs)


@storable("freight-paper")
@dataclass(frozen=True)
class PaperModel:
    fields: Fields
    regressor: NeuralNetwork | Forest | KernelMachine

    def predict(self, inputs: pl.DataFrame) -> np.ndarray:
        minutes = self.fields.start(inputs) + self.regressor.predict(self.fields.matrix(inputs))
        # A trip that is not in the plan has none of the twelve inputs.
        unplanned = self.fields.published and inputs[INPUT + TWELVE[0]].is_null().to_numpy()
        return np.where(unplanned, inputs["baseline_min"].to_numpy(), minutes)


def _network(kind: str, inputs: pl.DataFrame, held_out: pl.DataFrame, settings: Any, seed: int) -> PaperModel:
    shared = {field.name for group in (Inputs, Training) for field in fields(group)}
    shape = {name: value for name, value in asdict(settings).items() if name not in shared}
    for name in (
        name for name, value in shape.items() if isinstance(value, tuple) and not 0 < len(value) <= MOST_LAYERS
    ):
        raise InputError("The setting {name} takes the widths of 1 to {most} layers.", name=name, most=MOST_LAYERS)
    own = Fields.fit(inputs, settings, embed=kind == "xdeepfm")
    x, y, watched = own.matrix(inputs), own.target(inputs), (own.matrix(held_out), own.target(held_out))
    return PaperModel(own, fit_network(kind, x, y, watched, shape, settings, levels=own.levels, seed=seed))


def _forest(inputs: pl.DataFrame, held_out: pl.DataFrame, settings: ForestSettings, seed: int) -> PaperModel:
    own = Fields.fit(inputs, settings)
    options: dict[str, Any] = {"trees": settings.trees, "min_leaf": settings.min_leaf, "inputs_per_split": 0.5}
    return PaperModel(
        own, fit_forest(own.matrix(inputs), own.target(inputs), rows_per_tree=50_000, seed=seed, **options)
    )


def _lssvm(inputs: pl.DataFrame, held_out: pl.DataFrame, settings: LssvmSettings, seed: int) -> PaperModel:
    own = Fields.fit(inputs, settings)
    if inputs.height > settings.most_trips:
        if held_out.is_empty():
            notify(
                "LSSVM learns from a sample of {most:,} of {rows:,} trips: the whole matrix takes {gb:,.1f} GB.",
                most=settings.most_trips,
                rows=inputs.height,
                gb=8 * inputs.height**2 / 1e9,
            )
        inputs = inputs[np.random.default_rng(seed).permutation(inputs.height)[: settings.most_trips]]
    return PaperModel(own, fit_lssvm(own.matrix(inputs), own.target(inputs), c=settings.c, gamma=settings.gamma))


def _deep(kind: str, settings: Callable[[], Any]) -> FreightRecipe:
    return FreightRecipe(partial(_network, kind), settings(), refit=False, deep=True)


XDEEPFM = _deep("xdeepfm", XdeepfmSettings)
DNN = _deep("dnn", DnnSettings)
CNN = _deep("cnn", CnnSettings)
LSTM = _deep("lstm", LstmSettings)
FOREST = FreightRecipe(_forest, ForestSettings())
LSSVM = FreightRecipe(_lssvm, LssvmSettings())
