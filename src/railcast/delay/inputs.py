"""The default model's inputs: one function of an outlook, used alike for fitting, backtests and live forecasts."""

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from railcast.delay.outlook import Outlook
from railcast.delay.spans import Spans, known, pick
from railcast.delay.usual import FEWEST_DAYS, RECENT_DAYS, counted, middle, quantiles, total
from railcast.methods.calendar import calendar
from railcast.tables.times import DAY_S

Figures = dict[str, np.ndarray]
# Other trains are looked for this far back or ahead.
REACH_S = 3 * 3600
HEADWAY_MIN = 3
TURNAROUND_S = 5 * 60


def inputs(outlook: Outlook, rows: np.ndarray, holidays: str | None = None) -> dict[str, Figures]:
    """For the given rows, the figures by name, grouped by what they tell of. NaN stands for not known."""
    return {
        "position": _position(outlook, rows),
        "silence": _silence(outlook, rows),
        "trend": _trend(outlook, rows),
        "route": _route(outlook, rows),
        "record": _record(outlook, rows),
        "line": _line(outlook, rows),
        "ahead": _ahead(outlook, rows),
        "inbound": _inbound(outlook, rows),
        "network": _network(outlook, rows),
        "calendar": _calendar(outlook, rows) | (_holidays(outlook, rows, holidays) if holidays else {}),
    }


def _per_question(figures: Figures, outlook: Outlook, rows: np.ndarray) -> Figures:
    question = outlook.question[rows]
    return {name: values[question] for name, values in figures.items()}


def _along(outlook: Outlook, steps: np.ndarray) -> np.ndarray:
    """Per row, the sum of its own step and those of the usually measured points on the way to it."""
    steps = known(steps)
    return outlook.rows.running_sum(steps * outlook.usually_measured) + steps * ~outlook.usually_measured


def _position(outlook: Outlook, rows: np.ndarray) -> Figures:
    events, last, event = outlook.events, outlook.questions.last, outlook.event[rows]
    of_question = {
        "started": last >= 0,
        "standing": (last >= 0) & ~events.departs[last] & events.stops[last],
        "left_stop": (last >= 0) & events.departs[last] & events.stops[last],
        "at_origin": last == events.runs.start[outlook.questions.run],
    }
    dwell = np.where(events.departs[outlook.event] & ~events.departs[outlook.event - 1], _allowed(outlook), 0)
    return _per_question(of_question, outlook, rows) | {
        "last_delay": outlook.last_delay[rows],
        "carried": outlook.carried[rows],
        "minutes_ahead": outlook.minutes_ahead[rows],
        "planned_span": outlook.rows.running_sum(_allowed(outlook))[rows],
        "planned_section": _allowed(outlook)[rows],
        "planned_dwells": outlook.rows.running_sum(dwell)[rows],
        "points_ahead": outlook.rows.running_sum(outlook.share)[rows],
        "stops_ahead": outlook.rows.running_sum((events.stops & events.departs)[outlook.event])[rows],
        "points_after": events.runs.stop[events.run[event]] - event - 1,
        "departs": events.departs[event],
        "stops": events.stops[event],
        "terminates": events.runs.stop[events.run[event]] == event + 1,
        "originates": events.runs.position[event] == 0,
        "planned_seconds": events.planned[event] % 60 / 30,
        "last_planned_seconds": (events.planned[last] % 60 / 30)[outlook.question[rows]],
        "share_measured": outlook.share[rows],
    }


def _allowed(outlook: Outlook) -> np.ndarray:
    """Planned minutes since the event before."""
    events, event = outlook.events, outlook.event
    return np.where(events.runs.position[event] > 0, (events.planned[event] - events.planned[event - 1]) / 60, 0)


def _silence(outlook: Outlook, rows: np.ndarray) -> Figures:
    events, moment, coming = outlook.events, outlook.questions.moment, outlook.next_measured
    beyond = outlook.overdue - outlook.last_delay
    unexpected = beyond - _along(outlook, outlook.usual.link["lost"][outlook.item])
    # The surer a point is to be measured, the more it means that it has not been.
    surprise = -np.log1p(-0.99 * outlook.share) * np.clip(unexpected, 0, 1)
    missed = outlook.rows.running_sum(surprise)
    of_question = {
        "silent": (outlook.now - pick(events.actual, outlook.questions.last)) / 60,
        "skipped_so_far": _skipped_so_far(outlook),
        "skipped_by_others": _skipped_by_others(outlook),
        "all_silent": (moment - pick(events.actual, events.timeline.near(outlook.rows.start, moment, (0,), REACH_S)[0]))
        / 60,
        "next_overdue": pick(beyond, coming),
        "next_unexpected": pick(unexpected, coming),
        "next_share": pick(outlook.share, coming),
        "next_share_lately": pick(outlook.usual.point["share"][outlook.item], coming),
    }
    return _per_question(of_question, outlook, rows) | {
        "carried_more": (outlook.carried - outlook.last_delay)[rows],
        "overdue": beyond[rows],
        "missed": missed[rows],
        "missed_before": (missed - surprise)[rows],
    }


