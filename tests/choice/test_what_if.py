import polars as pl
import pytest

from railcast import InputError, choice
from railcast.simulation import choice as simulated


def at(option, amount):
    return pl.when(option=option).then(amount).otherwise(0)


def true_shares(rows):
    hub = pl.coalesce("^new$", "option") if "new" in rows.columns else "option"
    chances = rows.with_columns(chance=simulated.true_probabilities(rows) / rows["case"].n_unique())
    return dict(chances.group_by(hub=hub).agg(pl.col("chance").sum()).rows())


SCENARIOS = [
    ({"changes": "Dunmore:fare=-20%"}, lambda rows: rows.with_columns(pl.col("fare") * (1 - at("Dunmore", 0.2)))),
    ({"changes": "Birch:total_min=+45"}, lambda rows: rows.with_columns(pl.col("total_min") + at("Birch", 45))),
    (
        {"changes": "Cedar:transfer_min=-20"},
        lambda rows: rows.with_columns(pl.col("transfer_min", "total_min") - at("Cedar", 20)),
    ),
    ({"remove": "Dunmore"}, lambda rows: rows.filter(pl.col("option") != "Dunmore")),
    (
        {"add": {"Elm": "Dunmore"}, "changes": "Elm:fare=600"},
        lambda rows: pl.concat(
            [rows, rows.filter(option="Dunmore").with_columns(new=pl.lit("Elm"), fare=600)], how="diagonal_relaxed"
        ).sort("case"),
    ),
]


@pytest.mark.parametrize(("question", "changed"), SCENARIOS)
def test_the_change_is_within_two_points_of_the_truth(default_model, many_choices, question, changed):
    before, after = true_shares(many_choices), true_shares(changed(many_choices))
    for model in (default_model, choice.fit(many_choices, model="logit")):
        shares = choice.whatif(model, many_choices, **question)["shares"]
        truth = [after.get(hub, 0) - before.get(hub, 0) for hub in shares["hub"]]
        assert max(map(abs, truth)) > 0.04
        assert shares["change_share"].to_list() == pytest.approx(truth, abs=0.02)
        assert shares["after_share"].sum() == pytest.approx(1)
        assert (shares["change_p10_share"] < shares["change_p90_share"]).all()


def test_the_logits_intervals_hold():
    held = []
    for seed in range(40):
        rows = simulated.choices(500, seed).filter(purpose="leisure")
        question, changed = SCENARIOS[0]
        row = choice.whatif(choice.fit(rows, model="logit"), rows, **question)["shares"].filter(hub="Dunmore")
        truth = true_shares(changed(rows))["Dunmore"] - true_shares(rows)["Dunmore"]
        held.append(row["change_p10_share"].item() <= truth <= row["change_p90_share"].item())
    assert 0.65 <= sum(held) / len(held) <= 0.95


def test_a_second_table_is_the_same_as_the_change_written_out(default_model, choices):
    question, changed = SCENARIOS[2]
    one, other = (choice.whatif(default_model, choices, **way) for way in (question, {"after": changed(choices)}))
    assert one["shares"].equals(other["shares"])


def test_options_add_up_to_their_hub(default_model, choices):
    rows = choices.with_columns(hub=pl.when(option="Birch").then(pl.lit("south")).otherwise(pl.lit("north")))
    by_hub = choice.whatif(default_model, rows, "north:fare=+10%")["shares"]
    by_option = choice.whatif(default_model, choices, ["Cedar:fare=+10%", "Dunmore:fare=110%"])["shares"]
    assert by_hub["hub"].to_list() == ["south", "north"]
    assert by_hub["after_share"][0] == pytest.approx(by_option["after_share"][0])


def test_it_says_when_it_extrapolates_or_strands_travellers(default_model, choices):
    assert "outside the range" in repr(choice.whatif(default_model, choices, "Birch:fare=9000"))
    assert "left with no option" in repr(choice.whatif(default_model, choices, remove=["Birch", "Cedar"]))


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({}, "Say what changes"),
        ({"changes": "Birch cheaper"}, "Write a change as"),
        ({"changes": "Brich:fare=-5"}, "no option 'Brich'"),
        ({"changes": "Birch:fair=-5"}, "'fair' is not an input"),
        ({"changes": "Birch:fare=nan"}, "cannot be changed by"),
        ({"changes": "seat=frist"}, "knows no seat"),
        ({"add": {"Birch": "Cedar"}}, "already an option"),
        ({"remove": ["Birch", "Cedar", "Dunmore"]}, "No option is left"),
    ],
)
def test_a_bad_question_gets_a_message(default_model, choices, question, message):
    with pytest.raises(InputError, match=message):
        choice.whatif(default_model, choices, **question)


def test_a_model_of_bookings_is_refused(bookings):
    with pytest.raises(InputError, match="fitted on bookings"):
        choice.whatif(choice.fit(bookings, model="logit", target="hub"), bookings, "fare=-5")


def test_the_page_draws(default_model, choices, open_report):
    page = open_report(choice.whatif(default_model, choices, add={"<b>Elm": "Cedar"}), "zh")
    assert "<b>Elm 的份额由 0.0% 变为" in page.inner_text("body")
