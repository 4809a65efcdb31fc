"""What is known of the house: sensors, appliances, activities, flags and calendars.

Each is kept as a `Fact`, whose value may be unknown. Rules read facts, and never readings.
"""
