"""The lengths of time by which the core tells one dose from the next."""

EARLY_S = 3600  # With no `early_by`, pressing Done counts for a clock time this far ahead.
SAME_ANSWER_S = 300  # A box opened again, or a button pressed twice, is no second dose.
DOSES_APART_S = 3 * 3600  # Timed firings this far apart each matter. Closer ones are a habit's.
