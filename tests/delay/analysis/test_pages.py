import re
import zipfile

import polars as pl

from railcast import delay

SCRIPT, FORMULA = "</script><script>alert(1)</script>", "=1+1"
AWKWARD = f"""
{FORMULA} {SCRIPT} - 10:00+9 <img/src=x/onerror=alert(1)>
{FORMULA} {FORMULA} 10:30+12 10:32+12
{FORMULA} 郴州西 11:00+20 -
"""


def test_the_findings_fill_the_first_screen_and_the_page_prints(line, open_report):
    page = open_report(delay.report(line, between=("长沙南", "韶关")))
    findings = page.locator(".findings li")
    assert findings.count() in (3, 4)
    assert findings.last.bounding_box()["y"] < 600
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 718, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= 718
    assert page.pdf().startswith(b"%PDF")


def test_the_chinese_page_has_no_english_left(line, open_report):
    page = open_report(delay.report(line.frame.drop("cause")), "zh")
    words = page.inner_text("main") + " ".join(page.locator(".chart svg text").all_text_contents())
    assert "郴州西" in words
    assert set(re.findall(r"[a-z]{3,}", words)) <= {"tables"}


def test_awkward_names_stay_text_in_pages(records, open_report):
    for made in (delay.report(records(AWKWARD)), delay.graph(records(AWKWARD))):
        page = open_report(made)
        assert SCRIPT in page.text_content("body > main")
        assert FORMULA in page.locator(".chart svg text").all_text_contents()


def test_awkward_names_stay_text_in_spreadsheets(cli, records, tmp_path):
    records(AWKWARD).write_parquet(runs := tmp_path / "runs.parquet")
    cli("delay", "report", runs, "-o", tmp_path / "all.xlsx", "--tables", tmp_path / "tables", "--threshold", 10)
    with zipfile.ZipFile(tmp_path / "all.xlsx") as book:
        assert not any(b"<f>" in book.read(name) for name in book.namelist())
    assert FORMULA in pl.read_excel(tmp_path / "all.xlsx", sheet_name="punctuality_by_station")["station"]
    assert f"\n'{FORMULA}," in (tmp_path / "tables" / "punctuality_by_station.csv").read_text(encoding="utf-8")


def test_hundreds_of_stations_still_give_a_readable_page(records, open_report):
    calls = [
        f"{n // 40} S{n} {6 + n % 40 // 4:02}:{n % 4 * 15:02}+{n % 7} {6 + n % 40 // 4:02}:{n % 4 * 15 + 2:02}+{n % 5}"
        for n in range(600)
    ]
    report = delay.report(records("\n".join(calls)))
    page = open_report(report)
    assert report["punctuality_by_station"].height == 600
    assert max(chart.bounding_box()["height"] for chart in page.locator(".chart").all()) < 500
    assert max(table.locator("tbody tr").count() for table in page.locator("main table").all()) <= 20


def test_hover_names_the_train(records, open_report):
    page = open_report(delay.graph(records("G7 A - 10:00+20\nG7 B 11:00+20 -")))
    page.locator(".chart").scroll_into_view_if_needed()
    box = page.locator(".mark-rule.role-mark line").last.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    assert "G7" in page.wait_for_selector("#vg-tooltip-element.visible").inner_text()