def _skipped_so_far(outlook: Outlook) -> np.ndarray:
    """Per question: how many usually measured points the run has already passed unreported."""
    behind = Spans(outlook.events.runs.start[outlook.questions.run], outlook.rows.start)
    share = outlook.usual.share[outlook.in_usual(behind.start)[behind.owner] + behind.position]
    unreported = outlook.events.reported[behind.index] > outlook.questions.moment[behind.owner]
    return np.bincount(behind.owner, unreported * share**2, len(outlook.questions))


def _skipped_by_others(outlook: Outlook) -> np.ndarray:
    """Per question: how many of the three trains before it passed its next usually measured point unreported."""
    events, moment = outlook.events, outlook.questions.moment
    event = outlook.event[outlook.next_measured]
    skipped = np.zeros(len(event))
    for weight, other in zip(
        (2, 1, 1), events.queue.near(event, events.planned[event] - 1, (0, -1, -2), REACH_S), strict=True
    ):
        beyond = events.last_known(events.run[other], moment) > other
        skipped += weight * ((other >= 0) & beyond & (events.reported[other] > moment))
    return skipped * (outlook.next_measured >= 0)


def _trend(outlook: Outlook, rows: np.ndarray) -> Figures:
    """How the run has gone so far, plainly and beside its usual course."""
    events, event, figures = outlook.events, outlook.questions.last, {}
    delay = pick(events.delay, event)
    days = outlook.usual.days[outlook.in_usual(event)]
    for back in range(1, 7):
        event = pick(events.before, event, -1)
        if back in (1, 2, 3, 6):
            lost = delay - pick(events.delay, event)
            figures[f"lost_over_{back}"] = lost
            figures[f"unusual_over_{back}"] = lost - middle(days - outlook.usual.days[outlook.in_usual(event)])
    return _per_question(figures, outlook, rows)


def _route(outlook: Outlook, rows: np.ndarray) -> Figures:
    """What all trains have lost or regained on the way, summed and rolled forward section by section."""
    usual, item, events = outlook.usual, outlook.item, outlook.events
    sums = {name: _along(outlook, steps[item]) for name, steps in usual.link.items()}
    # A train waits for its time at a stop, and cannot be where it has not been reported.
    waits = np.where((events.departs & events.stops)[outlook.event], 0, -999)
    floor = np.where(outlook.usually_measured, np.maximum(waits, outlook.overdue), waits)
    rolled = {
        f"rolled_{name}": sums[name]
        + np.maximum(outlook.last_delay, outlook.rows.running_max(floor - sums[name]))
        - outlook.carried
        for name in ("fast", "running", "lost")
    }
    last = outlook.in_usual(outlook.questions.last)[outlook.question[rows]]
    return {name: values[rows] for name, values in (sums | rolled).items()} | {
        "links_unknown": _along(outlook, np.isnan(usual.link["lost"][item]).astype(float))[rows],
        "point_usual": usual.point["usual"][item[rows]] - outlook.carried[rows],
        "point_change": usual.point["usual"][item[rows]] - pick(usual.point["usual"], last, 0),
        "point_recent_change": usual.point["recent"][item[rows]] - pick(usual.point["recent"], last, 0),
    }


