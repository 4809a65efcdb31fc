"""Who may do what. This is the only place that decides it.

The core asks here before it carries out a command, and `hub/authoring/rule_changes.py` asks before
it writes a rule's file. The page, the conversation, the voice and MQTT all go through those two.
"""

from enum import Enum, auto

from hub.home.model import Home
from hub.messages.commands import Role
from hub.messages.phrase import Phrase, phrase
from hub.triggers.book import Rule


class Act(Enum):
    """Something that a person may want the hub to do. To answer is to say done, snooze or skip."""

    ANSWER_OWN_NUDGE = auto()  # One that is said or shown to the resident.
    ANSWER_OWN_WARNING = auto()  # The same, where a wrong answer would leave them in danger.
    ANSWER_ANY_NUDGE = auto()
    TAKE_ON_ALARM = auto()  # "I'll see to it."
    MANAGE_ORDINARY_RULE = auto()  # Make, change, pause, resume or remove it.
    MANAGE_PROTECTED_RULE = auto()  # The same, for a rule that `needs_carer_to_stop`.
    SEE_ANY_RULE = auto()  # Also the rules that never speak to the resident.
    START_QUIET = auto()
    END_QUIET = auto()
    SET_FLAG = auto()
    SEND_MESSAGE = auto()
    CALL_FOR_HELP = auto()


# A voice may be a television's, so it has fewer rights than a finger on the resident's tablet.
ALLOWED: dict[Act, tuple[Role, ...]] = {
    Act.ANSWER_OWN_NUDGE: ("resident", "voice", "carer", "hub"),
    Act.ANSWER_OWN_WARNING: ("resident", "carer", "hub"),
    Act.ANSWER_ANY_NUDGE: ("carer", "hub"),
    Act.TAKE_ON_ALARM: ("carer", "hub"),
    Act.MANAGE_ORDINARY_RULE: ("resident", "voice", "carer", "hub"),
    Act.MANAGE_PROTECTED_RULE: ("carer", "hub"),
    Act.SEE_ANY_RULE: ("carer", "hub"),
    Act.START_QUIET: ("carer", "hub"),
    Act.END_QUIET: ("resident", "voice", "carer", "hub"),
    Act.SET_FLAG: ("carer", "hub"),
    Act.SEND_MESSAGE: ("carer", "hub"),
    Act.CALL_FOR_HELP: ("resident", "voice", "carer", "hub"),
}


class Forbidden(Exception):
    """Someone tried what their role does not allow.

    `text` tells them so, in the resident's terms.
    """

    def __init__(self, text: Phrase) -> None:
        super().__init__(text.key)
        self.text = text


def may(role: Role, act: Act) -> bool:
    """Whether someone in this role is allowed to do this."""
    return role in ALLOWED[act]


def require(role: Role, act: Act) -> None:
    """Raise Forbidden unless someone in this role is allowed to do this."""
    if may(role, act):
        return
    if act is Act.ANSWER_OWN_WARNING:
        raise Forbidden(phrase("reply.voice_cannot"))
    if act is Act.MANAGE_PROTECTED_RULE:
        raise Forbidden(phrase("reply.keeps_safe"))
    raise Forbidden(phrase("reply.ask_family"))


def needs_carer_to_stop(rule: Rule, home: Home) -> bool:
    """Whether a rule is protected from the resident, and the carers hear when it is stopped.

    That is every rule but an ordinary reminder: a dose, a safety rule, a rule that switches a
    device or sets a flag, and a rule that speaks only to other people.
    """
    if rule.is_safety_critical or rule.is_dose or rule.visitor or rule.set or rule.is_declared:
        return True
    switches_a_device = any(home.outputs[name].ACTS for name in rule.to)
    return switches_a_device or not home.reaches_resident(rule.to)


def act_of_managing(rule: Rule, home: Home) -> Act:
    """Which right it takes to make, change, pause, resume or remove this rule."""
    if needs_carer_to_stop(rule, home):
        return Act.MANAGE_PROTECTED_RULE
    return Act.MANAGE_ORDINARY_RULE


def act_of_answering_own(rule: Rule) -> Act:
    """Which right it takes to answer a nudge of this rule that was meant for the resident.

    A check such as "Are you all right?" is a warning whatever its priority: a false "done" would
    call off the alarm for someone who is lying on the floor.
    """
    is_check_on_resident = bool(rule.escalate) and not rule.is_dose
    if rule.priority == "high" or is_check_on_resident:
        return Act.ANSWER_OWN_WARNING
    return Act.ANSWER_OWN_NUDGE


def may_see(role: Role, outputs: tuple[str, ...], home: Home) -> bool:
    """Whether someone in this role may know of a rule or a nudge that goes to these outputs."""
    return may(role, Act.SEE_ANY_RULE) or home.reaches_resident(outputs)
