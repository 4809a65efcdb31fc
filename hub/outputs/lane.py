"""A lane is one output's queue. Each output has its own, so a slow one holds up no other."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from hub.home.outage import Outage
from hub.messages.events import Outcome
from hub.outputs.back_off import BackOff
from hub.outputs.delivered_log import DeliveredLog
from hub.outputs.delivery import (
    ALREADY_DELIVERED,
    FOR_THE_GROUP,
    WITH_THE_GROUP,
    Failure,
    Outlet,
    Parcel,
    Unwanted,
)

MAX_WAITING = 100
STALE_S = 30 * 60
STUCK_S = 6 * 60  # Longer than the longest text takes, with every time limit used up.
# Parcels sit out a server's pause of up to this. In a longer one they fail at once, so that the hub
# can turn to other outputs. The evaluator sends them again.
SHORT_PAUSE_S = 20
GATHER_S = 1.0  # How long a dose waits for the first of the others that share its sentence.
# In the log of deliveries, the prefix of a joint sentence that is not to be used any more.
OUTDATED = "outdated "
Report = Callable[[Parcel, Outcome, str], None]  # The last is a detail for the maker.


@dataclass(slots=True, eq=False)
class Job:
    """A parcel in a lane. The times are monotonic."""

    parcel: Parcel
    queued_at: float
    not_before: float
    attempts: int = 0


class Lane:
    """A bounded queue of parcels for one output. Every parcel that is put in gets a report.

    Subclasses decide how parcels leave the queue. Any thread may call the public methods.
    """

    def __init__(self, name: str, delivered: DeliveredLog, report: Report) -> None:
        self.name = name
        self._delivered = delivered
        self._report = report
        self._changed = threading.Condition()
        self._jobs: list[Job] = []  # In order of arrival, with the one being sent.
        self._sending: Job | None = None
        # The key of the latest joint sentence that names each nudge, by the nudge's id. It outlasts
        # a job that fails, since the evaluator sends the others again with that same sentence.
        self._joint_keys: dict[str, str] = {}

    def put(self, parcel: Parcel, delay_s: float = 0) -> None:
        """Queue a parcel, to be sent after `delay_s`, unless it is queued or delivered already.

        A nudge replaces a waiting nudge of the same rule. When the queue is full, the least urgent
        parcel fails.
        """
        key = parcel.key
        now = time.monotonic()
        with self._changed:
            if any(job.parcel.key == key for job in self._jobs):
                self._report(parcel, Outcome.WAITING, "in the queue")
                return
            joint_key = parcel.joint_key
            if key in self._delivered or (joint_key and joint_key in self._delivered):
                self._report(parcel, Outcome.DELIVERED, ALREADY_DELIVERED)
                return
            if parcel.is_nudge:
                for job in self._waiting():
                    if job.parcel.rule == parcel.rule and job.parcel.is_nudge:
                        self._outdate_joint_sentence(job.parcel.message.id)
                        self._drop(job, "a newer one took its place")
                self._note_joint_sentence(parcel)
            added = Job(parcel, queued_at=now, not_before=now + delay_s)
            self._jobs.append(added)
            self._gather(added)
            if len(self._jobs) > MAX_WAITING:
                least_urgent = max(self._waiting(), key=lambda job: job.parcel.message.urgency)
                self._finish(
                    least_urgent, Outcome.FAILED, f"Over {MAX_WAITING} nudges were waiting for it."
                )
            self._changed.notify()

    def withdraw(self, nudge_id: str, why: str) -> None:
        """Drop a nudge that is no longer wanted. If it is being sent, only mark it as withdrawn.

        An escalation stays: a carer hears of the trouble even if it has just ended.
        """
        with self._changed:
            self._outdate_joint_sentence(nudge_id)
            for job in list(self._jobs):
                if job.parcel.message.id == nudge_id and job.parcel.is_nudge:
                    job.parcel.withdrawn = why
                    if job is not self._sending:
                        self._drop(job, why)

    def withdraw_notice(self, notice_id: str) -> None:
        """Drop a notice that is no longer true. If it is being sent, it is not tried again."""
        with self._changed:
            for job in list(self._jobs):
                if job.parcel.message.id == notice_id and job.parcel.rule is None:
                    job.parcel.withdrawn = "no longer true"
                    if job is not self._sending:
                        self._drop(job, job.parcel.withdrawn)

    def release(self, parcel: Parcel) -> None:
        """End the delay with which a parcel was put in. A pause before a retry stays."""
        with self._changed:
            for job in self._jobs:
                if job.parcel is parcel and not job.attempts:
                    job.not_before = 0
            self._changed.notify()

    def close(self, why: str | None = None) -> None:
        """Shut the lane, and report each waiting parcel as failed for the reason `why`.

        With no reason nothing is reported, so the evaluator sends it all again next time.
        """
        with self._changed:
            if why:
                for job in self._waiting():
                    self._finish(job, Outcome.FAILED, why)

    @property
    def stuck(self) -> bool:
        """Whether the thread that sends this lane's parcels has hung or died."""
        return False

    def _waiting(self) -> list[Job]:
        """The queued jobs, less the one that is being sent."""
        return [job for job in self._jobs if job is not self._sending]

    def _may_be_joined(self, job: Job) -> bool:
        key = job.parcel.joint_key
        return key is not None and OUTDATED + key not in self._delivered

    def _companions(self, job: Job) -> list[Job]:
        """The other jobs in the queue that one sentence would deliver together with this one."""
        if not self._may_be_joined(job):
            return []
        key = job.parcel.joint_key
        return [other for other in self._jobs if other is not job and other.parcel.joint_key == key]

    def _gather(self, job: Job) -> None:
        """Hold a new job that shares a sentence, until a second one with that sentence comes.

        A dose that stays alone is sent in its own words: the others may have been answered.
        """
        if companions := self._companions(job):
            for waiting in companions:
                if not waiting.attempts:
                    waiting.not_before = min(waiting.not_before, job.not_before)
        elif self._may_be_joined(job):
            job.not_before = max(job.not_before, job.queued_at + GATHER_S)

    def _note_joint_sentence(self, parcel: Parcel) -> None:
        """Remember which joint sentence names a nudge. An earlier one may have an old amount."""
        nudge_id = parcel.message.id
        if self._joint_keys.get(nudge_id) != parcel.joint_key:
            self._outdate_joint_sentence(nudge_id)
        if parcel.joint_key:
            self._joint_keys[nudge_id] = parcel.joint_key
        if len(self._joint_keys) > MAX_WAITING:
            del self._joint_keys[next(iter(self._joint_keys))]

    def _outdate_joint_sentence(self, nudge_id: str) -> None:
        """Have the doses that share a sentence with this nudge sent in their own words."""
        key = self._joint_keys.pop(nudge_id, None)
        if key is None or key in self._delivered:
            return
        for job in self._jobs:
            if job.parcel.joint and job.parcel.joint_key == key:
                # A speaker that is rendering the sentence then does not play it.
                job.parcel.joint.withdrawn = "one of its doses was answered or changed"
        self._delivered.add(OUTDATED + key, sync=False)

    def _drop(self, job: Job, why: str) -> None:
        """Remove a job that is rightly left undelivered, and report why."""
        self._finish(job, Outcome.DROPPED, f"dropped: {why}")

    def _finish(self, job: Job, outcome: Outcome, detail: str) -> None:
        """Remove a job from the queue, and report its outcome."""
        self._jobs.remove(job)
        self._report(job.parcel, outcome, detail)
        if outcome is Outcome.DELIVERED:
            # The hub withdraws such a notice too, but by then it would be on its way.
            for other in self._waiting():
                if other.parcel.tells_of_losing(job.parcel):
                    self._drop(other, "what it tells of has been delivered")


