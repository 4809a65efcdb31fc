"""Recognises meal preparation, from a spell of work in the kitchen or from a cooker."""

from hub.core.activities.activity import Activity, Shared, Stay, because
from hub.core.activities.limits import Kitchen, Meal
from hub.core.activities.memory import NEVER, Stored
from hub.core.activities.places import KITCHEN, TABLE
from hub.core.activities.plan import Plan
from hub.core.activities.presence import Presence
from hub.core.appliance_profiles import PROFILES
from hub.home.times import Window

EATING = "eating"


class KitchenWork(Stored):
    """The latest spell of work in the kitchen, until its food is eaten."""

    worked_at = NEVER  # The last sign of work.
    work_s = 0.0
    openings = 0  # Of the fridge or a cupboard, and uses of a kettle or a toaster.
    due_at: float | None = None  # When it first fell in a mealtime whose meal was still to come.
    chores = False  # It more likely follows a meal than makes one.
    clearing = False  # It began straight after a meal.
    on_return = False  # It began on coming home.
    announced = False  # It has been reported as meal preparation.
    heated = False  # A stove or a microwave was used.
    off_at = NEVER  # When the cooker went off.
    ready_at = NEVER  # When the cooker was found to be off, which is a pause later.
    dish_at: float | None = None  # When an earlier spell left food that nobody has sat down to.


class MealState(Stored):
    """What outlasts a spell of work: the cookers, the last meal, and where meals are eaten."""

    cookers: list[str]  # The stoves and microwaves that are on.
    cooked_at = NEVER  # When the last meal was cooked.
    served_at = NEVER  # When eating it began.
    main = False  # Whether the work alone showed the last meal to be more than a snack.
    at_table = 0  # Goes up with each meal at the table, and down with each other one.


