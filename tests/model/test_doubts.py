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
def feed(queue):
    queue.put(lambda: 1)
LIMITS = {"low": 0}
def low(x):
    return LIMITS["low"]
class Bad(Exception):
    def __init__(self, a, b):
        super().__init__(a)
def fail(x):
    raise Bad(1, 2)
class Plugin:
    seen = []
    def __init_subclass__(cls):
        Plugin.seen.append(cls)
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


def error_script(init, body="raise Bad(1, 2)"):
    top = f"class Bad(Exception):\n    def __init__(self, a, b):\n        {init}\n"
    return script(f"{top}def work(x):\n    {body}")


def nested_script(launch):
    return script("def work(x, many=True):\n    if many:\n        mp.Pool().map(abs, [x])", launch=launch)


def rounds_script(*lines):
    return script("k = 0\ndef work(x):\n    return k", launch="\n    ".join(lines))


CACHED = "class S:\n    k = 1\n{}def get():\n    return S()\ndef work(x):\n    return get().k"
COUNTED = "class D:\n    all = []\n    def __init__(self):\n        type(self).all.append(1)\n    def n(self):\n"
MODE = "MODE = os.environ.get('MODE')\ndef work(x):\n    return MODE"
LATE_POOL = "pool = mp.Pool()"
TABLE = "T = {'a': 0}\ndef work(x):\n    return T['a']"
SETTER = "k = 0\ndef set_k(value):\n    global k\n    k = value\ndef work(x):\n    return k"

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
    "a value of the last round": (
        "linux",
        rounds_script(LATE_POOL, "for i in range(2):", "    pool.map(work, [1])", "    k = i"),
        "gives `k`",
    ),
    "an executor's second round": (
        "linux",
        rounds_script("ex = ProcessPoolExecutor()", "for i in range(2):", "    k = i", "    ex.submit(work, 1)"),
        "gives `k`",
    ),
    "a late value under spawn": ("macos", rounds_script(LATE_POOL, "k = 2", "pool.map(work, [1])"), "gives `k`"),
    "a late setter": ("linux", script(SETTER, LATE_POOL, "set_k(2); pool.map(work, [1])"), "gives `k`"),
    "a late item in main": (
        "linux",
        script(f"{TABLE}\ndef main():\n    {LATE_POOL}\n    T['a'] = 1\n    pool.map(work, [1])", launch="main()"),
        "gives `T`",
    ),
    "a pool in a daemon": (
        "linux",
        nested_script("mp.Process(target=work, args=(1,), daemon=True).start()"),
        "may not",
    ),
    "a pool in a later daemon": (
        "linux",
        nested_script("p = mp.Process(target=work, args=(1,)); p.daemon = True; p.start()"),
        "may not",
    ),
    "a neighbour's lambda in a queue": (
        "linux",
        script("", "q = mp.Queue()", "mp.Process(target=lib.feed, args=(q,)).start()"),
        "a lambda",
    ),
    "__getattr__ that catches": (
        "linux",
        config_script(
            "        try:\n            return self.d[k]\n        except KeyError:\n            raise AttributeError"
        ),
        "`__getattr__`",
    ),
    "__getattr__ that looks first": (
        "linux",
        config_script("        if k in self.d:\n            return self.d[k]\n        raise AttributeError"),
        "`__getattr__`",
    ),
    "an error that names its base": ("linux", error_script("Exception.__init__(self, a)"), "`Bad`"),
    "a neighbour's error": ("linux", script("", launch="mp.Pool().map(lib.fail, [1])"), "`Bad`"),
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
    "an error that cannot be rebuilt": ("linux", error_script("super().__init__(a)"), "`Bad`"),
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
    "a pool for each round": (
        "linux",
        rounds_script("for i in range(2):", f"    {LATE_POOL}", "    pool.map(work, [1])", "    k = i"),
    ),
    "an executor for each round": (
        "linux",
        rounds_script("for i in range(2):", "    ex = ProcessPoolExecutor()", "    k = i", "    ex.submit(work, 1)"),
    ),
    "another item, late": ("linux", script(TABLE, LATE_POOL, "T['b'] = 1; pool.map(work, [1])")),
    "a late value that the initializer sets": (
        "linux",
        script(SETTER, "pool = mp.Pool(2, set_k, (2,))", "k = 2; pool.map(work, [1])"),
    ),
    "a serial path in a pool": ("linux", nested_script("mp.Pool().apply(work, (1, False))")),
    "a pool in a plain process": ("linux", nested_script("mp.Process(target=work, args=(1,)).start()")),
    "an error that the worker catches": (
        "linux",
        error_script("super().__init__(a)", "try:\n        raise Bad(1, 2)\n    except Bad:\n        pass"),
    ),
    "a neighbour's other item": ("macos", script("", "lib.LIMITS['high'] = 1", "mp.Pool().map(lib.low, [1])")),
    "words that a loop adds to": (
        "macos",
        script("W = sorted('ab')\ndef work(x):\n    return W[x]", "for word in W: word += 's'"),
    ),
    "the newer function": ("linux", [HEAD, WORK, WORK, "mp.Pool().map(work, [1])"]),
    "numbers in a queue": ("linux", queue_script("(1, 2)")),
    "a careful __getattr__": (
        "linux",
        config_script("        if k.startswith('__'):\n            raise AttributeError(k)\n        return self.d[k]"),
    ),
    "an error that can be rebuilt": ("linux", error_script("super().__init__(a, b)")),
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
    "a neighbour's item": (script("", "lib.LIMITS['low'] = 1", "mp.Pool().map(lib.low, [1])"), "parent-only-global"),
    "a neighbour's set": ([HEAD, "lib.STOP.add(1)", "mp.Pool().map(lib.clean, [1])"], "worker-in-main"),
    "a neighbour's setter": (script("", "lib.ban(1)", "mp.Pool().map(lib.clean, [1])"), "parent-only-global"),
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
    assert (found.findings, {launch.verdict for launch in found.launches}) == ((), {"sound"})


@pytest.mark.parametrize(("code", "rule"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_found_behind_a_detour(code, rule):
    assert [finding.rule for finding in report(code, "macos").findings] == [rule]


def test_a_launcher_that_the_target_does_not_choose_is_no_launch():
    code = script("", launch="(mp.Pool if platform.system() == 'Windows' else ThreadPoolExecutor)().map(lambda: 1, [])")
    assert report(code, "macos").launches == ()
