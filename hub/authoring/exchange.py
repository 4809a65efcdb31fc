"""One turn of a conversation, as the parts of the dialogue share it."""

from dataclasses import dataclass

from hub.authoring.intent import Create
from hub.authoring.state import Stage, Talk
from hub.authoring.turn import Turn


@dataclass
class Exchange:
    """`talk` is where the conversation stood. Whoever answers sets it to where it then stands."""

    turn: Turn
    talk: Talk
    confirm: bool  # False saves without a yes.
    allow_code: bool

    def move_to(self, stage: Stage, drafts: tuple[Create, ...]) -> None:
        """Take the same request to another stage, and forget its last question and offers."""
        talk = self.talk
        self.talk = Talk(
            stage,
            drafts=drafts,
            by_model=talk.by_model,
            rules=talk.rules,
            pending=talk.pending,
            said=talk.said,
            said_since=talk.said_since,
        )
