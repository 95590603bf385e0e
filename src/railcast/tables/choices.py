"""What travellers chose: choices, with one row per option, and bookings, with one row per traveller."""

import polars as pl

from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.schema import Column, Schema, header_key, optional

CASE_NAMES = ("case_id", "booking", "booking_id", "order_id", "样本", "样本编号", "订单", "订单号", "订单编号")
CHOSEN_NAMES = ("choice", "selected", "是否选择", "选中", "选择")
PERSON = optional("person", "text", "person_id", "traveller", "traveler", "respondent", "旅客", "旅客编号", "受访者")
NUMBER = "_booking_position"
DATE = optional("date", "date", "日期", "出行日期")


def _finish(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    if "chosen" in frame.columns:
        frame = frame.with_columns(pl.col("chosen").fill_null(False))
    if "available" in frame.columns:
        frame = frame.with_columns(pl.col("available").fill_null(True))
    if {"chosen", "available"} <= set(frame.columns):
        for row, case, option in frame.filter(pl.col("chosen") & ~pl.col("available"))[ROW, "case", "option"].rows()[
            :1
        ]:
            raise account.error(
                "case {case} chose {option}, which is marked as not available.", row=row, case=case, option=option
            )
    return _without_repeats(frame, account)


def _without_repeats(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    if frame.select("case", "option").hash_rows().n_unique() == frame.height:
        return frame
    frame = account.set_aside(frame, ~pl.struct(pl.exclude(ROW)).is_first_distinct(), Text("the same row again"))
    for row, case, option in frame.filter(~pl.struct("case", "option").is_first_distinct())[
        ROW, "case", "option"
    ].rows()[:1]:
        raise account.error(
            "case {case} has the option {option} twice. "
            "Give each case its own id, and each of its options its own name.",
            row=row,
            case=case,
            option=option,
        )
    return frame


def _refuse_bookings(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    if not set(map(header_key, ("chosen", *CHOSEN_NAMES))) & set(map(header_key, cells.columns)):
        raise account.error(
            "a choices table needs the columns case, option and chosen, and this one has {found}. If it has one row "
            "per traveller, add --target COLUMN. If a column goes by another name, add --column chosen=NAME.",
            found=[name[:40] for name in cells.columns if name != ROW][:30],
        )
    return cells


def _finish_with_outcomes(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    frame = _finish(frame, account)
    picks = frame.select(pl.col("chosen").sum().over("case")).to_series()
    frame = account.set_aside(frame, picks == 0, Text("no option of the case is chosen"))
    return account.set_aside(frame, picks.filter(picks > 0) > 1, Text("several options of the case are chosen"))


# `trip` describes an option to people, and is never an input.
OFFERS = Schema(
    "choices",
    (
        Column("case", "text", CASE_NAMES),
        PERSON,
        Column("option", "text", ("alternative", "alt", "选项", "方案", "备选方案")),
        optional("chosen", "flag", *CHOSEN_NAMES),
        optional("available", "flag", "availability", "avail", "可选", "是否可选"),
        DATE,
        optional("trip", "text", "行程"),
    ),
    further="infer",
    finish=_finish,
)
CHOICES = Schema(
    "choices",
    OFFERS.with_columns(Column("chosen", "flag", CHOSEN_NAMES, filled=False)).columns,
    further="infer",
    reshape=_refuse_bookings,
    finish=_finish_with_outcomes,
)


def _numbered(cells: pl.DataFrame, account: Account) -> pl.DataFrame:
    return cells.with_columns(pl.int_range(1, pl.len() + 1).alias(NUMBER))


def _with_case(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    given = pl.col("case") if "case" in frame.columns else pl.lit(None)
    return frame.with_columns(case=pl.coalesce(given, pl.col(NUMBER).cast(pl.String))).drop(NUMBER)


def bookings(target: str) -> Schema:
    """One row per traveller, with the label they chose in the column `target`. `case` defaults to 1, 2, 3…"""
    case = optional("case", "text", "id", "编号", "序号", *CASE_NAMES)
    columns = (Column(target, "text"), case, PERSON, DATE, optional(NUMBER, "integer"))
    return Schema("bookings", columns, further="infer", reshape=_numbered, finish=_with_case)
