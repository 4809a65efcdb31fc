"""What outlives a restart: the blackboard, the history and the last good files."""
