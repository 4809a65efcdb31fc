"""Everyday language to a rule.

tokens, grammar, things   find the phrases in a text; the words themselves are in vocabulary/
reader                    phrases to a Request: a message, times and clauses about the house
schedule, events, plan    a Request to a `when` sentence, or to the one question that is open
gate                      parse, check, restate, preview and save, for either reader
conversation, manage      the turns of a dialogue
"""
