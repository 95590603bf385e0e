"""Letting trains onto single track, one direction at a time and without deadlock.

A train is given the whole stretch to the next place where trains can meet, together with a track at that place. So
no train waits for an opposing one between two such places.
"""

from bisect import insort
from dataclasses import dataclass

import simpy

from railcast.simulation.railway import Call, Lane, Train, Way


@dataclass(slots=True, eq=False)
class Stretch:
    """A train's request. `ways` holds None for a section that it runs both ways, and so needs to itself."""

    train: Train
    ways: dict[int, Way | None]
    end: Call
    last_lane: Lane
    granted: simpy.Event
    waited_for: Train | None = None

    def opposes(self, other: "Stretch") -> bool:
        shared = self.ways.keys() & other.ways.keys()
        return any(self.ways[section] is None or self.ways[section] is not other.ways[section] for section in shared)


class SingleTrack:
    """Grants stretches by priority, and within a priority in the order of asking."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.waiting: list[Stretch] = []
        self.held: list[Stretch] = []

    def ask(self, train: Train, index: int) -> Stretch:
        """Ask for the stretch that begins at this one of the train's calls."""
        ways: dict[int, Way | None] = {}
        end = train.calls[index]
        while way := end.way:
            ways[way.section] = way if ways.get(way.section, way) is way else None
            index += 1
            end, lane = train.calls[index], way.lanes[0]
            if end.station.trains_can_meet:
                break
        stretch = Stretch(train, ways, end, lane, self.env.event())
        insort(self.waiting, stretch, key=lambda asked: asked.train.priority)
        self.grant()
        return stretch

    def give_back(self, stretch: Stretch) -> None:
        self.held.remove(stretch)
        self.grant()

    def grant(self) -> None:
        # Trains that wait only for the line to clear. None may slip in against them, or they could wait for ever.
        next_in_turn: list[Stretch] = []
        for stretch in list(self.waiting):
            station = stretch.end.station
            track = station.free_track(stretch.end, stretch.last_lane)
            if station.trains_can_meet and track is None:
                stretch.waited_for = stretch.last_lane.entered_by or stretch.waited_for
            elif other := next(filter(stretch.opposes, (*self.held, *next_in_turn)), None):
                stretch.waited_for = other.train
                next_in_turn.append(stretch)
            else:
                if station.trains_can_meet and track:
                    station.take(track, stretch.train, stretch.end)
                self.waiting.remove(stretch)
                self.held.append(stretch)
                stretch.granted.succeed()
