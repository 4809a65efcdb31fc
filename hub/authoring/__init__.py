"""Everyday language to a rule."""
