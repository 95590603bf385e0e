"""How near what-if answers come to the truth, on simulated travellers whose preferences are known.

python benchmarks/choice_whatif.py
"""

import polars as pl

from railcast import choice
from railcast.simulation import choice as simulated

TRAVELLERS, SEEDS = 5_000, range(101, 106)


def moved(option, amount, *columns):
    return lambda rows: rows.with_columns(pl.col(*columns) + pl.when(option=option).then(amount).otherwise(0))


# Each question, and the same change made by hand.
QUESTIONS = [
    ({"changes": "Dunmore:fare=-20%"}, moved("Dunmore", -0.2 * pl.col("fare"), "fare")),
    ({"changes": "Birch:total_min=+45"}, moved("Birch", 45, "total_min")),
    ({"changes": "Cedar:transfer_min=-20"}, moved("Cedar", -20, "transfer_min", "total_min")),
    ({"remove": "Dunmore"}, lambda rows: rows.filter(pl.col("option") != "Dunmore")),
    (
        {"add": {"Elm": "Dunmore"}},
        lambda rows: pl.concat([rows, rows.filter(option="Dunmore").with_columns(name=pl.lit("Elm"))]).sort("case"),
    ),
]


def true_shares(rows):
    chances = rows.with_columns(chance=simulated.true_probabilities(rows) / TRAVELLERS)
    return dict(chances.group_by("name").agg(pl.col("chance").sum()).rows())


def answers(name, seed):
    rows = simulated.choices(TRAVELLERS, seed)
    model, named = choice.fit(rows, model=name), rows.with_columns(name="option")
    for question, change in QUESTIONS:
        before, after = true_shares(named), true_shares(change(named))
        shares = choice.whatif(model, rows, **question)["shares"]
        truth = pl.Series([after.get(hub, 0) - before.get(hub, 0) for hub in shares["hub"]])
        yield shares.with_columns(model=pl.lit(name), truth=truth)


if __name__ == "__main__":
    table = pl.concat(frame for name in ("default", "logit") for seed in SEEDS for frame in answers(name, seed))
    miss = 100 * (pl.col("change_share") - pl.col("truth")).abs()
    inside = pl.col("truth").is_between("change_p10_share", "change_p90_share").mean()
    print(table.group_by("model").agg(pl.len(), mean_points=miss.mean(), most_points=miss.max(), inside=inside))
