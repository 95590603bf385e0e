import io
from datetime import datetime

import polars as pl
import pytest


@pytest.fixture(scope="module")
def files(line, line_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("delay")
    line.write_csv(folder / "runs.csv")
    line_model.save(folder / "model")
    return folder / "model", folder / "runs.csv"


def table(result):
    return pl.read_csv(io.BytesIO(result.stdout_bytes))


def test_fit_then_predict_at_many_moments(cli, files, tmp_path):
    cli("delay", "fit", files[1], "--model", "carried", "-o", tmp_path / "model")
    (tmp_path / "times.txt").write_text("2025-04-19 09:00\n\n2025-04-18 08:30:07\n", encoding="utf-16")
    forecasts = table(cli("delay", "predict", tmp_path / "model", files[1], "--at-file", tmp_path / "times.txt"))
    assert forecasts["as_of"].unique(maintain_order=True).to_list() == ["2025-04-18 08:30:07", "2025-04-19 09:00:00"]
    assert forecasts["delay_p50_min"].to_list() == forecasts["carried_min"].to_list()


def test_the_command_agrees_with_python(cli, files, line, line_model):
    forecasts = table(cli("delay", "predict", *files, "--at", "2025-04-19 09:00", "--late", 2))
    expected = line_model.predict(line, datetime(2025, 4, 19, 9), late=2)
    assert forecasts.select("^delay_p.*$", "late_chance").equals(expected.select("^delay_p.*$", "late_chance"))


def test_explain_and_assume_in_chinese(cli, files):
    words = ["--at", "2025-04-19 09:00", "--assume", "T15,Alder,+15", "--train", "T15", "--explain", "--lang", "zh"]
    assert table(cli("delay", "predict", *files, *words))["reasons"][-1].startswith("假设的晚点（+")


def test_connections_from_a_chinese_table(cli, files, tmp_path):
    (tmp_path / "links.csv").write_text("到达车次,换乘站,换乘时间,接续车次\nT7,Dover,3,T15\n", encoding="gb18030")
    result = table(cli("delay", "connections", *files, tmp_path / "links.csv", "--at", "2025-04-19 09:00"))
    assert result["planned_onward"].to_list() == ["2025-04-19 11:04:00"]
    assert result["chance"][0] > 0.95


def test_backtest_prints_its_scores(cli, files):
    assert table(cli("delay", "backtest", files[1], "--model", "persistence"))["model"][0] == "persistence"


def test_mistakes_exit_with_a_message(cli, files, tmp_path):
    assert "Choose from" in cli("delay", "fit", files[1], "--model", "magic", "-o", tmp_path / "m", code=2).stderr
    assert "times.txt" in cli("delay", "predict", *files, "--at-file", tmp_path / "times.txt", code=2).stderr
    assert "No train is running" in cli("delay", "predict", *files, "--at", "2031-01-01 12:00").stderr
