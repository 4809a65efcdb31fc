"""Commands: answers to a nudge, switches, a carer's message and a call for help."""

from collections.abc import Iterable

from hub.core.nudges import carer
from hub.core.nudges.built_in import HELP, MESSAGES
from hub.core.nudges.running_rule import RunningRule
from hub.core.nudges.switching import switch
from hub.core.parts import Parts
from hub.home.orders import RULE_VERBS, Order
from hub.home.problems import nearest, quoted
from hub.home.timeline import HUB
from hub.messages.commands import Command, Reply
from hub.messages.phrase import Text, phrase

DEFAULT_SNOOZE_S = 10 * 60


def obey(command: Command, parts: Parts) -> tuple[Reply, Iterable[RunningRule]]:
    """Carry a command out. Returns the reply, and the rules to look at again."""
    context, state = parts.context, "on" if command.on else "off"

    def reply(text: Text, ok: bool = True) -> Reply:
        return Reply(ok, text, command.request)

    if command.do == "flag":
        name, flags = str(command.flag).lower(), context.home.flags
        if name not in flags:
            return reply(_unknown("flag", name, flags), ok=False), ()
        parts.flags.set(name, command.on, command.seconds)
        return reply(_for_a_while(phrase(f"reply.{state}", name=name), command, parts)), ()
    if command.do == "quiet":
        parts.outbox.quiet.switch(command.on, command.seconds)
        context.record(HUB, str(Order("quiet", None, command.seconds, command.on)))
        return reply(phrase(f"reply.quiet_{state}")), [r for r in parts.rules.values() if r.nudge]
    if command.do in ("tell", "help"):
        words = " ".join((command.text or "").split())[:1000]
        context.record(HUB, str(Order(command.do, words)))
        ok, text, runs = _tell(words, parts) if command.do == "tell" else _call_help(words, parts)
        return reply(text, ok), runs
    assert command.do in RULE_VERBS
    if command.do in ("pause", "resume") and (command.rule or command.id or "").startswith("@"):
        return reply(phrase("reply.not_open"), ok=False), ()  # The hub's own are always on.
    run = _meant(command, parts.rules)
    if not isinstance(run, RunningRule):
        return reply(run, ok=False), ()
    if command.by.partition(" ")[0] == "voice" and (doubt := _doubt_a_voice(command, run)):
        return reply(doubt, ok=False), [run]
    seconds = command.seconds or (DEFAULT_SNOOZE_S if command.do == "snooze" else None)
    order = Order(command.do, run.rule.name, seconds)
    context.record(HUB, str(order))
    text = _apply(order, run, command.by, parts)
    return reply(_for_a_while(text, command, parts) if order.do == "pause" else text), [run]


def _doubt_a_voice(command: Command, run: RunningRule) -> Text | None:
    """A television can say "done", so a voice alone does not end what guards someone's safety."""
    if not run.rule.is_safety_critical or command.do == "resume":
        return None
    if command.do == "snooze" and run.rule.priority != "high":
        if run.nudge:
            run.nudge.firing.pressing = True
            return None
    elif command.do == "done" and run.nudge:
        run.nudge.claim()
        return phrase("reply.voice_unsure")
    return phrase("reply.voice_cannot")


def _for_a_while(text: Text, command: Command, parts: Parts) -> Text:
    if not command.seconds:
        return text
    until = parts.context.at(parts.context.clock.now + command.seconds)
    return phrase("reply.until", text=text, until=until.isoformat())


def _tell(words: str, parts: Parts) -> tuple[bool, Text, list[RunningRule]]:
    free = [parts.rules[name] for name in MESSAGES if not parts.rules[name].nudge]
    if not free:
        return False, phrase("reply.too_many_messages", count=len(MESSAGES)), []
    free[0].open(words, list(parts.context.home.carers))
    return True, phrase("reply.told"), free[:1]


def _call_help(words: str, parts: Parts) -> tuple[bool, Text, list[RunningRule]]:
    run, context = parts.rules[HELP], parts.context
    helpers = run.rule.escalate[0].to
    said = {"who": carer.who(context), "text": words or "…", "at": context.at().isoformat()}
    text = phrase("nudge.help", **said, seen=carer.last_seen(context))
    if not helpers:
        parts.outbox.notice("help", text)
        return False, phrase("reply.help_nobody"), []
    run.open(text, [])
    working = set(helpers) - parts.outbox.health.failing.keys()
    return bool(working), phrase("reply.help_sent" if working else "reply.help_doubtful"), [run]


def said_last(rules: dict[str, RunningRule], *, at_home: bool) -> RunningRule | None:
    """An answer from `at_home` is only for what the resident has heard or seen."""
    said = {
        run: nudge.firing.said_at
        for run in rules.values()
        if (nudge := run.nudge) and nudge.firing.said_at and (nudge.reached_home or not at_home)
    }
    return max(said, key=lambda run: (said[run], -run.rank), default=None)


def _unknown(what: str, name: str, known: Iterable[str]) -> Text:
    return phrase(f"reply.no_such_{what}", name=quoted(name), remedy=nearest(name, known))


def _meant(command: Command, rules: dict[str, RunningRule]) -> RunningRule | Text:
    """The rule that a command is about, or why there is none."""
    if command.id is not None:
        by_id = {run.nudge.firing.id: run for run in rules.values() if run.nudge}
        return by_id.get(command.id) or phrase("reply.not_open")
    if command.rule is None:
        at_home = command.by.partition(" ")[0] not in ("carer", "terminal", "timeline")
        return said_last(rules, at_home=at_home) or phrase("reply.none_open")
    wanted = command.rule.lower()
    run = rules.get(command.rule) or next((rules[n] for n in rules if n.lower() == wanted), None)
    return run or _unknown("rule", command.rule, (n for n in rules if n[0] != "@"))


def _apply(order: Order, run: RunningRule, by: str, parts: Parts) -> Text:
    name, nothing = run.rule.name, "" if run.nudge else "_nothing"
    if order.do == "done":
        if (counts_for := run.done(by)) is not None:
            return phrase(
                "reply.done_early", rule=name, at=parts.context.at(counts_for).isoformat()
            )
        return phrase(f"reply.done{nothing}", rule=name)
    if order.do == "seen":
        if run.nudge:
            run.nudge.take_on(by)
        return phrase("reply.seen" if run.nudge else "reply.not_open")
    if order.do == "skip":
        run.close("skipped", by)
        return phrase(f"reply.skipped{nothing}", rule=name)
    if order.do == "snooze" and order.seconds:
        run.snooze(order.seconds)
        return phrase("reply.snoozed", rule=name, seconds=order.seconds)
    on = order.do == "resume"
    return switch(run, on, order.seconds) or phrase("reply.on" if on else "reply.paused", name=name)
