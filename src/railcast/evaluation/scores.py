"""Scores over one long table of forecasts: a row per model and case, with `model, actual, p10, p50, p90`."""

from collections.abc import Sequence

import polars as pl

QUANTILES = {"p10": 0.1, "p50": 0.5, "p90": 0.9}
ACTUAL = pl.col("actual")
ERROR = pl.col("p50") - ACTUAL


def _pinball(column: str, level: float) -> pl.Expr:
    miss = ACTUAL - pl.col(column)
    return pl.max_horizontal(level * miss, (level - 1) * miss)


def _over_volume(loss: pl.Expr) -> pl.Expr:
    volume = ACTUAL.abs().sum()
    return pl.when(volume > 0).then(loss.sum() / volume)


PINBALL = pl.mean_horizontal(_pinball(column, level) for column, level in QUANTILES.items())
SCORES = {
    "cases": pl.len(),
    "me": ERROR.mean(),
    "mae": ERROR.abs().mean(),
    "mse": ERROR.pow(2).mean(),
    "rmse": ERROR.pow(2).mean().sqrt(),
    # An outcome of zero has no percentage error, so it is left out and counted.
    "mape": (ERROR / ACTUAL).abs().filter(ACTUAL != 0).mean(),
    "mape_left_out": (ACTUAL == 0).sum(),
    "wape": _over_volume(ERROR.abs()),
    "pinball": PINBALL.mean(),
    "weighted_pinball": _over_volume(PINBALL),
    "coverage_80": ACTUAL.is_between("p10", "p90").mean(),
    "width_80": (pl.col("p90") - pl.col("p10")).mean(),
}
USUAL = ("cases", "mae", "pinball", "coverage_80", "width_80")


def score(
    forecasts: pl.DataFrame, by: Sequence[str] = (), names: Sequence[str] = USUAL, baselines: Sequence[str] = ()
) -> pl.DataFrame:
    """One row per group of `by` and model, with the named SCORES. Models keep their order of first appearance.

    With `baselines`, `gain` is the cut in mean absolute error against the best of those models in the same group.
    """
    wanted = dict.fromkeys([*names, "mae"] if baselines else names)
    scores = forecasts.group_by(*by, "model", maintain_order=True).agg(SCORES[name].alias(name) for name in wanted)
    if baselines:
        best = pl.col("mae").filter(pl.col("model").is_in(list(baselines))).min()
        best = best.over(by) if by else best
        scores = scores.with_columns(gain=pl.when(best > 0).then(1 - pl.col("mae") / best))
    return scores.sort(by, maintain_order=True) if by else scores
