"""Rules at work, and the life of their nudges from firing to receipt.

A rule *fires* when its `when` comes true. That opens a *nudge*, which stays open until it is
answered or expires. Each time that a nudge is said or sent is one *delivery*. An *escalation* is
a delivery to a carer about a nudge that nobody has answered.
"""
