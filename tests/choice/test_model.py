import io
from datetime import date

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from railcast import InputError, choice
from railcast.choice import roles
from railcast.choice.models import MODELS
from railcast.simulation import choice as simulated

QUICK = {"default": {"folds": 3, "rounds": 10}, "forest": {"trees": 15}}


def sums(predicted):
    return predicted.group_by("case").agg(pl.col("probability").sum())["probability"].to_numpy()


@pytest.mark.parametrize("name", MODELS)
def test_gaps_text_uneven_sets_and_an_unseen_option_survive_saving(name, choices, tmp_path):
    gaps = pl.int_range(pl.len()) % 11 > 0
    rough = choices.with_columns(pl.when(gaps).then(pl.col("fare")), pl.when(pl.col("age") > 22).then(pl.col("seat")))
    model = choice.fit(rough, model=name, settings=QUICK.get(name))
    model.save(tmp_path / "model")
    new = rough.drop("chosen").with_columns(
        pl.col("option").replace("Cedar", "Elm"), pl.col("seat").replace("first", "bed")
    )
    predicted = choice.load(tmp_path / "model").predict(new)
    assert_frame_equal(predicted, model.predict(new))
    assert predicted["case", "option"].equals(new["case", "option"])
    np.testing.assert_allclose(sums(predicted), 1)
    assert 0.05 < predicted.filter(option="Elm")["probability"].mean() < 0.5
    # A case's answer does not depend on which others are in the file.
    assert_frame_equal(model.predict(new.filter(case="7")), predicted.filter(case="7"))


@pytest.mark.parametrize("name", MODELS)
def test_bookings_give_every_label_a_probability(name, bookings):
    model = choice.fit(bookings.head(400), model=name, target="hub", settings=QUICK.get(name))
    test = bookings.tail(200)
    predicted = model.predict(test.drop("hub"))
    assert predicted["case"].head(4).to_list() == ["1", "1", "1", "2"]
    best = predicted.group_by("case", maintain_order=True).agg(pl.col("option").get(pl.col("probability").arg_max()))
    right, commonest = (best["option"] == test["hub"]).mean(), (test["hub"] == "Birch").mean()
    assert right == commonest if name == "constant" else right > commonest + 0.1


def test_the_default_is_near_the_truth(default_model):
    new = simulated.choices(1_000, seed=12)
    assert (
        np.abs(default_model.predict(new)["probability"].to_numpy() - simulated.true_probabilities(new)).mean() < 0.035
    )


@pytest.fixture(scope="module")
def tempted(choices):
    """Fitted where a middling fare, a dear rival or a long trip often seems to attract."""
    lure = (
        np.sin(choices["fare"] / 60)
        + choices["total_min"] / 200 * (choices["seat"] == "first")
        - choices["wait_min"] / 60
    )
    rows = choices.with_columns(lure=lure + np.random.default_rng(0).gumbel(size=choices.height) / 2)
    rows = rows.with_columns(chosen=pl.col("lure") == pl.col("lure").max().over("case")).drop("lure")
    return choice.fit(rows, settings={"folds": 3})


@given(
    option=st.sampled_from(["Birch", "Cedar", "Dunmore", "Elm"]),
    column=st.sampled_from(["fare", "total_min", "wait_min", "transfer_min"]),
    rise=st.floats(0.1, 2_000),
    scale=st.floats(0.2, 3),
)
def test_raising_a_fare_or_time_never_raises_the_share(tempted, default_model, choices, option, column, rise, scale):
    offers = choices.head(150).with_columns(pl.col(column) * scale)
    offers = offers.with_columns(pl.col("option").replace("Cedar", "Elm")) if option == "Elm" else offers
    own = offers["option"] == option
    for model in (tempted, default_model):
        before, after = (
            model.predict(rows)["probability"] for rows in (offers, offers.with_columns(pl.col(column) + rise * own))
        )
        assert (after - before).filter(own).max() <= 1e-9


def test_the_order_of_rows_changes_nothing(choices):
    shuffled = choices.sample(fraction=1, shuffle=True, seed=0)
    one, other = (
        choice.fit(rows, settings=QUICK["default"]).predict(rows).sort("case", "option") for rows in (choices, shuffled)
    )
    assert_frame_equal(one, other)


@pytest.mark.parametrize("name", ["default", "logit", "constant"])
def test_an_unavailable_option_gets_exactly_nothing(name):
    alike = pl.DataFrame({"case": np.repeat(range(60), 3), "option": ["air", "rail", "coach"] * 60, "fare": 50})
    alike = alike.with_columns(chosen=pl.int_range(pl.len()) % 3 == pl.col("case") % 3)
    offers = b"case,option,available,fare\n1,air,1,50\n1,rail,1,50\n1,coach,1,50\n2,air,0,\n2,rail,1,50\n2,coach,1,50\n"
    probability = choice.fit(alike, model=name).predict(offers)["probability"]
    np.testing.assert_allclose(probability, [1 / 3] * 3 + [0, 1 / 2, 1 / 2], atol=0.01)
    assert probability[3] == 0