def _record(outlook: Outlook, rows: np.ndarray) -> Figures:
    """What this train did on earlier days, at the event and between its last report and the event."""
    usual, question, carried = outlook.usual, outlook.question[rows], outlook.carried[rows]
    last = outlook.in_usual(outlook.questions.last)
    at_last = np.where(last[:, None] >= 0, usual.days[last], 0)
    there = usual.days[outlook.item[rows]]
    change = there - at_last[question]
    low, lower, upper, high = quantiles(there, 0.1, 0.4, 0.6, 0.9, fewest=FEWEST_DAYS)
    least, less, more, most = quantiles(change, 0.15, 0.4, 0.6, 0.85, fewest=FEWEST_DAYS)
    centre = (less + more) / 2

    # Days on which the train stood as it does now count most.
    last_delay = outlook.questions.last_delay(outlook.events)[:, None]
    likeness = known(1 / (1 + ((at_last - last_delay) / (0.7 + 0.25 * np.abs(last_delay))) ** 2)).astype(np.float32)
    seen = change == change
    limit = (0.5 * (most - least) + 0.5)[:, None]
    apart = np.fmin(np.fmax(change - centre[:, None], -limit), limit) * seen
    age = np.arange(change.shape[1])[::-1]
    figures = {}
    for name, weight in {
        "alike": likeness[question],
        "lately": (0.5 ** (age / 3)).astype(np.float32),
        "this_month": (0.5 ** (age / 10)).astype(np.float32),
        "weekday": _same_weekday(outlook)[question],
    }.items():
        figures[f"own_change_{name}"] = total(apart * weight) / (total(seen * weight) + 0.5)
    return figures | {
        "own_alike_days": total(likeness)[question],
        "own_days": counted(change),
        "own_low": low - carried,
        "own_usual": (lower + upper) / 2 - carried,
        "own_high": high - carried,
        "own_recent": middle(there[:, -RECENT_DAYS:]) - carried,
        "own_spread": high - low,
        "own_change": centre,
        "own_change_low": least - centre,
        "own_change_high": most - centre,
        "own_change_yesterday": change[:, -1] - centre,
        "own_unusual_now": (last_delay[:, 0] - middle(at_last, FEWEST_DAYS))[question],
    }


def _same_weekday(outlook: Outlook) -> np.ndarray:
    """Questions × days of the window: 1 where that day was the same day of the week as the run's."""
    days, width = outlook.history.days, outlook.usual.days.shape[1]
    weekdays = sliding_window_view(np.r_[np.full(width, -1), days % 7].astype(np.int8), width)
    today = (outlook.events.service_day[outlook.rows.start] % 7).astype(np.int8)
    return (weekdays[np.searchsorted(days, outlook.questions.open_day)] == today[:, None]).astype(np.float32)


def _line(outlook: Outlook, rows: np.ndarray) -> Figures:
    """What the last trains did at the points ahead."""
    events, moment = outlook.events, outlook.questions.moment[outlook.question]
    passes = events.passed.near(outlook.event, moment, (0, -1, -2), REACH_S)
    usual = known(outlook.usual.link["lost"][outlook.item])
    excess = np.array([pick(events.step, passed) - usual for passed in passes])
    age = (moment - pick(events.actual, passes[0])) / 60
    latest, typical = known(excess[0]), _median_of_three(known(excess))
    delays = np.array([pick(events.delay, passed[rows]) for passed in passes])
    at_station = events.passed_station.near(outlook.event[rows], moment[rows], (0, -1, -2), REACH_S)
    return {
        "lost_by_last": _along(outlook, latest)[rows],
        "lost_by_last_fresh": _along(outlook, np.maximum(latest - 1, 0) * np.exp(-age / 30))[rows],
        "lost_by_last_two": _along(outlook, _agreed(latest, known(excess[1])))[rows],
        "lost_by_last_three": _along(outlook, typical)[rows],
        "lost_mildly": _along(outlook, known(excess).clip(-1.5, 1.5).mean(axis=0))[rows],
        "last_age": known(age[rows], REACH_S / 60),
        "last_there": delays[0] - outlook.carried[rows],
        "last_three_there": _median_of_three(known(delays)),
        "last_three_at_station": _median_of_three(np.array([pick(events.delay, passed, 0) for passed in at_station])),
    }


