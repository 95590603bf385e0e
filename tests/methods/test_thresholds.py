import numpy as np
import polars as pl

from railcast.methods.consolidation import Attribute
from railcast.methods.thresholds import Settings, check_control, find_threshold, successive_pairs

CLOCK, COUNT = Attribute("at", "clock"), Attribute("at", "count")


def pairs(effect, changes=None, *, noise=2.0, tide=0.0, unchanged=300, seed=1):
    """Pairs whose outcome moves by `effect(change)`, beside unchanged ones."""
    rng = np.random.default_rng(seed)
    change = np.r_[np.tile(np.arange(1, 150), 6) if changes is None else changes, np.zeros(unchanged)]
    before = rng.normal(70, 10, len(change))
    after = before + tide + np.where(change != 0, effect(change), 0) + rng.normal(0, noise, len(change))
    frame = pl.DataFrame({"change": change, "before": before, "after": after})
    return frame.with_columns(attribute=pl.when(pl.col("change") != 0).then(pl.lit("at")))


def found(frame, attribute=CLOCK):
    finding = find_threshold(frame, attribute, Settings())
    return finding.threshold, finding.basis


def test_a_step_is_found_whichever_way_the_outcome_moves():
    assert found(pairs(lambda change: 10 * (change >= 60) * (-1) ** change)) == (60, "differs")


def test_correlation_in_the_first_bin_makes_every_change_matter():
    assert found(pairs(lambda change: change)) == (0, "correlated")


def test_an_effect_that_all_changes_share_shows_against_the_control():
    assert found(pairs(lambda change: 10)) == (0, "control")


def test_with_no_effect_the_threshold_is_the_largest_change_tested():
    assert found(pairs(lambda change: 0)) == (149, "tested")


def test_few_or_noisy_pairs_are_thin_and_not_proof_of_no_effect():
    assert found(pairs(lambda change: 0, np.arange(1, 150, 5))) == (0, "thin")
    assert found(pairs(lambda change: 0, np.repeat([5, 45], 20), noise=40, unchanged=0)) == (0, "thin")


def test_an_empty_bin_below_an_effect_is_not_merged():
    assert found(pairs(lambda change: 10 * (change > 50), np.repeat([5, 15, 70], 50), seed=2)) == (20, "differs")


def test_what_moved_the_unchanged_units_is_reported_and_taken_off():
    frame = pairs(lambda change: 0, np.ones(200), tide=8)
    control = check_control(frame, Settings())
    assert control["p_value"] < 0.001 and control["effect_low"] < 8 < control["effect_high"]
    assert found(frame, COUNT) == (2, "tested")


def test_stops_gained_and_lost_do_not_cancel():
    assert found(pairs(lambda change: 3 * change, np.tile([1, -1], 40)), COUNT) == (0, "differs")


def test_only_a_change_of_one_attribute_makes_a_pair():
    records = pl.DataFrame(
        {"unit": list("aaaaab"), "at": [1435, 5, 5, 9, 9, 9], "stops": [3, 3, 3, 4, 2, 2], "load": range(6)}
    )
    result = successive_pairs(records, ["unit"], [CLOCK, Attribute("stops", "count")], "load")
    assert result.select("attribute", "change", "before", "after").rows() == [
        ("at", 10, 0, 1),
        (None, 0, 1, 2),
        ("stops", -2, 3, 4),
    ]
