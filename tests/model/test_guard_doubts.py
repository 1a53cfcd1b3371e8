"""A guard that would change what the children compute is no safe fix, and one that would not is."""

import pytest

from spawnfix import engine
from tests.model.sample import Folder, document_of, settings_of

SCRIPT = """\
import gettext, importlib, multiprocessing as mp, os, sys
import numpy as np
{top}
def work(x):
    return {result}
{set_up}
mp.Pool().map(work, [1])
"""
NUMBER = "def number(word, seen={}):\n    return seen.setdefault(word, len(seen))"
NODE = """\
import itertools
class Node:
    ids = itertools.count()
    def __init__(self):
        self.id = next(self.ids)"""


def report(top, result, set_up, neighbours=None, platform="macos"):
    code = SCRIPT.format(top=top, result=result, set_up=set_up)
    return engine.check(document_of(code), settings_of(platform, (3, 14)), Folder(neighbours or {}))


DOUBTS = {
    "a default of `number`": (NUMBER, "number(x)", "for word in input():\n    number(word)"),
    "has changed the folder": (
        "import lib",
        "lib.WORDS",
        "os.chdir('data')",
        {"lib": "WORDS = open('w.txt').read()\n"},
    ),
    "runs the import": ("import lib", "lib.STEPS[x]", "importlib.import_module(input())", {"lib": "STEPS = {}\n"}),
    "prints again": ("def shown(f):\n    print(f)\n    return f\n@shown\ndef g():\n    pass", "x", ""),
    "is a module that the parent may have changed": (
        "",
        "plugin.NAME",
        "plugin = importlib.import_module('plugins.a')\nplugin.configure('a')",
    ),
}
NEAR_MISSES = [
    (NUMBER, "number(x)", ""),
    ("import lib", "lib.WORDS", "os.chdir('data')", {"lib": "WORDS = open('/w.txt').read()\n"}),
    ("import lib", "x", "importlib.import_module(input())", {"lib": "STEPS = {}\n"}),
    ("", "plugin.NAME", "plugin = importlib.import_module('plugins.a')"),
    ("", "_('item')", "gettext.install('app')"),
    ("", "str(10**x)", "sys.set_int_max_str_digits(0)"),
]


@pytest.mark.parametrize("words", DOUBTS)
def test_a_guard_is_a_guess_and_a_fork_is_exact(words):
    (finding,) = report(*DOUBTS[words]).findings
    assert finding.fix == "unsafe"
    assert words in finding.message
    (finding,) = report(*DOUBTS[words], platform="linux").findings
    assert (finding.fix, finding.fix_title) == ("safe", "Fork the children")


@pytest.mark.parametrize("script", NEAR_MISSES)
def test_a_near_miss_gets_its_guard(script):
    (finding,) = report(*script).findings
    assert (finding.fix, finding.fix_title) == ("safe", "Add a `__main__` guard")


def guarded(top, result, set_up, below=""):
    head, _, _ = SCRIPT.format(top=top, result=result, set_up="").rpartition("\nmp.Pool")
    code = f"{head}if __name__ == '__main__':\n    {set_up}\n    done = mp.Pool().map(work, [1])\n{below}"
    return engine.check(document_of(code), settings_of("macos"), Folder({}))


@pytest.mark.parametrize(
    ("top", "set_up"),
    [
        ("G = np.random.default_rng().normal(size=2)", "k = 2"),
        ("rng = np.random.default_rng()\nG = rng.normal(size=2)", "k = 2"),
        ("G = []", "k = 2; add = G.append; add(1)"),
    ],
)
def test_a_value_that_would_differ_is_sent_along_with_a_missing_one(top, set_up):
    head, _, _ = SCRIPT.format(top=top, result="G, k", set_up="").rpartition("\nmp.Pool")
    code = f"{head}if __name__ == '__main__':\n    {set_up}\n    mp.Pool().map(work, [1])\n"
    result = engine.fix(document_of(code), settings_of("macos"), Folder({}))
    assert "initargs=(G," in result.changes[-1].after.cells[0].source


def test_a_report_below_the_guard_is_not_left_for_the_children_to_repeat():
    (finding,) = guarded("done = []", "x", "pass", "print(sum(done))\n").findings
    assert (finding.rule, finding.fix) == ("missing-main-guard", "safe")
    assert not guarded("done = []", "x", "pass", "print(sys.version)\n").findings


