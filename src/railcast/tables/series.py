"""The series table: how much each station loaded in each day, week or month."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time

import polars as pl

from railcast.errors import InputError
from railcast.language import Text
from railcast.tables.account import ROW, Account
from railcast.tables.kinds import FLAGS, typed
from railcast.tables.periods import on_period_dates
from railcast.tables.schema import Column, Schema, header_key
from railcast.tables.series_sheets import lengthened
from railcast.tables.spellings import read_clock
from railcast.tables.times import DAY_S

DATE_NAMES = ("日期", "装车日期", "统计日期", "月份", "年月", "时间", "装车时间", "time", "timestamp", "period", "ds")
STATION_NAMES = ("车站", "站名", "发站", "装车站", "车站名称", "station name", "station code", "unique_id")
LOADINGS_NAMES = ("装车数", "装车", "装车量", "车数", "日装车数", "wagons", "wagons loaded", "carloads", "loading")
# Other names of the further columns that planners often give.
FURTHER_NAMES = {
    "commodity": ("品类", "品名", "货物品类"),
    "wagon_type": ("车种", "车型"),
    "bureau": ("路局", "铁路局", "局"),
    "region": ("地区", "区域"),
    "ordered": ("请车数", "请求车数", "wagons ordered"),
    "closed": ("封锁", "停装", "closure"),
}
PART_DAY_MARGIN_S = 3600
MOST_LOADINGS = 1e15
# So few records, this long after all the others, are a slip of the pen.
STRAY_ROWS, STRAY_GAP_DAYS = 2, 100
# More identical rows than this are the table's way of counting, not files that overlap.
MOST_COPIES_SHARE = 0.2


@dataclass(frozen=True)
class Layout:
    """How a file holds its series.

    keys: columns that, with `station`, tell series apart, such as a commodity.
    known: columns of numbers or yes and no that are known ahead. Rows with empty `loadings` give their future.
    group: a column to total by, such as a bureau.
    summed: add up rows of the same series and period.
    day_starts: the time, such as `18:00`, at which the railway day begins. Rows have times, and are summed.
    missing_zero: a period with no record, after a series' first, had no loadings.
    """

    keys: Sequence[str] = ()
    known: Sequence[str] = ()
    group: str | None = None
    summed: bool = False
    day_starts: str | time | None = None
    missing_zero: bool = False

    def __post_init__(self) -> None:
        for field in ("keys", "known"):
            names = getattr(self, field)
            object.__setattr__(self, field, (names,) if isinstance(names, str) else tuple(dict.fromkeys(names or ())))
        taken = {header_key(name) for name in ("date", "loadings", "simulated", ROW, "")}
        for name in (*self.labels, *self.known):
            if header_key(name) in taken:
                raise InputError("'{column}' cannot be a key, a group or a column known ahead.", column=name)
            taken.add(header_key(name))
        self.shift_s  # noqa: B018 (refuses a bad time before any file is read)

    @property
    def series(self) -> list[str]:
        """The columns that name one series."""
        return list(dict.fromkeys(["station", *self.keys]))

    @property
    def labels(self) -> list[str]:
        """`series`, and the group if it is another column."""
        return list(dict.fromkeys([*self.series, *([] if self.group is None else [self.group])]))

    @property
    def shift_s(self) -> int:
        """Added to a time, gives its railway day. A day that starts after noon has the date on which it ends."""
        if self.day_starts is None:
            return 0
        seconds = read_clock(str(self.day_starts)).seconds
        if seconds is None or seconds >= DAY_S:
            raise InputError("--day-starts takes a time of day such as 18:00, not '{value}'.", value=self.day_starts)
        return round(DAY_S - seconds if seconds > DAY_S / 2 else -seconds)

    @property
    def schema(self) -> Schema:
        columns = (
            Column("date", "date" if self.day_starts is None else "time", DATE_NAMES),
            Column("station", "text", STATION_NAMES),
            Column("loadings", "number", LOADINGS_NAMES, filled=False),
            *(Column(name, "text", FURTHER_NAMES.get(name, ())) for name in self.labels[1:] if name in self.keys),
            *(
                Column(name, "text", FURTHER_NAMES.get(name, ()), filled=False)
                for name in (*self.labels[len(self.series) :], *self.known)
            ),
        )
        return Schema("series", columns, reshape=self._reshape, finish=self._finish)

    def _reshape(self, cells: pl.DataFrame, account: Account) -> pl.DataFrame:
        return lengthened(cells, self.schema)

    def _finish(self, frame: pl.DataFrame, account: Account) -> pl.DataFrame:
        frame = account.set_aside(frame, pl.col("loadings") < 0, Text("negative loadings"))
        frame = account.set_aside(frame, pl.col("loadings") > MOST_LOADINGS, Text("impossibly large loadings"))
        frame = _as_numbers(frame, self.known, account)
        if frame["loadings"].null_count() == frame.height:
            raise account.error("no row has a value for loadings. {problems}", problems=account.problems())
        if self.day_starts is not None:
            frame = _by_railway_day(frame, self.shift_s, account)
        _refuse_stray_dates(frame, account)
        frame = frame.with_columns(date=on_period_dates(frame["date"], account, self.missing_zero))
        adding = self.summed or self.day_starts is not None
        frame = self._summed(frame, account) if adding else _without_repeats(frame, self.series, account)
        return frame.select("date", *self.labels, "loadings", *self.known)

    def _summed(self, frame: pl.DataFrame, account: Account) -> pl.DataFrame:
        def total(name: str) -> pl.Expr:
            is_flag = name != "loadings" and frame[name].drop_nulls().is_in([0.0, 1.0]).all()
            column = pl.col(name)
            return column.max() if is_flag else pl.when(column.count() > 0).then(column.sum())

        groups = self.labels[len(self.series) :]
        for name in groups:
            for row in frame.filter(pl.col(name).drop_nulls().n_unique().over("date", *self.series) > 1)[ROW].head(1):
                raise account.error(
                    "one station and date has several values of {column}. Add --key {column}.", row=row, column=name
                )
        sums = frame.group_by("date", *self.series, maintain_order=True).agg(
            *map(total, ("loadings", *self.known)), *(pl.col(name).max() for name in groups)
        )
        if sums.height < frame.height:
            account.note("{rows:,} rows were added up to {sums:,}.", rows=frame.height, sums=sums.height)
        return sums


SERIES = Layout().schema


def _as_numbers(frame: pl.DataFrame, names: Sequence[str], account: Account) -> pl.DataFrame:
    digits = {word: str(int(flag)) for word, flag in FLAGS.items()}
    frame = frame.with_columns(pl.col(name).str.to_lowercase().replace(digits) for name in names)
    return typed(frame, dict.fromkeys(names, "number"), account) if names else frame


def _refuse_stray_dates(frame: pl.DataFrame, account: Account) -> None:
    """Forecasts start after the last record, so one mistyped year would move them all."""
    recorded = frame.select("date", "loadings", ROW).drop_nulls()
    dates = recorded["date"].unique().sort()
    gaps = dates.diff().dt.total_days()
    for before in dates.shift().filter(gaps > STRAY_GAP_DAYS).tail(1):
        later = recorded.filter(pl.col("date") > before)
        if later.height <= STRAY_ROWS < recorded.height // 10:
            raise account.error(
                "{date} lies long after the other records, which end on {last}. Correct or remove it.",
                row=later[ROW][0],
                date=later["date"][0],
                last=before,
            )


def _by_railway_day(frame: pl.DataFrame, shift_s: int, account: Account) -> pl.DataFrame:
    wall = pl.col("date").dt.replace_time_zone(None)
    if frame.select((wall.dt.time() == time()).all()).item():
        raise account.error("--day-starts needs a time of day on each row, and these rows have only dates.")
    moved = wall + pl.duration(seconds=shift_s)
    frame = frame.with_columns(date=moved.dt.date(), _into_day_s=(moved - moved.dt.truncate("1d")).dt.total_seconds())
    reach = frame.drop_nulls("loadings").group_by("date").agg(end=pl.max("_into_day_s"), start=pl.min("_into_day_s"))
    reach = reach.sort("date")
    if reach.height > 7:
        # An export cut at midnight or at the present holds part of a railway day, which would look like a poor one.
        start, end = reach[1:-1].select(pl.max("start"), pl.min("end")).row(0)
        whole = (pl.col("end") >= end - PART_DAY_MARGIN_S) & (pl.col("start") <= start + PART_DAY_MARGIN_S)
        part = pl.col("date").is_in(reach.filter(~whole)["date"].implode()) & pl.col("loadings").is_not_null()
        frame = account.set_aside(frame, part, Text("the file holds only part of that railway day"))
    return frame.drop("_into_day_s")


def _without_repeats(frame: pl.DataFrame, series: list[str], account: Account) -> pl.DataFrame:
    key = pl.struct("date", *series)
    if frame.select(key.hash().n_unique()).item() == frame.height:
        return frame
    copy = frame.select(~pl.struct(pl.exclude(ROW)).is_first_distinct()).to_series()
    few_copies = copy.sum() <= max(1, MOST_COPIES_SHARE * frame.height)
    for row in (frame.filter(~copy) if few_copies else frame).filter(~key.is_first_distinct()).head(1).to_dicts():
        raise account.error(
            "{station} has {date} more than once. Add --sum to add such rows up, or --key COLUMN to keep them apart.",
            row=row[ROW],
            station=[row[name] for name in series],
            date=row["date"],
        )
    first = frame.filter(copy).row(0, named=True)
    reason = Text("a copy of an earlier row, such as {station} on {date}", station=first["station"], date=first["date"])
    return account.set_aside(frame, copy, reason)
