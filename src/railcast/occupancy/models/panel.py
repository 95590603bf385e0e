"""Load factor as the demand that all trains share on a day, plus each train's own habits: two ridge regressions."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from railcast.methods.calendar import calendar
from railcast.occupancy.models.day_inputs import DayInputs
from railcast.occupancy.models.demand import SharedDemand, shared_by_day
from railcast.occupancy.models.ridges import dots, ridges
from railcast.occupancy.models.scale import Scale
from railcast.occupancy.models.similar import borrowed, closest
from railcast.occupancy.versions import VERSION, recent
from railcast.storable import storable

# Expected sizes of the effects in units of the daily noise, and the days over which drift fades. They were chosen on
# forward splits of January to September 2015 of the Chinese train days; the error is flat around them.
SHARED_SIZES = {"level": 10, "week": 1, "holiday": 2, "named": 0.7, "festival": 3, "season": 3, "year": 2}
SHARED_SIZES |= {"fast": 0.8, "slow": 3}
OWN_SIZES = {
    "level": 3,
    "week": 0.7,
    "holiday": 0.7,
    "festival": 1.5,
    "season": 0.3,
    "year": 0.3,
    "fast": 0.4,
    "slow": 0.4,
}
SHARED_DRIFTS, OWN_DRIFTS = {"fast": 15.0, "slow": 200.0}, {"fast": 20.0, "slow": 300.0}
OWN_KNOTS = [0, 7, 14, 28, 42, 63, 91, 130, 180, 270, 365, 500, 730]
# No two holidays are alike: on and next to one, the daily variance is this many times the usual.
HOLIDAY_NOISE = 2.5
CURRENT_WITHIN_DAYS = 28
# A day under a very different timetable still says a little about the train.
LEAST_WEIGHT = 0.05
# How much the pooled figure counts beside a train's own: in days, and in days times a lever's squared change.
NOISE_PRIOR_DAYS, LEVER_PRIORS = 20, (1.0, 0.3)


@storable("occupancy-levers")
@dataclass(frozen=True)
class Levers:
    """What the planner sets: log capacity and log stops. Arrays are by lever and train.

    A lever acts, by its `slopes`, only as far as it departs from the train's `usual` value and from its `habits` of
    changing with the calendar: a second unit added every holiday is already in the train's holiday loads.
    """

    usual: np.ndarray
    habits: np.ndarray
    slopes: np.ndarray

    def effect(self, days: pl.DataFrame, train: np.ndarray, x: np.ndarray, day: np.ndarray) -> np.ndarray:
        expected = self.usual[:, train] + [dots(habits, train, x, day) for habits in self.habits]
        return (self.slopes[:, train] * np.nan_to_num(_levers(days) - expected)).sum(axis=0)


@storable("occupancy-panel")
@dataclass(frozen=True)
class Panel:
    """`trains` has a row per service: its latest version, `days` and `noise` (a variance). `habits` has a row of
    coefficients of `inputs` for each. `current` lists each service's recent versions. `stranger_variance` is how far
    a train's level lies from that of similar ones.
    """

    scale: Scale
    shared: SharedDemand
    inputs: DayInputs
    trains: pl.DataFrame
    current: pl.DataFrame
    habits: np.ndarray
    levers: Levers
    stranger_variance: float

    def forecast(self, days: pl.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each row, on the scale: the expected score, its daily noise, and the variance that drift adds."""
        dates, day = _distinct_dates(days)
        versions, version = _distinct_versions(days)
        known = self.trains.with_row_index("train")
        facts = versions.select("service").join(known, on="service", how="left", maintain_order="left")
        train, match = facts["train"].fill_null(0).to_numpy(), closest(versions, self.current)
        kept, ran = match["continuity"].to_numpy(), facts["days"].fill_null(0).to_numpy()

        x, (demand, doubt) = self.inputs.matrix(dates), self.shared.forecast(dates)
        expected = demand[day] + dots(self._habits(versions, train, match), version, x, day)
        expected += kept[version] * self.levers.effect(days, train[version], x, day)
        noise = facts["noise"].fill_null(self.trains["noise"].mean()).to_numpy()
        unknown = self.stranger_variance * (1 - kept * ran / (ran + 1))
        drift = doubt[day] + noise[version] * self.inputs.unseen_variance(dates)[day]
        unrest = np.where(self.inputs.near_holiday(dates), HOLIDAY_NOISE, 1)[day]
        return expected, (noise[version] + self.shared.noise) * unrest + unknown[version], drift

    def _habits(self, versions: pl.DataFrame, train: np.ndarray, match: pl.DataFrame) -> np.ndarray:
        """Each version's habits: those of similar trains, and as much of its own as survives the change."""
        habits, known = self.habits[train], match["known"].fill_null(0).to_numpy()
        # A change of stops alone is left to the levers.
        moved = (self.current[known] != versions).select(pl.any_horizontal(pl.exclude("stops"))).to_series().to_numpy()
        if self.trains.height > 1 and moved.any():
            earlier, which = np.unique(known[moved], return_inverse=True)
            now, before = (
                borrowed(v, self.trains, self.habits) for v in (versions.filter(moved), self.current[earlier])
            )
            habits[moved] = now + match["continuity"].to_numpy()[moved, None] * (habits[moved] - before[which])
        return habits


