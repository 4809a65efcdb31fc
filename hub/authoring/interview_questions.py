"""Words the questions of an interview about a new medicine."""

from hub.authoring.directions.interview import Interview
from hub.authoring.turn import Turn


def next_question(interview: Interview, turn: Turn) -> str:
    """The next question, led by the medicine's name and by the words that it is about."""
    quote = interview.quote
    said = turn.wording("interview.you_said", words=quote) if quote else ""
    question = turn.joined(said, _question(interview, turn))
    if interview.name and interview.is_wanted:
        return turn.words("about_this", say=interview.name, question=question)
    return question


def _question(interview: Interview, turn: Turn) -> str:
    gist, words = interview.gist, turn.wording
    match interview.question:
        case "name" if len(gist.names) > 1:
            return words("interview.which_first", names=words.all(list(gist.names)))
        case "name":
            return words("entry.name")
        case "times" if interview.times:
            return words("entry.more_times", count=interview.per_day - len(interview.times))
        case "times" if interview.per_day:
            return words("entry.times", count=interview.per_day)
        case "times":
            return words("entry.any_times")
        case "days" if interview.was_warned:
            return words("interview.really_daily")
        case "amounts" if interview.amounts_wanted > 1:
            return words("interview.amount_at", time=interview.times[len(interview.amounts or ())])
        case "start":
            return words("entry.first_day")
    return words(f"interview.{interview.question}")
