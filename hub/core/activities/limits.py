"""Every number that the recogniser goes by, under the idea that it serves. Times are seconds."""

from hub.core.signs import LONGEST_HOLD_S, ROAMING_S, SITTING_STILL_S

MIN = 60
HOUR = 3600


class Sightings:
    """A person is where they were last sighted. A sensor that stays on is a sighting again."""

    # A sensor's hold is how long it reports motion after the movement has stopped.
    usual_hold_s = 60  # The hold that is assumed until a sensor's own has been learned.
    longest_hold_s = LONGEST_HOLD_S
    slack_s = 15  # How far a sensor must outlast its hold to show fresh movement.
    longest_moving_s = 2 * HOUR  # Away from a bed or a seat, nobody keeps a sensor on for longer.
    longest_still_s = 16 * HOUR  # Nobody sleeps for longer with no sighting.
    busy_s = 60  # Sightings within this gap count as moving about without a pause.
    episode_gap_s = 3 * MIN  # Sightings within this gap count as one episode.
    passing_s = 90  # Less than this in a place does not count as coming back to it.


class Mat:
    """A mat or a radar shows a person by staying on. A short pulse or a short gap shows little."""

    rest_s = 15 * MIN  # A bed's or a seat's sensor that stays on this long is a mat or a radar.
    known_s = 48 * HOUR  # It is taken for one for this long afterwards.
    press_s = 30  # Where there is doubt, it must stay on this long to show someone.
    slept_on_s = 30 * MIN  # A bed's that goes off after this long shows that the bed is empty.
    longest_gap_s = HOUR  # The most that a bed is allowed to seem empty under a sleeper.
    gap_margin = 1.5  # The next gap may be this much longer than the longest so far.
    gap_fade = 0.9  # What is left of the longest gap after a day.


class Door:
    """The outside door, and then no sighting, is leaving. Its next opening is arriving."""

    doorstep_s = 8  # A sighting this near to the door's report is of the person going through it.
    gone_s = 90  # The stillness after the door that is leaving, if a sensor watches the way in.
    gone_unwatched_s = 210  # The same, if none does.
    gone_ajar_s = 10 * MIN  # The same, if the door was left open.
    way_in_s = 60  # A door that shuts this soon after an arrival is shut from inside.
    mistaken_s = 15 * MIN  # A sighting this soon after leaving, with no door, means nobody left.
    quiet_s = 30 * MIN  # A door that opens after this long with no sighting opens from outside.
    seated_s = SITTING_STILL_S  # Someone who sits awake before a sensor is seen this often.
    left_open_s = 30 * MIN  # A door that reads open this long is left open, or loses reports.
    doubted_uses = 30  # If that comes twice within this many uses, "open" is not believed.


class Kitchen:
    """A spell of work in the kitchen makes a meal. It takes less when a meal is due."""

    last_sighting_s = 90  # The most work that the last sighting before leaving stands for.
    between_s = 5 * MIN  # The most work that is counted between two sightings.
    opening_s = 55  # What opening the fridge or a cupboard adds at a mealtime, twice at most.
    few_cupboards = 4  # With more contacts than this, each opening says less.
    break_s = 150  # This long in other places ends the work.
    still_s = 15 * MIN  # This long in the kitchen with no sighting ends the work.
    quick_s = 90  # The work that makes a meal, if the cook then sits down at the table.
    due_s = 3 * MIN  # The work that counts as cooking when a meal is due.
    undue_s = 4 * MIN  # The same, when none is due.
    chores_s = 20 * MIN  # The same, when the work is more likely washing up.
    main_s = 10 * MIN  # The work that is more than a snack or unpacking.
    big_s = 15 * MIN  # The work that is a meal even if it is carried to the sofa for once.
    clearing_s = 10 * MIN  # Work this soon after a meal is clearing it away.
    sated_s = 90 * MIN  # No meal is due this soon after the last.
    hungry_s = 4 * HOUR  # After this long, the last meal no longer bears on the next.
    keeps_s = HOUR  # A pot or a dish may be left this long.
    dish_up_s = 30  # The work of fetching a dish that was left; twice as much for the sofa.


class Meal:
    """A meal is eaten where the cook sits down next, or else out of sight."""

    serve_s = 5 * MIN  # The most from the last work to sitting down, or from the door to unpacking.
    table_s = 90  # The time at the table that counts as eating.
    sofa_s = 150  # The same, on the sofa.
    kitchen_s = 4 * MIN  # The same, in the kitchen after the cooker has gone off.
    unseen_s = 10 * MIN  # With no seat in sight, a meal is eaten this long after the last work.
    habit = 3  # A lead of this many meals shows whether this person eats at the table.
    full_s = 20 * MIN  # Less than this at the table is a snack.
    first_bites_s = 5 * MIN  # Getting up this early in a meal is to fetch something.
    first_course_s = 25 * MIN  # So is going from the table to the kitchen this early.
    fetch_s = 270  # The absence that ends a meal, if it is to fetch something.
    up_s = 60  # The absence that ends a meal otherwise.
    longest_at_table_s = 90 * MIN
    longest_s = 45 * MIN  # The longest meal anywhere else.
    longest_unseen_s = 25 * MIN  # The longest on the sofa, if it may well have been eaten before.


class Sleep:
    """Sleep is lying still in the bedroom. It takes less at night, and after the usual routine."""

    in_bed_s = 200  # The least time in the bedroom before sleep.
    likely_s = 60  # The stillness that is sleep after the evening wash or a trip in the night.
    night_s = 10 * MIN  # The stillness that is sleep at night otherwise.
    nap_s = HOUR  # The stillness that is sleep by day.
    sure_s = 20 * MIN  # The same on a mat at any hour, or at night though the bed saw nothing.
    wash_s = 2 * MIN  # This long in the bathroom is the evening wash.
    dusk_s = HOUR  # Night begins this long before bedtime.
    early_night_s = 4 * HOUR  # Sleep that begins more than this before bedtime is a nap.
    lie_in_s = 3 * HOUR  # Night reaches this far into the morning.
    back_s = 15 * MIN  # Coming back to the bedroom this soon is going back to bed.
    dressing_s = 150  # Moving about this long after coming back is dressing instead.
    trip_s = 270  # A shorter trip does not end the sleep. Tossing before it counts towards it.
    shortest_trip_s = 2 * MIN  # The least that tossing can shorten that to.
    night_trip_s = 200  # The same at night with no bed sensor, when they may move in their sleep.
    rising_s = 4 * MIN  # The most from the bedroom to the next room, or back.
    restless_s = 10 * MIN  # Nobody keeps moving, or stays off the mat, this long in their sleep.
    up_s = 5 * MIN  # After sleep, until someone in the kitchen or living room is up for the day.
    up_near_bed_s = 10 * MIN  # The same, for someone who may yet go back to bed.


class Pet:
    """A pet passes through a room. A person who is up keeps moving about."""

    roam_s = ROAMING_S  # Motion that goes on this long is a person's.
    step_s = 30  # The most of a pause between two places that counts, besides the sensor's hold.


class Rest:
    """Relaxing is a stay in the living room."""

    settle_s = 4 * MIN  # This long there starts it.
    errand_s = 4 * MIN  # This long elsewhere ends it.
    longest_still_s = 4 * HOUR  # So does this long with no sighting.


class Downtime:
    """What was going on is believed to go on while the hub is down for a short time."""

    short_s = 15 * MIN
    asleep_s = 2 * HOUR  # Sleep alone goes on through this long.
