"""An edit builds the core anew, and the old one must not stay in memory."""

import gc

from hub.core.parts import Parts
from hub.home.folder import Folder
from hub.services.evaluator.service import Evaluator
from tests.household import write_home


def cores_in_memory():
    return sum(1 for thing in gc.get_objects() if type(thing) is Parts)


def test_the_old_core_is_freed_after_an_edit(tmp_path, broker):
    write_home(tmp_path, {"door": "door is open for 1 min"}, broker.port)
    gc.collect()
    gc.disable()  # In the service, automatic collections are rare.
    cores_of_other_tests = cores_in_memory()
    evaluator = Evaluator(Folder.at(tmp_path))
    try:
        while not evaluator._running:
            evaluator.turn()
        first_book = evaluator._engine.book
        with (tmp_path / "home.toml").open("a") as file:
            file.write("# An edit.\n")
        while evaluator._engine.book is first_book or evaluator._old_core_to_free:
            evaluator.turn()
        assert cores_in_memory() == cores_of_other_tests + 1
    finally:
        gc.enable()
        evaluator.close()
