"""The paper's descriptive tables: who chose each option, and what it was like."""

import polars as pl

from railcast.choice.cases import Cases
from railcast.choice.inputs import Inputs
from railcast.language import Text
from railcast.report import Section, View, charts

# A number with this few values, such as a 0/1 code, is described as a category.
FEW_VALUES = 4
SHOWN_CATEGORIES = 12


def describe(inputs: Inputs, cases: Cases) -> tuple[Section, dict[str, pl.DataFrame]]:
    """Tables over the chosen rows: `shares`, `numbers` (per input and option) and `categories` (per value too)."""
    values = inputs.values(cases).filter(cases.chosen)
    option = cases.frame["option"].filter(cases.chosen)
    shares = option.value_counts(name="times_chosen").sort("times_chosen", "option", descending=[True, False])
    shares = shares.with_columns(actual_share=pl.col("times_chosen") / len(cases))
    order = pl.col("option").cast(pl.Enum(shares["option"]))
    numbers, categories = [], []
    for column in values:
        rows = pl.DataFrame({"input": column.name, "option": option, "value": column}).sort(order)
        if column.dtype == pl.String or column.n_unique() <= FEW_VALUES:
            categories.append(_categories(rows))
        else:
            numbers.append(_numbers(rows))
    tables = {"shares": shares} | {
        name: pl.concat(parts) for name, parts in (("numbers", numbers), ("categories", categories)) if parts
    }
    captions = {
        "numbers": Text("Numbers, by chosen option"),
        "categories": Text("Categories: each value's share of those who chose the option"),
    }
    views = [View(name, caption, rows=40) for name, caption in captions.items() if name in tables]
    chart = charts.bars(shares.head(SHOWN_CATEGORIES), "option", "actual_share", Text("Share of each option"))
    return Section(Text("Who chose what"), charts=[chart], views=views), tables


def _numbers(rows: pl.DataFrame) -> pl.DataFrame:
    value = pl.col("value")
    return rows.group_by("input", "option", maintain_order=True).agg(
        cases=value.count(),
        mean=value.mean(),
        std_dev=value.std(),
        lowest=value.min(),
        median=value.median(),
        highest=value.max(),
    )


def _categories(rows: pl.DataFrame) -> pl.DataFrame:
    category = pl.col("value").cast(pl.String)
    rows = rows.with_columns(category=category if rows["value"].dtype == pl.String else category.str.strip_suffix(".0"))
    counts = rows.group_by("input", "category", "option", maintain_order=True).agg(cases=pl.len())
    counts = counts.with_columns(share=pl.col("cases") / pl.col("cases").sum().over("option"))
    totals = counts.group_by("category").agg(pl.col("cases").sum()).sort("cases", "category", descending=[True, False])
    return counts.join(
        totals.head(SHOWN_CATEGORIES), on="category", how="semi", nulls_equal=True, maintain_order="left"
    ).sort("category", maintain_order=True)
