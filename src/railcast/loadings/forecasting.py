"""The forecast, as a table."""

from collections.abc import Sequence
from datetime import time

import numpy as np
import polars as pl

from railcast.errors import InputError
from railcast.language import notify
from railcast.loadings.models import MODELS
from railcast.loadings.outlook import Outlook
from railcast.loadings.panel import Panel
from railcast.loadings.reading import read_history
from railcast.loadings.service_level import wagons_needed
from railcast.loadings.totals import totals
from railcast.methods.quantiles import LEVELS
from railcast.settings import Overrides, choose, configure
from railcast.tables import Source, labelled
from railcast.tables.series import Layout

QUANTILES = ["loadings_p10", "loadings_p50", "loadings_p90"]
FALLBACK = "recent-mean"
NAMES_SHOWN = 5
DECIMALS = 5


def forecast(
    source: Source,
    horizon: int | None = None,
    *,
    model: str = "default",
    holidays: str | None = None,
    total: bool = False,
    group: str | None = None,
    service_level: float | None = None,
    keys: Sequence[str] = (),
    known: Sequence[str] = (),
    summed: bool = False,
    day_starts: str | time | None = None,
    missing_zero: bool = False,
    seed: int = 0,
    settings: Overrides = None,
) -> pl.DataFrame:
    """Forecast each series for `horizon` periods after the table's last record: by default 7 days, 4 weeks or 3 months.

    `keys`, `known`, `group`, `summed`, `day_starts` and `missing_zero` say how the table holds its series: see
    `railcast.tables.series.Layout`. The result has a row per series and period:

    - `station`, any `keys` and the `group`, as they went in; `date`, the period's.
    - `loadings_p10`, `loadings_p50`, `loadings_p90`: the median and its 80% interval, in the table's own unit.
    - `wagons_needed`, with `service_level`: the whole number that covers demand that often.
    - `basis`: the model, or `recent-mean` where the history is too short for it. Null for a total.

    `total` adds rows for the whole network, and `group` for each group. Either adds every sum over the horizon, and:

    - `scope`: `station`, `group` or `network`. A total's `station` and `keys` are null.
    - `span`: `period`, or `horizon` for a sum over all periods, whose `date` is null.
    """
    recipe = choose(MODELS, model)
    chosen = configure(recipe.settings, settings)
    if service_level is not None and not 0 < service_level < 1:
        raise InputError(
            "The service level is a share between 0 and 1, such as 0.95, not {value}.", value=service_level
        )
    layout = Layout(keys, known, group, summed, day_starts, missing_zero)
    history = read_history(source, horizon, holidays, layout)
    _tell_of_history(history.panel, layout.known)
    if model != "default" and (layout.known or holidays):
        notify("Only the default model uses holidays and columns known ahead.")
    running = np.flatnonzero(history.panel.open)
    panel, labels = history.panel.of(running), history.labels[running]
    outlook = recipe.fit(panel, chosen, seed)
    if outlook.replaced_by:
        notify("On this history {baseline} did better than the model, so it is used.", baseline=outlook.replaced_by)

    basis = pl.Series([outlook.replaced_by or model, FALLBACK]).gather(outlook.fallback.ravel().astype(np.uint32))
    rows = _rows(labels, panel.dates[panel.periods :], outlook.quantiles).with_columns(basis=basis)
    if total or group is not None:
        own = rows.with_columns(scope=pl.lit("station"), span=pl.lit("period"))
        scopes = {"station": labels.columns} | ({} if group is None else {"group": [group]})
        sums = _totals(panel, outlook, labels, scopes | ({"network": []} if total else {}))
        rows = pl.concat([own, *sums], how="diagonal")
    if service_level is not None:
        needed = wagons_needed(panel, outlook, rows.select(QUANTILES).to_numpy(), service_level)
        rows.insert_column(rows.columns.index("basis"), pl.Series("wagons_needed", needed))
    return labelled(rows, history.simulated)


def _rows(labels: pl.DataFrame, dates: pl.Series, quantiles: np.ndarray) -> pl.DataFrame:
    rows = labels.join(dates.to_frame("date"), how="cross", maintain_order="left_right")
    return rows.hstack(pl.DataFrame(quantiles.reshape(-1, len(LEVELS)).round(DECIMALS), QUANTILES, orient="row"))


def _totals(panel: Panel, outlook: Outlook, labels: pl.DataFrame, scopes: dict[str, list[str]]) -> list[pl.DataFrame]:
    """`scopes` gives the columns of `labels` that each kind of total goes by."""
    spans = {"period": panel.dates[panel.periods :], "horizon": pl.Series([None], dtype=pl.Date)}
    parts = []
    for scope, columns in scopes.items():
        members = labels.with_columns(scope=pl.lit(scope)).select(*columns, "scope")
        names = members.unique().sort(pl.all(), nulls_last=True)
        numbered = members.join(
            names.with_row_index("series"), on=names.columns, nulls_equal=True, maintain_order="left"
        )
        for span, dates in spans.items():
            if (scope, span) != ("station", "period"):
                sums = totals(panel, outlook, numbered["series"].to_numpy().astype(int), over_horizon=span == "horizon")
                parts.append(_rows(names, dates, sums).with_columns(span=pl.lit(span)))
    return parts


def _tell_of_history(panel: Panel, known: Sequence[str]) -> None:
    silent = panel.names.filter(~panel.open)
    if len(silent):
        notify(
            "Left out for having no recent record: {count:,} series, such as {names}.",
            count=len(silent),
            names=silent.head(NAMES_SHOWN).to_list(),
        )
    for name, values in zip(known, panel.known, strict=True):
        past, ahead = values[:, : panel.periods][~np.isnan(panel.values)], values[:, panel.periods :]
        if not np.ptp(np.nan_to_num(past)):
            notify("{column} never changes in the history, so its effect cannot be learned.", column=name)
        elif np.isnan(ahead).all():
            notify(
                "{column} has no value for the periods ahead. Give them in rows whose loadings are empty.", column=name
            )
