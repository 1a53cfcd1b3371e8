"""What the model says of a value is compared with what Python gives when it runs the same lines."""

import ast
import sys
from textwrap import dedent

import pytest

from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.nodes import moment_of, text
from tests.model.sample import calls, probed, program_of

EXACT = {
    "a chain of names": "a = 1\nb = a\nprobe(b)",
    "the last assignment": "a = 1\na = 2\nprobe(a)",
    "the last assignment of each branch": """
        for flag in (True, False):
            def pick():
                if flag:
                    a = 1
                    a = 2
                else:
                    a = 3
                probe(a)
            pick()""",
    "the last assignment of a loop": """
        def last(rows):
            a = 0
            for row in rows:
                a = 1
                a = 2
            probe(a)
        last([])
        last([1])""",
    "an assignment that a break leaves in effect": """
        def last(rows):
            a = 0
            for row in rows:
                a = 1
                if row:
                    break
                a = 2
            probe(a)
        for rows in ([], [0], [1]):
            last(rows)""",
    "an assignment that an error leaves in effect": """
        def last(word):
            a = 0
            try:
                if word:
                    a = 1
                    int(word)
                    a = 2
            except ValueError:
                pass
            probe(a)
        for word in ("", "x", "1"):
            last(word)""",
    "unpacking": "a, (b, c) = 1, (2, 3)\nprobe(c)",
    "after a star": "a, *rest, z = 1, 2, 3, 4\nprobe(z)",
    "within a star": "a, *rest, z = 1, 2, 3, 4\nfor each in rest:\n    probe(each)",
    "a function's tuple": "def pair():\n    return 1, 2\na, b = pair()\nprobe(b)",
    "from a generator expression": "a, b = (7 for _ in range(2))\nprobe(b)",
    "from a generator": "def numbers():\n    yield 1\n    yield from [2]\nfor n in numbers():\n    probe(n)",
    "into attributes": """
        class Data:
            def setup(self):
                self.train, self.val = 1, 2
        data = Data()
        data.setup()
        probe(data.val)""",
    "a walrus": "if (n := 3):\n    probe(n)",
    "enumerate": "for i, x in enumerate([5, 6]):\n    probe(x)",
    "zip": "for x, y in zip([1, 2], [3, 4]):\n    probe(y)",
    "items": "for key, value in {'a': 1, 'b': 2}.items():\n    probe(value)",
    "keys": "for key in {'a': 1, 'b': 2}:\n    probe(key)",
    "an entry": "table = {'a': {'b': 1}, 'c': 2}\nprobe(table['a']['b'])",
    "an entry by a variable": "key = 'c'\nprobe({'a': 1, 'c': 2}[key])",
    "a merged dict": "base = {'a': 1}\nprobe({**base, 'b': 2}['a'])",
    "get's default": "table = {'a': 1}\nprobe(table.get('b', 2))",
    "an entry set through an alias": "table = {}\nother = table\nother['a'] = 1\nprobe(table['a'])",
    "an entry set by a function": "def fill(t):\n    t['a'] = 1\ntable = {}\nfill(table)\nprobe(table['a'])",
    "attributes copied from a dict": """
        from types import SimpleNamespace
        settings = SimpleNamespace()
        for key, value in {'a': 1, 'b': 2}.items():
            setattr(settings, key, value)
        probe(settings.b)""",
    "update": "table = {}\ntable.update(a=1)\ntable.update({'b': 2})\nprobe(table['b'])",
    "append": "found = []\nfound.append(1)\nfound.extend([2])\nfor each in found:\n    probe(each)",
    "a default": "def f(a, b=2):\n    probe(b)\nf(1)",
    "all callers": "def f(a, b=2):\n    probe(b)\nf(1)\nf(1, b=3)\nf(1, 4)",
    "this very call": "def same(x):\n    return x\nsame(1)\ndef main():\n    same(3)\n    probe(same(2))\nmain()",
    "star args": "def f(*args):\n    probe(args[1])\nf(1, 2)",
    "star args passed on": "def g(a, b):\n    probe(b)\ndef f(*args):\n    g(*args)\nf(1, 2)",
    "star args too short": "def g(a, b=5):\n    probe(b)\nargs = (1,)\ng(*args)",
    "keywords passed on": "def g(a=0, b=0):\n    probe(b)\ndef f(**kwargs):\n    g(**kwargs)\nf(b=2)",
    "keywords left out": "def g(a=0, b=9):\n    probe(b)\ndef f(**kwargs):\n    g(**kwargs)\nf(a=2)",
    "partial": "from functools import partial\ndef f(a, b):\n    probe(b)\npartial(f, 1)(2)",
    "a function that is passed on": "def f(a):\n    probe(a)\ndef run(job):\n    job(4)\nrun(f)",
    "functions in a list": "def f(a):\n    probe(a)\nfor job in [f]:\n    job(4)",
    "recursion": "def f(n, word):\n    probe(word)\n    if n:\n        f(n - 1, word)\nf(2, 'x')",
    "a closure": "def make(k):\n    def get():\n        return k\n    return get\nmake(1)\nprobe(make(2)())",
    "a registry": """
        JOBS = {}
        def register(name):
            def add(function):
                JOBS[name] = function
                return function
            return add
        @register("one")
        def one():
            return 1
        probe(JOBS["one"]())""",
    "a read through globals()": "size = 3\nprobe(globals()['size'])",
    "a write through globals()": "globals()['size'] = 3\nprobe(size)",
    "getattr": "class Config:\n    rate = 2\nprobe(getattr(Config, 'rate'))",
    "a missing attribute's default": "from types import SimpleNamespace as S\nprobe(getattr(S(a=1), 'b', 2))",
    "this very instance": """
        class Job:
            def __init__(self, size):
                self.size = size
        small, large = Job(1), Job(2)
        probe(large.size)""",
    "through a base class": """
        class Base:
            def __init__(self, size):
                self.size = size
        class Job(Base):
            def __init__(self, size):
                super().__init__(size)
        Base(1)
        probe(Job(2).size)""",
    "a property": """
        class Job:
            def __init__(self, size):
                self._size = size
            @property
            def size(self):
                return self._size
        Job(1)
        probe(Job(2).size)""",
    "a method of the same name": """
        class One:
            def run(self, n):
                probe(n)
        class Other:
            def run(self, n):
                pass
        One().run(1)
        for each in [Other()]:
            each.run(2)""",
    "an attribute set from outside": """
        class Job:
            def show(self):
                probe(self.size)
        job = Job()
        job.size = 3
        job.show()""",
    "a dataclass": """
        from dataclasses import dataclass
        @dataclass
        class Config:
            rate: int = 1
            port: int = 2
        Config(port=5)
        probe(Config(3).port)""",
    "a named tuple": """
        from typing import NamedTuple
        class Pair(NamedTuple):
            left: int
            right: int
        a, b = Pair(1, 2)
        probe(b)""",
    "a context manager": """
        from contextlib import contextmanager
        @contextmanager
        def opened():
            yield 4
        with opened() as n:
            probe(n)""",
    "a thread's arguments": """
        import threading
        def f(a, b):
            probe(b)
        thread = threading.Thread(target=f, args=(1, 2))
        thread.start()
        thread.join()""",
}


