"""Recognises what the resident is doing, as sensor readings arrive.

A sighting is a reading that shows a person in a place, such as motion or an opened fridge. The
resident is taken to be where the last sighting was, since people also sit still. Each activity
says what it will conclude if no further sighting comes, and when: its `Plan`.
"""
