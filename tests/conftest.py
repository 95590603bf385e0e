import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real public records, which their licences keep out of this repository."""
    folder = Path(os.environ.get("RAILCAST_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real records are absent: set RAILCAST_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Runs `railcast WORDS` in this process and checks its exit code. The result has `stdout` and `stderr`."""
    from click.testing import CliRunner

    from railcast.cli.main import program

    def run(*words, code=0):
        result = CliRunner().invoke(program(), [str(word) for word in words], catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("no Chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A browser tab. The test fails on a script error, a dialog, or a request that leaves this machine."""
    tab, faults = browser.new_page(viewport={"width": 1200, "height": 900}), []
    tab.set_default_timeout(120_000)
    local = ("file:", "data:", "blob:", "http://127.0.0.1", "http://localhost")
    tab.route(lambda url: not url.startswith(local), lambda route: (faults.append(route.request.url), route.abort()))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    yield tab
    tab.close()
    assert not faults


@pytest.fixture
def open_report(page, tmp_path):
    """Shows a Report, or an HTML file, in the browser and checks that every chart was drawn."""

    def show(report, lang="en"):
        path = report
        if not isinstance(report, Path):
            report.save(path := tmp_path / "report.html", lang)
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-drawn]")
        assert page.locator(".chart > svg").count() == page.locator(".chart").count()
        return page

    return show