def observed(code):
    seen = set()
    exec(dedent(code), {"probe": seen.add, "__name__": __name__})
    return seen


@pytest.mark.parametrize("case", EXACT)
def test_the_values_are_those_that_python_gives(case):
    program = program_of(EXACT[case])
    found = program.values(probed(program))
    assert {ast.literal_eval(origin) for origin in found.origins} == observed(EXACT[case])
    assert found.is_complete


NOT_ONE_LITERAL = {
    "added to": "n = 1\nn += 1\nprobe(n)",
    "an entry added to": "t = {'n': 1}\nt['n'] += 1\nprobe(t['n'])",
    "set by a key that is computed": "t = {'n': 1}\nt['N'.lower()] = 2\nprobe(t['n'])",
    "sorted": "t = [2, 1]\nt.sort()\nprobe(t[0])",
    "setattr": "class C:\n    n = 1\nsetattr(C, 'N'.lower(), 2)\nprobe(C.n)",
    "a class attribute, through an instance": "class C:\n    n = 1\nC.n = 2\nprobe(C().n)",
    "the keys of a filled dict": "t = {}\nt[len('ab')] = 5\nfor key in t:\n    probe(key)",
    "updated globals": "n = 1\nglobals().update({'n': 2})\nprobe(n)",
    "rebound by a function": "n = 1\ndef f():\n    global n\n    n = 2\nf()\nprobe(n)",
    "called by a library": "def f(n=1):\n    probe(n)\nf()\nlist(map(f, [2]))",
    "rebound to its own entry": "t = {'a': {'a': 1}}\nwhile isinstance(t, dict):\n    t = t['a']\nprobe(t)",
    "a library's result": "import os\nprobe(os.environ.get('NO_SUCH_VARIABLE', 1))",
}


@pytest.mark.parametrize("case", NOT_ONE_LITERAL)
def test_a_value_that_can_change_is_no_constant(case):
    assert observed(NOT_ONE_LITERAL[case])
    program = program_of(NOT_ONE_LITERAL[case])
    assert program.constant(probed(program)) is UNKNOWN


@pytest.mark.parametrize(
    ("code", "lost_at"),
    [
        ("def f(n=1):\n    probe(n)", "n"),
        ("probe(nowhere)", "nowhere"),
        ("import click\n@click.command()\ndef f(n=1):\n    probe(n)\nf()", "n"),
        ("def f(job):\n    probe(job())", "job"),
        ("import sys\nprobe(globals()[sys.argv[1]])", "globals()"),
    ],
)
def test_an_answer_says_where_it_is_incomplete(code, lost_at):
    program = program_of(code)
    assert [text(node) for node in program.values(probed(program)).unknown] == [lost_at]


def test_a_search_that_hits_its_limit_is_incomplete():
    program = program_of("n0 = 1\n" + "".join(f"n{i + 1} = n{i}\n" for i in range(2000)) + "probe(n2000)")
    found = program.values(probed(program))
    assert found.origins
    assert not found.is_complete


