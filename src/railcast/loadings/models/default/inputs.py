"""The local forecasts that the default model blends, and the context that it weighs them by."""

from dataclasses import dataclass

import numpy as np

from railcast.loadings.models.default.events import Events
from railcast.loadings.models.default.known_ahead import Amount
from railcast.loadings.models.default.levels import GUESS, HALF_LIVES, QUICK, SLOW, Levels
from railcast.loadings.models.default.responses import Responses
from railcast.loadings.models.default.weekdays import Weekdays
from railcast.loadings.panel import Panel
from railcast.methods.blending import Cases
from railcast.methods.smoothing import fading_mean, filled

# A holiday or closure counts this much towards a level.
SPECIAL_WEIGHT = np.float32(0.2)
# Single periods before the last that are candidates of their own.
LAGS = (1, 2, 3)
# No candidate lies further from the first guess than this many usual errors.
FARTHEST = 8.0


@dataclass(frozen=True)
class Inputs:
    """What some series' cases are made from. `other_levels` are their levels under other views of the season."""

    panel: Panel
    events: Events
    responses: Responses
    flags: np.ndarray
    weekdays: Weekdays | None
    levels: Levels
    other_levels: np.ndarray
    amounts: list[Amount]

    @classmethod
    def of(cls, panel: Panel, events: Events, responses: Responses, flags: np.ndarray, typical: float) -> "Inputs":
        """`panel.known` holds the amounts alone: `flags` is the factor of the others."""
        past, weekdays = slice(panel.periods), None
        shape = (responses.holiday * responses.season * events.length * flags)[:, past]
        special = events.special[past] | (flags[:, past] != 1)
        if panel.every == "1d":
            weekdays = Weekdays.of(np.where(special, np.nan, panel.values / shape).astype(np.float32), events.slot[0])
            series, day = np.ogrid[: len(shape), : panel.periods]
            shape = shape * weekdays.factor(series, day - 1, events.acts_as[day])
        ordinary = np.where(special, SPECIAL_WEIGHT, np.float32(1))
        levels = Levels.of(panel, shape, ordinary, typical)
        others = []
        for season, level in _other_seasons(responses).values():
            other = shape / responses.season[:, past] * season[:, past]
            others.append(fading_mean(panel.values / other, HALF_LIVES[panel.every][level], other * ordinary))
        amounts = [Amount.of(values, panel, levels, shape, flags[:, past]) for values in panel.known]
        return cls(panel, events, responses, flags, weekdays, levels, np.stack(others, axis=-1), amounts)

    def cases(self, series: np.ndarray, origin: np.ndarray, step: np.ndarray) -> tuple[Cases, np.ndarray, np.ndarray]:
        """The case of forecasting each series `step` periods on from `origin`, its first guess, and its unit."""
        last, target = origin - 1, origin + step
        local, shape = self._local_forecasts(series, last, target)
        guess, scale, flags = local.pop(f"level {GUESS}"), self.levels.scale[series, last], self.flags[series, target]
        doubt = self.responses.holiday_doubt[series, target] * guess
        unit = scale * np.sqrt(0.2 * np.minimum(flags, 1) + 0.8 * shape) + 0.2 * doubt
        local |= {"a fifth less": 0.8 * guess, "a unit more": guess + unit}
        context = [
            *self.levels.state[series, last].T,
            np.log1p(step) - np.log1p(self.panel.horizon) / 2,
            2 / (1 + step),
            2 * self.events.special[target],
            np.log1p(doubt / scale),
            np.log(shape).clip(-4, 4),
            np.log1p(guess / unit) - 1.5,
            np.ones_like(guess),
        ]
        for number, amount in enumerate(self.amounts):
            forecasts, facts = amount.read(series, last, step, guess, flags)
            local |= {f"amount {number}.{way}": forecast for way, forecast in enumerate(forecasts)}
            context += facts
        departures = filled((np.array(list(local.values()), np.float32) - guess) / unit).clip(-FARTHEST, FARTHEST)
        away = dict(zip(local, departures, strict=True))
        trends = [away[f"level {level}"] for level in (QUICK, SLOW, SLOW + 1)]
        context += [
            *1.2 * np.arcsinh(trends),
            *np.log1p(np.abs([*trends, away["no season"], away["no holiday"], departures.std(axis=0)])),
        ]
        return Cases(_rows(departures), _rows(context), filled(-guess / unit)), guess, unit

    def _local_forecasts(
        self, series: np.ndarray, last: np.ndarray, target: np.ndarray
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Forecasts by name, NaN where one cannot be made, and the calendar's factor for the target."""
        at, effects, events, weekdays = (series, target), self.responses, self.events, self.weekdays
        holiday, season = effects.holiday[at], effects.season[at]
        factor = holiday * season * events.length[target] * self.flags[at]
        shape = factor * weekdays.factor(series, last, events.acts_as[target]) if weekdays else factor
        levels = self.levels.estimates[series, last].T
        local = {f"level {number}": level * shape for number, level in enumerate(levels)}
        local |= {f"lag {lag}": self.levels.adjusted[series, (last - lag).clip(0)] * shape for lag in LAGS}
        others = zip(_other_seasons(effects).items(), self.other_levels[series, last].T, strict=True)
        local |= {name: level * shape / season * other[at] for (name, (other, _)), level in others}
        local["no holiday"] = levels[GUESS] * shape / holiday
        local["own holiday"] = local["no holiday"] * effects.own_holiday[at]
        if weekdays:
            same_day = weekdays.latest(series, last, events.acts_as[target]).T
            local |= {f"same day {number}": value * factor for number, value in enumerate(same_day)}
            local["no weekday"] = levels[GUESS] * factor
            local["plain weekday"] = local["no weekday"] * weekdays.factor(series, last, events.slot[target])
        return local, shape


def _rows(columns: np.ndarray | list[np.ndarray]) -> np.ndarray:
    return filled(np.ascontiguousarray(np.asarray(columns, np.float32).T))


def _other_seasons(responses: Responses) -> dict[str, tuple[np.ndarray, int]]:
    """Other views of the season, each with the level to pair it with."""
    none = np.broadcast_to(np.float32(1), responses.season.shape)
    return {
        "no season, quick": (none, QUICK),
        "no season": (none, GUESS),
        "own season": (responses.own_season, GUESS),
        "shared season": (responses.shared_season, GUESS),
    }
