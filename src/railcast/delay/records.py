"""The records to fit on: one table in memory, or a sample of the blocks of days in a folder too large for that."""

import math
from dataclasses import dataclass
from datetime import date
from functools import partial, reduce
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from railcast import parallel
from railcast.delay.cases import Cases, draw_cases
from railcast.delay.events import Events
from railcast.delay.forecaster import USUAL_HOLD_MIN
from railcast.delay.history import WINDOW_DAYS, History
from railcast.delay.inputs import HEADWAY_MIN
from railcast.delay.models import Method
from railcast.delay.outlook import Outlook
from railcast.delay.questions import Questions
from railcast.delay.spans import known
from railcast.errors import InputError
from railcast.language import Text, log, notify
from railcast.tables import RUNS, Source, Table, blocks, read

# Of a large folder, cases come from this many blocks, each seen after at most so many blocks of history.
SAMPLED_BLOCKS = 5
MOST_HISTORY_BLOCKS = 10
CLOCK_STEPS_S = (60, 30, 15, 6, 3)
EARLY_MIN, EARLY_SHARE = 2, 0.1
FEWEST_HOLDS = 20


@dataclass(frozen=True)
class Block:
    """What is kept of a block of days once it has been read."""

    history: History
    rows: int
    first_day: date
    last_day: date
    problems: list[Text]

    @classmethod
    def of(cls, events: Events, problems: list[Text]) -> Self:
        first, last = events.calls.select(first=pl.col("date").min(), last=pl.col("date").max()).row(0)
        return cls(History.of(events), events.calls.height, first, last, problems)


@dataclass(frozen=True)
class Records:
    """`events` are the latest block's. `earlier` pairs each other sampled block with the histories that it sees."""

    events: Events
    seen: History
    earlier: list[tuple[Source, list[History]]]
    rows: int
    first_day: date
    last_day: date
    simulated: bool

    @classmethod
    def of(cls, runs: pl.DataFrame, simulated: bool) -> Self:
        events = _measured(runs)
        block = Block.of(events, [])
        return cls(events, block.history, [], block.rows, block.first_day, block.last_day, simulated)

    @property
    def zone(self) -> str | None:
        return self.events.zone

    @property
    def history(self) -> History:
        """The part that a model keeps."""
        return self.seen.trimmed(int(self.events.service_day.max()))

    @property
    def resolution_s(self) -> int:
        """The coarsest step in which nearly all actual times are recorded."""
        actual = self.events.actual[self.events.measured][-100_000:]
        return next((step for step in CLOCK_STEPS_S if (actual % step == 0).mean() > 0.95), CLOCK_STEPS_S[-1])

    @property
    def leaves_early(self) -> bool:
        leaving = self.events.delay[self.events.measured & self.events.departs & self.events.stops]
        return bool((leaving < -EARLY_MIN).sum() > EARLY_SHARE * len(leaving))

    @property
    def longest_hold_min(self) -> float:
        """What nine in ten of the trains that lost time close behind another lost at most."""
        events, passes = self.events, self.events.passed
        behind = passes.event[1:][np.diff(passes.stamp) <= (HEADWAY_MIN + 1) * 60]
        lost = known(events.step[behind], events.delay[behind])
        lost = lost[lost > HEADWAY_MIN]
        return float(np.quantile(lost, 0.9)) if len(lost) >= FEWEST_HOLDS else USUAL_HOLD_MIN

    def glimpse(self) -> Outlook:
        """The outlook of one train before it starts."""
        run = np.arange(1)
        before = np.minimum(self.events.due, self.events.first_report)[run] - 1
        return Outlook(self.seen, self.events, Questions.of(self.events, run, before))

    def cases(self, method: Method, count: int, seed: int) -> Cases:
        each = count // (len(self.earlier) + 1)
        work = partial(_block_cases, method, each, seed, self.zone)
        parts = parallel.map(work, enumerate(self.earlier, 1), Text("Building inputs"))
        parts.append(draw_cases(method, self.seen, self.events, each, seed))
        return Cases.joined([cases for part in parts for cases in part] or [Cases(*np.zeros((6, 0)))])


def gather(source: Source) -> Records:
    parts = blocks(source)
    if len(parts) <= 2:
        table = read(source, RUNS)
        return Records.of(table.frame, table.simulated)
    return _sample(parts, read(parts[-1], RUNS, quiet=True))


def _sample(parts: list[Source], latest: Table) -> Records:
    """Reads only the blocks that are sampled or lead up to one."""
    events, last = _measured(latest.frame), len(parts) - 1
    kept = {last: Block.of(events, latest.account.problems())}
    summarise = partial(_summary, latest.zone)
    # The last block may be a short one, so the one before it tells how many days a block holds.
    kept[last - 1] = summarise(parts[last - 1])
    back = min(math.ceil(WINDOW_DAYS / max(len(kept[last - 1].history.days) - 1, 1)), MOST_HISTORY_BLOCKS)
    picks = np.unique(np.linspace(min(back, last // 2) if last >= SAMPLED_BLOCKS else 0, last, SAMPLED_BLOCKS).round())
    leads = {pick: range(max(pick - back, 0), pick + 1) for pick in picks.astype(int).tolist()}
    unread = sorted({number for lead in leads.values() for number in lead} - set(kept))
    kept |= dict(zip(unread, parallel.map(summarise, [parts[n] for n in unread], Text("Reading days")), strict=True))
    ordered = [kept[number] for number in sorted(kept)]
    _report(ordered, len(parts))
    seen = reduce(History.merged, (kept[number].history for number in leads.pop(last)))
    earlier = [(parts[pick], [kept[number].history for number in lead]) for pick, lead in leads.items()]
    rows = sum(block.rows for block in ordered)
    return Records(events, seen, earlier, rows, ordered[0].first_day, ordered[-1].last_day, latest.simulated)


def _report(read_blocks: list[Block], total: int) -> None:
    for before, after in pairwise(read_blocks):
        if after.first_day < before.last_day:
            raise InputError(
                "A folder this large is read in parts, so its files must hold whole days and sort by date when sorted "
                "by name. Here {early} comes after {late}.",
                early=after.first_day,
                late=before.last_day,
            )
    for problem in dict.fromkeys(problem for block in read_blocks for problem in block.problems):
        log.warning(problem)
    if len(read_blocks) < total:
        notify(
            "The records are large: {used} of their {total} blocks of days were read.",
            used=len(read_blocks),
            total=total,
        )


def _measured(runs: pl.DataFrame) -> Events:
    events = Events.of(runs)
    if not events.measured.any():
        raise InputError("These records hold too few actual times to learn from. Give more days.")
    return events


def _summary(zone: str | None, source: Source) -> Block:
    table = read(source, RUNS, timezone=zone, quiet=True)
    return Block.of(Events.of(table.frame), table.account.problems())


def _block_cases(
    method: Method, count: int, seed: int, zone: str | None, block: tuple[int, tuple[Source, list[History]]]
) -> list[Cases]:
    number, (source, histories) = block
    events = Events.of(read(source, RUNS, timezone=zone, quiet=True).frame)
    return draw_cases(method, reduce(History.merged, histories), events, count, seed + number)
