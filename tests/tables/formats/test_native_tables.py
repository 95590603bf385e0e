"""Ist-Daten, Darwin and the Chinese daily files. The real samples' figures were counted without railcast."""

import gzip
from datetime import date

import polars as pl
import pytest

from railcast.errors import InputError
from railcast.tables import RUN, RUNS, read

ISTDATEN = (
    "BETRIEBSTAG;FAHRT_BEZEICHNER;PRODUKT_ID;LINIEN_ID;FAELLT_AUS_TF;HALTESTELLEN_NAME;"
    "ANKUNFTSZEIT;AN_PROGNOSE;AN_PROGNOSE_STATUS;ABFAHRTSZEIT;AB_PROGNOSE;AB_PROGNOSE_STATUS;DURCHFAHRT_TF\n"
)
DARWIN = "rid,tpl,pta,wta,wtp,wtd,arr_et,arr_atRemoved,arr_at,pass_at,dep_at,cr_code\n"
CHINESE = "车次ID,车站名,到达日期,到达时间,出发日期,出发时间,延误分钟\n"


def runs_of(source):
    return read(source, RUNS).frame


def delay_s(runs, event="arrival", kind="actual", **call):
    return (runs.filter(**call).select(pl.col(f"{kind}_{event}") - pl.col(f"planned_{event}")).item()).total_seconds()


def clock(runs, column, **call):
    return f"{runs.filter(**call)[column].item():%m-%d %H:%M}"


def test_istdaten_from_sbb(shared):
    runs = runs_of(shared / "native/istdaten/sbb_2020-05-04_long_distance.csv.gz")
    assert (runs.select(RUN).n_unique(), runs.height, runs["cancelled"].sum()) == (534, 3478, 350)
    assert runs.select(pl.col("^.*_arrival$").count()).row(0) == (3028, 2483, 21)
    assert runs.select((pl.coalesce("planned_arrival", "planned_departure").diff().over(RUN) < 0).sum()).item() == 0
    assert delay_s(runs, journey_id="85:11:989:001", station="Thun") == 1257


def test_istdaten_national_forecasts_are_not_measurements(shared):
    runs = runs_of(shared / "native/istdaten/national_2026-09-09_three_trains.csv")
    assert (runs.select(RUN).n_unique(), runs.height, runs["forecast_arrival"].count()) == (3, 40, 22)
    assert runs["actual_arrival"].count() + runs["actual_departure"].count() == 0
    assert delay_s(runs, kind="forecast", train="3292", station="Martinszell (Allgäu)") == 14 * 60


@pytest.mark.parametrize(("day", "kind"), [("06.05.2018", "actual"), ("08.05.2018", "forecast")])
def test_invented_istdaten_with_buses_old_labels_and_a_shared_number(day, kind):
    rows = [
        f"{day};a;Zug;7;true;Bern;{day} 09:00;;PROGNOSE;;;;false",
        f"{day};a;Zug;7;false;Olten;{day} 08:30;{day} 08:32:10;GESCHAETZT;{day} 08:30;;;true",
        f"{day};a;ZUG;7;false;Basel;;;;{day} 08:00;{day} 08:00:30;REAL;false",
        f"{day};b;Zug;7;false;Chur;;;;{day} 08:10;;UNBEKANNT;false",
        f"{day};c;BUS;7;false;Post;;;;{day} 08:00;;;false",
    ]
    # The format's own zone wins over one that a model remembers.
    table = read((ISTDATEN + "\n".join(rows)).encode(), RUNS, timezone="UTC")
    assert table.frame.select("run", "station", "stop", "cancelled").rows() == [
        ("a", "Basel", True, False),
        ("a", "Olten", False, False),
        ("a", "Bern", True, True),
        ("b", "Chur", True, False),
    ]
    assert delay_s(table.frame, kind=kind, station="Olten") == 130
    assert table.frame["actual_arrival"].count() + table.frame["forecast_arrival"].count() == 1
    assert (table.zone, table.account.set_asides[0].count) == ("Europe/Zurich", 1)


