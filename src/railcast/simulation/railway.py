"""The things in a simulation: tracks, stations, trains and their calls. Times are minutes on one clock."""

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import simpy

NEVER = float("-inf")


class Incident(NamedTuple):
    """For a while, trains entering a section lose `slow_min` on it or, if that is 0, cannot enter at all."""

    start: float
    end: float
    slow_min: float
    cause: str


@dataclass(slots=True, eq=False)
class Lane:
    """One track of a section in one direction. Trains leave it in the order in which they entered."""

    trains: deque["Train"] = field(default_factory=deque)
    entered_at: float = NEVER
    entered_by: "Train | None" = None
    left_at: float = NEVER
    left_by: "Train | None" = None
    # When its last train is expected to be out of the way.
    clear_at: float = NEVER


@dataclass(slots=True, eq=False)
class Way:
    """One direction of a section. `coming` holds the trains under way that will enter it, each with its call there."""

    section: int
    single: bool
    lanes: list[Lane]
    incidents: deque[Incident] = field(default_factory=deque)
    coming: dict["Train", "Call"] = field(default_factory=dict)

    def incident_at(self, now: float) -> Incident | None:
        while self.incidents and self.incidents[0].end <= now:
            self.incidents.popleft()
        return self.incidents[0] if self.incidents and self.incidents[0].start <= now else None


# A station's main track goes by the lane that leads to it. On a single-track line there is only the one.
Track = Lane | Literal["main", "side"]


@dataclass(slots=True, eq=False)
class Station:
    """`single`: every section here has one track, so both directions share one main track."""

    name: str
    sides: int
    single: bool
    on_sides: int = 0
    on_mains: dict[Track, "Train"] = field(default_factory=dict)
    heading: Counter[Way | None] = field(default_factory=Counter)
    waiting: list[simpy.Event] = field(default_factory=list)

    @property
    def trains_can_meet(self) -> bool:
        return self.sides > 0 or not self.single

    def main(self, lane: Lane) -> Track:
        return "main" if self.single else lane

    def free_track(self, call: "Call", lane: Lane) -> Track | None:
        """A train that will stand takes a side track if there is one, and any other the main track."""
        # A loop keeps one track for trains bound elsewhere, so that opposing trains can always meet there.
        if self.single and self.sides and call.way and self.heading[call.way] >= self.sides:
            return None
        main = self.main(lane)
        if self.on_sides < self.sides and (call.stop or call.hold_min or main in self.on_mains):
            return "side"
        return None if main in self.on_mains else main

    def take(self, track: Track, train: "Train", call: "Call") -> None:
        call.track = track
        if self.single:
            self.heading[call.way] += 1
        if track == "side":
            self.on_sides += 1
        else:
            self.on_mains[track] = train

    def release(self, call: "Call") -> None:
        if call.track is None:
            return
        if self.single:
            self.heading[call.way] -= 1
        if call.track == "side":
            self.on_sides -= 1
        else:
            del self.on_mains[call.track]
        call.track = None
        self.wake()

    def wake(self) -> None:
        """Let the trains that wait here look again."""
        while self.waiting:
            self.waiting.pop(0).succeed()


@dataclass(slots=True, eq=False)
class Call:
    """A train at a station, with the leg that follows: first what is planned and drawn, then what happened.

    due: the planned departure, or the planned arrival at the destination.
    least_dwell_min, hold_min: how long it must stand in any case, and today.
    least_run_min, aim: the leg takes at least so long, and does not end before this time.
    slow_min: lost on the leg today.
    """

    station: Station
    way: Way | None
    stop: bool
    due: float
    least_dwell_min: float
    hold_min: float
    hold_cause: str | None
    least_run_min: float
    aim: float
    slow_min: float
    slow_cause: str | None

    track: Track | None = None
    arrival: float | None = None
    departure: float | None = None
    arrival_primary_min: float = 0.0
    arrival_knock_on_min: float = 0.0
    arrival_cause: str | None = None
    arrival_caused_by: str | None = None
    departure_primary_min: float = 0.0
    departure_knock_on_min: float = 0.0
    departure_cause: str | None = None
    departure_caused_by: str | None = None


@dataclass(slots=True, eq=False)
class Train:
    """`late_min` is how late it is expected to leave its next station, as a dispatcher would reckon."""

    name: str
    priority: int
    calls: list[Call]
    late_min: float = 0.0
