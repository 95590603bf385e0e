"""The ways people write one date or one time of day."""

import re
import unicodedata
from datetime import date, timedelta
from typing import NamedTuple

# Excel shows a bare time of day on this date, and 53:30 two days later. We hold clock times the same way.
CLOCK_DAY = date(1899, 12, 31)
EXCEL_DAY_ZERO = date(1899, 12, 30)
EXCEL_SERIALS = range(20_000, 80_000)
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|(星期|周)[一二三四五六日天]")
CLOCK = re.compile(
    r"(?P<before>上午|下午)?\s*(?P<hours>\d{1,3})[:时点h](?P<minutes>[0-5]?\d)(?:[:分](?P<seconds>[0-5]?\d(?:[.,]\d+)?)?秒?)?"
    r"\s*(?P<after>[ap])?(?(after)\.?m\.?)\s*(?P<utc>z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?"
)


class Day(NamedTuple):
    """A date as read day first and as read month first, None where impossible, and any seconds into that day."""

    dmy: date | None
    mdy: date | None
    seconds: float = 0
    offset_s: int | None = None


class Clock(NamedTuple):
    seconds: float | None
    offset_s: int | None = None


def read_day(text: str) -> Day:
    """`2024-03-05`, `5.3.24`, `3/5/2024`, `5 Mar 2024`, `2024年3月5日`, `20240305`, a month alone, an Excel serial."""
    text = WEEKDAY.sub("", unicodedata.normalize("NFKC", text).lower()).strip(" ,()")
    if not text:
        return Day(CLOCK_DAY, CLOCK_DAY)
    if re.fullmatch(r"(\d|\d{5,})([.,]\d+)?", text):
        return _from_number(float(text.replace(",", ".")))
    if week := re.fullmatch(r"(\d{4})-?w(0[1-9]|[1-4]\d|5[0-3])", text):
        monday = date.fromisocalendar(int(week[1]), 1, 1) + timedelta(weeks=int(week[2]) - 1)
        return Day(monday, monday)
    numbers = re.findall(r"\d+", text)
    names = [word[:3] for word in re.findall(r"[^\W\d_年月日号]+", text) if word not in ("st", "nd", "rd", "th", "of")]
    if names:
        if len(names) > 1 or names[0] not in MONTHS or len(numbers) not in (1, 2):
            return Day(None, None)
        day, year = sorted(["1", *numbers][-2:], key=lambda number: len(number) == 4)
        return _certain(year, MONTHS.index(names[0]) + 1, day)
    if len(numbers) == 2 and sorted(map(len, numbers)) in ([1, 4], [2, 4]):
        month, year = sorted(numbers, key=len)
        return _certain(year, month, 1)
    if len(numbers) != 3:
        return Day(None, None)
    first, second, third = numbers
    if len(first) == 4 or "年" in text:
        return _certain(first, second, third)
    if "." in text:  # Dots mean day first wherever they are in use.
        return _certain(third, second, first)
    return Day(_date(third, second, first), _date(third, first, second))


def read_clock(text: str) -> Clock:
    """`7:05`, `24:20:30`, `7:05 PM`, `下午7:05`, `7时05分`, each perhaps with `Z` or `+08:00`."""
    found = CLOCK.fullmatch(unicodedata.normalize("NFKC", text).lower().strip())
    if not found:
        return Clock(None)
    hours, half = int(found["hours"]), found["before"] or found["after"]
    if half and hours <= 12:
        hours = hours % 12 + 12 * (half in ("p", "下午"))
    seconds = hours * 3600 + int(found["minutes"]) * 60 + float((found["seconds"] or "0").replace(",", "."))
    if found["sign"]:
        offset_s = int(found["zone_hours"]) * 3600 + int(found["zone_minutes"] or 0) * 60
        return Clock(seconds, offset_s if found["sign"] == "+" else -offset_s)
    return Clock(seconds, 0 if found["utc"] else None)


def _from_number(number: float) -> Day:
    digits, seconds = f"{number:.0f}", round(number % 1 * 86_400)
    if number < 3 and seconds:  # A time of day that lost its format.
        return Day(CLOCK_DAY, CLOCK_DAY, round(number * 86_400))
    if len(digits) == 5 and int(number) in EXCEL_SERIALS:
        day = EXCEL_DAY_ZERO + timedelta(int(number))
        return Day(day, day, seconds)
    if len(digits) in (10, 13):  # Unix time, in seconds or milliseconds.
        days, rest = divmod(number if len(digits) == 10 else number / 1000, 86_400)
        day = date(1970, 1, 1) + timedelta(days)
        return Day(day, day, rest, offset_s=0)
    if len(digits) in (6, 8, 12, 14):
        hours, minutes, rest = (int(digits[at : at + 2] or 0) for at in (8, 10, 12))
        day_only = _certain(digits[:4], digits[4:6], digits[6:8] or 1)
        return day_only._replace(seconds=hours * 3600 + minutes * 60 + rest)
    return Day(None, None)


def _certain(year: str, month: str | int, day: str | int) -> Day:
    return Day(_date(year, month, day), _date(year, month, day))


def _date(year: str, month: str | int, day: str | int) -> date | None:
    try:
        full_year = int(year) + (0 if len(year) != 2 else 2000 if int(year) < 70 else 1900)
        return date(full_year, int(month), int(day)) if 1899 <= full_year <= 2200 else None
    except (ValueError, OverflowError):
        return None
