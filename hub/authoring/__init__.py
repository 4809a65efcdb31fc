"""Everyday language to a rule.

tokens, grammar, things         find phrases; the words themselves are in vocabulary/
spans, attachment, message      sort them into the request, its times and its message
reader                          one turn as a Request, or as a command
clock, days, schedule, hours    a Request's times in the `when` language
references, meaning, devices    what each clause says about this home
clauses, watch                  how the clauses fit together
plan                            a whole rule, or the one question that is open
model_reader, pure_python       the optional second reader
gate                            check, restate, preview and save, for either reader
conversation, corrections       the turns of a dialogue
manage, questions, search       commands, and answers from history
"""