def _agreed(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _median_of_three(np.array([a, b, np.zeros(len(a))]))


def _median_of_three(values: np.ndarray) -> np.ndarray:
    return values.sum(axis=0) - values.min(axis=0) - values.max(axis=0)


def _expected_delay(outlook: Outlook, other: np.ndarray, moment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The delay of other trains' events as far as known at the moment, and whether each is still to come."""
    events = outlook.events
    last = events.last_known(events.run[other], moment)
    delay = np.where(events.reported[other] <= moment, events.delay[other], pick(events.delay, last, 0))
    return np.where(other >= 0, delay, np.nan), (other > last) & (other >= 0)


def _ahead(outlook: Outlook, rows: np.ndarray) -> Figures:
    """The trains planned just before and after this one at each point, and how close they now stand to it."""
    events, event, moment = outlook.events, outlook.event, outlook.questions.moment[outlook.question]
    planned, figures = events.planned[event], {}
    others = events.queue.near(event, planned - 1, (0, -1, 2), REACH_S)
    for name, other in zip(("leader", "second", "follower"), others, strict=True):
        delay, to_come = _expected_delay(outlook, other, moment)
        headway = (planned - pick(events.planned, other)) / 60
        gap = headway + outlook.carried - delay
        # Held up by a train that will get there first, or only just after.
        push = known(np.clip(HEADWAY_MIN - gap, 0, 120)) * (to_come | (gap > 0))
        close = known(np.exp(-np.abs(gap - 1) / 4))
        figures[f"{name}_close"] = outlook.rows.running_max(close)[rows]
        figures[f"{name}_gap"] = known(gap[rows], np.sign(0.5 - (name == "follower")) * REACH_S / 60)
        if name != "follower":
            figures[f"{name}_push"] = outlook.rows.running_max(push)[rows]
            figures[f"{name}_delay"] = known(delay[rows])
        if name == "leader":
            figures["leader_to_come"] = to_come[rows]
            figures["leader_stuck"] = outlook.rows.running_max(known(_stuck(outlook, other, moment) * to_come))[rows]
    return figures


def _stuck(outlook: Outlook, other: np.ndarray, moment: np.ndarray) -> np.ndarray:
    """By how many minutes a train under way has missed its event, at the delay it last had."""
    events = outlook.events
    last = events.last_known(events.run[other], moment)
    missed = (moment - events.planned[other]) / 60 - pick(events.delay, last)
    return np.clip(missed, 0, 60) * outlook.usually_measured


def _inbound(outlook: Outlook, rows: np.ndarray) -> Figures:
    """The train planned to end its run at the origin just before, whose stock this one may be waiting for."""
    events, questions = outlook.events, outlook.questions
    origin = events.runs.start[questions.run]
    figures = {}
    for name, inbound in enumerate(
        events.terminating.near(origin, events.planned[origin] - TURNAROUND_S, (0, -1), REACH_S)
    ):
        delay, _ = _expected_delay(outlook, np.where(questions.last < 0, inbound, -1), questions.moment)
        spare = (events.planned[origin] - events.planned[inbound]) / 60
        figures[f"inbound_{name}_short"] = known(np.maximum(delay - spare + 15, 0))
    return _per_question(figures, outlook, rows)


def _network(outlook: Outlook, rows: np.ndarray) -> Figures:
    events, moment, figures = outlook.events, outlook.questions.moment, {}
    anywhere = outlook.rows.start
    until = events.timeline.position(anywhere, moment)
    for minutes in (40, REACH_S // 60):
        since = events.timeline.position(anywhere, moment - minutes * 60)
        mean = (events.lateness[until] - events.lateness[since]) / 60 / (until - since + 10)[:, None]
        figures[f"all_late_{minutes}"], figures[f"all_lost_{minutes}"] = mean[:, 0], mean[:, 1] * 10
    return _per_question(figures, outlook, rows)


def _calendar(outlook: Outlook, rows: np.ndarray) -> Figures:
    events, event, days = outlook.events, outlook.event[rows], outlook.history.days
    turn = (events.wall[event] % DAY_S).astype(np.float32) * np.float32(2 * np.pi / DAY_S)
    weekday = (events.service_day[event] + 3) % 7
    newest = np.r_[-np.inf, days][np.searchsorted(days, outlook.questions.open_day)]
    stale = np.clip(events.service_day[outlook.rows.start] - newest - 1, 0, 60)
    return {
        **{f"hour_{wave.__name__}_{n}": wave(n * turn) for wave in (np.sin, np.cos) for n in (1, 2)},
        "saturday": weekday == 5,
        "sunday": weekday == 6,
        "history_age": stale[outlook.question[rows]],
    }


def _holidays(outlook: Outlook, rows: np.ndarray, country: str) -> Figures:
    dates = outlook.events.frame.select("date")[outlook.rows.start]
    days = dates.join(calendar(dates["date"], country), on="date", how="left", maintain_order="left")
    flags = days.select("holiday", "day_off", before_holiday=pl.col("days_to_holiday") == 1)
    return _per_question({flag.name: flag.to_numpy() for flag in flags}, outlook, rows)
