"""One spelling for each station, train or option, however it was typed."""

from collections.abc import Iterable, Sequence

import polars as pl

from railcast.tables.account import Account

# Names that people type, by what they name. Ids, such as a trip's or a feed's, are left exactly as they are.
NAME_COLUMNS = (
    ("station", "origin", "destination", "from_station", "to_station"),
    ("train", "onward_train"),
    ("option",),
    ("class",),
    ("hub",),
)


def unified(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Names that differ only in case, spacing or character width take their commonest spelling."""
    for alike in NAME_COLUMNS:
        if columns := [_without_point(frame[name]) for name in alike if frame.schema.get(name) == pl.String]:
            frame = frame.with_columns(_unified(columns, account))
    return frame


def spelled_as(frame: pl.DataFrame, **known: Iterable[str]) -> pl.DataFrame:
    """`frame` with the names in each of these columns spelled as the `known` ones of another table are."""
    for column in (name for name in known if name in frame.columns):
        names = pl.Series(sorted(known[column]), dtype=pl.String)
        theirs = dict(zip(_folded(names), names, strict=True))
        typed = frame[column].unique().drop_nulls()
        respelled = [theirs.get(folded, own) for folded, own in zip(_folded(typed), typed, strict=True)]
        frame = frame.with_columns(frame[column].replace(typed, pl.Series(respelled, dtype=pl.String)))
    return frame


def _without_point(column: pl.Series) -> pl.Series:
    """Codes that passed through pandas all end in `.0`."""
    floats = column.str.ends_with(".0").all() and column.str.contains(r"^\d+\.0$").all()
    return column.str.strip_suffix(".0") if floats else column


def _unified(columns: Sequence[pl.Series], account: Account) -> Sequence[pl.Series]:
    spellings = pl.concat(column.unique().drop_nulls() for column in columns).unique()
    if _folded(spellings).n_unique() == len(spellings):
        return columns
    counts = pl.concat(columns).alias("typed").drop_nulls().value_counts()
    counts = counts.sort(["count", "typed"], descending=[True, False])
    counts = counts.with_columns(folded=_folded(counts["typed"]))
    odd = counts.select("typed", usual=pl.first("typed").over("folded")).filter(pl.col("typed") != pl.col("usual"))
    account.note(
        "In column {column}, {count:,} spellings were taken for a commoner one, such as '{typed}' for '{usual}'.",
        column=next(column.name for column in columns if odd["typed"][0] in column),
        count=odd.height,
        **odd.row(0, named=True),
    )
    return [column.replace(odd["typed"], odd["usual"]) for column in columns]


def _folded(names: pl.Series) -> pl.Series:
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
