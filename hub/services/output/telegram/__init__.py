"""What carers send to the hub through Telegram: buttons, and the conversation.

A poller for each bot takes updates, and passes an alarm's buttons on at once. Texts wait in the
inbox for the one thread that talks to the assistant. Alarms leave by their output's own lane.
"""
