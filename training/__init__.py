"""Trains the adapter of the model that reads everyday English. README.md explains."""
