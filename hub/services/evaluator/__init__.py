"""Readings and commands in, nudges out."""
