"""Everyday language to a rule.

intent                          what a person wants, typed
reading/                        the plain reader: a grammar for direct requests, orders and answers
model/, by_model                the small model, and a configured one, for all other English
coverage/                       the one check of a reading against what was said
planning/, gate                 an Intent to a rule; check it, preview it, save it
assistant, dialogue, state      the turns of a conversation, kept across restarts
requests, drafting              who reads a request; its questions, its offer and its save
drafts, changes                 corrections to a reminder in hand, and to one that is stored
orders, manage, search          orders about rules, and which rule is meant
switches, away_talk             quiet, flags and messages; being away and visits
questions, outlook              answers about the past and present, and about what is to come
directions/, medicines/         medicines, which have a strict grammar of their own
"""
