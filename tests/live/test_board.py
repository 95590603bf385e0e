from datetime import datetime

import pytest

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=60_000)
ODD = "<img src=x onerror=alert(1)>/#%"


def cells(page, selector):
    return page.locator(selector).first.locator("td").all_inner_texts()


def test_a_dispatchers_morning(small, serving, page):
    with serving(small) as client:
        page.goto(str(client.base_url))
        expect(page.locator("#list a.train")).to_have_text(["10", "0700"])
        first = cells(page, "#list tbody tr")
        assert (first[:6], first[7]) == (["10", "Cedar", "+12", "Damson", "11:12 11:00", "+12"], "1 min ago")
        expect(page.locator("#detail tbody a")).to_have_text(["Alder", "Birch", "Cedar", "Damson"])

        # A correction comes in, and the order changes with no reload.
        small.clock.set(datetime(2025, 3, 3, 10, 46))
        late = {"date": "2025-03-03", "train": "0700", "seq": 1, "event": "departure", "time": "2025-03-03 10:45"}
        client.post("/v1/events", json=late)
        expect(page.locator("#list a.train")).to_have_text(["0700", "10"])
        expect(page.locator("#pulse")).to_have_text("Up to date")

        page.locator("#list").get_by_text("Cedar").first.click()
        expect(page.locator("#station a.train")).to_have_text(["10", "0700", "12"])
        page.locator("nav").get_by_text("Train graph").click()
        expect(page.locator("#drawing svg")).to_contain_text("Cedar")
        page.evaluate("location.hash = '#graph/10'")
        expect(page.locator("#drawing svg")).to_contain_text("Damson")
        page.locator("#drawing > div").evaluate("first => first.id = 'first'")
        expect(page.locator("#first")).to_have_count(0)  # It is drawn again by itself.

        small.clock.set(datetime(2025, 3, 3, 11, 45))
        expect(page.locator("#warnings")).to_contain_text("No train has reported for 60 minutes")
    expect(page.locator("#warnings")).to_contain_text("The service is not answering. What you see is from 11:45:00")
    expect(page.locator("#pulse")).to_have_text("Stale")


def test_in_chinese_behind_a_token_with_names_that_look_like_markup(open_service, small_table, serving, page):
    (service := open_service()).add_timetable(
        small_table.replace(b"0700", ODD.encode()).replace(b"Cedar", ODD.encode())
    )
    with serving(service, token=(token := "an-invented-test-token"), lang="zh") as client:
        page.set_extra_http_headers({"Authorization": f"Bearer {token}"})
        page.goto(str(client.base_url))
        expect(page.locator("#list th").first).to_have_text("车次")
        page.fill("#search", "<IMG")
        page.locator("#list a.train").get_by_text(ODD).click()
        expect(page.locator("#detail h2")).to_have_text(f"{ODD}Alder → {ODD}")
        page.fill("#search", "damson")
        expect(page.locator("#list a.train")).to_have_text(["10"])
        assert page.locator("main img").count() == 0
        page.get_by_text("API", exact=True).click()
        expect(page.get_by_role("heading", name="/v1/events")).to_be_visible()
