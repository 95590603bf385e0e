"""The tables that air–rail trips are built from. Times of day are minutes from midnight, on one clock."""

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.choices import DATE
from railcast.tables.schema import Column, Schema, header_key, optional

ARRIVAL_NAMES = (
    "planned_arrival",
    "arrival_time",
    "arrives",
    "到时",
    "到达",
    "到达时",
    "到达时间",
    "图定到达",
    "降落时间",
)
DEPARTURE_NAMES = (
    "planned_departure", "departure_time", "departs", "发时", "出发", "出发时", "出发时间", "图定出发", "起飞时间",
)  # fmt: skip
STATION = Column("station", "text", ("车站", "站名", "火车站"))
FARE = optional("fare", "number", "price", "票价", "价格", "二等座", "硬座/软座")
CLOCK_SPAN = r"^(\d\d?:\d\d)\s*[-–~]\s*(\d\d?:\d\d)$"


def _first_class_listed(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Where one cell gives the fares of several classes, as in `42.5/68`, the first."""
    keys = set(map(header_key, (FARE.name, *FARE.aliases)))
    fares = [name for name, dtype in cells.schema.items() if header_key(name) in keys and dtype == pl.String]
    return cells.with_columns(pl.col(fares).str.replace(r"^([\d.,-]+)/.*", "$1"))


def _split_clock_span(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A column such as `08:00-10:00` as the departure and the arrival."""
    for column in cells.select(pl.col(pl.String)):
        if column.str.contains(CLOCK_SPAN).sum() * 2 > column.count():
            ends = {end: column.str.extract(CLOCK_SPAN, part) for part, end in enumerate(("departure", "arrival"), 1)}
            return cells.drop(column.name).with_columns(**ends)
    return cells


def _without_negatives(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    for name in (name for name in ("fare", "transfer_min", "departure", "arrival") if name in frame.columns):
        frame = account.set_aside(frame, pl.col(name) < 0, Text("{column} is below zero", column=name))
    return frame


def _in_calling_order(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = _without_negatives(frame, account)
    run = [name for name in ("date", "train") if name in frame.columns]
    if "seq" not in frame.columns:
        return frame.sort(*run, ROW)
    frame = account.set_aside(frame, ~pl.struct(pl.exclude(ROW)).is_first_distinct(), Text("the same row again"))
    for row, train, seq in frame.filter(~pl.struct(*run, "seq").is_first_distinct())[ROW, "train", "seq"].rows()[:1]:
        raise account.error("train {train} has two different stops numbered {seq}.", row=row, train=train, seq=seq)
    return frame.sort(*run, "seq")


# `fare` counts from the train's first station. Without `date`, a train or a flight runs daily.
RAIL_TIMETABLE = Schema(
    "rail timetable",
    (
        DATE,
        Column("train", "text", ("车次",)),
        Column("seq", "integer", ("stop_sequence", "站次", "站序"), required=False),
        STATION,
        Column("arrival", "clock", ARRIVAL_NAMES, filled=False),
        Column("departure", "clock", DEPARTURE_NAMES, filled=False),
        optional("stop", "flag", "停站"),
        FARE,
    ),
    further="drop",
    reshape=_first_class_listed,
    finish=_in_calling_order,
)
FLIGHTS = Schema(
    "flights",
    (
        DATE,
        optional("flight", "text", "flight_no", "flight_number", "航班", "航班号"),
        optional("airline", "text", "航司", "航空公司"),
        Column("origin", "text", ("from", "airport_name_start", "出发机场", "起飞机场")),
        Column("destination", "text", ("to", "airport_name_end", "到达机场", "降落机场")),
        Column("departure", "clock", DEPARTURE_NAMES),
        Column("arrival", "clock", ARRIVAL_NAMES),
        FARE,
    ),
    further="drop",
    reshape=_split_clock_span,
    finish=_without_negatives,
)
TRANSFERS = Schema(
    "transfers",
    (
        STATION,
        Column("airport", "text", ("机场",)),
        Column("transfer_min", "minutes", ("minutes", "transfer_time", "换乘时间", "换乘分钟", "接驳时间")),
        optional("hub", "text", "city", "枢纽", "中转城市", "城市"),
        FARE,
    ),
    further="drop",
    finish=_without_negatives,
)
CITIES = Schema(
    "cities",
    (Column("station", "text", (*STATION.aliases, "airport", "place", "机场")), Column("city", "text", ("城市",))),
    further="drop",
)
