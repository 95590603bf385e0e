import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from railcast import InputError, occupancy
from railcast.simulation.occupancy import timetable_records, train_days

LAYOUT = {
    "key": "train",
    "attributes": ["origin", "destination", "departure", "stops"],
    "outcome": "load_factor",
    "by": "class",
    "weight": "days",
    "order": "version",
    "totals": {"seats": "sum", "passengers": "sum", "load_factor": "passengers/seats"},
}
# The shape of the paper's example. Its table is lost from the published text, so the figures are ours.
FOUR = b"""train,class,version,origin,destination,departure,stops,days,seats,passengers,load_factor
Z1,conventional,1,A,B,19:00,5,30,30000,27000,90
Z1,conventional,2,A,B,19:00,5,10,10000,5000,50
Z1,conventional,3,A,B,19:20,6,20,20000,10000,50
Z1,conventional,4,A,B,19:21,6,60,60000,54000,90
"""


def departures(done):
    return dict(done.thresholds.filter(attribute="departure").select("class", "threshold").rows())


def test_the_papers_four_records_become_two():
    done = occupancy.consolidate(FOUR, preset="china-railway", **LAYOUT)
    assert done.records.select("departure", "stops", "days", "passengers", "load_factor").rows() == [
        ("19:00", 5, 40, 32000, 80),
        ("19:21", 6, 80, 64000, 80),
    ]
    assert done.map.select("source_row", "record").rows() == [(2, 1), (3, 1), (4, 2), (5, 2)]


def test_a_multiple_unit_merges_whatever_its_stops_but_never_another_route():
    emu = FOUR.replace(b"Z1,conventional", b"G1,fast")
    assert occupancy.consolidate(emu, preset="china-railway", **LAYOUT).records.height == 1
    assert occupancy.consolidate(emu.replace(b"1,A,B", b"1,A,C"), preset="china-railway", **LAYOUT).records.height == 2


def test_thin_data_says_so_and_merges_only_equal_records():
    done = occupancy.consolidate(FOUR, **LAYOUT)
    assert done.records["departure"].to_list() == ["19:00", "19:20", "19:21"]
    assert "too thin" in done.report().findings[1]


def test_given_thresholds_and_mean_attributes():
    done = occupancy.consolidate(
        FOUR, thresholds={"departure": 0, "conventional.departure": 30, "stops": "any"}, keep="mean", **LAYOUT
    )
    assert done.records["departure"].to_list() == ["19:13:50"]  # (20 * 20 + 60 * 21) / 120 minutes past


def test_planted_thresholds_are_recovered():
    found = [departures(occupancy.consolidate(timetable_records(seed=seed), **LAYOUT)) for seed in range(10)]
    assert sum(limits == {"emu": 30, "conventional": 60} for limits in found) >= 7
    assert all(limits["emu"] <= 30 and limits["conventional"] <= 60 for limits in found)


def test_with_no_planted_effect_about_one_search_in_five_finds_a_false_threshold():
    # Six tests at 5% against one shared first bin: between 5% and 1 - 0.95 ** 6 = 26%.
    records = timetable_records(12_000, planted=None).with_columns((pl.int_range(pl.len()) % 60).alias("class"))
    bases = occupancy.consolidate(records, **LAYOUT).thresholds.filter(attribute="departure")["threshold_basis"]
    assert 0.05 < (bases != "tested").mean() < 0.33


def test_train_days_need_no_options_and_keep_every_total():
    days = train_days(100, seed=1)
    done = occupancy.consolidate(days)
    assert departures(done) == {"emu": 30, "conventional": 60}
    assert done.records.select(pl.col("days", "seats").sum()).row(0) == (days.height, days["capacity"].sum())
    assert done.records["seats"].dot(done.records["load_factor"]) == pytest.approx(
        days["capacity"].dot(days["load_factor"])
    )
    assert done.map["source_row"].to_list() == list(range(1, days.height + 1))
    assert done.map.group_by("record").len().sort("record")["len"].to_list() == done.records["days"].to_list()


def test_a_day_with_no_load_factor_counts_as_a_day_but_not_in_the_mean():
    text = "date,train,origin,destination,departure,stops,load_factor,meals\n"
    text += "2025-01-01,G1,A,B,23:55,3,40,1\n2025-01-02,G1,A,B,23:55,3,,2\n2025-01-03,G1,A,B,00:05,3,80,4\n"
    done = occupancy.consolidate(text.encode(), preset="china-railway", totals={"meals": "sum"})
    assert done.records.select("departure", "days", "load_factor", "meals").rows() == [("23:55", 3, 60, 7)]


@pytest.mark.parametrize(
    "layout", [LAYOUT, LAYOUT | {"order": None, "totals": LAYOUT["totals"] | {"version": "keep"}}, {}]
)
def test_row_order_makes_no_difference(layout):
    table = timetable_records(100) if layout else train_days(20, 300)
    first, second = (
        occupancy.consolidate(rows, **layout) for rows in (table, table.sample(fraction=1, shuffle=True, seed=1))
    )
    assert first.records.equals(second.records)
    assert first.limits.tables["bins"].equals(second.limits.tables["bins"])


def test_any_table_with_its_own_names_and_kinds():
    shops = pl.DataFrame(
        {
            "shop": ["a"] * 3,
            "opens": ["08:00", "08:05", "08:05"],
            "price": [1.0, 1.1, 2.0],
            "change": [5, 6, 7],
            "note": list("xyz"),
        }
    )
    done = occupancy.consolidate(
        shops,
        key="shop",
        attributes=["opens", "price"],
        totals={"change": "sum"},
        thresholds={"opens": 10, "price": 0.5},
    )
    assert done.records["change"].to_list() == [11, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"totals": {"seats": "sum"}}, "say how to total passengers"),
        ({"totals": {"seats": "add"}}, "cannot be totalled by 'add'"),
        ({"totals": LAYOUT["totals"] | {"load_factor": "seats/passengers"}}, "is not seats over passengers"),
        ({"attributes": {"departure": "soon"}}, "cannot be 'soon'"),
        ({"attributes": ["platform"]}, "needs the columns platform"),
        ({"attributes": ["train"]}, "two roles"),
        ({"outcome": None}, "needs an outcome"),
        ({"thresholds": {"departure": -1}}, "0 or more"),
        ({"thresholds": {"origin": 1}}, "no threshold 'origin'"),
        ({"preset": "mars"}, "no preset"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        occupancy.consolidate(FOUR, **(LAYOUT | options))


def test_the_estimator_applies_what_it_found_to_another_table():
    estimator = clone(occupancy.Consolidator(**LAYOUT))
    with pytest.raises(NotFittedError):
        estimator.transform(FOUR)
    assert estimator.fit(timetable_records(seed=1)).transform(FOUR).height == 2
    assert estimator.set_params(thresholds={"departure": 0}).fit_transform(FOUR).height == 3


def test_the_real_file_has_too_few_retimings(real):
    done = occupancy.consolidate(real)
    assert set(done.thresholds.filter(attribute="departure")["threshold_basis"]) == {"thin"}
    assert done.records["days"].sum() == 23_748


def test_the_page_shows_the_evidence(open_report):
    page = open_report(occupancy.consolidate(timetable_records(), **LAYOUT).report(), "zh")
    assert page.locator(".chart").count() == 2
    assert "方差分析" in page.inner_text("body")
