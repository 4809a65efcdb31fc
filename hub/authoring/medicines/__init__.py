"""What people say about medicines. A label's direction has its own grammar, in ../directions.

reader, tokens, names, when_words   a sentence about a stored medicine, read into a `request`
conversation, memory, facts         its turns, what they keep, and what the hub knows
left_out                            asks for a time or an amount that was not said
answering                           "did I take my pills?", from the record
taking, doses_meant, booking        "I took it at 7", and which dose that was
extra_doses, part_doses, overdoses  more or less than the dose
skipping, taking_back               "skip tonight's", "I have not taken it"
core_commands, messages_home        what is then sent to the core, or to the resident
changing, strengths                 a carer's change to a prescription, read back before a yes
file_edits, file_text, times_of_day that change, as pure functions on the medicine's file
new_medicine, offering, twins       entering a medicine
pillbox                             asks whether it is kept in the pillbox
new_prescription, pasted_lists      a new label for a stored one, and a list of labels
guard, reminder_gate                keep a dose from becoming an ordinary reminder
"""
