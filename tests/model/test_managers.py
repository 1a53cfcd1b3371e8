"""A manager sends its server what was registered with its class, and the arguments of `start`."""

import pytest

from spawnfix import engine
from tests.model.sample import Folder, document_of, settings_of

HEAD = """\
import multiprocessing as mp
from multiprocessing.managers import BaseManager, SyncManager
class Own(BaseManager): pass
class Heir(Own): pass
class Other(BaseManager): pass
class Counter:
    def __init__(self):
        self.n = START
"""
LIB = """\
from multiprocessing.managers import BaseManager
class Shared(BaseManager): pass
Shared.register("x", lambda: 1)
"""
LAMBDA = "register('x', lambda: 1)"
UNPICKLABLE = [("faulty", ("unpicklable-worker",))]
SOUND = [("sound", ())]
NOT_JUDGED = [("not judged", ())]

CASES = {
    "with its class": ([f"Own.{LAMBDA}", "Own().start()"], UNPICKLABLE),
    "with a base": ([f"Own.{LAMBDA}", "Heir().start()"], UNPICKLABLE),
    "with the library's class": ([f"BaseManager.{LAMBDA}", "with BaseManager(): pass"], UNPICKLABLE),
    "with the library's base": ([f"BaseManager.{LAMBDA}", "Own().start()"], UNPICKLABLE),
    "with the instance": (["m = Own()", f"m.{LAMBDA}", "m.start()"], UNPICKLABLE),
    "by keyword": (["Own.register('x', callable=lambda: 1)", "Own().start()"], UNPICKLABLE),
    "an initializer": (["m = SyncManager()", "m.start(lambda: 1)"], UNPICKLABLE),
    "a global of the parent": (
        ["START = 1", "Own.register('x', Counter)", "Own().start()"],
        [("faulty", ("parent-only-global",))],
    ),
    "a library's class": (["Own.register('x', dict)", "Own().start()"], SOUND),
    "with another class": ([f"Other.{LAMBDA}", "Own().start()"], SOUND),
    "with an heir": ([f"Heir.{LAMBDA}", "Own().start()"], SOUND),
    "after the start": (["m = Own()", "m.start()", f"Own.{LAMBDA}"], SOUND),
    "for the stock manager": ([f"SyncManager.{LAMBDA}", "mp.Manager()"], NOT_JUDGED),
    "unpacked": (["Own.register(*['x', lambda: 1])", "Own().start()"], NOT_JUDGED),
    "a server in this process": ([f"Own.{LAMBDA}", "m = Own()", "m.get_server().serve_forever()"], []),
    "a client": (["Own.register('x')", "m = Own()", "m.connect()"], []),
}


def verdicts(lines, platform, head=HEAD):
    code = head + "if __name__ == '__main__':\n" + "".join(f"    {line}\n" for line in lines)
    report = engine.check(document_of(code), settings_of(platform), Folder({"lib": LIB}))
    return [(launch.verdict, launch.rules) for launch in report.launches]


@pytest.mark.parametrize(("lines", "expected"), CASES.values(), ids=CASES)
def test_under_spawn(lines, expected):
    assert verdicts(lines, "macos") == expected


def test_a_forked_server_needs_nothing_pickled():
    assert verdicts([f"Own.{LAMBDA}", "Own().start()"], "linux") == SOUND


def test_registered_in_a_neighbour():
    assert verdicts(["Shared().start()"], "macos", head="from lib import Shared\n") == UNPICKLABLE