@pytest.mark.parametrize(
    ("top", "result", "set_up"),
    [
        ("a, b = {'n': 1}, {'n': 1}", "a['n']", "for each in (a, b): each['n'] *= 8"),
        ("a = {'n': 1}\nboth = [a]", "a['n']", "for each in both: each['n'] *= 8"),
        ("table = {}\nlook_up = table.get", "look_up(x)", "table[input()] = 1"),
        ("import uuid\nrun = uuid.uuid4()", "run", "run = uuid.uuid4()"),
        ("from collections import ChainMap\nown = {}\nboth = ChainMap(own, {})", "both[x]", "own[1] = 2"),
        ("from collections import defaultdict\nids = defaultdict(lambda: len(ids))", "ids[x]", "first = ids[0]"),
        ("import abc\nclass Number(abc.ABC):\n    pass", "isinstance(x, Number)", "Number.register(int)"),
        ("import functools\n@functools.cache\ndef settings():\n    return {}", "settings()[x]", "settings()[1] = 2"),
        ("import signal", "signal.alarm(1)", "signal.signal(signal.SIGALRM, print)"),
        (
            "class Job:\n    done = mp.Value('i')\n    def run(self):\n        type(self).done.value += 1\njob = Job()",
            "job.run()",
            "pass",
        ),
        ("table = {}\nknown = table.keys()", "x in known", "table[input()] = 1"),
        ("import torch\nw = torch.ones(2)\nsgd = torch.optim.SGD([w])", "w.tolist()", "sgd.step()"),
        ("last = int(open('last').read())", "last", "open('last', 'w').write('2')"),
        ("last = int(open('last').read())", "last", "os.chdir('/run')"),
        ("class Data:\n    size = 1\ndata = Data()", "data.size", "type(data).size = 2"),
        ("results = mp.SimpleQueue()\ndef put(x, queue=results):\n    queue.put(x)", "put(x)", "pass"),
        ("def scale():\n    try:\n        return k\n    except NameError:\n        return 1", "scale()", "k = 2"),
        ("class Mode:\n    on = 1\n    def __enter__(self):\n        Mode.on = 0", "Mode.on", "Mode().__enter__()"),
        ("def name():\n    return __name__", "name()", "pass"),
        ("rate = 1", "rate", "exec(open('override.py').read())"),
        (NODE, "Node().id", "first = Node()"),
        ("class Step:\n    pass", "Step.__subclasses__()", "made = type('Mul', (Step,), {})"),
        (
            "class Base:\n    pass\nclass Big(Base):\n    pass",
            "Big.n",
            "for each in Big.__mro__[:2]: setattr(each, input(), 1)",
        ),
        ("def step():\n    return k", "getattr(sys.modules[__name__], x)()", "k = int(input())"),
        ("class Paths:\n    out = str(len(os.listdir('.')))", "Paths.out", "os.mkdir(Paths.out)"),
    ],
)
def test_a_change_that_is_made_in_a_roundabout_way_is_never_sound(top, result, set_up):
    (launch,) = guarded(top, result, set_up).launches
    assert launch.verdict != "sound"
    (launch,) = guarded(top, "x", "pass").launches
    assert launch.verdict == "sound"


def test_a_relative_change_of_folder_is_not_left_for_the_children_to_repeat():
    assert [finding.rule for finding in guarded("os.chdir('out')", "x", "pass").findings] == ["missing-main-guard"]
    assert not guarded("os.chdir('/out')", "x", "pass").findings


def test_a_field_that_has_the_name_of_its_default_goes_under_the_guard_with_it():
    top = "seed = os.getpid()\nclass Job:\n    seed: int = seed"
    code = SCRIPT.format(top=top, result="Job.seed", set_up="")
    outcome = engine.fix(document_of(code), settings_of("macos"), Folder({}))
    assert (outcome.internal_errors, outcome.remaining.findings) == ((), ())
    assert "    class Job:" in outcome.changes[-1].after.cells[0].source


def test_an_object_that_is_also_an_argument_is_not_made_again_in_each_child():
    code = "import multiprocessing as mp\ndef work(given):\n    given[1] = 2\n    print(STATE)\n"
    code += "if __name__ == '__main__':\n    STATE = {}\n    mp.Process(target=work, args=(STATE,)).start()\n"
    outcome = engine.fix(document_of(code), settings_of("macos"), Folder({}))
    assert "\n    STATE = {}\n" in outcome.changes[-1].after.cells[0].source


def findings_with(neighbours, top, result, set_up):
    head, _, _ = SCRIPT.format(top=top, result=result, set_up="").rpartition("\nmp.Pool")
    code = f"{head}if __name__ == '__main__':\n    {set_up}\n    mp.Pool().map(work, [1])\n"
    return engine.check(document_of(code), settings_of("macos"), Folder(neighbours))


def test_what_a_plug_in_registers_under_the_guard_is_missed():
    neighbours = {
        "steps": "STEPS = {}\ndef register(f):\n    STEPS[f.__name__] = f\n",
        "extra": "from steps import register\n@register\ndef square(x):\n    return x * x\n",
    }
    (finding,) = findings_with(neighbours, "import steps", "steps.STEPS[x]", "import extra").findings
    assert "`steps.STEPS`" in finding.message
    assert not findings_with(neighbours, "import steps, extra", "steps.STEPS[x]", "pass").findings


def test_a_subclass_that_is_imported_under_the_guard_is_a_doubt():
    neighbours = {"steps": "class Step:\n    pass\n", "extra": "import steps\nclass Clean(steps.Step):\n    pass\n"}
    result = "steps.Step.__subclasses__()"
    assert findings_with(neighbours, "import steps", result, "import extra").launches[0].verdict == "not judged"
    assert findings_with(neighbours, "import steps, extra", result, "pass").launches[0].verdict == "sound"


def test_the_methods_of_a_managers_class_run_in_its_server():
    code = """\
from multiprocessing.managers import BaseManager
class Store:
    def get(self):
        return LIMIT
class Server(BaseManager):
    pass
LIMIT = 1
if __name__ == "__main__":
    LIMIT = 30
    Server.register("Store", Store)
    with Server() as server:
        print(server.Store().get())
"""
    (finding,) = engine.check(document_of(code), settings_of("macos"), Folder({})).findings
    assert "Only the parent changes `LIMIT`" in finding.message


def test_a_logger_whose_name_shows_keeps_the_name_of_the_script():
    top = "import logging\nlogging.basicConfig(format='%(name)s')\nlog = logging.getLogger(__name__)"
    for text, is_sent in ((top, True), (top.replace("(name)", "(message)"), False)):
        code = SCRIPT.format(top=text, result="log.error(x)", set_up="")
        outcome = engine.fix(document_of(code), settings_of("macos"), Folder({}))
        assert (
            any('inherit("logging")' in each.after.cells[0].source.replace("'", '"') for each in outcome.changes)
            is is_sent
        )
