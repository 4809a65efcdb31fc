"""Recognises eating: a meal is eaten where the cook sits down next, or else out of sight."""

from hub.core.activities.activity import Activity, Shared, because
from hub.core.activities.cooking import EATING, Cooking
from hub.core.activities.limits import Kitchen, Meal
from hub.core.activities.memory import NEVER
from hub.core.activities.places import KITCHEN, LOUNGE, TABLE
from hub.core.activities.plan import Plan
from hub.home.times import DAY_S


class Eating(Activity):
    """Decides when the food from a spell of kitchen work is eaten, and when that meal is over."""

    name = EATING

    def __init__(self, shared: Shared, cooking: Cooking) -> None:
        """Restore the state of eating, which goes by the kitchen work that `cooking` records."""
        super().__init__(shared)
        self._cooking = cooking
        self._work = cooking.work
        self._meals = cooking.meals

    def plan(self) -> Plan | None:
        """Plan the end of the present meal or, after kitchen work, the start of the next."""
        if self.stay.began_at is not None:
            return self._plan_end(self.stay.began_at)
        if self._work.worked_at == NEVER or self._food_is_left_in_cooker():
            return None
        seated = self._plan_seated_start()
        if self._work.due_at is not None and self._is_eaten_out_of_sight():
            due = self._unseen_start_at(self._work.due_at)
            if seated is None or due < seated.due:
                return Plan(due, self._start_unseen)
        return seated

    def note_departure(self, now: float) -> None:
        """As the resident leaves home, take a meal that they made to have been eaten unseen."""
        if not self.active and self._is_eaten_out_of_sight() and not self._meals.cookers:
            self._start_unseen(now)

    def _food_is_left_in_cooker(self) -> bool:
        """Whether nobody came back for heated food, as when it is forgotten in the microwave."""
        unfetched = self._work.worked_at < self._work.off_at and KITCHEN in self._layout.watched
        return unfetched and self._where.place != KITCHEN and self._cooking.effort_s < Kitchen.due_s

    def _made_a_due_meal(self) -> bool:
        """Whether a meal was due, and the kitchen work was enough to have made it."""
        work = self._work
        if work.due_at is None:
            return False
        enough = work.announced or self._cooking.effort_s >= Kitchen.due_s
        return enough and not self._cooking.may_be_unpacking

    def _is_eaten_out_of_sight(self) -> bool:
        """Whether a meal was made, by someone who does not eat at a table that the hub sees."""
        no_table = TABLE not in self._layout.places or self._meals.at_table <= -Meal.habit
        return no_table and self._made_a_due_meal()

    def _plan_seated_start(self) -> Plan | None:
        """Plan to start eating, if the cook has gone from the kitchen to the table or the sofa."""
        if self._trail.place not in (TABLE, LOUNGE):
            return None
        came_at = self._trail.came_at
        ready_at = self._cooking.food_ready_at
        if came_at - ready_at > Meal.serve_s:
            return None
        place = self._where.place
        if place == TABLE and self._has_food_for_table():
            sitting_s = Meal.serve_s if self._meals.cookers else Meal.table_s
        elif place == LOUNGE and self._has_food_for_sofa():
            sitting_s = Meal.sofa_s
        else:
            return None
        return Plan(max(came_at, ready_at) + sitting_s, self._start_seated)

    def _has_food_for_table(self) -> bool:
        """Whether the kitchen work was enough for sitting down at the table to mean eating."""
        work = self._work
        if work.announced or self._dishing_up_s() >= Kitchen.dish_up_s:
            return True
        if work.clearing or self._cooking.effort_s < Kitchen.quick_s:
            return False
        opened_cupboards = work.openings >= min(2, len(self._layout.cupboards) // 2)
        return opened_cupboards or not work.chores

    def _has_food_for_sofa(self) -> bool:
        """Whether the kitchen work was enough for sitting down on the sofa to mean eating.

        People go to the sofa after all kinds of things, so it takes more than for the table.
        """
        if self._meals.cookers:
            return False
        if self._cooking.heated_a_meal or self._dishing_up_s() >= 2 * Kitchen.dish_up_s:
            return True
        if not self._made_a_due_meal():
            return False
        eats_at_table = self._meals.at_table >= Meal.habit
        return not eats_at_table or self._cooking.effort_s >= Kitchen.big_s

    def _dishing_up_s(self) -> float:
        """The kitchen work spent fetching a dish that was cooked earlier; 0 if none is waiting."""
        return 0 if self._work.dish_at is None else self._work.work_s

    def _unseen_start_at(self, cooked_at: float) -> float:
        """When to assume that eating begins, for a meal that no sensor will see being eaten."""
        work = self._work
        start_at = cooked_at
        if mealtime := self._cooking.mealtime(cooked_at):
            # Eating must begin within the mealtime to count as that meal.
            mealtime_left_s = (mealtime.end - self._shared.second_of_day(cooked_at)) % DAY_S
            start_at += mealtime_left_s - Meal.up_s
        if self._meals.cookers:
            return start_at
        start_at = min(start_at, self._cooking.food_ready_at + Meal.unseen_s)
        stayed_after_cooker = (
            self._where.place == KITCHEN and work.worked_at > work.ready_at > NEVER
        )
        if stayed_after_cooker:
            start_at = min(start_at, work.ready_at + Meal.kitchen_s)
        return start_at

    def _plan_end(self, began_at: float) -> Plan:
        """Plan the end of a meal: once the resident has got up, or it has gone on too long.

        If they are back at the table with another course, plan to count that as served instead.
        """
        stay = self.stay
        place = self._where.place
        eaten_s = 0 if stay.left_at is None else stay.left_at - began_at
        made_more = self._cooking.effort_s >= Kitchen.quick_s and not self._meals.cookers
        if made_more and stay.place == place == TABLE and eaten_s < Meal.first_course_s:
            return Plan(self._trail.came_at + Meal.table_s, self._serve)
        gone_for_more = stay.place == TABLE and place == KITCHEN
        fetching = eaten_s < (Meal.first_course_s if gone_for_more else Meal.first_bites_s)
        longest_s = self._longest_meal_s(began_at)
        getting_up = self._plan_end_of_stay(
            began_at, absence_s=Meal.fetch_s if fetching else Meal.up_s, stillness_s=longest_s
        )
        if getting_up.due < began_at + longest_s:
            return getting_up
        return self._plan_to_end(began_at + longest_s, "long_meal")

    def _longest_meal_s(self, began_at: float) -> float:
        """The longest that the present meal is believed to last, given where it is eaten."""
        place = self.stay.place
        if place == TABLE:
            return Meal.longest_at_table_s
        if place == LOUNGE and TABLE not in self._layout.places:
            return Meal.longest_unseen_s
        if place == KITCHEN:  # No sensor may ever see them get up from it.
            seen_s = max(0, self._work.worked_at - began_at)
            return min(Meal.longest_s, seen_s + Meal.longest_unseen_s - Meal.unseen_s)
        return Meal.longest_s

    def _start_seated(self, now: float) -> None:
        """Start eating, at the table or on the sofa where the cook has been seen to sit down."""
        self._serve(now)
        self.begin(now, str(self._trail.place), self._evidence_of_stay("after_cooking", now))

    def _start_unseen(self, now: float) -> None:
        """Start eating, on the assumption that a meal that was made is eaten in the kitchen."""
        self._serve(now)
        self.begin(now, KITCHEN, because("assumed"))

    def _serve(self, now: float) -> None:
        """End meal preparation, record its food as the latest meal, and clear the kitchen work."""
        cooking = self._cooking
        work = self._work
        meals = self._meals
        if not work.announced and work.dish_at is None:
            cooking.start(now)  # A quick meal shows itself only when it is eaten.
        cooking.end(now, because("meal_began"))
        at_table = self._trail.place == TABLE
        meals.served_at = now
        meals.cooked_at = now if work.due_at is None else work.due_at
        meals.main = not at_table and cooking.effort_s >= Kitchen.main_s
        cooking.learn_table_habit(at_table=at_table)
        work.reset()
