"""From a user's table to a panel."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.language import Text, notify
from railcast.loadings.panel import Panel
from railcast.methods.calendar import check_country
from railcast.tables import Source, read
from railcast.tables.periods import period_dates, period_of
from railcast.tables.series import Layout

MOST_AHEAD = {"1d": 366, "1w": 104, "1mo": 36}
USUAL_AHEAD = {"1d": 7, "1w": 4, "1mo": 3}
MOST_CELLS = 50_000_000
MOST_FORECASTS = 5_000_000
UNITS = {"1d": Text("days"), "1w": Text("weeks"), "1mo": Text("months")}
# Columns of the results, which a key would be confused with.
OUR_COLUMNS = {
    "model",
    "actual",
    "first_forecast",
    "periods_ahead",
    "basis",
    "scope",
    "span",
    "wagons_needed",
    "p10",
    "p50",
    "p90",
}
OUR_COLUMNS |= {"loadings_p10", "loadings_p50", "loadings_p90", "series"}


@dataclass(frozen=True)
class History:
    """`labels` is the panel's keys with each series' group, if there is one."""

    panel: Panel
    labels: pl.DataFrame
    name: str
    simulated: bool


def read_history(source: Source, horizon: int | None, holidays: str | None, layout: Layout) -> History:
    """The table as a panel that reaches `horizon` periods past its last record; by default a week, month or quarter."""
    country = check_country(holidays)
    for name in sorted(OUR_COLUMNS.intersection(layout.labels)):
        raise InputError("'{column}' cannot be a key, a group or a column known ahead.", column=name)
    table = read(source, layout.schema)
    frame, every = table.frame, period_of(table.frame["date"])
    horizon = USUAL_AHEAD[every] if horizon is None else horizon
    if not isinstance(horizon, int | np.integer) or not 1 <= horizon <= MOST_AHEAD[every]:
        raise InputError(
            "The horizon must be from 1 to {most} {unit}, not {value}.",
            most=MOST_AHEAD[every],
            unit=UNITS[every],
            value=horizon,
        )
    recorded = frame["date"].filter(frame["loadings"].is_not_null()).unique().sort()
    dates = period_dates(recorded, every, recorded[0], recorded[-1], int(horizon))
    keys = frame.select(layout.series).unique().sort(layout.series)
    _refuse_oversize(keys.height, dates, horizon)
    cells = _cells(frame, keys, dates, ["loadings", *layout.known])
    values = _with_gaps(cells[0, :, :-horizon], keys, dates, layout.missing_zero)
    panel = Panel(keys, dates, every, values, cells[1:], country)
    return History(panel, _labels(frame, keys, layout), table.account.name, table.simulated)


def _refuse_oversize(series: int, dates: pl.Series, horizon: int) -> None:
    if series * len(dates) > MOST_CELLS or series * horizon > MOST_FORECASTS:
        raise InputError(
            "{series:,} series from {first} to {last} are too many: the limits are {cells:,} values and "
            "{forecasts:,} forecasts. Check the dates, or divide the file.",
            series=series,
            first=dates[0],
            last=dates[-1],
            cells=MOST_CELLS,
            forecasts=MOST_FORECASTS,
        )


def _cells(frame: pl.DataFrame, keys: pl.DataFrame, dates: pl.Series, columns: list[str]) -> np.ndarray:
    """Columns × series × periods."""
    frame = frame.filter(pl.col("date").is_between(dates[0], dates[-1]))
    series = frame.select(keys.columns).join(keys.with_row_index("series"), on=keys.columns, maintain_order="left")
    cells = np.full((len(columns), keys.height, len(dates)), np.nan)
    at = series["series"].to_numpy(), dates.search_sorted(frame["date"]).to_numpy()
    for grid, name in zip(cells, columns, strict=True):
        grid[at] = frame[name].to_numpy()
    return cells


def _with_gaps(values: np.ndarray, keys: pl.DataFrame, dates: pl.Series, missing_zero: bool) -> np.ndarray:
    missing = np.isnan(values)
    gaps = missing & np.logical_or.accumulate(~missing, axis=1)
    if missing_zero:
        return np.where(gaps, 0.0, values)
    if gaps.any():
        series, period = np.unravel_index(gaps.argmax(), gaps.shape)
        notify(
            "Periods with no record: {count:,}, such as {station} on {date}. They count as unknown; "
            "add --missing-zero if nothing was loaded.",
            count=int(gaps.sum()),
            station=list(keys.row(int(series))),
            date=dates[int(period)],
        )
    return values


def _labels(frame: pl.DataFrame, keys: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    if layout.group is None or layout.group in keys.columns:
        return keys
    # A station that moved to another bureau counts with its latest.
    group = pl.col(layout.group)
    latest = frame.drop_nulls(layout.group).group_by(keys.columns).agg(group.get(pl.col("date").arg_max()))
    return keys.join(latest, on=keys.columns, how="left", maintain_order="left")
