"""Launches that fail, or differ from forked ones, in ways for which no rule has a cure; and their harmless twins."""

import pytest

from spawnfix import engine
from tests.model.sample import Folder, document_of, settings_of

HEAD = """\
import enum, functools, heapq, multiprocessing as mp, os, platform, re, sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
import numpy as np
import lib
"""
LIB = """\
STOP = set()
def ban(word):
    STOP.add(word)
def clean(word):
    return word in STOP
def drain(queue):
    queue.get()
"""
WORK = "def work(x):\n    return x\n"


def script(top, guarded="pass", launch="mp.Pool().map(work, [1])"):
    return f"{HEAD}{top}\nif __name__ == '__main__':\n    {guarded}\n    {launch}\n"


def report(code, platform):
    return engine.check(document_of(code), settings_of(platform), Folder({"lib": LIB}))


def queue_script(item):
    return script("q = None", "q = mp.Queue()", f"mp.Process(target=lib.drain, args=(q,)).start(); q.put({item})")


def config_script(body):
    top = (
        f"class Config:\n    def __init__(self):\n        self.d = {{}}\n    def __getattr__(self, k):\n{body}\n{WORK}"
    )
    return script(top, launch="mp.Pool().map(work, [Config()])")


def error_script(given):
    top = f"class Bad(Exception):\n    def __init__(self, a, b):\n        super().__init__({given})\n"
    return script(top + "def work(x):\n    raise Bad(1, 2)")


CACHED = "class S:\n    k = 1\n{}def get():\n    return S()\ndef work(x):\n    return get().k"
COUNTED = "class D:\n    all = []\n    def __init__(self):\n        type(self).all.append(1)\n    def n(self):\n"
MODE = "MODE = os.environ.get('MODE')\ndef work(x):\n    return MODE"
LATE_POOL = "pool = mp.Pool()"

