"""Telling knock-on delay from primary delay, and following each loss back to the one that set it off."""

import numpy as np
import polars as pl

HEADWAY_MIN = 3.0
# Smaller losses are mostly the rounding of recorded times.
LEAST_LOSS_S = 60
# A train held by another follows it at the headway, plus this much for starting again and for rounding.
SLACK_S = 60
# Leaving a loop on single track takes this much longer still.
RESTART_S = 180
# Being overtaken by a train that was planned behind costs about this many headways. The rest of a loss is its own.
GIVE_WAY_HEADWAYS = 2
# Each round doubles the length of chain that has been followed.
CHAIN_ROUNDS = 8


def attribute(calls: pl.DataFrame, moves: pl.DataFrame, headway_min: float = HEADWAY_MIN) -> pl.DataFrame:
    """`moves` with each loss of a minute or more split into `primary_s` and `knock_on_s`.

    `leader` is the move, of another train, that the knock-on part is put down to.
    """
    time_s, delay_s, lost_s, run = (moves[name].to_numpy() for name in ("time_s", "delay_s", "lost_s", "run_number"))
    ahead, opposing = _trains_in_the_way(calls, moves)
    reach_s = headway_min * 60 + SLACK_S
    follows = (ahead >= 0) & (time_s - time_s[ahead] <= reach_s)
    # The opposing train was still in the section when this one could have left.
    crosses = (opposing >= 0) & (time_s - time_s[opposing] <= np.minimum(reach_s + RESTART_S, lost_s + RESTART_S))
    leader = np.where(follows, ahead, opposing)
    loss_s = np.where(lost_s >= LEAST_LOSS_S, lost_s, 0)
    held = (follows | crosses) & (run[leader] != run) & (loss_s > 0)
    planned_s = time_s - delay_s
    overtaken = follows & moves["departs"].to_numpy() & (planned_s[leader] > planned_s)
    knock_on_s = held * np.where(overtaken, np.minimum(loss_s, GIVE_WAY_HEADWAYS * headway_min * 60), loss_s)
    return moves.with_columns(
        primary_s=loss_s - knock_on_s, knock_on_s=knock_on_s, leader=pl.when(pl.Series(held)).then(pl.Series(leader))
    )


def _trains_in_the_way(calls: pl.DataFrame, moves: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each move, the last before it at the same end of the same section on that service day, or -1.

    First in its own direction; then, for a departure onto single track, the last arrival from the other direction.
    A section counts as single track on a day when no two opposing trains were in it together.
    """
    neighbour = (moves["row"].cast(pl.Int64) + moves["departs"].cast(pl.Int64) * 2 - 1).clip(0, calls.height - 1)
    station = calls["station"].to_physical().cast(pl.Int64)
    end = (station.gather(moves["row"]) * 2**31 + station.gather(neighbour)).to_numpy()
    day, departs, time_s = (moves[name].to_physical().to_numpy() for name in ("date", "departs", "time_s"))
    entered_s = time_s - (moves["planned_s"] + moves["change_s"]).to_numpy()
    # By day, then time, with an arrival before a departure in the same second.
    moment = day.astype(np.int64) * 2**36 + time_s.astype(np.int64) * 2 + departs
    order = _stable_order(moment)
    order = order[_stable_order(end[order])]
    time_s, departs, entered_s, end, day = (values[order] for values in (time_s, departs, entered_s, end, day))
    group = ((end != np.roll(end, 1)) | (day != np.roll(day, 1))).cumsum()

    def last_before(chosen: np.ndarray) -> np.ndarray:
        last = np.maximum.accumulate(np.where(chosen, np.arange(len(order)), -1))
        last = np.append(-1, last)[:-1]
        return np.where(group[last] == group, last, -1)

    arrival, departure = last_before(~departs), last_before(departs)
    together = ~departs & (departure >= 0) & (entered_s < time_s[departure] - SLACK_S)
    single = np.bincount(group, together)[group] == 0
    found = np.full((2, len(order)), -1)
    for side, position in enumerate((np.where(departs, departure, arrival), np.where(departs & single, arrival, -1))):
        found[side, order] = np.where(position >= 0, order[position], -1)
    return found[0], found[1]


def _stable_order(keys: np.ndarray) -> np.ndarray:
    order = pl.DataFrame({"key": keys}).with_row_index().sort("key", maintain_order=True)
    return order["index"].cast(pl.Int64).to_numpy()


def losses_of(calls: pl.DataFrame, moves: pl.DataFrame) -> pl.DataFrame:
    """The moves of `attribute` that lost a minute or more, with `train`, `leader_train`, `leader_run` and causes.

    `cause` is that of the primary part. `root_cause` is that of the knock-on part: the cause of the leader's largest
    loss so far or, if that was mostly knock-on too, of the loss behind that, and so on.
    """
    moves = moves.with_row_index("move").with_columns(size_s=pl.col("primary_s") + pl.col("knock_on_s"))
    losses = moves.filter(pl.col("size_s") > 0)
    leaders = moves.select("row", "run_number", "move")[losses["leader"].fill_null(0)] if losses.height else losses
    losses = losses.with_columns(
        calls["train"].gather(losses["row"]),
        leader_train=pl.when(pl.col("leader").is_not_null()).then(calls["train"].gather(leaders["row"])),
        leader_run=pl.when(pl.col("leader").is_not_null()).then(leaders["run_number"]),
        cause=_recorded_cause(calls, losses),
    )
    root = pl.lit(losses["cause"].gather(_roots(losses)))
    return losses.with_columns(root_cause=pl.when(pl.col("knock_on_s") > 0).then(pl.coalesce(root, "cause")))


def _recorded_cause(calls: pl.DataFrame, losses: pl.DataFrame) -> pl.Expr:
    """The cause noted at the call. One noted where the run lost nothing goes to its largest loss."""
    if "cause" not in calls.columns:
        return pl.lit(None, pl.String)
    noted = calls.select("run_number", "cause").with_row_index("row").drop_nulls()
    spare = noted.join(losses, on="row", how="anti").unique("run_number", keep="first", maintain_order=True)
    of_run = losses.select("run_number").join(spare, on="run_number", how="left", maintain_order="left")["cause"]
    largest = pl.col("size_s") == pl.col("size_s").max().over("run_number")
    return pl.coalesce(calls["cause"].gather(losses["row"]), pl.when(largest).then(of_run))


def _roots(losses: pl.DataFrame) -> np.ndarray:
    """For each loss, the one at the head of its chain."""
    own = np.arange(losses.height)
    is_record = pl.col("size_s") == pl.col("size_s").cum_max().over("run_number")
    largest_so_far = np.maximum.accumulate(np.where(losses.select(is_record).to_series().to_numpy(), own, 0))
    leader, leader_run = (losses[name].fill_null(-1).to_numpy() for name in ("leader", "leader_run"))
    latest = np.searchsorted(losses["move"].to_numpy(), leader, side="right") - 1
    was_late = (latest >= 0) & (losses["run_number"].to_numpy()[latest] == leader_run)
    # A leader that had lost nothing was merely in the way of a train already late, whose own lateness is the root.
    parent = np.where(was_late, largest_so_far[latest], largest_so_far[np.maximum(own - 1, 0)])
    has_parent = was_late | (losses["run_number"].to_numpy()[parent] == losses["run_number"].to_numpy())
    parent = np.where(has_parent & (leader >= 0), parent, own)
    mostly_primary = losses["primary_s"].to_numpy() >= losses["knock_on_s"].to_numpy()
    head = np.where(mostly_primary, own, parent)
    for _ in range(CHAIN_ROUNDS):
        head = head[head]
    return head[parent]
