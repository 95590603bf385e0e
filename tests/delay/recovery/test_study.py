import re
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from railcast import delay
from railcast.delay.recovery.experiments import partial_correlations
from railcast.errors import InputError
from railcast.simulation.line import high_speed_line

QUICK = {"trees": 15, "repeats": 2, "repeat_trees": 2, "most_trees": 20, "routes": 1, "route_cases": 20}
TEST_FROM = date(2025, 3, 9)


@pytest.fixture(scope="module")
def runs():
    return high_speed_line(11, seed=5)


@pytest.fixture(scope="module")
def report(runs):
    return delay.study(runs, test_from=TEST_FROM, settings=QUICK | {"default.cases": 3000})


@pytest.fixture(scope="module")
def ready():
    """Trains regain the smaller of their delay and their buffer, which a forest can learn and a plane cannot."""
    rng = np.random.default_rng(0)
    cases = pl.DataFrame(
        {"PD": rng.integers(5, 25, 400), "TD": rng.integers(0, 8, 400), "RB": rng.integers(0, 20, 400)}
    )
    return cases.with_columns(ZC=rng.integers(0, 2, 400), RT=pl.min_horizontal("PD", pl.col("TD") + pl.col("RB")))


def mae(report, protocol, model):
    return report["scores"].filter(protocol=protocol, model=model)["mae"].item()


def test_every_model_is_scored_on_the_same_cases_of_each_protocol(report):
    for scores in report["scores"].partition_by("protocol"):
        assert scores["model"].to_list() == ["default", "forest", "svr", "linear", "no recovery"]
        assert scores["cases"].n_unique() == 1
    tested = report["cases"].filter("test", protocol="honest")
    assert mae(report, "honest", "no recovery") == pytest.approx(tested["RT"].abs().mean())


def test_the_protocols_split_as_they_say(report):
    paper, honest = (report["cases"].filter(protocol=name) for name in ("paper", "honest"))
    assert paper.height == honest.filter(~pl.col("grew")).height < honest.height
    assert paper["test"].mean() == pytest.approx(0.3, abs=0.02)
    assert (honest["test"] == (honest["date"] >= TEST_FROM)).all()


def test_leaving_out_trains_that_lost_time_again_flatters_the_forest(report):
    assert 2 * mae(report, "paper", "forest") < mae(report, "honest", "forest")
    assert mae(report, "honest", "default") < mae(report, "honest", "no recovery")


def test_each_direction_has_its_own_model(report):
    forecasts = report["forecasts"].filter(protocol="honest")
    assert set(forecasts["fitted_on"]) == {"武汉 → 广州南", "广州南 → 武汉"}
    assert (forecasts["fitted_on"] == forecasts["route"]).all()


def test_honest_forecasts_do_not_change_with_what_happened_later(runs, report):
    later = (
        pl.when(pl.col("date") > TEST_FROM).then(pl.duration(minutes=pl.col("seq"))).otherwise(pl.duration(minutes=0))
    )
    changed = runs.with_columns(pl.col("actual_arrival", "actual_departure") + later)
    again = delay.study(changed, test_from=TEST_FROM, settings=QUICK | {"default.cases": 3000})
    first_day = [each["forecasts"].filter(protocol="honest", date=TEST_FROM) for each in (report, again)]
    assert first_day[0].height
    assert_frame_equal(*(part.sort("model", "train") for part in first_day), abs_tol=0.02)


def test_the_chinese_page_draws_every_study(report, open_report):
    page = open_report(report, "zh")
    words = page.inner_text("main") + " ".join(page.locator(".chart svg text").all_text_contents())
    for title in (
        "各区间晚点恢复率",
        "各站晚点恢复率",
        "散点矩阵",
        "偏相关系数",
        "误差与森林规模",
        "变量重要度",
        "测试集残差",
    ):
        assert title in words
    assert set(re.findall(r"[a-z]{3,}", words)) <= {"default", "forest", "svr", "linear", "tables"}


def test_a_ready_table_needs_no_records(cli, ready, tmp_path):
    ready.write_csv(tmp_path / "cases.csv")
    words = [word for name, value in QUICK.items() for word in ("--set", f"{name}={value}")]
    cli(
        "delay", "study", tmp_path / "cases.csv", *words, "-o", tmp_path / "study.html", "--tables", tmp_path / "tables"
    )
    scores = dict(
        pl.read_csv(tmp_path / "tables" / "scores.csv").filter(protocol="paper").select("model", "mae").rows()
    )
    assert max(scores["forest"], scores["boosted"], scores["svr"]) < scores["linear"] < scores["no recovery"]
    importance = pl.read_csv(tmp_path / "tables" / "importance.csv").sort("importance_share")
    assert importance["variable"][0] == "ZC"


def test_partial_correlation_matches_the_three_variable_formula(ready):
    cases = ready.with_columns(pl.col("PD", "RB", "RT").cast(float), TD=0.0, ZC=0.0)
    r = np.corrcoef(cases.select("PD", "RT", "RB").to_numpy().T)
    expected = (r[0, 1] - r[0, 2] * r[1, 2]) / np.sqrt((1 - r[0, 2] ** 2) * (1 - r[1, 2] ** 2))
    assert partial_correlations(cases)["RT"].to_list()[:2] == [pytest.approx(expected), None]


def test_mistakes_are_named(runs, ready):
    mistakes = [
        (ready.head(5), {}, "needs 10 trains"),
        (ready.drop("RB"), {}, "needs the columns RB"),
        (ready, {"between": ("A", "B")}, "need running records"),
        (ready, {"test_from": "2025-01-01"}, "needs a date"),
        (runs, {"settings": {"late_min": 900}}, "have 0 in all"),
        (runs, {"settings": {"default.tress": 1}}, "no setting 'default.tress'"),
        (runs, {"between": ("武汉", "北京")}, "no station '北京'"),
    ]
    for source, options, message in mistakes:
        with pytest.raises(InputError, match=message):
            delay.study(source, **options)
