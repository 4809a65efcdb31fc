def trigger(time, sensors, activities, blackboard):
    return (time - blackboard.setdefault("since", time)).total_seconds() >= 2700
