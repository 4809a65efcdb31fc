"""The plain reader: one turn of English or Japanese to Intents, if it accounts for every word.

plain, english                  a whole turn
vocabulary, names               the phrasings, as data, and what this home's things are called
words, pieces                   a sentence as words, and cut into what is known and what is left
requests, replies, commands     a new reminder; an answer or a correction; everything else
times, amounts                  phrases of time, and their values
conditions, terms, message      the house; clauses that set one key; the words to be spoken
japanese*                       the same for Japanese, by its particles
"""
