import polars as pl
import pytest


@pytest.fixture(scope="module")
def demo(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    assert "simulated" in cli("demo", "occupancy", "-o", folder).stderr
    return folder


def test_consolidate_writes_the_table_the_map_and_the_page(cli, demo, tmp_path):
    said = cli(
        "consolidate", demo / "train-days.csv", "-o", tmp_path / "merged.csv", "--report", tmp_path / "page.html"
    )
    merged, rows = (pl.read_csv(tmp_path / name) for name in ("merged.csv", "merged-map.csv"))
    assert set(rows["record"]) == set(merged["record"])
    assert rows.height == merged["days"].sum()
    assert "changes matter from 30 min" in said.stderr
    assert (tmp_path / "page.html").exists()


def test_consolidate_takes_roles_as_options(cli, tmp_path):
    (tmp_path / "in.csv").write_text("t,wait,n\na,1,5\na,4,6\na,9,7\n", encoding="utf-8")
    words = ["--key", "t", "--attribute", "wait=number", "--weight", "n", "--threshold", "wait=5"]
    assert cli("consolidate", tmp_path / "in.csv", *words).stdout.splitlines()[1:] == ["1,a,4.0,11,2", "2,a,9.0,7,1"]


def test_no_output_replaces_the_input_or_another_output(cli, demo, tmp_path):
    source = tmp_path / "x-map.csv"
    source.write_bytes(content := (demo / "plan.csv").read_bytes())
    cli("consolidate", source, "-o", tmp_path / "x.csv", code=2)
    cli("consolidate", source, "--preset", "china-railway", "--report", source, code=2)
    cli("consolidate", source, "-o", tmp_path / "y.csv", "--map", tmp_path / "y.csv", code=2)
    assert source.read_bytes() == content


def test_fit_predict_and_changes(cli, demo, tmp_path):
    cli("occupancy", "fit", demo / "train-days.csv", "--holidays", "CN", "-o", tmp_path / "m")
    forecast = cli("occupancy", "predict", tmp_path / "m", demo / "plan.csv").stdout
    assert forecast.startswith("date,train,load_factor_p10,load_factor_p50,load_factor_p90,")
    assert forecast == cli("occupancy", "predict", demo / "occupancy.model", demo / "plan.csv").stdout
    changed = cli("occupancy", "changes", demo / "train-days.csv", demo / "plan.csv", "--model", tmp_path / "m")
    assert "2 added, 1 removed" in changed.stderr


def test_a_plan_cannot_be_fitted(cli, demo, tmp_path):
    assert "load_factor" in cli("occupancy", "fit", demo / "plan.csv", "-o", tmp_path / "m", code=2).stderr
