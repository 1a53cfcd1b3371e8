"""What pickle refuses among the things that a script sends, and the look-alikes that it takes."""

import pytest

from spawnfix import engine
from tests.model.sample import Folder, document_of, settings_of

PRELUDE = """
import copy, functools, heapq, math, os
import multiprocessing as mp
from collections import namedtuple
def work(x): pass
table = {"a": 1}
Point = namedtuple("Point", "x")
Misnamed = namedtuple("Other", "x")
def local_point():
    Local = namedtuple("Local", "x")
    return Local(1)
"""
OWNER = """
class Owner:
    def __init__(self):
        self.file = open("log")
    def close(self):
        self.file.close()
        self.file = None
    def step(self): pass
"""
STARTER = """
class Starter:
    def __init__(self):
        self.all = []
    def step(self): pass
    def many(self):
        for _ in range(2):
            process = mp.Process(target=self.step)
            process.start()
            self.all.append(process)
    def one(self):
        self.process = mp.Process(target=self.step)
        self.process.start()
"""
REGISTRY = """
JOBS = {}
def register(f):
    JOBS[f.__name__] = f
    return f
def timed(f):
    @functools.wraps(f)
    def wrapper(x):
        return f(x)
    return wrapper
"""


def launch_of(definitions, main):
    body = "".join(f"    {line}\n" for line in main.splitlines())
    code = f"{PRELUDE}{definitions}if __name__ == '__main__':\n{body}"
    return engine.check(document_of(code), settings_of("macos"), Folder({})).launches[0]


def sending(value):
    return launch_of("", f"mp.Process(target=work, args=({value},)).start()")


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("table.keys()", "a view of a dict"),
        ("[table.values()]", "a view of a dict"),
        ("functools.partial(work, table.items())", "a view of a dict"),
        ("math", "a module"),
        ("{'paths': os.path}", "a module"),
    ],
)
def test_what_pickle_refuses_is_not_sound(value, words):
    launch = sending(value)
    assert launch.verdict == "not judged"
    assert words in launch.reason


@pytest.mark.parametrize("value", ["local_point()", "Misnamed(1)"])
def test_a_class_that_pickle_cannot_find_by_its_name_is_a_fault(value):
    assert sending(value).verdict == "faulty"


@pytest.mark.parametrize(
    "value",
    [
        "list(table.keys())",
        "dict(table.items())",
        "enumerate(table.values())",
        "table.keys() - {'a'}",
        "[*table.keys()]",
        "[key for key in table.keys()]",
        "dict((word.strip() for word in pair.split('=')) for pair in ['a=b'])",
        "math.pi",
        "math.sqrt",
        "copy.deepcopy(table)",
        "Point(1)",
        "sorted([2, 1], key=lambda v: v)",
        "heapq.nlargest(1, [2, 1], key=lambda v: v)",
    ],
)
def test_what_pickle_takes_is_sound(value):
    assert sending(value).verdict == "sound"


@pytest.mark.parametrize("source", ["x for x in 'ab'", "letters()"])
def test_a_set_keeps_only_the_items_of_a_generator(source):
    main = f"seen = set()\nseen.update({source})\nmp.Process(target=work, args=(seen,)).start()"
    assert launch_of("def letters():\n    yield 'a'\n", main).verdict == "sound"


def test_an_object_made_far_down_holds_no_other_objects_arguments():
    code = "class Steps:\n    def __init__(self, steps):\n        self.steps = steps\n"
    code += "def noisy():\n    return Steps([lambda: 1])\ndef make0():\n    return Steps([abs])\n"
    for depth in range(12):
        code += f"def make{depth + 1}():\n    return make{depth}()\n"
        main = f"noisy()\nmp.Process(target=work, args=(make{depth}(),)).start()"
        assert launch_of(code, main).verdict != "faulty"


def test_a_list_does_not_keep_its_sort_key():
    main = "rows = [2, 1]\nrows.sort(key=lambda v: v)\nmp.Process(target=work, args=(rows,)).start()"
    assert launch_of("", main).verdict == "sound"


def test_a_process_can_be_pickled_only_until_it_starts():
    many, one = STARTER.split("    def one(self):\n")
    assert launch_of(many, "Starter().many()").verdict == "faulty"
    single = many.split("    def many")[0] + "    def one(self):\n" + one
    assert launch_of(single, "Starter().one()").verdict == "sound"


@pytest.mark.parametrize(
    ("main", "verdict"),
    [
        ("owner.close()\nSTART", "sound"),
        ("owner.file = None\nSTART", "sound"),
        ("START\nowner.close()", "faulty"),
        ("if input():\n    owner.close()\nSTART", "not judged"),
        ("Owner().close()\nSTART", "not judged"),
        ("owner.other = owner.file\nowner.close()\nSTART", "not judged"),
    ],
)
def test_a_file_counts_until_it_is_surely_dropped(main, verdict):
    main = "owner = Owner()\n" + main.replace("START", "mp.Process(target=owner.step).start()")
    assert launch_of(OWNER, main).verdict == verdict


@pytest.mark.parametrize(
    ("decorators", "job", "verdict"),
    [
        ("@timed\n@register", "JOBS['job']", "faulty"),
        ("@timed\n@register", "job", "sound"),
        ("@register\n@timed", "JOBS['job']", "sound"),
        ("@register", "JOBS['job']", "sound"),
    ],
)
def test_a_registry_must_hold_what_the_name_stands_for(decorators, job, verdict):
    launch = launch_of(f"{REGISTRY}{decorators}\ndef job(x): pass\n", f"mp.Pool().map({job}, [1])")
    assert launch.verdict == verdict
