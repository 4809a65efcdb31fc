"""Sending through a Telegram bot, and the phones that have joined it."""

# Begins the name of each file that the Telegram code keeps in the state folder. No backup holds
# them, so that a restore can neither let a revoked phone in nor have a message handled twice.
FILE_PREFIX = "telegram-"
