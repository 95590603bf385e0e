from datetime import date

import polars as pl
import pytest

from railcast.language import Text
from railcast.report import Report, Section, View, charts, comparison
from railcast.report.drawing import save_picture

NAMES = ["</script><script>alert(1)</script>", "=1+1", "郴州西"]
TABLE = pl.DataFrame({"station": NAMES, "date": date(2024, 3, 5), "mae": [1.234, 2, None], "coverage_80": 0.815})


@pytest.fixture
def report():
    section = Section(
        Text("Settings"), NAMES, [charts.bars(TABLE, "station", "mae", NAMES[0])], [View("scores", rows=2)]
    )
    return Report(NAMES[0], NAMES, [section], {"scores": TABLE}, settings={"file": NAMES[0]}, simulated=True)


def test_users_text_stays_text(open_report, report):
    page = open_report(report)
    assert page.locator(".findings li").all_inner_texts() == NAMES
    assert page.locator("tbody tr").first.locator("td").all_inner_texts() == [NAMES[0], "2024-03-05", "1.23", "81.5%"]
    assert "郴州西" in page.locator(".chart").text_content()
    assert "The first 2 of 3 rows" in page.inner_text("main")


def test_chinese_reaches_headings_axes_and_the_simulated_label(open_report, report):
    page = open_report(report, "zh")
    assert page.locator("thead th").first.inner_text() == "车站"
    assert "平均绝对误差" in page.locator(".chart").text_content()
    assert "模拟数据" in page.inner_text("header")


def test_saved_tables_are_whole_and_labelled(report, tmp_path):
    report.save_tables(tmp_path)
    saved = pl.read_csv(tmp_path / "scores.csv")
    assert saved["simulated"].to_list() == [True] * 3
    assert pl.read_csv(tmp_path / "settings.csv").rows() == [("file", NAMES[0])]


def test_a_picture_holds_its_labels(tmp_path):
    save_picture(charts.bars(TABLE, "station", "coverage_80", "Title"), tmp_path / "chart.svg")
    assert "郴州西" in (tmp_path / "chart.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("mae", "words"), [(1.5, "25% less than"), (2.5, "does not beat")])
def test_the_verdict_stands_beside_the_best_baseline(mae, words):
    scores = pl.DataFrame({"model": ["default", "a", "b"], "mae": [mae, 3, 2], "coverage_80": 0.6})
    findings, _ = comparison.verdict(scores, ["a", "b"], "min")
    assert words in findings[0]
    assert "too narrow" in findings[1]