class PageLane(Lane):
    """The tablet's lane: each parcel goes to the page at once, as a card.

    `show` puts a parcel on the page, and returns whether any page is open to see it.
    """

    def __init__(
        self, name: str, delivered: DeliveredLog, report: Report, show: Callable[[Parcel], bool]
    ) -> None:
        super().__init__(name, delivered, report)
        self._show = show

    def put(self, parcel: Parcel, delay_s: float = 0) -> None:
        """Show a parcel on the page now. It counts as delivered only if some page is open."""
        with self._changed:
            super().put(parcel)
            for job in self._waiting():
                try:
                    seen = self._show(job.parcel)
                except Failure as failure:
                    self._finish(job, Outcome.FAILED, str(failure))
                    continue
                if seen:
                    self._delivered.add(job.parcel.key, sync=False)
                    self._finish(job, Outcome.DELIVERED, "on the page")
                else:
                    self._finish(job, Outcome.WAITING, "on the page, which nobody has open")


class ThreadedLane(Lane):
    """A lane whose own thread hands each parcel to an outlet, the most urgent first."""

    def __init__(self, name: str, delivered: DeliveredLog, report: Report, outlet: Outlet) -> None:
        super().__init__(name, delivered, report)
        self.outlet = outlet
        self._back_off = BackOff()
        self._closed = False
        self._outage = Outage()
        self._sending_since = 0.0
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def close(self, why: str | None = None) -> None:
        with self._changed:
            super().close(why)
            self._closed = True
            self._changed.notify()

    def change_outlet(self, outlet: Outlet) -> None:
        """Send through another outlet from now on, since home.toml has changed."""
        with self._changed:
            self.outlet = outlet
            self._back_off.clear()
            self._changed.notify()

    def wait_closed(self, timeout_s: float) -> None:
        self._thread.join(timeout_s)

    @property
    def stuck(self) -> bool:
        overdue = self._sending is not None and time.monotonic() - self._sending_since > STUCK_S
        return overdue or not self._thread.is_alive()

    def _run(self) -> None:
        """The lane's thread: send each job as it comes due, and deal with the outcome."""
        while job := self._wait_for_next_job():
            with self._changed:
                joint = job.parcel.joint if self._companions(job) else None
            if joint:
                self._send_jointly(job, joint)
            else:
                self._send_alone(job)

    def _send_alone(self, job: Job) -> None:
        try:
            detail = self._hand_to_outlet(job.parcel)
        except Unwanted as why:
            with self._changed:
                self._drop(job, str(why))
        except Failure as failure:
            self._retry_or_give_up(job, failure)
        else:
            self._record_success(job, detail)

    def _send_jointly(self, job: Job, joint: Parcel) -> None:
        """Send one sentence for a job and its companions, and give them all its outcome."""
        try:
            detail = self._hand_to_outlet(joint)
        except Unwanted as why:
            with self._changed:
                # If only another dose was withdrawn, this job stays, and goes alone next.
                if job.parcel.withdrawn or not joint.withdrawn:
                    self._drop(job, job.parcel.withdrawn or str(why))
        except Failure as failure:
            with self._changed:
                for each in (*self._companions(job), job):
                    self._retry_or_give_up(each, failure)
        else:
            self._record_joint_success(job, detail)

    def _hand_to_outlet(self, parcel: Parcel) -> str:
        """Send a parcel, and return what was done. Raises only Failure or Unwanted."""
        try:
            detail = self.outlet.send(parcel)
        except Failure as failure:
            self._back_off.note(failure)
            raise
        except Unwanted:
            raise
        except Exception as error:  # Its text is left out, since it might quote a secret.
            raise Failure(f"It met an unexpected {type(error).__name__}.") from None
        self._back_off.clear()
        return detail

    def _wait_for_next_job(self) -> Job | None:
        """Wait for the most urgent job that is due, and mark it as being sent. None once closed.

        Jobs that have waited too long fail on the way.
        """
        with self._changed:
            self._sending = None
            while not self._closed:
                now = time.monotonic()
                for job in [job for job in self._jobs if now - job.queued_at > STALE_S]:
                    self._finish(job, Outcome.FAILED, "It could not be delivered in time.")
                if pause_s := self._back_off.left_s:
                    if pause_s > SHORT_PAUSE_S:
                        for job in list(self._jobs):
                            self._finish(job, Outcome.FAILED, self._back_off.cause)
                    self._changed.wait(pause_s)
                    continue
                candidates = self._oldest_job_of_each_rule()
                if due := [job for job in candidates if job.not_before <= now]:
                    self._sending_since = now
                    self._sending = min(due, key=lambda job: job.parcel.message.urgency)
                    return self._sending
                self._changed.wait(min((job.not_before - now for job in candidates), default=None))
        return None

    def _oldest_job_of_each_rule(self) -> list[Job]:
        """The jobs that may go next. So a rule's "it is over" never overtakes its alarm."""
        first: dict[str, Job] = {}
        for job in self._jobs:
            first.setdefault(job.parcel.rule or job.parcel.message.id, job)
        return list(first.values())

    def _record_success(self, job: Job, detail: str) -> None:
        """Log a job as delivered, so that it is never repeated, and then report it."""
        if joint_key := job.parcel.joint_key:  # The joint sentence would name this dose again.
            self._delivered.add(OUTDATED + joint_key, sync=False)
        self._delivered.add(job.parcel.key)
        self._outage.recovered("%s works again", self.name)
        with self._changed:
            self._finish(job, Outcome.DELIVERED, detail)

    def _record_joint_success(self, job: Job, detail: str) -> None:
        """Log a joint sentence as delivered, and report each dose in the queue that it named."""
        key = job.parcel.joint_key
        assert key
        self._delivered.add(key)
        self._outage.recovered("%s works again", self.name)
        with self._changed:
            for other in self._waiting():
                if other.parcel.joint_key == key:
                    self._finish(other, Outcome.DELIVERED, WITH_THE_GROUP)
            self._finish(job, Outcome.DELIVERED, detail + FOR_THE_GROUP)

    def _retry_or_give_up(self, job: Job, failure: Failure) -> None:
        """After a failed attempt, schedule the next one, or report the job as failed.

        An urgent nudge's first failure is reported at once, so that the hub knows it is unheard.
        """
        if self._closed:
            return  # We cut it off ourselves.
        self._outage.failed("%s: %s Carrying on.", self.name, failure)
        waits_s = self.outlet.waits_s(job.parcel) if failure.may_pass else ()
        with self._changed:
            if job.parcel.withdrawn or job.attempts >= len(waits_s):
                self._finish(job, Outcome.FAILED, str(failure))
            else:
                job.not_before = time.monotonic() + waits_s[job.attempts]
                job.attempts += 1
                if job.attempts == 1 and job.parcel.is_nudge and job.parcel.message.urgency == 0:
                    self._report(job.parcel, Outcome.RETRYING, str(failure))
                self._sending = None