def fit_panel(days: pl.DataFrame, country: str | None, drift: float = 1.0, season: float = 1.0) -> Panel:
    """`days` are in order of date. `drift` and `season` multiply the expected sizes of those effects."""
    dates, day = _distinct_dates(days)
    trains = days.group_by("service").agg(pl.col(VERSION).last(), days=pl.len()).sort("service")
    current = _distinct_versions(recent(days.select("date", "service", *VERSION), CURRENT_WITHIN_DAYS))[0]
    versions, version = _distinct_versions(days)
    train = versions["service"].rle_id().to_numpy().astype(int)[version]
    weight = closest(versions, current)["continuity"].clip(LEAST_WEIGHT).to_numpy()[version]

    scale = Scale.fit(days["load_factor"].to_numpy())
    scores = scale.score(days["load_factor"].to_numpy())
    demand = shared_by_day(scores, version, day)
    shared_inputs, inputs = _day_inputs(
        dates, country, {"fast": drift, "slow": drift, "season": season, "year": season}
    )

    levers, x = _levers(days), inputs.matrix(dates)
    usual = np.array([_mean_by(train, lever) for lever in levers])
    outcomes = np.vstack([scores - demand[day], np.nan_to_num(levers - usual[:, train])])
    solved, pull = ridges(x, day, train, weight, outcomes)
    # Fitted alone, a train is drawn towards zero where its record is silent; draw it towards its like instead.
    alike = borrowed(trains, trains, solved[0])
    solved[0] += np.einsum("tij,tj->ti", pull, alike)
    misses, *surpluses = outcomes - [dots(habits, train, x, day) for habits in solved]

    kind = trains["class"].rank("dense").to_numpy() - 1
    slopes = np.array(
        [
            _pooled_ratio(
                np.bincount(train, weight * lever * misses), np.bincount(train, weight * lever * surplus), kind, prior
            )
            for lever, surplus, prior in zip(outcomes[1:], surpluses, LEVER_PRIORS, strict=True)
        ]
    )
    slopes[0] = np.minimum(slopes[0], 0)  # More seats do not make a train fuller.
    squares = np.bincount(train, weight * misses**2) + NOISE_PRIOR_DAYS * np.average(misses**2, weights=weight)
    return Panel(
        scale,
        SharedDemand.fit(shared_inputs, dates, demand),
        inputs,
        trains.with_columns(noise=squares / (np.bincount(train, weight) + NOISE_PRIOR_DAYS)),
        current,
        solved[0],
        Levers(usual, solved[1:], slopes),
        stranger_variance=float(np.mean(((solved[0] - alike) @ x[-1]) ** 2)) if trains.height > 1 else 1.0,
    )


def _mean_by(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """NaN for a group with no value."""
    counts = np.bincount(group, ~np.isnan(values))
    return np.bincount(group, np.nan_to_num(values)) / np.where(counts > 0, counts, np.nan)


def _pooled_ratio(above: np.ndarray, below: np.ndarray, kind: np.ndarray, prior: float) -> np.ndarray:
    """Each train's ratio, drawn towards that of its class, which is drawn towards zero."""
    pooled = np.bincount(kind, above) / (np.bincount(kind, below) + prior)
    return (above + prior * pooled[kind]) / (below + prior)


def _day_inputs(dates: pl.Series, country: str | None, factors: dict[str, float]) -> tuple[DayInputs, DayInputs]:
    """The inputs of the shared demand, and the coarser ones of each train."""
    last: date = dates[-1]
    span = (last - dates[0]).days
    names = calendar(dates, country)["holiday_name"].drop_nulls().unique().sort().to_list()
    own_knots = OWN_KNOTS[: int(np.searchsorted(OWN_KNOTS, span)) + 1]
    return (
        DayInputs(country, last, list(range(0, span + 7, 7)), SHARED_SIZES, SHARED_DRIFTS, names).scaled(factors),
        DayInputs(country, last, own_knots, OWN_SIZES, OWN_DRIFTS, []).scaled(factors),
    )


def _distinct_dates(days: pl.DataFrame) -> tuple[pl.Series, np.ndarray]:
    dates = days["date"].unique().sort()
    return dates, dates.search_sorted(days["date"]).to_numpy()


def _distinct_versions(days: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    rows = days.select("service", *VERSION)
    versions = rows.unique().sort(pl.all())
    return versions, rows.join(versions.with_row_index(), on=rows.columns, maintain_order="left")["index"].to_numpy()


def _levers(days: pl.DataFrame) -> np.ndarray:
    capacity = days["capacity"].to_numpy() if "capacity" in days.columns else np.full(days.height, np.nan)
    return np.log([capacity, days["stops"].to_numpy() + 1])
