"""The Telegram service, the real assistant and the real core in one process, with the emulator."""

import time

from hub.language import Wording
from hub.outputs.buttons import Tickets
from hub.outputs.delivery import Parcel
from hub.outputs.station import Station
from hub.outputs.telegram.phones import Phones
from hub.services.output.telegram.service import TelegramService
from hub.services.output.telegram.setting import Setting
from hub.store.last_good import load_home
from tests.authoring.medicine_home import MedicineHome, medicine
from tests.live import eventually

TOKEN = "4711:SECRETaB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1"


def output_table(name, emulator, token=TOKEN, carer=True):
    keys = f'kind = "telegram"\ntoken = "{token}"\nurl = "{emulator.url}"\n'
    return f"[outputs.{name}]\n{keys}carer = {str(carer).lower()}\n"


def reply_to(phone, act):
    """Do something on a phone, and return the next message that arrives there."""
    before = len(phone.chat.arrived)
    act()
    return eventually(lambda: phone.chat.arrived[before:], "a reply")[0]


def say(phone, text, **more):
    return reply_to(phone, lambda: phone.send(text, **more))


def tap(phone, label, message=None):
    return reply_to(phone, lambda: phone.press(label, message))


class Pocket:
    """A home with a dose of warfarin open, and the carers anna and ben, who share a bot."""

    def __init__(self, root, emulator):
        self.emulator = emulator
        warfarin = medicine("Warfarin 1 mg", "2 tablets", "every day at 08:00")
        self.house = MedicineHome(root, warfarin=warfarin)
        self.folder, self.hub = self.house.folder, self.house.hub
        self._settings = f'resident = "Mum"\n{self.folder.settings.read_text()}'
        self.service = None
        self.write(output_table("anna", emulator) + output_table("ben", emulator))
        self.house.wait_until("08:05")
        self.tickets = Tickets(self.folder.state / "button-key-main.json")
        self.heard = []  # What the assistant was given.
        self.before_answering = lambda text: None
        self.evaluator_is_away = False

    def write(self, outputs):
        self.folder.settings.write_text(self._settings + outputs)
        self.home = load_home(self.folder)
        if self.service:
            self.service.configure(self.home)

    def start(self):
        setting = Setting(
            self.folder,
            self.home,
            hub_is_running=lambda: True,
            ask=self._ask,
            converse=self._converse,
            read_ticket=self.tickets.read,
            deliver=self.deliver,
        )
        self.service = TelegramService(setting)
        self.service.configure(self.home)

    def stop(self):
        if self.service:
            self.service.close()
        self.service = None

    def link(self, name, age_s=0):
        code = Phones(self.folder.state).invite(name, time.time() - age_s)
        return f"https://t.me/home_bot?start={code}"

    def join(self, name, account=1001, token=TOKEN):
        phone = self.emulator.phone(token, account, name.title())
        reply_to(phone, lambda: phone.open_link(self.link(name)))
        return phone

    def send(self, parcel):
        station = Station(self.folder.root, state=self.folder.state)
        return self.home.outputs[parcel.output].outlet(station).send(parcel)

    def deliver(self, message):
        """Send a message as the dispatch would, to those of its outputs that have a phone."""
        words, joined = self.words, Phones(self.folder.state).read()
        for name in (name for name in message.to if name in joined.phones):
            parcel = Parcel(message, name, words.say(message.text))
            if parcel.calls_for_action:
                parcel.buttons = self.tickets.buttons(message, name, words)
            self.send(parcel)

    @property
    def words(self):
        return Wording(self.home, "carer")

    def settle(self, phone):
        """Return once all that was sent so far has been dealt with."""
        before = sum("/status:" in text for text in phone.texts)
        phone.send("/help")
        eventually(lambda: sum("/status:" in text for text in phone.texts) > before, "the help")

    def _ask(self, command):
        if self.evaluator_is_away:
            return None
        before = len(self.hub.events)
        reply = self.hub.command(command)
        for event in self.hub.events[before:]:
            if getattr(event, "to", None):
                self.deliver(event)
        return reply

    def _converse(self, session, text, actor):
        self.heard.append(text)
        self.before_answering(text)
        return self.house.assistant.answer(session, text, self.hub.now, actor)
