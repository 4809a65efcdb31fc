"""The rules that watch the house while the resident is away."""

BACK_HOME = "watch.back_home"
