"""Reads the English that the plain reader does not, by asking a model for its meaning.

A model only writes one line, such as `say Feed the cat. | when every day at 8:00`. All that follows
is code: `meaning` parses the line, `coverage` compares it with what was said, and the planner
makes the rule. training/meanings.md describes the line.
"""
