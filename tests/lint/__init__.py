"""The checks of our own that `make lint` runs, and their tests."""
