"""How trains are worked, and how long the random delays of freight trains last."""

from dataclasses import dataclass

from railcast.settings import setting
from railcast.tables.times import DAY_MIN


@dataclass(frozen=True)
class Rules:
    """All in minutes. The siding's cost and the three delays are those of the INFORMS RAS 2020 competition.

    headway_min: between two trains entering a track, and between two leaving it.
    siding_min: lost by a train that gives way on a side track, after the other has gone by.
    give_way_min: the longest that a train waits to be overtaken.
    locomotive_min, crew_min, yard_min: the means of three lognormal delays; `*_sd_min` are their deviations.
    longest_wait_min: the cap on one such delay. Without it, a crew would now and then be awaited for a week.
    """

    headway_min: float = setting(2.0, 0, 60)
    siding_min: float = setting(5.0, 0, 60)
    give_way_min: float = setting(15.0, 0, 240)
    locomotive_min: float = setting(15.0, 0, DAY_MIN)
    locomotive_sd_min: float = setting(6.0, 0, DAY_MIN)
    crew_min: float = setting(6.0, 0, DAY_MIN)
    crew_sd_min: float = setting(60.0, 0, DAY_MIN)
    yard_min: float = setting(30.0, 0, DAY_MIN)
    yard_sd_min: float = setting(15.0, 0, DAY_MIN)
    longest_wait_min: float = setting(DAY_MIN, 0, 30 * DAY_MIN)
