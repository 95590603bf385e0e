"""The simulation itself: each train is a SimPy process that goes from call to call as the others let it."""

from collections.abc import Generator, Sequence

import simpy

from railcast.errors import InputError
from railcast.simulation.railway import Call, Lane, Train, Way
from railcast.simulation.rules import Rules
from railcast.simulation.single_track import SingleTrack, Stretch

Steps = Generator[simpy.Event, object, None]
# Below this, a difference of times is the rounding of floats.
INSTANT_MIN = 1e-6


class Traffic:
    """Runs trains, and writes what happened on their calls."""

    def __init__(self, trains: Sequence[Train], rules: Rules) -> None:
        self.trains = sorted(trains, key=lambda train: train.calls[0].due)
        self.rules = rules
        self.env = simpy.Environment(self.trains[0].calls[0].due)
        self.single_track = SingleTrack(self.env)
        self.top_priority = min(train.priority for train in trains)
        self.bottom_priority = max(train.priority for train in trains)

    def run(self) -> None:
        self.env.process(self._start_trains())
        self.env.run()
        if stuck := self.single_track.waiting:
            raise InputError(
                "The trains {trains} lock each other in on single track. Add a siding where they turn, or retime one.",
                trains=[stretch.train.name for stretch in stuck[:5]],
            )

    def _until(self, time: float) -> simpy.Event:
        return self.env.timeout(max(time - self.env.now, 0))

    def _start_trains(self) -> Steps:
        for train in self.trains:
            yield self._until(train.calls[0].due)
            self.env.process(self._journey(train))

    def _journey(self, train: Train) -> Steps:
        env, calls = self.env, train.calls
        if train.priority < self.bottom_priority:
            for call in reversed(calls):
                if call.way:
                    call.way.coming[train] = call
        stretch = None
        for index, call in enumerate(calls):
            if (way := call.way) is None:
                break
            yield from self._stand(train, call, way)
            ready = env.now
            if way.single and stretch is None:
                stretch = self.single_track.ask(train, index)
                yield from self._wait_for_stretch(stretch, call)
            elif train.priority > self.top_priority and not way.single and len(way.lanes) == 1:
                yield from self._give_way(train, index, way)
            lane = way.lanes[0] if len(way.lanes) == 1 else self._quickest_lane(call, way)
            yield from self._depart(train, call, lane, ready)
            yield from self._travel(train, call, way, lane, calls[index + 1])
            if stretch and stretch.end is calls[index + 1]:
                self.single_track.give_back(stretch)
                stretch = None
        self._vacate(calls[-1])

    def _stand(self, train: Train, call: Call, way: Way) -> Steps:
        """Until the train itself is ready and the line ahead is open. It may pass early, but not leave a stop early."""
        now = self.env.now
        usual = max(now + call.least_dwell_min, call.due if call.stop else now)
        ready = max(usual, now + call.hold_min)
        if ready > usual:
            call.departure_cause = call.hold_cause
        train.late_min = ready - call.due
        if ready > now:
            if isinstance(call.track, Lane):
                call.track.clear_at = max(call.track.clear_at, ready)
            yield self._until(ready)
        while (incident := way.incident_at(ready)) and not incident.slow_min:
            ready, call.departure_cause = incident.end, incident.cause
            train.late_min = ready - call.due
            yield self._until(ready)
        call.departure_primary_min = ready - usual

    def _wait_for_stretch(self, stretch: Stretch, call: Call) -> Steps:
        if stretch.granted.triggered:
            return
        # At a loop it waits on the siding. Elsewhere it has a main track of its own.
        on_siding = call.station.single and call.track
        yield stretch.granted
        call.departure_caused_by = stretch.waited_for.name if stretch.waited_for else None
        if on_siding:
            yield self.env.timeout(self.rules.siding_min)

    def _give_way(self, train: Train, index: int, way: Way) -> Steps:
        """Stand aside for trains of higher priority that would catch this one up."""
        call, station = train.calls[index], train.calls[index].station
        on_main = call.track not in ("side", None)
        if on_main and station.on_sides >= station.sides:
            return
        latest = self.env.now + self.rules.give_way_min
        while other := self._catching_up(train, index, way, latest):
            if call.track not in ("side", None):
                station.release(call)
                station.take("side", train, call)
                self.single_track.grant()
            patience = self._until(latest)
            while other in way.coming and not patience.processed:
                station.waiting.append(gone := self.env.event())
                yield gone | patience
            call.departure_caused_by = other.name
        if call.departure_caused_by and call.track:
            yield self.env.timeout(self.rules.siding_min)

    def _catching_up(self, train: Train, index: int, way: Way, latest: float) -> Train | None:
        now = self.env.now
        for other, theirs in way.coming.items():
            leaves = max(theirs.due + other.late_min, now)
            if other.priority < train.priority and leaves < latest:
                gain_min = _gain_min(train.calls[index:], other.calls[other.calls.index(theirs) :])
                if leaves < now + gain_min + self.rules.headway_min:
                    return other
        return None

    def _quickest_lane(self, call: Call, way: Way) -> Lane:
        def arrival(lane: Lane) -> float:
            entry = max(self.env.now, lane.entered_at + self.rules.headway_min)
            return max(entry + call.least_run_min, lane.clear_at + self.rules.headway_min)

        return min(way.lanes, key=arrival)

    def _depart(self, train: Train, call: Call, lane: Lane, ready: float) -> Steps:
        entry, ahead = max(self.env.now, lane.entered_at + self.rules.headway_min), lane.entered_by
        lane.entered_at, lane.entered_by = entry, train
        lane.trains.append(train)
        if entry > self.env.now + INSTANT_MIN:
            call.departure_caused_by = ahead.name if ahead else None
            yield self._until(entry)
        call.departure, call.departure_knock_on_min = entry, entry - ready
        train.late_min = entry - call.due

    def _travel(self, train: Train, call: Call, way: Way, lane: Lane, end: Call) -> Steps:
        """Over the section, and into the next station once the train ahead is in and a track is free."""
        env, station = self.env, end.station
        way.coming.pop(train, None)
        self._vacate(call)
        end.arrival_primary_min, end.arrival_cause = call.slow_min, call.slow_cause
        if incident := way.incident_at(env.now):
            end.arrival_primary_min += incident.slow_min
            end.arrival_cause = incident.cause
        unhindered = max(env.now + call.least_run_min, call.aim) + end.arrival_primary_min
        lane.clear_at = max(lane.clear_at, unhindered)
        yield self._until(unhindered)
        while True:
            if lane.trains[0] is not train:
                ahead: Train | None = lane.trains[lane.trains.index(train) - 1]
            elif env.now < lane.left_at + self.rules.headway_min - INSTANT_MIN:
                end.arrival_caused_by = lane.left_by.name if lane.left_by else None
                yield self._until(lane.left_at + self.rules.headway_min)
                continue
            elif end.track:
                break
            elif track := station.free_track(end, lane):
                station.take(track, train, end)
                break
            else:
                ahead = station.on_mains.get(station.main(lane))
            end.arrival_caused_by = ahead.name if ahead else None
            station.waiting.append(changed := env.event())
            yield changed
        lane.trains.popleft()
        lane.left_at, lane.left_by = env.now, train
        end.arrival, end.arrival_knock_on_min = env.now, env.now - unhindered
        station.wake()

    def _vacate(self, call: Call) -> None:
        call.station.release(call)
        call.station.wake()
        if self.single_track.waiting:
            self.single_track.grant()


def _gain_min(mine: Sequence[Call], theirs: Sequence[Call]) -> float:
    """By the plan, the most that another train gains on this one before it can next overtake or their ways part."""
    gain = 0.0
    for index in range(1, min(len(mine), len(theirs))):
        call, other = mine[index], theirs[index]
        my_min = mine[index - 1].due + mine[index - 1].least_run_min - mine[0].due
        their_min = theirs[index - 1].due + theirs[index - 1].least_run_min - theirs[0].due
        gain = max(gain, my_min - their_min)
        if call.station.sides or call.way is not other.way or (call.way and len(call.way.lanes) > 1):
            break
    return gain
