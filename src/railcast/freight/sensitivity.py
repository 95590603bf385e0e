"""The paper's sensitivity study of xDeepFM: one setting changed at a time."""

from dataclasses import replace
from functools import partial

import polars as pl

from railcast import parallel
from railcast.evaluation import score
from railcast.freight.comparing import Split
from railcast.freight.models.paper import XdeepfmSettings
from railcast.language import Text

SCORES = ("mse", "rmse", "mae", "mape")
DEPTHS = (1, 2, 3, 4, 5)
CIN_WIDTHS = (6, 10, 20, 30, 40)
# Of the settings in use. With the published ones, x runs from 200 to 500 and the batch from 400 to 1,000.
FACTORS = (0.5, 0.75, 1, 1.25)
SEEDS = 3


def variants(base: XdeepfmSettings) -> list[tuple[str, int, XdeepfmSettings]]:
    """Each curve's points: the setting varied, its value, and all the settings."""
    x = base.network[-1]

    def network(depth: int, x: int) -> XdeepfmSettings:
        return replace(base, network=(2 * x,) * (depth // 2) + (x,) * (depth - depth // 2))

    def around(value: int) -> list[int]:
        return sorted({max(1, round(value * factor)) for factor in FACTORS})

    return [
        *(("cin_depth", depth, replace(base, cin=base.cin[:1] * depth)) for depth in DEPTHS),
        *(("cin_width", width, replace(base, cin=(width,) * len(base.cin))) for width in CIN_WIDTHS),
        *(("network_depth", depth, network(depth, x)) for depth in DEPTHS),
        *(("network_width", width, network(len(base.network), width)) for width in around(x)),
        *(("batch_size", batch, replace(base, batch=batch)) for batch in around(base.batch)),
    ]


def sensitivity(split: Split, base: XdeepfmSettings, most_trips: int) -> pl.DataFrame:
    """SCORES for each `varied` setting and `value`, fitted on the latest `most_trips`.

    The rows for `seed` change nothing else: a curve that moves less than they do shows chance.
    """
    split = replace(split, past=replace(split.past, frame=split.past.frame.tail(most_trips)))
    points = [(name, value, (settings, split.seed)) for name, value, settings in variants(base)]
    points += [("seed", seed, (base, seed)) for seed in range(split.seed, split.seed + SEEDS)]
    runs = list(dict.fromkeys(run for *_, run in points))
    scores = dict(
        zip(runs, parallel.map(partial(_scores, split), runs, Text("Varying xDeepFM's settings")), strict=True)
    )
    return pl.DataFrame({"varied": name, "value": value} | scores[run] for name, value, run in points)


def _scores(split: Split, run: tuple[XdeepfmSettings, int]) -> dict[str, float]:
    settings, seed = run
    model = replace(split, seed=seed).fit(("xdeepfm", settings))
    return score(split.forecasts(model), names=SCORES).drop("model").row(0, named=True)