def test_options_that_each_have_their_own_name(choices):
    unlabelled = choices.with_columns(option=pl.concat_str("case", "option"))
    model = choice.fit(unlabelled.filter(pl.col("case").cast(int) > 200), settings=QUICK["default"])
    test = unlabelled.filter(pl.col("case").cast(int) <= 200)
    assert (
        np.corrcoef(model.predict(test)["probability"], simulated.true_probabilities(choices.head(test.height)))[0, 1]
        > 0.9
    )


def test_misleading_columns_are_left_out_with_a_message(choices, caplog):
    rows = choices.head(250).with_columns(
        booked=pl.col("option").filter(pl.col("chosen") == 1).first().over("case"),
        km=pl.col("option").str.len_chars(),
        total_h=(pl.col("total_min") / 60).round(3),
    )
    assert not {"booked", "km", "total_h"} & set(choice.fit(rows).about.inputs)
    assert "total_h is not used: it repeats total_min" in caplog.text


def test_holidays_become_an_input():
    days = [date(2025, 10, 1), date(2025, 10, 15)]  # Both Wednesdays; the first is China's National Day.
    rows = pl.DataFrame({"date": days * 20, "hub": ["Birch", "Cedar"] * 20})
    model = choice.fit(rows, model="logit", target="hub", holidays="CN")
    assert model.predict(pl.DataFrame({"date": [date(2025, 5, 1)]})).filter(option="Birch")["probability"][0] > 0.99


def test_the_forest_has_the_published_settings_and_searches_on_request(bookings, monkeypatch):
    paper = MODELS["forest"].settings
    assert paper.options == {"trees": 100, "inputs_per_split": None, "min_split": 8, "max_depth": None}
    monkeypatch.setattr(type(paper), "grid", {"trees": (5,), "max_depth": (1, 5)})
    model = choice.fit(bookings.head(300), model="forest", target="hub", settings={"search": True})
    assert model.about.settings["max_depth"] == 5
    assert model.predictor.fitted.tree_sizes().shape == (5,)


@pytest.mark.parametrize(
    ("column", "role"),
    [
        *((name, "fare") for name in ("fare", "TotalCost", "price_yuan", "总票价", "TRAIN_CO")),
        *((name, "time") for name in ("in_vehicle_min", "Travel Time", "time_h", "wait", "换乘间隔时长", "总行程时间")),
        *(
            (name, None)
            for name in ("departure_hour", "arrival_time", "首程出发时段", "on_time_share", "frequency", "income")
        ),
    ],
)
def test_fares_and_times_are_known_by_name(column, role):
    assert (roles.is_fare(column), roles.is_time(column)) == (role == "fare", role == "time")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"case,option,chosen\n1,a,1\n", {}, "at least two cases"),
        (b"case,option,chosen\n1,a,0\n1,b,0\n", {}, "no usable rows"),
        (b"city,age\nBirch,30\nCedar,31\n", {}, "--target"),
        (b"city,age\nBirch,30\nBirch,31\n", {"target": "city"}, "two or more options"),
        (b"city,age\nBirch,30\nCedar,31\n", {"target": "case"}, "--target must name"),
        (b"city,age\nBirch,30\nCedar,31\n", {"target": "city", "settings": {"inputs": "aeg"}}, "Choose from: age"),
        (b"city,age\nBirch,\nCedar,\n", {"target": "city", "model": "forest"}, "no column that varies"),
    ],
)
def test_bad_input_gets_a_message(content, options, message):
    with pytest.raises(InputError, match=message):
        choice.fit(content, **options)


@pytest.mark.parametrize("name", MODELS)
def test_the_smallest_table_fits(name):
    rows = b"case,option,chosen,fare\n1,a,1,5\n1,b,0,9\n2,a,0,8\n2,b,1,4\n"
    np.testing.assert_allclose(sums(choice.fit(rows, model=name).predict(rows)), 1)


def test_command_line(cli, choices, tmp_path):
    choices.write_csv(file := tmp_path / "choices.csv")
    fitted = cli("choice", "fit", file, "--model", "logit", "-o", tmp_path / "m", "--tables", tmp_path / "estimates")
    assert "An hour of total_min is worth" in fitted.stderr
    assert pl.read_csv(tmp_path / "estimates" / "elasticities.csv").height == 4 * 3 * 3
    predicted = pl.read_csv(io.StringIO(cli("choice", "predict", tmp_path / "m", file).stdout))
    assert predicted.columns == ["case", "option", "probability", "simulated"]
    assert predicted.filter(option="Birch")["probability"].sum() == pytest.approx(
        choices.filter(option="Birch")["chosen"].sum(), abs=0.1
    )
    shares = pl.read_csv(io.StringIO(cli("choice", "whatif", tmp_path / "m", file, "--remove", "Cedar").stdout))
    assert shares.filter(hub="Cedar")["after_share"].item() == 0
