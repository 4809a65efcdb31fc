"""Runs the assistant in a child process that ends when idle, so that no service keeps its memory.

The child has no bus of its own. While it works on a request it may send its parent a "command" or
a "status" message, which the parent passes on to the hub. Its last message is the "answer".
"""

import gc
import sys
import threading
from pathlib import Path

from hub.home.child_process import ChildProcess, ParentPipe, python_command
from hub.home.folder import Folder
from hub.messages.codec import Json, from_json, to_json
from hub.messages.commands import Actor, Answer, Command, Reply
from hub.messages.view import HubStatus
from hub.services.link import HubLink

IDLE_S = 120.0
TURN_S = 200.0  # A language model has 90 s for its answer, and again for its repair.


class AssistantProcess:
    """Answers chat requests from any thread, one at a time, starting the child when needed.

    Conversations are stored on disk, so they outlast each child.
    """

    def __init__(self, folder: Folder, link: HubLink, idle_s: float = IDLE_S) -> None:
        self._folder = folder
        self._link = link
        self._idle_s = idle_s
        self._child: ChildProcess | None = None
        self._idle_timer: threading.Timer | None = None
        self._lock = threading.RLock()
        self.is_busy = False

    @property
    def running(self) -> bool:
        child = self._child
        return child is not None and child.running

    def answer(self, session: str, text: str, now: float, actor: Actor) -> Answer:
        """Raises OSError if the child dies or hangs; the next request starts another."""
        answer = self._take_turn({"session": session, "text": text, "now": now}, actor)
        assert answer
        return answer

    def answer_if_help(self, session: str, text: str, now: float, actor: Actor) -> Answer | None:
        """As `answer` for a call for help, which asks no model. None for any other words."""
        request = {"session": session, "text": text, "now": now, "only_help": True}
        return self._take_turn(request, actor)

    def _take_turn(self, request: Json, actor: Actor) -> Answer | None:
        if not self._lock.acquire(timeout=TURN_S):
            raise TimeoutError("the assistant is still busy")
        self.is_busy = True
        try:
            if self._idle_timer:
                self._idle_timer.cancel()
            answer = self._ask_child(request | {"actor": to_json(actor)})
            self._idle_timer = threading.Timer(self._idle_s, self.stop)
            self._idle_timer.daemon = True
            self._idle_timer.start()
            return answer
        except BaseException:
            self.stop()
            raise
        finally:
            self.is_busy = False
            self._lock.release()

    def stop(self) -> None:
        with self._lock:
            if self._child:
                self._child.stop()
                self._child = None

    def _ask_child(self, request: Json) -> Answer | None:
        """Send one request, and pass the child's questions on to the hub until it answers."""
        child = self._running_child()
        child.send(request)
        while True:
            match child.receive(TURN_S):
                case {"answer": answer}:
                    return from_json(Answer, answer) if answer else None
                case {"command": command}:
                    child.send(to_json(self._link.command(from_json(Command, command))))
                case _:
                    child.send(to_json(self._link.status()))

    def _running_child(self) -> ChildProcess:
        if self._child is None or not self._child.running:
            self.stop()
            # Both paths, since on the appliance the state folder is not inside the home folder.
            command = python_command(__name__, self._folder.root, self._folder.state)
            self._child = ChildProcess(command)
        return self._child


class _HubThroughParent:
    """The hub as the assistant in the child sees it: each call is relayed by the parent."""

    def __init__(self, parent: ParentPipe) -> None:
        self._parent = parent

    def command(self, command: Command) -> Reply:
        return from_json(Reply, self._parent.ask({"command": to_json(command)}))

    def status(self) -> HubStatus:
        return from_json(HubStatus, self._parent.ask({"status": True}))


def _serve(folder: Folder) -> None:
    """The child's main loop: answer the parent's requests until the parent ends."""
    parent = ParentPipe()
    gc.set_threshold(200_000)  # Someone is waiting, and loading makes little garbage.
    from hub.authoring.assistant import Assistant  # Large, so only the child loads it.

    assistant = Assistant(folder, _HubThroughParent(parent))
    for request in parent:
        actor = from_json(Actor, request["actor"])
        turn = (request["session"], request["text"], request["now"], actor)
        if request.get("only_help") and not assistant.is_call_for_help(*turn):
            parent.send({"answer": None})
        else:
            parent.send({"answer": to_json(assistant.answer(*turn))})


if __name__ == "__main__":
    _serve(Folder(root=Path(sys.argv[1]), state=Path(sys.argv[2])))