DOUBTS = {
    "late for a pool": ("linux", [HEAD, LATE_POOL, WORK, "pool.map(work, [1])"], "have started before"),
    "late for an executor": (
        "linux",
        [HEAD, "ex = ProcessPoolExecutor()\nex.submit(abs, 1)", WORK, "ex.submit(work, 1)"],
        "have started before",
    ),
    "a late value": (
        "linux",
        [HEAD, "k = 1\ndef work(x):\n    return k", LATE_POOL, "k = 2", "pool.map(work, [1])"],
        "gives `k` its value",
    ),
    "a replaced function": ("linux", [HEAD, WORK, "old = [work]", WORK, "mp.Pool().map(old[0], [1])"], "its name"),
    "a decorator's object": (
        "linux",
        script(f"class memo:\n    def __init__(self, f):\n        self.f = f\n@memo\n{WORK}"),
        "its name",
    ),
    "a generator's result": ("linux", script("def work(x):\n    yield x"), "returns a generator"),
    "a match": ("linux", script("P = re.compile('a')\ndef work(x):\n    return P.search(x)"), "a match of a pattern"),
    "a pool in a pool": ("linux", script("def work(x):\n    mp.Pool().map(abs, [x])"), "may not have children"),
    "a lambda in a queue": ("linux", queue_script("(lambda: 1, 2)"), "a lambda"),
    "a view in a queue": ("linux", queue_script("{1: 2}.keys()"), "a view of a dict"),
    "a notebook's class in a queue": (
        "macos",
        [HEAD, "class Job: pass", "q = mp.Queue()\nmp.Process(target=lib.drain, args=(q,)).start()\nq.put(Job())"],
        "`Job`",
    ),
    "endless __getattr__": ("linux", config_script("        return self.d[k]"), "`__getattr__`"),
    "an error that cannot be rebuilt": ("linux", error_script("a"), "`Bad`"),
    "a neighbour's set": ("macos", [HEAD, "lib.STOP.add(1)", "mp.Pool().map(lib.clean, [1])"], "`STOP` of lib.py"),
    "a neighbour's setter": ("macos", script("", "lib.ban(1)", "mp.Pool().map(lib.clean, [1])"), "`STOP` of lib.py"),
    "a cached object": ("macos", script(CACHED.format("@functools.cache\n"), "get().k = 2"), "have too"),
    "a class's list": (
        "macos",
        script(COUNTED + "        return self.all", "d = D()", "mp.Pool().map(D.n, [d])"),
        "have too",
    ),
    "an array's rows": (
        "macos",
        script("G = np.zeros((2, 2))\ndef work(x):\n    return G[x]", "for i, row in enumerate(G): row += 1"),
        "may change `G`",
    ),
    "the environment": ("macos", script(MODE, "os.environ['MODE'] = 'a'"), "`MODE` anew"),
    "the folder": ("macos", script("P = os.path.abspath('a')\ndef work(x):\n    return P", "os.chdir(P)"), "`P` anew"),
}
SOUND = {
    "in time for a pool": ("linux", [HEAD, WORK, LATE_POOL, "rows = [1]", "pool.map(work, rows)"]),
    "in time for an executor": ("linux", [HEAD, "ex = ProcessPoolExecutor()", WORK, "ex.submit(work, 1)"]),
    "the newer function": ("linux", [HEAD, WORK, WORK, "mp.Pool().map(work, [1])"]),
    "numbers in a queue": ("linux", queue_script("(1, 2)")),
    "a careful __getattr__": (
        "linux",
        config_script("        if k.startswith('__'):\n            raise AttributeError(k)\n        return self.d[k]"),
    ),
    "an error that can be rebuilt": ("linux", error_script("a, b")),
    "a neighbour's set, changed at import": ("macos", script("lib.ban(1)", "pass", "mp.Pool().map(lib.clean, [1])")),
    "a list that the children only add to": (
        "macos",
        script("seen = []\ndef work(x):\n    seen.append(x)", "seen.append(0)"),
    ),
    "a fresh object": ("macos", script(CACHED.format(""), "get().k = 2")),
    "another variable of the environment": ("macos", script(MODE, "os.environ['OTHER'] = 'a'")),
    "a lambda on the serial path": (
        "linux",
        script(
            "def run(f, jobs=1):\n    if jobs == 1:\n        return f(1)\n    mp.Pool(jobs).map(f, [1])\n"
            "def main():\n    run(lambda x: x)\n    run(abs, jobs=2)",
            launch="main()",
        ),
    ),
    "a notebook's function on the serial path": (
        "macos",
        [HEAD, "def run(f, many):\n    if many:\n        mp.Pool().map(f, [1])", WORK, "run(work, 0)", "run(abs, 1)"],
    ),
    "a lambda for threads": (
        "linux",
        script(
            "def run(f, kind=ThreadPoolExecutor):\n    kind().map(f, [1])",
            "run(lambda x: x)",
            "run(abs, ProcessPoolExecutor)",
        ),
    ),
    "a start method that is set in the first round": (
        "linux",
        script(
            "def set_up(first):\n    if first:\n        mp.set_start_method('spawn')",
            launch="for i in range(2): set_up(i == 0); mp.Pool().map(abs, [1])",
        ),
    ),
}
FAULTS = {
    "a function in a heap": (
        [HEAD, WORK, "todo = []\nheapq.heappush(todo, (1, work))", "mp.Pool().map(heapq.heappop(todo)[1], [1])"],
        "worker-in-main",
    ),
    "the members of an enum": ([HEAD, "C = enum.Enum('C', 'A B')", "mp.Pool().map(str, list(C))"], "worker-in-main"),
    "the module as a context": (
        script(
            WORK, "ctx = mp.get_context('fork') if sys.platform == 'linux' else mp", "ctx.Pool().map(lambda x: x, [])"
        ),
        "unpicklable-worker",
    ),
    "rows through enumerate": (
        script("G = [[0]]\ndef work(x):\n    return G[x]", "for i, row in enumerate(G): row[0] = 1"),
        "parent-only-global",
    ),
}


@pytest.mark.parametrize(("platform", "code", "words"), DOUBTS.values(), ids=DOUBTS)
def test_a_likely_failure_is_not_called_sound(platform, code, words):
    found = report(code, platform)
    assert found.findings == ()
    assert any(words in (launch.reason or "") for launch in found.launches)


@pytest.mark.parametrize(("platform", "code"), SOUND.values(), ids=SOUND)
def test_its_harmless_twin_is_sound(platform, code):
    found = report(code, platform)
    assert (found.findings, [launch.verdict for launch in found.launches]) == ((), ["sound"])


@pytest.mark.parametrize(("code", "rule"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_behind_a_detour(code, rule):
    assert [finding.rule for finding in report(code, "macos").findings] == [rule]


def test_a_launcher_that_the_target_does_not_choose_is_no_launch():
    code = script("", launch="(mp.Pool if platform.system() == 'Windows' else ThreadPoolExecutor)().map(lambda: 1, [])")
    assert report(code, "macos").launches == ()