def test_darwin(shared):
    runs = runs_of(shared / "native/darwin/a51_2018-03-01_and_22.csv.gz")
    assert (runs.select(RUN).n_unique(), runs.height, runs["stop"].sum()) == (71, 1714, 537)
    assert runs.filter(pl.col("actual_departure").is_null())["forecast_departure"].count() == 325
    cancelled = runs.group_by("rid").agg(all=pl.col("cancelled").all(), at_end=pl.col("cancelled").last())
    assert (cancelled["all"].sum(), cancelled["at_end"].sum()) == (18, 18 + 3)
    assert not runs.filter(rid="201803017621179", station="LIVST")["cancelled"].item()
    assert delay_s(runs, rid="201803017105050", station="CHLMSFD") == 41.5 * 60
    assert delay_s(runs, rid="201803017105050", station="LIVST") == 55 * 60
    assert clock(runs, "planned_arrival", rid="201803017105050", station="LIVST") == "03-02 00:03"


def test_darwin_with_unnamed_columns(shared):
    runs = runs_of(shared / "native/darwin/a51_2017-01-05_blank_columns.csv")
    assert (runs.select(RUN).n_unique(), runs.height, runs["stop"].sum()) == (21, 663, 161)
    assert runs["forecast_departure"].count() == 201
    assert clock(runs, "actual_arrival", rid="201701057101328", station="DISS") == "01-05 11:56"


def test_invented_darwin_with_a_loop_an_operational_stop_and_a_withdrawn_actual():
    rows = [
        "A,,,,23:50,,,,,23:52,9",
        "J,,,23:55,,,,,,,9",
        "B,,23:59,,00:01,,,00:03,,00:04,9",
        "A,00:12,00:10,,,00:15,true,00:11,,,",
    ]
    runs = runs_of((DARWIN + "".join(f"202403057000001,{row}\n" for row in rows)).encode())
    assert runs.select("station", "stop", "cancelled").rows() == [(name, name != "J", False) for name in "AJBA"]
    assert (delay_s(runs, station="B"), delay_s(runs, kind="forecast", seq=4)) == (240, 300)
    assert runs["actual_arrival"][3] is None


def test_darwin_refuses_run_ids_that_a_spreadsheet_rounded():
    with pytest.raises(InputError, match="row 2: a spreadsheet has rounded"):
        runs_of(f"{DARWIN}2.02403E+14,A,,,,23:50,,,,,23:52,\n".encode())


def test_chinese_daily_files(shared):
    runs = runs_of(shared / "native/cn_daily")
    day = runs.filter(date=date(2025, 10, 31))
    assert (day["train"].n_unique(), day["train_at_call"].n_unique(), day.height) == (4, 5, 43)
    assert day.filter(pl.coalesce("actual_arrival", "actual_departure").is_null()).height == 2
    assert delay_s(runs, train="G3726", station="贺州") == 240
    assert clock(runs, "planned_departure", train="D1", station="郑州") == "11-01 00:05"
    assert (runs.filter(train="G339").height, delay_s(runs, train="G339", station="广州南")) == (17, -420)
    with pytest.raises(InputError, match="is empty"):
        runs_of(shared / "native/cn_daily/20260613.csv")


@pytest.mark.parametrize("separator", [",,,,,,\n", ""])
def test_invented_chinese_file_as_excel_saves_it(separator):
    text = f"{CHINESE}G1,甲,2025/3/1,23:30,2025/3/1,23:30,2\nG2,乙,2025/3/2,0:10,,,4.0\n{separator}"
    text += "G3,乙,2025/3/1,9:00,2025/3/1,9:00,\nG3,甲,2025/3/1,9:40,,,-1\n"
    runs = runs_of(text.encode("gbk"))
    assert runs.select("date", "train", "seq").rows() == [
        (date(2025, 3, 1), t, s) for t in ("G1", "G3") for s in (1, 2)
    ]
    assert (delay_s(runs, "departure", train="G1", seq=1), delay_s(runs, train="G1", seq=2)) == (120, 240)
    assert runs["actual_departure"].count() == 1


@pytest.mark.parametrize(
    "name", ["darwin/a51_2018-03-01_and_22.csv.gz", "istdaten/sbb_2020-05-04_long_distance.csv.gz"]
)
def test_header_case_and_repeated_rows_change_nothing(shared, name):
    header, *rows = gzip.decompress((shared / "native" / name).read_bytes()).decode().splitlines()
    untidy = "\r\n".join([header.swapcase(), rows[0], *rows])
    assert runs_of(untidy.encode("utf-8-sig")).equals(runs_of(shared / "native" / name))
