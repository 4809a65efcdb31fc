"""What counts as a sign of a person. The watch, the activities and the reports all ask here.

A pet or a stuck sensor gives no sign. A lone pulse of a motion sensor may be a false one, so it
gives a weak sign at best: it may show where someone is, but not that they are all right.
With pets, so does a bed or a seat, since a pet may lie there.

A sensor that was on or open while the hub could not see may have changed at any time since. So its
going off is no sign, unless it has first been heard to be on again. Nor is a closing that comes
long after its opening, since the wind or a spring may shut a door.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf

from hub.core.context import Context
from hub.core.effects import Haste
from hub.core.evidence import Proof, Sign, Source, room_of, room_words, sources_in
from hub.core.state import Doc, Docs, pack, unpack
from hub.home.model import HOUR
from hub.home.sensors import Sensor
from hub.triggers.scene import Fact

DOC = "signs"

LONGEST_HOLD_S = 200  # A motion sensor that stays on for longer shows that its place is occupied.
CONFIRMING_S = 5 * 60  # A pulse this soon after any other is no lone one.
ECHO_S = 10  # Two rooms' sensors that keep firing within this time see one place.
DOORSTEP_S = 20  # For this long after the outside door shuts, motion beside it is of who left.
RADIO_DELAY_S = 5  # The same for other rooms, whose reports may be overtaken by the door's.
SAME_USE_S = 120  # Reports of the outside door within this are one use of it.
WAY_IN_S = 5 * 60  # With pets, motion this soon after someone came home is that person.
SITTING_STILL_S = HOUR  # Two lone pulses within this, in one room, show that it is not empty.
ROAMING_S = 5 * 60  # With pets, motion that goes on this long is likely to be a person's.
AT_THE_SWITCH_S = 2 * 60  # With pets, an appliance that starts this near to motion was switched on,
APPLIANCE_REST_S = HOUR  # unless it ran within this time, as a kettle that keeps warm does.
STUCK_ON_S = 12 * HOUR
STUCK_ON_IN_BED_S = 20 * HOUR
CHATTERING_S = 6 * HOUR  # Nobody keeps one sensor pulsing for this long with no pause.


@dataclass(slots=True)
class _Memory:
    """What is stored. Times are steady seconds."""

    last: Doc | None = None  # The last sign.
    last_by_hand: Doc | None = None  # The last that no pet could have given.
    on_at: dict[str, float] = field(default_factory=dict)  # For the motion sensors that are on.
    lost_at: dict[str, float] = field(default_factory=dict)  # For those of them that are unknown.
    # For each sensor that is seen to be on or open: from when its going off is a sign.
    off_counts_at: dict[str, float] = field(default_factory=dict)
    # For each motion sensor: when its run of pulses began, and when the last one came.
    pulsing_at: dict[str, list[float]] = field(default_factory=dict)
    stuck: list[str] = field(default_factory=list)
    pulse_at: float | None = None  # The last report that can confirm another.
    pulse_room: str | None = None  # Its room. None if it was of the outside door.
    # The last two sensors to fire within seconds of each other, until the second fires alone.
    echo: list[str] = field(default_factory=list)
    pulse_sensor: str | None = None  # The motion sensor of the last pulse, if nothing came since.
    doubted: str | None = None  # The room of the last pulse that was not believed.
    door_at: float | None = None  # The outside door's last report.
    came_home: bool = False  # That use of the door ended an outing.
    up_at: float | None = None  # The last sign that showed someone on their feet.

    def keep_only(self, sensors: Mapping[str, Source]) -> None:
        """Forget the sensors that have been taken out of home.toml."""
        self.on_at = {name: at for name, at in self.on_at.items() if name in sensors}
        self.pulsing_at = {name: run for name, run in self.pulsing_at.items() if name in sensors}
        self.stuck = [name for name in self.stuck if name in sensors]
        self.lost_at = {name: at for name, at in self.lost_at.items() if name in self.on_at}
        self.off_counts_at = {n: at for n, at in self.off_counts_at.items() if n in sensors}


class Signs:
    """Turns each step's sensor changes into signs of a person."""

    def __init__(self, context: Context, docs: Docs) -> None:
        """Restore the last sign and what the motion sensors were doing."""
        self._context = context
        self._sensors = context.home.sensors
        self.sources = sources_in(context.home)
        # The rooms that nobody could leave without setting off a sensor that is believed.
        self.watched_rooms = {
            room_of(self._sensors[name])
            for name, source in self.sources.items()
            if source is Source.MOTION
        }
        resting = [self._sensors[n] for n, s in self.sources.items() if s is Source.RESTING_PLACE]
        self.beds = [sensor for sensor in resting if sensor.role == "bed"]
        self._rooms_to_rest_in = {room_of(sensor) for sensor in resting}
        memory = self._memory = unpack(_Memory, docs.get(DOC, {}))
        memory.keep_only(self.sources)
        # With pets so little shows a person that these must help.
        self._appliances = {
            name
            for name, sensor in self._sensors.items()
            if context.home.pets and sensor.appliance and name not in self.sources
        }
        context.last_sign = self._restored(memory.last)
        self.last_by_hand = self._restored(memory.last_by_hand)
        self.fresh: list[Sign] = []  # The signs of the present step.
        self.wake = -inf  # When `step` is due even if nothing changes.

    def _restored(self, doc: Doc | None) -> Sign | None:
        is_known = doc and (doc["sensor"] in self.sources or doc["sensor"] in self._appliances)
        return unpack(Sign, doc) if doc and is_known else None

    @property
    def stuck(self) -> list[str]:
        """The motion sensors that have stayed on, or kept pulsing, for too long to be believed."""
        return self._memory.stuck

    @property
    def on_since(self) -> Mapping[str, float]:
        """By name, when each motion sensor, mat or radar that is on came on."""
        return self._memory.on_at

    @property
    def is_arrival(self) -> bool:
        """Whether the outside door's last use was by someone who came into an empty house."""
        return self._memory.came_home

    def is_seen_on(self, name: str) -> bool:
        """Whether a sensor is on, and has said so since the hub last lost sight of it."""
        return name in self._memory.off_counts_at

    def would_miss_movement(self, name: str) -> bool:
        """Whether a motion sensor has failed, or has been on too long to show anything new."""
        on_s = self._context.clock.now - self._memory.on_at.get(name, inf)
        return bool(self._context.facts[name].reason) or name in self.stuck or on_s > HOUR

    def note_downtime(self, down_s: float) -> None:
        """The hub was off. Only a mat or a door is trusted to be as it was, and only briefly."""
        memory, now = self._memory, self._context.clock.now
        memory.off_counts_at = {
            name: now + LONGEST_HOLD_S
            for name in memory.off_counts_at
            if self._outlasts_gap(name, down_s)
        }
        self._save()

    def _outlasts_gap(self, name: str, gap_s: float) -> bool:
        is_motion = self.sources[name] in (Source.MOTION, Source.MOTION_OR_PET)
        return gap_s <= CONFIRMING_S and not is_motion

    def step(self, changed: dict[str, Fact]) -> None:
        """Work out `fresh` from the facts that this step has changed."""
        self.fresh = []
        now = self._context.clock.now
        if self.wake <= now:
            self._tick(now)
        for name, fact in changed.items():
            source = self.sources.get(name)
            if source is Source.HAND or source is Source.OUTSIDE_DOOR:
                self._hear_of_use(self._sensors[name], fact, source)
            elif source:
                self._hear_of_motion(self._sensors[name], fact, source)
            elif name in self._appliances and self._was_switched_on(self._sensors[name], fact):
                self._hear_of_use(self._sensors[name], fact, Source.HAND)
            if source and not fact.on and self._memory.off_counts_at.pop(name, None):
                self._save()
        self._note_those_heard_on(now)

    def _note_those_heard_on(self, now: float) -> None:
        """Trust each sensor that has just said that it is on or open, in a report of this time."""
        clock, counts_at = self._context.clock, self._memory.off_counts_at
        for name in self._context.reports:
            fact = self._context.facts[name]
            if not fact.on or fact.heard_at != now or name in counts_at or name not in self.sources:
                continue
            hit = (fact.hits or {}).get("on")
            if clock.seen_until == clock.present or (hit and hit.due == now):
                has_opened = hit and self._sensors[name].kind == "contact"
                counts_at[name] = now if has_opened else now + LONGEST_HOLD_S
                self._save()

    def _was_switched_on(self, appliance: Sensor, fact: Fact) -> bool:
        """Whether an appliance has just been started by a person, and not by its own timer."""
        hit, facts = (fact.hits or {}).get("on"), self._context.facts
        if not hit or hit.due - fact.last_at.get("off", -inf) < APPLIANCE_REST_S:
            return False
        return any(
            facts[name].on or hit.due - facts[name].last_at.get("off", -inf) < AT_THE_SWITCH_S
            for name in self._context.home.motion_by_room.get(appliance.room or "", ())
            if self.sources.get(name) is Source.MOTION_OR_PET and name not in self.stuck
        )

    def _hear_of_use(self, sensor: Sensor, fact: Fact, source: Source) -> None:
        """Take in a change of something that is worked by hand, the outside door included."""
        hits = fact.hits or {}
        last, memory = self._context.last_sign, self._memory
        counts_at = memory.off_counts_at.get(sensor.name, inf)
        may_have_shut = sensor.kind == "contact" and self._context.clock.now >= counts_at
        hit = hits.get("on") or (hits.get("off") if may_have_shut else None)
        # A change that is found after a time of being unknown is dated by the start of that time.
        if not hit or (last and hit.due < last.seen_at):
            return
        at = hit.due
        is_door = source is Source.OUTSIDE_DOOR
        is_late = not hits.get("on") and at - fact.last_at.get("on", -inf) > SAME_USE_S
        if is_late and not (is_door and self._may_be_leaving(at)):
            return
        if is_door:
            self._note_use_of_door(at)
        memory.pulse_at, memory.pulse_sensor, memory.echo = at, None, []
        if sensor.means == "done":
            self._context.answered_by_hand_at = at
        # A button with no room is pressed wherever they are.
        room = last.room if last and sensor.means and not sensor.room else room_of(sensor)
        memory.pulse_room = None if is_door else room
        resting_on = None if is_door else self._resting_place_in(room)
        sign = Sign(sensor.name, at, Proof.HAND, room, resting_on, at_outside_door=is_door)
        self._add(replace(sign, is_late_closing=is_late))

    def _note_use_of_door(self, at: float) -> None:
        """Remember a report of the outside door, and whether someone came home by it."""
        last, memory = self._context.last_sign, self._memory
        if at - (memory.door_at or -inf) > SAME_USE_S:
            was_empty = at - (memory.pulse_at or -inf) > SAME_USE_S
            memory.came_home = bool(last and last.at_outside_door and was_empty)
        memory.door_at = at
        self.wake = min(self.wake, at + LONGEST_HOLD_S)

    def _may_be_leaving(self, at: float) -> bool:
        """Whether someone was indoors and on their feet just now, to shut a door behind them."""
        last = self._context.last_sign
        is_indoors = last is not None and not last.at_outside_door
        return is_indoors and at - (self._memory.up_at or -inf) < CONFIRMING_S

    def _hear_of_motion(self, sensor: Sensor, fact: Fact, source: Source) -> None:
        """Take in a change of a motion sensor, a mat or a radar."""
        memory, name, now = self._memory, sensor.name, self._context.clock.now
        if fact.on is None and name in memory.on_at:
            memory.lost_at.setdefault(name, now)
        elif name in memory.lost_at:
            self._hear_again(name, is_on=bool(fact.on))
        if fact.on and name not in memory.on_at:
            memory.on_at[name] = now
            self.wake = min(self.wake, now + STUCK_ON_S)
            self._note_pulse(name, now)
            at, last = self._came_on_at(fact), self._context.last_sign
            if name not in memory.stuck and not (last and at < last.seen_at):
                self._judge_pulse(sensor, source, at)
        elif fact.on is False and name in memory.on_at:
            on_s = now - memory.on_at.pop(name)
            if name in memory.stuck:
                if on_s >= STUCK_ON_S:
                    memory.stuck = [other for other in memory.stuck if other != name]
            elif now > memory.off_counts_at.get(name, inf):
                self._judge_end_of_occupancy(sensor, source, now)
        self._save()

    def _came_on_at(self, fact: Fact) -> float:
        """The time of a sensor's report. One kept with no time may be as old as the downtime."""
        clock, hit = self._context.clock, (fact.hits or {}).get("on")
        is_catching_up = clock.seen_until < clock.present
        if is_catching_up and fact.stamp is None:
            return hit.due if hit else clock.seen_until
        return min(clock.now, fact.heard_at or clock.now)

    def _hear_again(self, name: str, *, is_on: bool) -> None:
        """A sensor that was on can be read again. The gap shows neither a fault nor a person."""
        memory, now = self._memory, self._context.clock.now
        gap_s = now - memory.lost_at.pop(name)
        memory.on_at[name] += gap_s
        self.wake = min(self.wake, max(now, memory.on_at[name] + STUCK_ON_S))
        if is_on and self._outlasts_gap(name, gap_s):
            memory.off_counts_at[name] = now + LONGEST_HOLD_S

    def _note_pulse(self, name: str, now: float) -> None:
        """Follow a sensor's run of pulses, and count it as stuck while that is too long."""
        memory = self._memory
        began_at, last_at = memory.pulsing_at.get(name, (now, now))
        if now - last_at > CONFIRMING_S:
            began_at = now
        memory.pulsing_at[name] = [began_at, now]
        is_chattering = now - began_at >= CHATTERING_S
        if is_chattering != (name in memory.stuck):
            memory.stuck = sorted({*memory.stuck} ^ {name})

    def _judge_pulse(self, sensor: Sensor, source: Source, now: float) -> None:
        """Decide what it shows that a motion sensor, a mat or a radar has come on."""
        memory, room = self._memory, room_of(sensor)
        if self._may_be_on_their_way_out(room, now):
            return
        if source is Source.MOTION_OR_PET:
            last = self._context.last_sign
            has_just_come_home = last and last.at_outside_door and memory.came_home
            if not (last and has_just_come_home and now - last.seen_at < WAY_IN_S):
                return
        since_pulse_s = now - (memory.pulse_at or -inf)
        if first := self._echoed_sensor(sensor, source, since_pulse_s):
            room = room_of(first)
            self._add(Sign(first.name, now, Proof.LONE_PULSE, room, self._resting_place_in(room)))
            return
        follows_other_room = memory.pulse_room not in (None, room)
        memory.pulse_at, memory.pulse_room = now, room
        if source is Source.RESTING_PLACE and self._context.home.pets:
            proof = Proof.LONE_PULSE
        elif since_pulse_s < CONFIRMING_S:
            proof = Proof.MOVEMENT
        elif self._lone_pulse_is_likely(room, source, since_pulse_s):
            proof = Proof.LONE_PULSE
        else:
            memory.doubted = room
            return
        is_walk = proof is Proof.MOVEMENT and follows_other_room
        self._add(
            Sign(sensor.name, now, proof, room, self._resting_place_in(room), is_walk=is_walk)
        )

    def _echoed_sensor(self, sensor: Sensor, source: Source, since_pulse_s: float) -> Sensor | None:
        """The other room's sensor that this one has, once again, only followed within seconds.

        Both then see one place, such as a doorway. Someone who had really walked into the second
        room would have set its sensor off alone on their way back.
        """
        memory = self._memory
        first = self._sensors.get(memory.pulse_sensor or "")
        memory.pulse_sensor = sensor.name if source is Source.MOTION else None
        is_close = source is Source.MOTION and since_pulse_s <= ECHO_S
        if first and is_close and room_of(first) != room_of(sensor):
            before, memory.echo = memory.echo, [first.name, sensor.name]
            return first if before == memory.echo else None
        if memory.echo[:1] != [sensor.name]:
            memory.echo = []
        return None

    def _lone_pulse_is_likely(self, room: str, source: Source, since_pulse_s: float) -> bool:
        """Whether a lone pulse in this room is more likely a person than a fault of the sensor."""
        last = self._context.last_sign
        if last is None or source is Source.RESTING_PLACE:
            return True
        if room == self._memory.doubted and since_pulse_s < SITTING_STILL_S:
            return True
        if last.at_outside_door:
            return False
        is_blind_there = self._context.facts[last.sensor].on is None
        return room == last.room or last.room not in self.watched_rooms or is_blind_there

    def _judge_end_of_occupancy(self, sensor: Sensor, source: Source, now: float) -> None:
        """A sensor has gone off after a long time on: someone got up, or was busy until now."""
        last, room = self._context.last_sign, room_of(sensor)
        if source is Source.MOTION_OR_PET or last is None:
            return
        if last.at_outside_door and now - last.seen_at <= LONGEST_HOLD_S:
            return
        if room == last.room and not last.at_outside_door:
            self._memory.pulse_at, self._memory.pulse_room = now, room
            self._add(Sign(sensor.name, now, Proof.LONE_PULSE, room, self._resting_place_in(room)))

    def _may_be_on_their_way_out(self, room: str, now: float) -> bool:
        """Whether motion in this room may be of someone who is going through the outside door."""
        last = self._context.last_sign
        if not (last and last.at_outside_door):
            return False
        if self._memory.came_home:
            return False
        if room != last.room:
            return now - last.seen_at < RADIO_DELAY_S
        is_open = self._context.facts[last.sensor].on
        return now - last.seen_at < (SAME_USE_S if is_open else DOORSTEP_S)

    def resting_sensors_on(self) -> list[Sensor]:
        """The sensors on beds and seats that are on and believed, the latest to come on last."""
        return [
            self._sensors[name]
            for name in sorted(self._memory.on_at, key=self._memory.on_at.__getitem__)
            if self.sources[name] is Source.RESTING_PLACE
            and self._context.facts[name].on
            and name not in self._memory.stuck
        ]

    def _resting_place_in(self, room: str) -> str | None:
        """The role, "bed" or "seat", of the sensor that shows someone resting in this room."""
        if room not in self._rooms_to_rest_in:
            return None
        roles = [sensor.role for sensor in self.resting_sensors_on() if room_of(sensor) == room]
        return roles[-1] if roles else None

    def _tick(self, now: float) -> None:
        """Find the sensors that have stuck on, and who stayed in their seat as another went out."""
        memory, last = self._memory, self._context.last_sign
        self.wake = inf
        for name, on_at in memory.on_at.items():
            if self._context.facts[name].on is None:
                continue
            sensor = self._sensors[name]
            in_bed = sensor.role == "bed" or "bedroom" in room_words(sensor.room)
            stuck_at = on_at + (STUCK_ON_IN_BED_S if in_bed else STUCK_ON_S)
            if now < stuck_at:
                self.wake = min(self.wake, stuck_at)
            elif name not in memory.stuck:
                memory.stuck = sorted([*memory.stuck, name])
                self._save()
        if not (last and last.at_outside_door):
            return
        if now < last.seen_at + LONGEST_HOLD_S:
            self.wake = min(self.wake, last.seen_at + LONGEST_HOLD_S)
        elif occupied := self.resting_sensors_on():
            sensor = occupied[-1]
            sign = Sign(sensor.name, last.seen_at, Proof.LONE_PULSE, room_of(sensor), sensor.role)
            on_at = self._context.facts[sensor.name].last_at.get("on", memory.on_at[sensor.name])
            self._add(replace(sign, held_since_at=on_at))

    def _add(self, sign: Sign) -> None:
        """Make this the last sign, and one of the present step's."""
        if self._context.is_in_setup() and not sign.is_call_for_help(self._context.home):
            sign = replace(sign, in_setup=True)
        self._context.last_sign = sign
        self.fresh.append(sign)
        if sign.proof is Proof.HAND:
            self.last_by_hand = sign
        if sign.is_strong and not sign.is_call_for_help(self._context.home):
            self._memory.up_at = sign.seen_at
        self._memory.doubted = None
        self._save()

    def _save(self) -> None:
        self._context.save(DOC, self._packed, Haste.SOMETIME)

    def _packed(self) -> Doc:
        last = self._context.last_sign
        self._memory.last = pack(last) if last else None
        self._memory.last_by_hand = pack(self.last_by_hand) if self.last_by_hand else None
        return pack(self._memory)