def test_a_part_of_what_a_library_made_is_complete_and_stands_for_itself():
    program = program_of("import argparse\nargs = argparse.ArgumentParser().parse_args()\nn = args.size\nprobe(n)")
    found = program.values(probed(program))
    assert ([text(origin) for origin in found.origins], found.is_complete) == (["args.size"], True)


@pytest.mark.parametrize(
    "launch",
    [
        "import torch.multiprocessing as mp\nmp.spawn(work, args=(7,), nprocs=2)",
        "import multiprocessing as mp\nmp.Process(target=work, args=(0,), kwargs={'n': 7})",
        "import multiprocessing as mp\nmp.Pool().starmap(work, [(0, 7), (1, 7)])",
        "import multiprocessing as mp, itertools\nmp.Pool().starmap(work, zip(range(2), itertools.repeat(7)))",
        "import concurrent.futures as f\nf.ProcessPoolExecutor().submit(work, 0, n=7)",
        "import multiprocessing as mp\ndef go(job, *more):\n    mp.Process(target=job, args=more)\ngo(work, 0, 7)",
        "import torch.multiprocessing as mp\ndef rank(r, job):\n    job(r, 7)\nmp.spawn(rank, args=(work,))",
    ],
)
def test_a_launch_binds_arguments(launch):
    program = program_of(f"def work(rank, n):\n    probe(n)\n{launch}")
    assert program.constant(probed(program)) == 7


def test_a_run_has_its_own_arguments():
    program = program_of("""
        import torch.multiprocessing as mp
        def setup(port):
            probe(f"tcp://localhost:{port}")
        def work(rank, port):
            setup(port)
        def main():
            mp.spawn(work, args=(1,))
            mp.spawn(work, args=(2,))
        main()""")
    texts = [program.strings(probed(program), launch.runs[0].inside) for launch in program.launches()]
    assert [[(each.value, each.is_sent) for each in own] for own in texts] == [
        [("tcp://localhost:1", True)],
        [("tcp://localhost:2", True)],
    ]


def test_a_function_sees_the_globals_of_the_cell_that_calls_it():
    program = program_of(["def f():\n    probe(n)", "n = 1\nf()", "n = 2\nf()"])
    moments = [moment_of(call) for call in calls(program, "f")]
    assert [program.constant(probed(program), at) for at in moments] == [1, 2]


@pytest.mark.parametrize(
    "code",
    [
        "import sys\nn = 4\nif sys.platform == 'win32':\n    n = 0\nprobe(n)",
        "import os\nprobe(0 if os.name == 'nt' else 4)",
        "import platform\nON_WINDOWS = platform.system().lower().startswith('win')\nprobe(0 if ON_WINDOWS else 4)",
        "import os\ndef count():\n    if not hasattr(os, 'fork'):\n        return 0\n    return 4\nprobe(count())",
    ],
)
def test_tests_of_the_platform_are_decided_for_the_target(code):
    programs = [program_of(code, platform) for platform in ("linux", "macos", "windows")]
    assert [program.constant(probed(program)) for program in programs] == [4, 4, 0]


def test_tests_of_the_python_version_are_decided_for_the_target():
    code = "import sys\nprobe('new' if sys.version_info >= (3, 14) else 'old')"
    programs = [program_of(code, python=version) for version in ((3, 13), (3, 14))]
    assert [program.constant(probed(program)) for program in programs] == ["old", "new"]


def test_values_cross_modules():
    program = program_of(
        "import jobs\nfrom jobs import run\njobs.RATE = 2\nrun(3)", jobs="RATE = 1\ndef run(n):\n    probe((n, RATE))"
    )
    size, rate = probed(program, "jobs").elts
    assert program.constant(size) == 3
    assert {text(origin) for origin in program.origins(rate)} == {"1", "2"}


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the syntax is that of Python 3.12")
def test_type_parameters_and_aliases_are_bindings():
    program = program_of("T = 1\ntype Pair = tuple\ndef f[T](x: T):\n    probe((T, Pair))")
    parameter, alias = probed(program).elts
    assert program.constant(parameter) is UNKNOWN
    assert program.values(alias).is_complete


def test_pytest_gives_a_test_its_parameters():
    program = program_of("""
        import pytest
        @pytest.mark.parametrize("size, method", [(1, "fork"), pytest.param(2, "spawn", id="x")])
        def test_it(tmp_path, size, method):
            probe(method)""")
    found = program.values(probed(program))
    assert ([origin.value for origin in found.origins], found.is_complete) == (["fork", "spawn"], True)


@pytest.mark.parametrize(("header", "is_passed_on"), [("**more", True), ("b, **more", False), ("*, b, **more", False)])
def test_double_star_never_holds_a_named_parameter(header, is_passed_on):
    program = program_of(f"def g(b=9):\n    probe(b)\ndef f({header}):\n    g(**more)\nf(b=2)")
    assert ("2" in map(text, program.origins(probed(program)))) is is_passed_on
