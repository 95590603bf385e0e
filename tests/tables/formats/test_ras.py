"""Expected figures are those of the workbook's own description."""

import polars as pl

from railcast.tables.legs import legs
from railcast.tables.network_reader import read_network, read_plan


def test_the_network(shared):
    network = read_network(shared / "ras2020" / "ras2020_cleaned.xlsx")
    assert network.stations.select(pl.len(), pl.sum("sidings", "yard_tracks")).row(0) == (61, 10, 56)
    sections = {frozenset((a, b)): (km, tracks) for a, b, km, tracks, _ in network.sections.iter_rows()}
    assert len(sections) == 61
    assert sections[frozenset(("Etn", "Bda"))] == (8.5, 2)
    assert sections[frozenset(("Br", "Vl"))] == (1.5, 2)
    assert sections[frozenset(("Bet", "At"))] == (4.4, 4)
    assert {station for pair, (_, tracks) in sections.items() if tracks == 1 for station in pair} == {
        *("Vl", "Tg", "Rv", "Sm", "Rm")
    }


def test_the_plan(shared, caplog):
    workbook = shared / "ras2020" / "ras2020_cleaned.xlsx"
    plan = read_plan(workbook)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]
    assert plan.select(pl.len(), pl.sum("work", "crew_change")).row(0) == (8013, 763, 367)
    calls = legs(read_network(workbook), plan)
    # Less 124 doubled origins, and with the 75 skipped stations.
    assert (calls.height, calls["crew_change"].sum()) == (8013 - 124 + 75, 367 - 78)
    transit = (pl.max("planned_arrival") - pl.min("planned_departure")).dt.total_minutes()
    runs = calls.group_by("date", "train").agg(pl.first("priority"), transit=transit)
    assert (runs.height, runs.filter(priority=2).height) == (423, 39)
    assert (runs["transit"].min(), runs["transit"].median(), runs["transit"].max()) == (57, 68, 128)


def test_the_first_versions_faults_are_reported_and_mended(shared, caplog):
    first = read_plan(shared / "ras2020" / "ras2020_first.xlsx")
    for fault in ("number 354", "82 cannot be at Tba", "82 cannot be at Bde", "34 cannot be at Mbd"):
        assert fault in caplog.text
    assert "80200 on 2017-09-06, 80201 on 2017-09-07, 80205 on 2017-09-07." in caplog.text
    cleaned = read_plan(shared / "ras2020" / "ras2020_cleaned.xlsx")
    assert sorted(first.drop("train").rows(), key=str) == sorted(cleaned.drop("train").rows(), key=str)
    assert first.select("date", "train").n_unique() == 423
