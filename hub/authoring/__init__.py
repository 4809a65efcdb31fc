"""Everyday language to a rule.

intent                          what a person wants, typed
reading/, model_reader          the offline reader, and a language model as a second one
coverage                        nothing that was said may go unused
planning/, gate                 an Intent to a rule; check it, preview it, save it
assistant, dialogue, state      the turns of a conversation, kept across restarts
drafts, changes                 corrections to a reminder in hand, and to one that is stored
manage, switches, search        orders about rules, all other orders, and which rule is meant
questions, outlook              answers about the past and present, and about what is to come
"""
