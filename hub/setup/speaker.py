"""The speaker: which one, and how loud, until it is heard from the resident's chair."""

from dataclasses import replace

from hub.outputs.delivery import Failure
from hub.outputs.kinds.speaker import SpeakerOutput
from hub.outputs.speech.cards import SoundCards
from hub.outputs.speech.settings import MAX_LEAD_IN_S
from hub.outputs.speech.sound import usual_lead_in_s
from hub.setup.mixer import mixer_of
from hub.setup.session import LeftForLater, Session
from hub.setup.trying import send_now

LEVEL_STEP = 15  # Per cent.
SPEED_STEP = 0.1
SLOWEST = 0.5


def run(session: Session) -> None:
    saved = session.home.outputs["speaker"]
    assert isinstance(saved, SpeakerOutput)
    speaker = _with_chosen_card(session, saved)
    session.note_output_test("speaker", has_passed=False)
    while (answer := _listen_to(session, speaker)) != "good":
        if answer in ("louder", "quieter"):
            device = speaker.device or (card.device if (card := SoundCards().choose()) else None)
            _change_level(session, device, louder=answer == "louder")
        else:
            speaker = _adjusted(session, speaker, answer)
    keys = ("device", "speed", "lead_in")
    changed = {k: getattr(speaker, k) for k in keys if getattr(speaker, k) != getattr(saved, k)}
    if changed:
        session.set(("outputs", "speaker"), changed)
    session.note_output_test("speaker", has_passed=True)


def _with_chosen_card(session: Session, speaker: SpeakerOutput) -> SpeakerOutput:
    """The speaker on the sound card that the person picks. With one card nothing is asked."""
    cards = SoundCards().playing()
    if len(cards) < 2 and not speaker.device:
        return speaker
    choices = {"": session.console.text_of("speaker.automatic")}
    choices |= {speaker.device: speaker.device} if speaker.device else {}
    choices |= {card.device: card.name for card in cards}
    device = session.console.choose("speaker.which", choices, speaker.device)
    return replace(speaker, device=device or None)


def _listen_to(session: Session, speaker: SpeakerOutput) -> str:
    """Say a sentence, and return what the person makes of it."""
    console = session.console
    console.say("speaker.listen")
    try:
        send_now(session.folder, session.home, speaker, console.text_of("speaker.sentence"))
    except Failure as failure:
        # The remedy for a missing speaker is about home.toml. Here the menu does that.
        console.show(console.text_of("speaker.not_found") if failure.may_pass else str(failure))
        return console.menu("speaker.silent", "again", "another", "later")
    answers = ("again", "good", "louder", "quieter", "slower", "cut_off", "another", "later")
    return console.menu("speaker.heard", *answers)


def _change_level(session: Session, device: str | None, *, louder: bool) -> None:
    """Turn the card up or down a step, or else ask for the speaker's own knob to be turned."""
    mixer = mixer_of(device)
    level = mixer and mixer.at(mixer.level + (LEVEL_STEP if louder else -LEVEL_STEP)).level
    if mixer is None or level == mixer.level:
        session.console.wait_for_enter("speaker.use_its_knob")
    else:
        session.console.say("speaker.level", level=level)


def _adjusted(session: Session, speaker: SpeakerOutput, answer: str) -> SpeakerOutput:
    """The speaker to try next."""
    match answer:
        case "later":
            raise LeftForLater
        case "slower":
            return replace(speaker, speed=max(SLOWEST, round(speaker.speed - SPEED_STEP, 2)))
        case "cut_off":
            now_s = usual_lead_in_s(speaker.device) if speaker.lead_in is None else speaker.lead_in
            return replace(speaker, lead_in=min(MAX_LEAD_IN_S, now_s + 1))
        case "another":
            session.console.wait_for_enter("speaker.plug_in")
            return _with_chosen_card(session, speaker)
    return speaker
