"""Doses: when each falls due, what became of it, and the counts that follow from that.

Every rule that `is_dose` has a *ledger*, with one *entry* for each recent dose. A *slot* is the
time at which the rule's file asks for a dose, and no slot has two entries. So whatever restarts a
rule's trigger, be it an edit, a pause, a restore or a power cut, cannot ask for the same dose
twice.

All times in this package are on the wall clock, except those whose names end in `_at`.
"""
