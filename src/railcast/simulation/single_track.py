"""Letting trains onto single track, one direction at a time and without deadlock.

A train is given the whole stretch to the next station where trains can meet, together with a track at that station.
So no train waits for an opposing one between two such stations. And as in the banker's algorithm, it is given them
only if all trains on single track could then still get off it, one after another.
"""

from bisect import insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import simpy

from railcast.simulation.railway import Call, Lane, Station, Track, Train, Way

# The places that a train takes up at a station, each with the number of trains that it has room for.
Places = dict[tuple[Station, Way | Lane | None], int]


@dataclass(slots=True, eq=False)
class Stretch:
    """A train's request for the sections in `ways`, and for the `places` of its call at their `end`.

    `ways` holds None for a section that it runs both ways, and so needs to itself.
    `ahead` are the places that it will need after that, until it leaves single track.
    """

    train: Train
    ways: dict[int, Way | None]
    start: Call
    end: Call
    last_lane: Lane
    places: Places
    ahead: Places
    granted: simpy.Event
    waited_for: Train | None = None

    def free_track(self) -> Track | None:
        """A track for it at the end. A train that will come back to its own station may count on the one it leaves."""
        station = self.end.station
        own = self.start.track if station is self.start.station else None
        if own:
            station.release(self.start)
        track = station.free_track(self.end, self.last_lane) if self.places else None
        if own:
            station.take(own, self.train, self.start)
        return track

    def opposes(self, other: "Stretch") -> bool:
        shared = self.ways.keys() & other.ways.keys()
        return any(self.ways[section] is None or self.ways[section] is not other.ways[section] for section in shared)


class SingleTrack:
    """Grants stretches by priority, and within a priority in the order of asking."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.waiting: list[Stretch] = []
        self.held: list[Stretch] = []
        # The last stretch granted to each train that will need another.
        self.unfinished: dict[Train, Stretch] = {}

    def ask(self, train: Train, index: int) -> Stretch:
        """Ask for the stretch that begins at this one of the train's calls."""
        ways: dict[int, Way | None] = {}
        start = end = train.calls[index]
        while way := end.way:
            ways[way.section] = way if ways.get(way.section, way) is way else None
            index += 1
            end, lane = train.calls[index], way.lanes[0]
            if end.station.trains_can_meet:
                break
        ahead = _ahead(train.calls[index:])
        stretch = Stretch(train, ways, start, end, lane, _places(end, lane), ahead, self.env.event())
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
            track = stretch.free_track()
            if stretch.places and not (track and self._is_safe(stretch)):
                stretch.waited_for = stretch.last_lane.entered_by or stretch.waited_for
            elif other := next(filter(stretch.opposes, (*self.held, *next_in_turn)), None):
                stretch.waited_for = other.train
                next_in_turn.append(stretch)
            else:
                self._hand_over(stretch, track)

    def _hand_over(self, stretch: Stretch, track: Track | None) -> None:
        station = stretch.end.station
        if station is stretch.start.station:
            station.release(stretch.start)
        if track:
            station.take(track, stretch.train, stretch.end)
        self.waiting.remove(stretch)
        self.held.append(stretch)
        self.unfinished[stretch.train] = stretch
        if not stretch.ahead:
            del self.unfinished[stretch.train]
        stretch.granted.succeed()

    def _is_safe(self, asked: Stretch) -> bool:
        """All could get off before. They still can if this train fills no place, or can itself get off in its turn."""
        left = set((self.unfinished | {asked.train: asked}).values())
        while True:
            taken = Counter(place for stretch in left for place in stretch.places)
            if all(taken[place] < room for place, room in asked.places.items()):
                return True
            clear = {
                stretch
                for stretch in left
                if all(taken[place] - (place in stretch.places) < room for place, room in stretch.ahead.items())
            }
            if asked in clear or not clear:
                return bool(clear)
            left -= clear


def _places(call: Call, lane: Lane) -> Places:
    """What `Station.free_track` asks of a train that comes in from single track."""
    station = call.station
    if not station.single:
        return {(station, lane): 1}
    if not station.sides:
        return {}
    return {(station, call.way): station.sides, (station, None): station.sides + 1}


def _ahead(calls: Sequence[Call]) -> Places:
    places: Places = {}
    for call, following in pairwise(calls):
        if not (call.way and call.way.single):
            break
        places |= _places(following, call.way.lanes[0])
    return places
