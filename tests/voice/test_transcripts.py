"""What a transcript means. The phrases are model-written."""

import pytest

from hub.language import Wording
from hub.sources.microphone.transcripts import TranscriptReader

SAID = {
    "en": {
        "done": "I've taken them, dear.|Yes love, I took them with my tea|It's all done, thanks",
        "later": "Not just now|Give me 5 minutes.|Remind me in a little while|Leave it for now",
        "skip": "Not to-day, thank you.|Leave it.|I won't bother today|I'll skip that one, dear",
        "yes": "Yes.|Yes, dear.|Alright|All right, love.",
        "no": "No dear|No, I'm fine, thank you",
        "again": "Sorry, could you say that again?|One more time, please.",
        "help": "Please get me some help|I have fallen and I can't get up|Call an ambulance!|"
        "Somebody help me|I've taken them but I can't breathe|Help, dear|I'm on the floor|"
        "Help me, please, I'm hurt.",
        "worry": "I feel dizzy|I think I took my pills twice|Can you help me?|"
        "I don't know if I need help|Help, the pan is burning|Please, let me some help",
        None: "I haven't done it, dear|I have not taken them|It's not done|I never took them|"
        "I'm nearly done|Well done, dear|Have you done it?|Done, dear?|Don't skip it|Okay.|"
        "Thank you.|Right.|See you later|I took them yesterday|I don't need help|I haven't fallen|"
        "Help yourself to a biscuit|I've fallen asleep|Don't call an ambulance|"
        "Remind me to take my pain pills|Tell Ann if I have fallen|Help me set a reminder|"
        "Remind me to get some help tomorrow|",
    },
    "ja": {
        "done": "はい、お薬はもう飲みましたよ。|さっきやったわ、ありがとう",
        "later": "あと5分待って|今はちょっと|あとで飲みます",
        "skip": "今日はやめとくわ|ごめんね、今日はパス",
        "yes": "わかりました。|はい、どうも",
        "no": "いいえ、大丈夫です",
        "help": "転んで起き上がれません|お願い、救急車を呼んで|誰か来て",
        "worry": "胸が苦しい|腰が痛いです",
        None: "飲んでいません|まだ飲んでない|飲んだっけ？|飲んだよね|いい天気ですね|"
        "助けてくれてありがとう|転んだら健に知らせて",
    },
}


@pytest.mark.parametrize(("language", "wanted"), [(a, b) for a in SAID for b in SAID[a]])
def test_free_words(language, wanted):
    reading = TranscriptReader(language)
    texts = SAID[language][wanted].split("|")
    found = {
        t: reading.meaning(t) or ("worry" if reading.may_need_help(t) else None) for t in texts
    }
    assert found == dict.fromkeys(texts, wanted)


@pytest.mark.parametrize("language", SAID)
def test_every_listed_call_for_help_worries_when_the_recogniser_is_unsure_of_it(language):
    assert all(
        map(TranscriptReader(language).may_need_help, Wording(language).entry("voice.answers.help"))
    )
