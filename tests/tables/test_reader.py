import gzip
import re
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from railcast import Input, InputError, write
from railcast.tables import Column, Schema, blocks, cells, moments, optional, read

COUNTS = Schema(
    "counts",
    (Column("station", "text", ("车站",)), Column("wagons", "number", ("装车数",)), optional("at", "time")),
    further="infer",
)


def frame(text, **options):
    return read(Input(text.encode(), **options), COUNTS).frame


def column(name, *values, separator=";", **options):
    others = {"station": "A", "wagons": "1"}
    rows = [separator.join((others | {name: value}).values()) for value in values]
    return frame("\n".join([separator.join(others | {name: ""}), *rows]), **options)[name].to_list()


@pytest.mark.parametrize("encoding", ["gb18030", "utf-8", "utf-8-sig", "utf-16"])
def test_chinese_in_any_encoding(encoding):
    table = read("车站,装车数\n北京南,12\n㙟山,3\n".encode(encoding), COUNTS)
    assert table.frame.rows() == [("北京南", 12), ("㙟山", 3)]


def test_a_named_encoding_overrides_detection():
    assert read(Input("station,wagons\n臺北,1\n".encode("big5"), encoding="big5"), COUNTS).frame.rows() == [("臺北", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "station;wagons\nAlder;1200,5\nBirch;3\n",
        "station\twagons\r\nAlder\t1200.5\r\nBirch\t3\r\n",
        "station,wagons\rAlder,1200.5\rBirch,3\r",
        'sep=,\n" Station ","WAGONS"\n Alder ,"1,200.5"\nBirch, 3 \n',
        "Loadings, by station\n\n,\nstation,wagons,,\nAlder,1200.5,,\n,,,\n\nBirch,3,,\nTotal,1203.5,,\n",
        "station|wagons\nAlder|1.200,5\nBirch|３\n合计|1.203,5",
        "station,wagons\nAlder,1200.5\nstation,wagons\nBirch,3\n",
    ],
)
def test_files_as_people_save_them(text):
    assert frame(text).rows() == [("Alder", 1200.5), ("Birch", 3)]


@pytest.mark.parametrize(
    "spelled",
    [
        *("2024-03-25 18:00", "2024-03-25T18:00:00", "2024/3/25 18:00:00.000", "25.03.2024 18:00", "25/03/24 18:00"),
        *("3/25/2024 6:00 PM", "25 Mar 2024 18:00", "Monday, March 25, 2024 6:00 pm", "25-MAR-24 18:00"),
        *("2024年3月25日 18时00分", "2024年3月25日 下午6:00", "45376.75", "45376,75", "202403251800"),
    ],
)
def test_date_spellings(spelled):
    assert column("at", spelled) == [datetime(2024, 3, 25, 18)]


def test_day_and_month_are_never_guessed():
    with pytest.raises(InputError, match=r"01/02/2024.*--date-order"):
        column("at", "01/02/2024", "03/03/2024")
    with pytest.raises(InputError, match="--date-order"):
        column("at", "13/02/2024", "02/13/2024")
    assert column("at", "01/02/2024", date_order="mdy") == [datetime(2024, 1, 2)]
    assert column("at", "01/02/2024", "13/02/2024")[0] == datetime(2024, 2, 1)


def test_a_decimal_mark_is_never_guessed():
    with pytest.raises(InputError, match=r"1\.234.*--decimal"):
        column("wagons", "1.234", "12")
    assert column("wagons", "1.234", decimal="comma") == [1234]
    assert column("wagons", "1.234", "1.234.567") == [1234, 1234567]
    assert column("wagons", "1.234", "0.5") == [1.234, 0.5]
    assert column("wagons", "1.234", separator=",") == [1.234]


@pytest.mark.parametrize("ending", [".csv", ".csv.gz", ".parquet", ".xlsx"])
def test_codes_and_formulas_stay_text(tmp_path, ending):
    codes = ["0042", "42", "NA", "3E2", "=1+1", "@cmd", "'=x", "-1", "<script>", "郴州西"]
    write(pl.DataFrame({"station": codes, "wagons": 1}), path := tmp_path / f"codes{ending}")
    assert read(path, COUNTS).frame["station"].to_list() == codes


def test_csv_opens_safely_in_excel(tmp_path):
    write(pl.DataFrame({"station": ["=1+1", "郴州西"], "wagons": [-1, 2]}), path := tmp_path / "out.csv")
    assert path.read_bytes() == "station,wagons\n'=1+1,-1\n郴州西,2\n".encode("utf-8-sig")