class Cooking(Activity):
    """Adds up the work done in the kitchen, and decides when that is the making of a meal."""

    name = "meal_preparation"

    def __init__(self, shared: Shared, presence: Presence) -> None:
        """Restore the kitchen work and the last meal, less any cooker that has been removed."""
        super().__init__(shared)
        self._presence = presence
        self.work = KitchenWork(shared.memory, "spell")
        self.meals = MealState(shared.memory, "diet")
        cookers_on = vars(self.meals).get("cookers", ())
        self.meals.cookers = [name for name in cookers_on if name in self._layout.cookers]
        self._eating = Stay(shared.memory, EATING)  # Only read here.

    @property
    def food_ready_at(self) -> float:
        """When the food was ready: at the last kitchen work, or when the cooker was found off."""
        return max(self.work.worked_at, self.work.ready_at)

    @property
    def effort_s(self) -> float:
        """The seconds of kitchen work, counted up if cupboards opened and down if none did."""
        work = self.work
        cupboards = len(self._layout.cupboards)
        if work.openings or work.heated:
            openings = 0 if work.due_at is None else min(2, work.openings)
            share = Kitchen.few_cupboards / max(Kitchen.few_cupboards, cupboards)
            return work.work_s + openings * share * Kitchen.opening_s
        if self._layout.pets and cupboards:
            return 0  # Motion with nothing opened may be the pet's.
        stayed_shut = max(1, cupboards)  # The more that stay shut, the less the work counts.
        return work.work_s / (stayed_shut if work.due_at is None else min(stayed_shut, 2))

    @property
    def may_be_unpacking(self) -> bool:
        """Whether the kitchen work may be no more than putting the shopping away.

        Where a table is watched, the habit of eating at it is the better guide.
        """
        work = self.work
        brief = not work.heated and work.work_s < Kitchen.main_s
        opened_on_return = work.on_return and work.openings > 0
        return opened_on_return and brief and TABLE not in self._layout.places

    @property
    def is_apart_from_last_meal(self) -> bool:
        """Whether the kitchen work is far enough from the last meal not to be part of it."""
        since_served_s = self.work.worked_at - self.meals.served_at
        return not self.work.clearing and since_served_s > Meal.longest_s

    @property
    def heated_a_meal(self) -> bool:
        """Whether a cooker heated food, and not just a drink after a meal."""
        return self.work.heated and not self.work.chores and self.is_apart_from_last_meal

    def mealtime(self, at: float) -> Window | None:
        """The hours of breakfast, lunch or dinner in which the instant `at` falls, if any."""
        times = self._shared.times
        second = self._shared.second_of_day(at)
        windows = (times.breakfast, times.lunch, times.dinner)
        return next((window for window in windows if window.holds(second)), None)

    def note_sighting(self, place: str, at: float) -> None:
        """Count the time since the last sighting as kitchen work, if that was in the kitchen."""
        if self._trail.place == KITCHEN and self.work.worked_at > NEVER:
            most_s = Kitchen.between_s if place == KITCHEN else Kitchen.last_sighting_s
            self.work.work_s += max(0, min(at - self._trail.seen_at, most_s))
        if place == KITCHEN:
            self._note_work(at)

    def learn_table_habit(self, *, at_table: bool) -> None:
        """Count one meal for or against the habit of eating at the table, unless with a visitor."""
        if not self._where.has_visitor:
            count = self.meals.at_table + (1 if at_table else -1)
            self.meals.at_table = max(-Meal.habit, min(Meal.habit + 2, count))

    def note_opening(self, now: float) -> None:
        """Count a use of the fridge, a cupboard or the kettle towards the kitchen work."""
        self._note_work(now)
        self.work.openings += 1

    def note_cooker_on(self, name: str, now: float) -> None:
        """Note that a stove or a microwave has come on, which starts meal preparation at once."""
        self.meals.cookers.append(name)
        self._note_work(now)
        self.work.announced = True
        self.work.heated = True
        if not self.active:
            self.begin(now, KITCHEN, because("turned_on", cooker=name))

    def note_cooker_off(self, name: str, now: float) -> None:
        """Note that a stove or a microwave has gone off, so that its food is ready."""
        self.meals.cookers.remove(name)
        if self.active:
            # It is known to be off only a pause after it really was.
            self.work.off_at = now - 2 * PROFILES[self._layout.cookers[name]].pause_s
            self.work.ready_at = now

    def plan(self) -> Plan | None:
        """Plan the start of meal preparation or, if it is going on, its end once the work stops."""
        if not self.active:
            return self._plan_start()
        if self.meals.cookers:
            return self._plan_to_end(self.work.worked_at + Kitchen.keeps_s, "not_back")
        in_kitchen = self._where.place == KITCHEN and KITCHEN in self._layout.watched
        idle_s = Kitchen.still_s if in_kitchen else Kitchen.break_s
        return self._plan_to_end(self.food_ready_at + idle_s, "no_work")

    def start(self, now: float) -> None:
        """Start meal preparation, with the time worked and the cupboards opened as evidence."""
        work = self.work
        work.announced = True
        key = "busy_opening" if work.openings else "busy"
        self.begin(now, KITCHEN, because(key, seconds=work.work_s, count=work.openings))

    def _plan_start(self) -> Plan | None:
        """Plan to start meal preparation at once, if the kitchen work so far is enough for it."""
        work = self.work
        if work.announced or self._trail.place != KITCHEN:
            return None
        if self._eating.began_at is not None and self._eating.place == KITCHEN:
            return None
        if work.chores:
            needed_s = Kitchen.chores_s
        elif work.due_at is None:
            needed_s = Kitchen.undue_s
        else:
            needed_s = Kitchen.due_s
        return Plan(work.worked_at, self.start) if self.effort_s >= needed_s else None

    def _note_work(self, at: float) -> None:
        """Extend the spell of kitchen work to `at`, or begin a new one after a break."""
        work = self.work
        is_eating = self._eating.began_at is not None
        since_meal_s = 0 if is_eating else at - self._eating.ended_at
        break_s = Kitchen.keeps_s if self._trail.place == KITCHEN else Kitchen.break_s
        if not self.active and at - work.worked_at > break_s:
            self._clear_work(at)
            work.clearing = since_meal_s < Kitchen.clearing_s
            work.on_return = at - self._presence.returned_at < Meal.serve_s
        work.worked_at = max(at, work.worked_at)
        self._judge_purpose(at, since_meal_s)

    def _judge_purpose(self, at: float, since_meal_s: float) -> None:
        """Decide whether the kitchen work is for a meal that is due, or is chores after one.

        This is judged afresh at each sighting, since work may run on into a mealtime.
        """
        work = self.work
        mealtime = self.mealtime(at)
        ate_lately = since_meal_s < Kitchen.hungry_s
        ate_fully = self._last_meal_was_full()
        already_had = ate_lately and ate_fully and self.mealtime(self.meals.cooked_at) == mealtime
        meal_to_come = mealtime is not None and not already_had
        if work.due_at is None and meal_to_come:
            meal_after_snack = (
                not ate_fully and self.is_apart_from_last_meal and self.effort_s >= Kitchen.main_s
            )
            if since_meal_s > Kitchen.sated_s or meal_after_snack:
                work.due_at = at
        washing_up = work.clearing and ate_fully
        work.chores = work.due_at is None and (washing_up or (ate_lately and not meal_to_come))

    def _last_meal_was_full(self) -> bool:
        """Whether the last meal was more than a snack, by its cooking or its time at the table."""
        at_table_s = self._eating.ended_at - self.meals.served_at
        return self.meals.main or (self._eating.place == TABLE and at_table_s >= Meal.full_s)

    def _clear_work(self, at: float) -> None:
        """Clear the record of kitchen work for a new spell, keeping note of an uneaten dish.

        A dish that has waited too long is taken to have been eaten away from the table.
        """
        work = self.work
        made_due_meal = work.announced and work.due_at is not None and not self.may_be_unpacking
        dish_at = self.food_ready_at if self.heated_a_meal or made_due_meal else work.dish_at
        work.reset()
        if dish_at is None:
            return
        if at - dish_at < Kitchen.keeps_s:
            work.dish_at = dish_at
        elif self.meals.at_table < Meal.habit:
            self.learn_table_habit(at_table=False)
