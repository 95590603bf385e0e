from datetime import date

import polars as pl
import pytest

from railcast.errors import InputError
from railcast.tables import Input, read
from railcast.tables.periods import period_of
from railcast.tables.series import SERIES, Layout

MARCH = [date(2024, 3, day) for day in range(1, 32)]


def rows(text, **layout):
    frame = read(text.encode(), Layout(**layout).schema).frame
    return frame.drop_nulls("loadings").sort("station", "date").rows()


@pytest.mark.parametrize(
    "text",
    [
        "date,station,loadings\n2024-03-01,0042,1\n2024-03-02,0042,2\n2024-03-01,NA,3\n",
        "日期,车站,装车数\n2024年3月1日,0042,1\n2024年3月2日,0042,2\n2024年3月1日,NA,3\n",
        "date,0042,NA\n2024-03-01,1,3\n2024-03-02,2,\n",
        "日期,星期,0042,NA,合计\n2024/3/1,五,1,3,4\n2024/3/2,六,2,-,2\n合计,,3,3,6\n",
        "Datum;0042;NA\n01.03.2024;1;3\n02.03.2024;2;\n",
        "station,2024-03-01,2024-03-02,Total\n0042,1,2,3\nNA,3,,3\n",
    ],
)
def test_long_tables_and_sheets_are_one_table(text):
    assert rows(text) == [(MARCH[0], "0042", 1), (MARCH[1], "0042", 2), (MARCH[0], "NA", 3)]


@pytest.mark.parametrize("header", ["date,Bahnhof,Wagen", "date,Bahnhof,loadings", "date,station,Wagen"])
def test_unknown_headers_are_not_taken_for_a_sheet(header):
    with pytest.raises(InputError, match="--column"):
        rows(f"{header}\n2024-03-01,7,1\n2024-03-01,8,2\n2024-03-02,7,1\n2024-03-02,8,2\n", summed=True)


def test_one_series_needs_no_station():
    assert rows("date,loadings\n2024-03-01,5\n") == [(MARCH[0], "all", 5)]


def test_a_repeated_day_is_named_or_summed_on_request():
    text = "date,station,loadings\n2024-03-01,A,10\n2024-03-02,A,20\n2024-03-02,A,25\n"
    with pytest.raises(InputError, match="row 4: A has 2024-03-02 more than once"):
        rows(text)
    assert rows(text, summed=True)[1] == (MARCH[1], "A", 45)


def test_an_exact_copy_is_named_and_counted_once(caplog):
    assert rows("date,station,loadings\n2024-03-01,A,10\n2024-03-02,A,20\n2024-03-02,A,20\n")[1:] == [
        (MARCH[1], "A", 20)
    ]
    assert "such as A on 2024-03-02" in caplog.text


def test_negative_loadings_are_set_aside(caplog):
    assert rows("date,station,loadings\n2024-03-01,A,-1\n2024-03-02,A,0\n") == [(MARCH[1], "A", 0)]
    assert "negative loadings" in caplog.text


def test_keys_and_known_columns_go_by_their_chinese_names():
    text = "日期,车站,品类,装车数,请车数,封锁\n2024-03-01,A,煤,1,2,是\n2024-03-01,A,煤,3,4,是\n2024-03-01,A,粮,5,6,否\n"
    found = rows(text, keys=["commodity"], known=["ordered", "closed"], summed=True)
    assert sorted(found) == [(MARCH[0], "A", "煤", 4, 6, 1), (MARCH[0], "A", "粮", 5, 6, 0)]


@pytest.mark.parametrize(
    ("starts", "totals"), [("18:00", {MARCH[1]: 3, MARCH[2]: 12}), ("06:00", {MARCH[0]: 1, MARCH[1]: 14})]
)
def test_railway_days(starts, totals):
    times = ["02 05:59", "02 17:59", "02 18:00", "03 01:00"]
    text = "date,station,loadings\n" + "".join(f"2024-03-{time},A,{2**n}\n" for n, time in enumerate(times))
    assert {day: total for day, _, total in rows(text, day_starts=starts)} == totals


def test_part_days_at_the_ends_of_an_export_are_not_counted():
    text = "date,station,loadings\n" + "".join(f"{day} {hour:02}:30,A,1\n" for day in MARCH for hour in range(24))
    assert rows(text, day_starts="18:00") == [(day, "A", 24) for day in MARCH[1:]]


@pytest.mark.parametrize(
    ("days", "every"),
    [
        (["2024-03-01", "2024-03-02", "2024-03-04"], "1d"),
        (["2024-03-01", "2024-03-08", "2024-03-22"], "1w"),
        (["2024-01-31", "2024-02-29", "2024-04-30"], "1mo"),
        (["2023-02-01", "2023-03-01"], "1mo"),
        (["2024-01-01", "2024-01-29", "2024-02-05"], "1w"),
    ],
)
def test_period(days, every):
    assert period_of(pl.Series(days).str.to_date()) == every


@pytest.mark.parametrize("layout", [{"known": ["Loadings"]}, {"keys": ["date"]}, {"day_starts": "late"}])
def test_senseless_layouts_are_refused(layout):
    with pytest.raises(InputError):
        Layout(**layout)


@pytest.mark.parametrize("every", ["10d", "2w", "4w", "3mo"])
def test_other_periods_are_refused(every):
    dates = pl.date_range(date(2023, 1, 1), date(2024, 12, 1), every, eager=True)
    with pytest.raises(InputError, match="daily, weekly or monthly"):
        read(pl.DataFrame({"date": dates, "loadings": 1}), SERIES)


def test_a_mistyped_year_is_named():
    with pytest.raises(InputError, match="row 32: 2042-03-05 lies long after"):
        read(pl.DataFrame({"date": [*MARCH, date(2042, 3, 5)], "loadings": 1}), SERIES)


def test_brazils_published_file_sums_to_its_monthly_table(shared):
    names = {"date": "Mes_Ano", "station": "Estacao_Origem", "loadings": "TU"}
    summed = read(Input(shared / "loadings/br_antt_raw_2019.csv.gz", names), Layout(summed=True).schema).frame
    monthly = pl.read_csv(shared / "loadings/br_monthly_tonnes.csv.gz", try_parse_dates=True)
    both = summed.join(monthly, on=["date", "station"])
    assert both.height > 0.95 * summed.height
    assert (both["loadings"] == both["loadings_right"]).all()
