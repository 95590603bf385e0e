import polars as pl

from railcast.methods.dependence import grid, partial_dependence, permutation_importance

ROWS = pl.DataFrame({"a": [1.0, 2.0, 3.0], "b": [10.0, 20.0, 60.0]})


def test_partial_dependence_averages_over_the_other_inputs():
    curve = partial_dependence(lambda rows: (rows["a"] * rows["b"]).to_numpy(), ROWS, pl.DataFrame({"a": [0.0, 2.0]}))
    assert curve.tolist() == [0, 60]


def test_shuffling_costs_nothing_for_an_unused_input():
    rises = permutation_importance(lambda rows: (rows["a"] - ROWS["a"]).abs().sum(), ROWS, {"a": ["a"], "b": ["b"]})
    assert rises["a"] > 0 == rises["b"]


def test_grids():
    assert grid(pl.Series(["x", "y", "y", None, "z"]), 2).to_list() == ["y", "x"]
    assert grid(pl.Series(range(101), dtype=pl.Float64), 3).to_list() == [2, 50, 98]
