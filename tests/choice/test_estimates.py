import polars as pl
import pytest

from railcast import InputError, choice
from railcast.simulation import choice as simulated


def logit(rows, **settings):
    return choice.fit(rows, model="logit", settings=settings)


def test_the_published_swissmetro_estimates(shared):
    """Biogeme's documented example, whose time and cost are in hundreds."""
    report = logit(shared / "choice" / "swissmetro.csv.gz", inputs="time_min,cost").estimates()
    table = report["coefficients"]
    assert table["term", "option"].rows() == [
        ("constant", "car"),
        ("constant", "train"),
        ("time_min", None),
        ("cost", None),
    ]
    assert (table["estimate"] * pl.Series([1, 1, 100, 100])).to_list() == pytest.approx(
        [-0.1546, -0.7012, -1.2779, -1.0838], abs=1e-4
    )
    assert report["fit"]["log_likelihood"].item() == pytest.approx(-5331.252, abs=1e-3)
    assert report["value_of_time"]["value_of_time"].item() == pytest.approx(60 * 1.2779 / 1.0838, abs=0.01)
    # Each person gave nine answers, which tell less than nine people's would.
    assert (table["person_std_error"] > 1.5 * table["std_error"]).all()


def test_known_preferences_are_recovered(many_choices):
    report = logit(many_choices.filter(purpose="leisure")).estimates()
    truth = {"fare": simulated.PER_FARE["leisure"], "total_min": simulated.PER_MINUTE, "wait_min": simulated.PER_WAIT}
    for name, value in truth.items():
        row = report["coefficients"].row(by_predicate=pl.col("term") == name, named=True)
        assert abs(row["estimate"] - value) < 3 * row["std_error"]
        assert row["robust_std_error"] == pytest.approx(row["std_error"], rel=0.1)
    assert report["value_of_time"].filter(time_input="total_min")["value_of_time"].item() == pytest.approx(80, abs=25)


def test_elasticities_equal_finite_differences(choices):
    model = logit(choices, per_option="fare")
    dearer = choices.with_columns(pl.col("fare") * pl.when(option="Cedar").then(1.0001).otherwise(1))
    table = model.estimates()["elasticities"].filter(input="fare", changed_option="Cedar")
    for option, elasticity in table["affected_option", "elasticity"].rows():
        before, after = (model.predict(rows).filter(option=option)["probability"].sum() for rows in (choices, dearer))
        assert elasticity == pytest.approx((after / before - 1) / 0.0001, rel=1e-3)


def test_the_user_chooses_the_coefficients(choices):
    table = logit(
        choices, inputs="Fare,total_min,age", per_option="total_min", base="Cedar", constants=False
    ).estimates()
    assert sorted(table["coefficients"]["term", "option"].rows(), key=str) == [
        ("age", "Birch"), ("age", "Dunmore"), ("fare", None),
        ("total_min", "Birch"), ("total_min", "Cedar"), ("total_min", "Dunmore"),
    ]  # fmt: skip


def test_inputs_that_cannot_be_told_apart_are_named(choices, caplog):
    for hours in (pl.col("total_min") / 60, (pl.col("total_min") / 60).round(2)):
        with pytest.raises(InputError, match="time_h cannot be told apart from total_min"):
            logit(choices.with_columns(time_h=hours))
    with pytest.raises(InputError, match="age is equal on all of a traveller's options"):
        logit(choices, shared="age")
    logit(choices.with_columns(ride_min=pl.col("total_min") - pl.col("wait_min")))
    assert "ride_min has no coefficient: it cannot be told apart from total_min, wait_min" in caplog.text


def test_a_perfect_predictor_is_reported(choices):
    rows = choices.with_columns(voucher=(pl.col("chosen") == 1) & (pl.col("age") > 45))
    assert "follow perfectly from voucher" in repr(logit(rows).estimates())


def test_an_input_far_from_zero_gets_the_same_coefficients(choices):
    near, far = (
        logit(choices.with_columns(year=(pl.col("age") > 35) + offset), inputs="fare,year") for offset in (0, 2024)
    )
    assert far.predictor.coefficients[2:] == pytest.approx(near.predictor.coefficients[2:], rel=1e-2)
