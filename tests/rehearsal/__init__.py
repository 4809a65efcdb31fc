"""The real hub on a clock that can be put forward. See docs/rehearsal.md."""
