"""One spelling for each station, train or option, however it was typed."""

import polars as pl

from railcast.tables.account import Account

# Names that people type. Ids, such as a trip's or a feed's, are left exactly as they are.
NAME_COLUMNS = ("station", "train", "origin", "destination", "option", "class")


def unified(frame: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Names that differ only in case, spacing or character width take their commonest spelling."""
    columns = [frame[name] for name in NAME_COLUMNS if frame.schema.get(name) == pl.String]
    return frame.with_columns(_unified(column, account) for column in columns)


def _unified(column: pl.Series, account: Account) -> pl.Series:
    spellings = column.unique().drop_nulls()
    if len(spellings) and spellings.str.contains(r"^\d+\.0$").all():  # Codes that passed through pandas.
        return column.str.strip_suffix(".0")
    if _folded(spellings).n_unique() == len(spellings):
        return column
    counts = column.alias("typed").drop_nulls().value_counts().sort(["count", "typed"], descending=[True, False])
    counts = counts.with_columns(folded=_folded(counts["typed"]))
    odd = counts.select("typed", usual=pl.first("typed").over("folded")).filter(pl.col("typed") != pl.col("usual"))
    account.note(
        "In column {column}, {count:,} spellings were taken for a commoner one, such as '{typed}' for '{usual}'.",
        column=column.name,
        count=odd.height,
        **odd.row(0, named=True),
    )
    return column.replace(odd["typed"], odd["usual"])


def _folded(names: pl.Series) -> pl.Series:
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ")
