"""From an Intent to a rule that this home can keep, or the one question that is still open.

clocks, days, schedule            a Timing, on this date and by this home's usual hours
occasions, intervals, timetable   a reminder that goes by the clock
sensing                           what a Condition means with this home's sensors
watch, diary, when, planner       conditions, calendars and times together
follow_up                         who is told, and the rule's other keys
"""
