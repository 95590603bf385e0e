from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, precision_recall_fscore_support

from railcast import InputError, choice
from railcast.choice.cases import read_cases
from railcast.choice.comparison import person_splits

QUICK = {"trees": 10, "folds": 3, "rounds": 5}


@pytest.fixture(scope="module")
def studied():
    """Only the fare matters: Cedar is booked above 800, and Birch below."""
    random = np.random.default_rng(0)
    rows = pl.DataFrame({name: random.uniform(400, 1_000, 240) for name in ("total_min", "fare")})
    rows = rows.with_columns(
        seat=random.choice(["first", "second"], 240),
        hub=pl.when(pl.col("fare") > 800).then(pl.lit("Cedar")).otherwise(pl.lit("Birch")),
    )
    return rows, choice.study(rows, target="hub", settings=QUICK)


def test_the_study_finds_the_input_that_decides(studied):
    _, report = studied
    assert "reveal the answer" in report.findings[0]
    assert report["scores"]["model"].to_list() == ["forest", "logit", "knn", "svm", "default", "constant"]
    assert report["scores"]["cases"].to_list() == [60] * 6
    assert report["importance"].row(0)[:3] == ("fare", 1, 1)
    assert report["importance"]["permutation_loss"].to_list()[1:] == pytest.approx([0, 0])
    curve = report["partial_dependence"].filter(input="fare", option="Cedar")["probability"]
    assert (curve[0], curve[-1]) == pytest.approx((0, 1), abs=0.01)
    surface = report["partial_dependence_two_way"].filter(option="Cedar", first_input="total_min", second_input="fare")
    assert surface.height == 144
    assert ((surface["probability"] > 0.5) == (surface["second_value"] > 800)).mean() > 0.9
    curves = report["out_of_bag"].filter(error_of="forest")
    assert set(curves["setting"]) == {"trees", "inputs_per_split", "max_depth", "min_split"}
    assert curves.filter(setting="trees")["error_share"][-1] < 0.02


def test_descriptive_tables_are_hand_sums(studied):
    rows, report = studied
    cedar = rows.filter(hub="Cedar")
    assert report["shares"].filter(option="Cedar")["times_chosen"].item() == cedar.height
    assert report["numbers"].filter(input="fare", option="Cedar")["mean"].item() == pytest.approx(cedar["fare"].mean())
    first = report["categories"].filter(category="first", option="Cedar")["share"].item()
    assert first == pytest.approx((cedar["seat"] == "first").mean())


def test_scores_equal_scikit_learns(studied):
    _, report = studied
    forecasts = report["forecasts"].filter(model="knn")
    actual, predicted = (forecasts.filter(name)["option"].to_list() for name in ("chosen", "predicted"))
    ours = report["by_option"].filter(model="knn")["precision", "recall", "f1"].to_numpy()
    np.testing.assert_allclose(ours.T, precision_recall_fscore_support(actual, predicted)[:3])
    expected = log_loss(actual, forecasts["probability"].to_numpy().reshape(-1, 2))
    assert report["scores"].filter(model="knn")["log_loss"].item() == pytest.approx(expected)


def test_the_page_draws(studied, open_report):
    assert "泄露了答案" in open_report(studied[1], "zh").inner_text("body")


def test_a_study_of_choices_changes_each_options_own_fare(choices):
    report = choice.study(choices["case", "option", "chosen", "fare", "seat"], settings=QUICK | {"trees": 5})
    assert not any("reveal" in finding for finding in report.findings)
    for _, curve in report["partial_dependence"].filter(input="fare").group_by("option"):
        assert curve["probability"][0] > curve["probability"][-1]


@pytest.fixture(scope="module")
def dated(choices):
    number = pl.col("case").cast(int)
    return choices.with_columns(person=number // 7, date=date(2025, 3, 1) + number // 20 * timedelta(days=1))


@pytest.mark.parametrize("test_from", [None, "2025-03-20"])
def test_no_person_is_on_both_sides(dated, test_from):
    cases = read_cases(dated)
    for fit_on, test_on in person_splits(cases, test_from, seed=3):
        fitted, tested = cases.only(fit_on).frame, cases.only(test_on).frame
        assert len(fitted) > len(tested) > 0
        assert not set(fitted["person"]) & set(tested["person"])
        assert test_from is None or fitted["date"].max() < date(2025, 3, 20) == tested["date"].min()


def test_a_backtest_scores_every_case_once_beside_the_constant_shares(cli, choices, tmp_path):
    choices.write_csv(file := tmp_path / "choices.csv")
    cli("choice", "backtest", file, "--model", "logit", "--tables", tmp_path / "tables")
    scores = pl.read_csv(tmp_path / "tables" / "scores.csv")
    assert scores["model", "cases"].rows() == [("logit", 600), ("constant", 600)]
    assert scores["gain"][0] > 0.1
    assert scores["accuracy"][1] == pytest.approx(choices.filter(option="Birch")["chosen"].mean())


def test_a_model_that_cannot_be_fitted_is_left_out_by_name(choices):
    twice = choices.with_columns(time_h=pl.col("total_min") / 60)
    report = choice.backtest(twice, models=["knn", "logit"])
    assert report["scores"]["model"].to_list() == ["knn", "constant"]
    assert "The logit model was left out. time_h cannot" in repr(report)
    with pytest.raises(InputError, match="needs a date column"):
        choice.backtest(choices, test_from="2025-01-01")
