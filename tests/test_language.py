import ast
import pickle
import tomllib
from pathlib import Path
from string import Formatter

import pytest

import railcast
from railcast.errors import InputError
from railcast.language import Text, catalogue, say

SOURCE = Path(railcast.__file__).parent
SPEAKERS = {"Text", "notify", "note", "error"}
SPEAKERS |= {"InputError", "ModelError", "SetupError", "RailcastError", "DatabaseError", "FeedError"}


def templates(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if (
            isinstance(node, ast.Call)
            and node.args
            and getattr(node.func, "id", getattr(node.func, "attr", "")) in SPEAKERS
        ):
            first = node.args[0]
            assert not isinstance(first, ast.JoinedStr), f"{path}:{node.lineno} puts values into a template"
            if isinstance(first, ast.Constant):
                yield first.value


def fields(template):
    return {name for _, name, _, _ in Formatter().parse(template) if name}


@pytest.mark.parametrize("package", sorted({path.relative_to(SOURCE).parts[0] for path in SOURCE.rglob("*.py")}))
def test_every_sentence_has_its_chinese(package):
    chinese, place = catalogue("zh")["text"], SOURCE / package
    used = {template for path in ([place] if place.is_file() else place.rglob("*.py")) for template in templates(path)}
    assert sorted(used - set(chinese)) == []
    assert [template for template in used if fields(template) != fields(chinese[template])] == []


def test_users_words_are_neither_translated_nor_formatted():
    assert say(Text("Wrote {path}.", path="yes {x}"), "zh") == "已写入 yes {x}。"
    assert say("yes", "zh") == "yes"


def test_a_models_name_is_translated_unless_it_is_an_abbreviation():
    fitted = "Fitted the {model} model on {rows:,} rows."
    assert say(Text(fitted, model="forest", rows=5), "zh") == "已用 5 行数据训练随机森林模型。"
    assert say(Text(fitted, model="xdeepfm", rows=5), "zh") == "已用 5 行数据训练xdeepfm模型。"


def test_an_error_from_a_cluster_worker_can_still_be_said_in_chinese():
    error = pickle.loads(pickle.dumps(InputError("No file found at {path}.", path="{a}.csv")))
    assert str(error) == "No file found at {a}.csv."
    assert say(error.text, "zh") == "找不到文件：{a}.csv。"


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_no_two_catalogues_disagree(lang):
    merged = catalogue(lang)
    for file in (SOURCE / "locale" / lang).iterdir():
        own = tomllib.loads(file.read_text(encoding="utf-8"))
        for part in ("text", "columns"):
            assert {key: said for key, said in own.get(part, {}).items() if merged[part][key] != said} == {}
