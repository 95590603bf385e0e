"""What every command does, whatever its job."""

import re
import subprocess
import sys

import pytest

from railcast.cli.main import program

RUNS = "date,train,station,planned_arrival,actual_arrival\n2025-05-05,7,A,10:00,10:01\n2025-05-05,7,B,10:10,10:09\n"
READERS = [
    *([job, "fit", "-o", "model"] for job in ("delay", "freight", "occupancy", "choice")),
    *([job, verb] for job in ("delay", "freight", "loadings", "occupancy", "choice") for verb in ("backtest", "study")),
    *(["loadings", "forecast"], ["delay", "report"], ["consolidate"], ["convert"], ["check"]),
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs.csv").write_text(RUNS)
    return tmp_path


def commands(group, words=()):
    for name, command in group.commands.items():
        yield (*words, name)
        yield from commands(command, (*words, name)) if hasattr(command, "commands") else ()


def test_every_command_has_help(cli):
    for words in commands(program()):
        assert " ".join(words) in cli(*words, "--help").stdout


@pytest.mark.parametrize("job", ["delay", "freight", "loadings", "occupancy", "choice"])
def test_a_job_loaded_alone_has_all_its_commands(cli, job):
    alone = subprocess.run([sys.executable, "-m", "railcast", job, "-h"], capture_output=True, check=True).stdout
    assert re.findall(r"^  (\w+)  ", alone.decode(), re.MULTILINE) == list(program().commands[job].commands)


def test_help_imports_nothing_heavy():
    script = "import sys, railcast.cli.main as m; m.program(); print(*{'numpy', 'polars', 'rich'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"


@pytest.mark.parametrize("words", [["--late", "nan"], ["--late", "soon"], ["--lang", "fr"]], ids=" ".join)
def test_a_bad_option_value_is_refused_by_name(cli, words):
    assert f"Invalid value for '{words[0]}'" in cli("delay", "predict", "a.model", "runs.csv", *words, code=2).stderr


@pytest.mark.parametrize("words", READERS, ids=" ".join)
@pytest.mark.parametrize("content", [None, "", "alpha,beta\n1,x\n"], ids=["absent", "empty", "another table"])
def test_an_unusable_file_is_named_in_either_language(cli, folder, words, content):
    if content is not None:
        (folder / "bad.csv").write_text(content)
    assert cli(*words, "bad.csv", code=2).stderr.startswith("Error: ")
    assert cli(*words, "bad.csv", "--lang", "zh", code=2).stderr.startswith("错误：")


@pytest.mark.parametrize(("source", "out"), [("runs.csv", "./runs.csv"), (".", "runs.csv"), ("*.csv", "more.csv")])
def test_an_output_never_replaces_or_joins_its_input(cli, folder, source, out):
    assert "would replace or join" in cli("convert", source, "-o", out, code=2).stderr
    assert [path.read_text() for path in folder.iterdir()] == [RUNS]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("train,seq,station,arrival,departure\nG1,1,A,,06:34", "This is a rail timetable table."),
        ("flight,origin,destination,departure,arrival\nQ1,A,B,08:20,10:30", "This is a flights table."),
        ("date,station,loadings,simulated\n2025-03-01,A,5,true\n2025-03-02,A,6,true", "This is a series table."),
        ("station,airport,transfer_min\nA,B,20", "This is a transfers table."),
        (
            "train,station,planned_arrival,actual_arrival,planned_departure\n7,A,10:00,10:01,10:02",
            "needs the columns date",
        ),
    ],
)
def test_check_knows_the_side_tables_without_hiding_a_missing_column(cli, folder, text, said):
    (folder / "table.csv").write_text(text)
    assert said in cli("check", "table.csv", code=0 if said.startswith("This") else 2).output


def test_check_says_what_a_file_is_and_what_is_wrong(cli, folder):
    (folder / "runs.csv").write_text(RUNS + "2025-05-05,7,C,10:20,10:05\n2025-05-05,7,D,soon,\n")
    said = cli("check", "runs.csv").stdout
    assert "This is a runs table." in said
    assert "3 rows used, 1 set aside" in said
    assert "holds 'soon', not a date and time (first rows: 5)" in said
    assert "1 calls were measured earlier than the event before, first train 7 on 2025-05-05 at C" in said


@pytest.mark.parametrize(
    ("path", "table"),
    [
        ("runs/cn_high_speed.csv.gz", "runs"),
        ("native/digitraffic/commuter_2016-04-23.json.gz", "runs"),
        ("native/cn_daily/20251031.csv", "runs"),
        ("trips/se_freight.csv.gz", "trips"),
        ("loadings/se_daily_freight_trains.csv.gz", "series"),
        ("occupancy/cn_plan_2016.csv.gz", "train days"),
        ("choice/canada.csv.gz", "choices"),
    ],
)
def test_check_recognises_the_real_files(cli, shared, path, table):
    assert f"This is a {table} table." in cli("check", shared / path).stdout