def test_spreadsheet_cells(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("cover").write(0, 0, "Yard report")
        sheet = book.add_worksheet("data")
        sheet.write(0, 0, "March")
        sheet.write_row(2, 0, ["station", "wagons", "remarks", "transit"])
        for row in range(3, 2004):
            sheet.write_row(row, 0, [700, 1])
        sheet.write(2003, 2, "held at yard")
        sheet.write(2003, 3, 53.5 / 24, book.add_format({"num_format": "[h]:mm"}))
    assert read(path, COUNTS).frame.row(-1) == ("700", 1, "held at yard", 53.5 * 60)


def test_rows_are_accounted_for_by_file_and_number(tmp_path):
    (tmp_path / "a.csv").write_text("title\nstation,wagons\nA,1\n\nB,many\nC,3,4\n,5\nD,6\n")
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress("装车数;车站\n7;E\n".encode()))
    (tmp_path / "c.csv").write_text("\n\n")
    for source in (tmp_path, tmp_path / "*.csv*"):
        table = read(source, COUNTS)
        assert table.frame.rows() == [("A", 1), ("D", 6), ("E", 7)]
        assert sorted(re.findall(r"a\.csv:(\d)", str(table.account.problems()))) == ["5", "6", "7"]
        assert (table.account.rows_read, table.account.rows_used) == (6, 3)


def test_pandas_and_polars_frames_agree():
    at = pd.to_datetime(["2024-03-05 10:00", None]).tz_localize("Asia/Shanghai")
    theirs = pd.DataFrame({"Station": [700.0, 42.0], "wagons": [1, 2], "at": at, "note": ["x", None]})
    table = read(theirs.set_index("Station"), COUNTS)
    assert table.zone == "Asia/Shanghai"
    assert table.frame.drop("at").rows() == [("700", 1, "x"), ("42", 2, None)]
    assert table.frame["at"].dt.hour().to_list() == [10, None]
    assert read(table.frame, COUNTS).frame.equals(table.frame)


def test_further_columns_get_a_kind():
    table = read(b"station,wagons,code,tonnes,open,simulated\nA,1,0700,2.5,true,true\nB,2,12,NA,FALSE,true\n", COUNTS)
    assert table.further == {"code": "text", "tonnes": "number", "open": "flag"}
    assert table.simulated


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no usable rows"),
        (b"station,wagons\n", "no usable rows"),
        (b"place,wagons\nA,1\n", "--column station=NAME"),
        (b"station,wagons\nA,x\nB,y\n", "row 2: column wagons holds 'x'"),
        (b"station,wagons,wagons\nA,1,2\n", "both called 'wagons'"),
        (b"station,wagons,at\nA,1,10:00\n", "no date"),
        (b"\x1f\x8bbroken", "Cannot read"),
        (b"PAR1broken", "Cannot read"),
        (b"PK\x03\x04broken", "Cannot read"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\0\x81", "not a table"),
    ],
)
def test_bad_files_get_a_message(content, message):
    with pytest.raises(InputError, match=message):
        read(content, COUNTS)


def test_an_archive_is_refused_past_the_limit(monkeypatch):
    monkeypatch.setattr(cells, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="once unpacked"):
        read(gzip.compress(b"station,wagons\n" + b"A,1\n" * 1000), COUNTS)


@given(st.binary(max_size=40) | st.text(',;"\n\r\t 01:-/.ae', max_size=40).map(str.encode))
def test_no_content_gives_a_traceback(body):
    try:
        table = read(b"station,wagons,at\n" + body, COUNTS, quiet=True)
    except InputError:
        return
    assert table.account.rows_read == table.frame.height + sum(s.count for s in table.account.set_asides)


def test_blocks_hold_every_file_once(tmp_path):
    for day in range(5):
        pl.DataFrame({"station": "A", "wagons": [day] * 10}).write_parquet(tmp_path / f"{day}.parquet")
    parts = [read(block, COUNTS).frame["wagons"].unique().sort().to_list() for block in blocks(tmp_path, rows=20)]
    assert parts == [[0, 1], [2, 3], [4]]


def test_moments():
    assert moments(["2024-03-05T02:00Z"], "Asia/Shanghai").dt.hour()[0] == 10
    assert moments([date(2024, 3, 5), "2024年3月5日 0:00"], None).to_list() == [datetime(2024, 3, 5)] * 2
    with pytest.raises(InputError, match="'soon' is not a date"):
        moments(["soon"], None)


def test_a_header_is_never_a_pattern():
    assert frame("station,wagons,*,^s.*$\nA,1,x,y\n").row(0) == ("A", 1, "x", "y")


@pytest.mark.parametrize("name", ["Sië Bâfö-Vaçnôfü", "Araçatuba", "Zürich", "Södertälje hamn"])
@pytest.mark.parametrize(("encoding", "rows"), [("utf-8", 1), ("utf-8", 80), ("cp1252", 80)])
def test_accents_are_not_taken_for_chinese(name, encoding, rows):
    content = ("station,wagons\n" + f"{name},1\n" * rows).encode(encoding)
    assert read(content, COUNTS).frame["station"][0] == name


def test_a_name_typed_otherwise_takes_its_commonest_spelling():
    typed = ["Bad Ems", "BAD EMS", "Bad\u00a0Ems", "Ｂad  Ems", "Bad Ems"]
    assert column("station", *typed, "Ems") == [*["Bad Ems"] * 5, "Ems"]
    assert column("station", "700.0", "42.0") == ["700", "42"]
