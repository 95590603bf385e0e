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
from railcast.methods.smoothing import centred_mean, delayed, fading_mean, filled

# A holiday or closure counts this much towards a level.
SPECIAL_WEIGHT = np.float32(0.2)
YEAR_AGO_SMOOTHING = {"1d": 7, "1w": 3, "1mo": 1}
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
    year_ago: np.ndarray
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
        for season, level in _other_seasons(responses):
            other = shape / responses.season[:, past] * season[:, past]
            others.append(fading_mean(panel.values / other, HALF_LIVES[panel.every][level], other * ordinary))
        smooth = centred_mean(levels.adjusted, YEAR_AGO_SMOOTHING[panel.every])
        year_ago = delayed(smooth, round(panel.year), len(panel.dates))
        amounts = [Amount.of(values, panel, levels, shape, flags[:, past]) for values in panel.known]
        return cls(panel, events, responses, flags, weekdays, levels, np.stack(others, axis=-1), year_ago, amounts)

    def cases(self, series: np.ndarray, origin: np.ndarray, step: np.ndarray) -> tuple[Cases, np.ndarray, np.ndarray]:
        """The case of forecasting each series `step` periods on from `origin`, its first guess, and its unit."""
        last, target, known = origin - 1, origin + step, self.responses
        at, flags = (series, target), self.flags[series, target]
        factor = known.holiday[at] * known.season[at] * self.events.length[target] * flags
        shape = factor * self.weekdays.factor(series, last, self.events.acts_as[target]) if self.weekdays else factor
        levels = self.levels.estimates[series, last]
        guess, scale = levels[:, GUESS] * shape, self.levels.scale[series, last]
        doubt = known.holiday_doubt[at] * guess
        unit = scale * np.sqrt(0.2 * np.minimum(flags, 1) + 0.8 * shape) + 0.2 * doubt

        by_level = levels.T * shape
        by_season = [
            other * shape / known.season[at] * season[at]
            for other, (season, _) in zip(self.other_levels[series, last].T, _other_seasons(known), strict=True)
        ]
        by_holiday = [guess / known.holiday[at], guess / known.holiday[at] * known.own_holiday[at]]
        # The window around the year-ago value must lie wholly before the origin.
        year_ago = np.where(step < self.panel.year - YEAR_AGO_SMOOTHING[self.panel.every], self.year_ago[at], np.nan)
        candidates = [
            *np.delete(by_level, GUESS, 0),
            *by_season,
            *by_holiday,
            year_ago * shape,
            0.8 * guess,
            guess + unit,
        ]
        if self.weekdays:
            candidates += [*self.weekdays.latest(series, last, self.events.acts_as[target]).T * factor]
            flat = levels[:, GUESS] * factor
            candidates += [flat, flat * self.weekdays.factor(series, last, self.events.slot[target])]

        def away(forecasts: list[np.ndarray]) -> np.ndarray:
            return filled((np.array(forecasts, np.float32) - guess) / unit).clip(-FARTHEST, FARTHEST)

        trends = away([by_level[QUICK], by_level[SLOW], by_level[SLOW + 1]])
        context = [
            *self.levels.state[series, last].T,
            *1.2 * np.arcsinh(trends),
            *np.log1p(np.abs([*trends, *away([by_season[1], by_holiday[0], year_ago * shape])])),
            np.log1p(step) - np.log1p(self.panel.horizon) / 2,
            2 / (1 + step),
            2 * self.events.special[target],
            np.log1p(doubt / scale),
            np.log(shape).clip(-4, 4),
            np.log1p(guess / unit) - 1.5,
            np.ones_like(guess),
        ]
        for amount in self.amounts:
            forecasts, facts = amount.read(series, last, step, guess, flags)
            candidates, context = candidates + forecasts, context + facts
        departures = away(candidates)
        context.append(np.log1p(departures.std(axis=0)))
        rows = (np.ascontiguousarray(np.array(columns, np.float32).T) for columns in (departures, context))
        return Cases(next(rows), filled(next(rows)), filled(-guess / unit)), guess, unit


def _other_seasons(responses: Responses) -> list[tuple[np.ndarray, int]]:
    """No season at all, the station's own and the one that all share, each with the level to pair it with."""
    none = np.broadcast_to(np.float32(1), responses.season.shape)
    return [(none, QUICK), (none, GUESS), (responses.own_season, GUESS), (responses.shared_season, GUESS)]
