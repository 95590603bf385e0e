import pytest

from railcast.errors import InputError
from railcast.tables import read
from railcast.tables.choices import CHOICES, bookings


def test_chinese_headers_and_a_mark_on_the_chosen_row_alone():
    frame = read("订单号,方案,是否选择,票价\n007,北京,,900\n007,天津,是,700\n".encode("gb18030"), CHOICES).frame
    assert frame.rows() == [("007", "北京", False, 900), ("007", "天津", True, 700)]


def test_choosing_an_unavailable_option_names_the_traveller():
    with pytest.raises(InputError, match="row 2: case Wu chose air"):
        read(b"case,option,chosen,available,fare\nWu,air,1,0,\nWu,rail,0,1,30\n", CHOICES)


def test_cases_without_exactly_one_choice_and_repeated_rows_are_set_aside():
    table = read(b"case,option,chosen\n1,a,0\n1,b,0\n2,a,1\n2,b,1\n3,a,1\n3,b,0\n3,a,1\n", CHOICES)
    assert table.frame.rows() == [("3", "a", True), ("3", "b", False)]
    assert [aside.count for aside in table.account.set_asides] == [1, 2, 2]


def test_one_option_twice_with_different_values_is_refused():
    with pytest.raises(InputError, match="case 1 has the option a twice"):
        read(b"case,option,chosen,fare\n1,a,1,5\n1,b,0,6\n1,a,0,7\n", CHOICES)


def test_bookings_keep_their_numbers_when_one_is_set_aside():
    frame = read(b"city,age\nBirch,30\n,41\nCedar,52\n", bookings("city")).frame
    assert frame["case", "city"].rows() == [("1", "Birch"), ("3", "Cedar")]
