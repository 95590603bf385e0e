from datetime import date

import polars as pl
import pytest

from railcast.errors import InputError
from railcast.methods.calendar import calendar, check_country, period_calendar


def day(when, country):
    return calendar(pl.Series([when]), country).row(0, named=True)


def test_spring_festival_2024_follows_the_state_council_notice():
    # Off from 10 to 17 February; Sunday the 4th and Sunday the 18th are worked.
    assert day(date(2024, 2, 4), "CN").items() >= {"make_up_day": True, "day_off": False}.items()
    assert day(date(2024, 2, 4), "CN").items() >= {"days_to_holiday": 6, "days_from_spring_festival": -6}.items()
    assert day(date(2024, 2, 17), "cn").items() >= {"day_off": True, "break_days": 8, "break_day": 8}.items()
    assert day(date(2024, 2, 18), "CN").items() >= {"break_days": 0, "days_since_holiday": 2}.items()


def test_spring_festival_moves_and_belongs_to_countries_that_keep_it():
    assert day(date(2025, 1, 29), "CN")["days_from_spring_festival"] == 0
    assert day(date(2019, 2, 5), "TW")["days_from_spring_festival"] == 0
    assert day(date(2025, 1, 29), "US")["days_from_spring_festival"] is None


def test_without_a_country_only_weekends_are_off():
    days = calendar(pl.date_range(date(2024, 12, 23), date(2024, 12, 29), eager=True), None)
    assert days["day_off"].to_list() == [False] * 5 + [True] * 2


def test_working_days_per_month():
    months = period_calendar(pl.Series([date(2024, 3, 1), date(2024, 2, 1)]), "1mo", "CN")
    assert months.select("days", "working_days").rows() == [(31, 21), (29, 18)]


def test_regions_have_their_own_holidays():
    assert day(date(2024, 1, 6), "DE-BY")["holiday"]
    assert not day(date(2024, 1, 6), "DE")["holiday"]


def test_no_dates_give_no_rows():
    assert calendar(pl.Series([], dtype=pl.Date), "CN").is_empty()


@pytest.mark.parametrize("code", ["XX", "", "DE-ZZ", "__class__", "NYSE"])
def test_unknown_country_is_named(code):
    with pytest.raises(InputError, match="No public holidays are known"):
        check_country(code)
