"""The manual's examples run. Each page's `sh` and `python` blocks run in order, in an empty folder."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def named(pages):
    return [pytest.param(page, id=page.relative_to(ROOT).as_posix()) for page in pages]


@pytest.fixture(scope="module")
def demo_files(cli, tmp_path_factory):
    """Many pages begin with the same demo, so each demo runs once and its files are copied."""
    made = {}

    def copy(job, folder):
        if job not in made:
            cli("demo", job, "-o", made.setdefault(job, tmp_path_factory.mktemp(job)))
        shutil.copytree(made[job], folder / "railcast-demo", dirs_exist_ok=True)

    return copy


@pytest.mark.parametrize("page", named(filter(blocks, PAGES)))
def test_the_examples_run(page, cli, demo_files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in filter(None, (shlex.split(text, comments=True) for text in code.replace("\\\n", " ").splitlines())):
            program, *words = line
            assert program == "railcast", "use a text block for commands that cannot run here"
            if words[0] == "demo" and len(words) <= 2:
                demo_files(words[1] if words[1:] else "delay", tmp_path)
            else:
                cli(*words)
            if "-o" in words:
                assert Path(words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("page", named(PAGES))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
