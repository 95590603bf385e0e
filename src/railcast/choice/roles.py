"""Telling fares and lengths of time from other inputs, by their names."""

import re

FARE_WORDS = r"\b(fares?|costs?|prices?|fees?|tolls?|charges?|tariffs?|preis|prix|co)\b|价|费|成本"
TIME_WORDS = (
    r"\b(times?|minutes?|mins|hours|hrs|durations?|wait|waiting|layover|headway|delay|tt|ivtt?|ovtt?)\b| (min|h)$"
    r"|时间|时长|历时|耗时|用时|时耗|分钟|小时|等待|间隔"
)
# A time of day is no burden, nor is something of which more is better.
NEITHER = (
    r"\b(depart\w*|arriv\w*|dep|arr|start|end|clock|day|booking|booked|on time|ontime|discount|saving|saved|refund)\b"
    r"|出发时|到达时|起飞|发车时|时段|时刻|购票|订票|折扣|优惠|免费|退|节省|评价"
)
PART_OF_TOTAL = r"\b(wait|waiting|transfer|layover|connection)\b|换乘|中转|等待|接驳"
TOTAL = r"\btotal\b|总|全程"


def _has(words: str, column: str) -> bool:
    spaced = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", column).strip().lower()
    return re.search(words, spaced) is not None


def is_fare(column: str) -> bool:
    return _has(FARE_WORDS, column) and not _has(NEITHER, column)


def is_time(column: str) -> bool:
    return _has(TIME_WORDS, column) and not _has(NEITHER, column) and not is_fare(column)


def in_minutes(column: str) -> bool:
    return _has(r"\b(min|mins|minutes?)\b|分", column)


def is_total_time(column: str) -> bool:
    return is_time(column) and _has(TOTAL, column) and not _has(PART_OF_TOTAL, column)


def is_part_of(column: str, total: str) -> bool:
    """Whether `column` is a wait or a transfer time that the total time `total` includes, in the same unit."""
    return is_time(column) and _has(PART_OF_TOTAL, column) and in_minutes(column) == in_minutes(total)
