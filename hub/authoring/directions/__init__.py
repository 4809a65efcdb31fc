"""The strict grammar for a label's direction, in English and Japanese.

It accounts for every word and number, or says what it could not read. It never invents an amount.
"Morning", "bedtime" and the meals are at the times that home.toml gives for them. The words and
abbreviations are data, in english.toml and japanese.toml.

    (label,) = read_label("Amoxicillin 500mg capsules, 1 tds for 5 days", home, today)
    label.missing, label.wanted  # "times", (3, 3)
    (label,) = read_label(label.text, home, today, Answers(times=(28800, 50400, 72000)))
    label.is_complete  # True, so `label.keys` are those of a medicine's file.

A `Label` has:

- `text`: its line of what was pasted.
- `keys`: as in docs/medicine-keys.md, with `dose` a list of tables, and dates as `date`.
  While something is `missing`, the doses have their amounts and dates but no `when`.
- `missing`: "", "name", "times", "first_time" (of "every 8 hours"), "weekdays", "first_day", or
  "each_or_day" (of the amount in `doubt`, as in "3錠 1日3回").
  `wanted` is the least and the most times or weekdays that would do.
- `unknown`: phrases that were not understood, but hold no number, time or condition. They are in
  `keys` only once a person has agreed to keep them as a note: `Answers(keep_unknown=True)`.
- `cautions`: the limits of an as-needed medicine that are not checked, or not as they were worded.
- `is_single`: the words name one moment, as "in 4 hours" does. `keys` has a one-day course.
- `problem`: why the direction cannot be followed, such as "not_understood" or "contradiction", and
  `problem_words`, the words at fault. `keys` then has at most the name. To word it:
  `wording(f"label.{label.problem}", words=label.problem_words)`.
"""

from datetime import date

from hub.authoring.directions.label import MAX_LABELS, Label, labels_in, read_one
from hub.authoring.directions.timetable import Answers
from hub.home.model import Home

__all__ = ["Answers", "Label", "read_label"]


def read_label(text: str, home: Home, today: date, answers: Answers | None = None) -> list[Label]:
    """Read a label, or a list with one on each line. `answers` are applied to each.

    If `today` is a datetime, a course that begins today makes up at its end for the doses whose
    time has passed.
    """
    if len(text.splitlines()) > 3 * MAX_LABELS or len(lines := labels_in(text)) > MAX_LABELS:
        return [Label(text, problem="too_long")]
    return [read_one(line, home, today, answers or Answers()) for line in lines]
