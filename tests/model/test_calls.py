"""The call graph and its order are compared with what Python does when it runs the same lines."""

from itertools import combinations
from textwrap import dedent

import pytest

from spawnfix.semantics.order import precedes
from spawnfix.syntax.nodes import name_of
from tests.model.sample import calls, program_of

STRAIGHT = {
    "inside main": "def b():\n    mark(1)\ndef main():\n    mark(2)\n    b()\n    mark(3)\nmain()",
    "never called": "def a():\n    mark(1)\ndef b():\n    a()\nmark(2)",
    "twice": "def a():\n    mark(1)\na()\nmark(2)\na()",
    "arguments first": "def a():\n    mark(1)\ndef b(x):\n    mark(2)\nb(a())",
    "a constructor, twice": """
        class A:
            def __init__(self):
                mark(1)
            def unused(self):
                mark(2)
        A()
        A()""",
    "methods": """
        class A:
            def run(self):
                mark(1)
                self.step()
            def step(self):
                mark(2)
        class B:
            def run(self):
                mark(3)
        def main():
            a = A()
            a.run()
            a.step()
        main()""",
    "super": """
        class A:
            def __init__(self):
                mark(1)
        class B(A):
            def __init__(self):
                mark(2)
                super().__init__()
        B()""",
    "a property": "class A:\n    @property\n    def size(self):\n        mark(1)\na = A()\nmark(2)\nprint(a.size)",
    "passed on": "def a():\n    mark(1)\ndef run(job):\n    mark(2)\n    job()\nrun(a)",
    "stored first": "def a():\n    mark(1)\njobs = {'a': a}\nmark(2)\njobs['a']()",
    "a decorator's body": "def note(f):\n    mark(1)\n    return f\nmark(2)\n@note\ndef a():\n    mark(3)",
    "redefined": "def a():\n    mark(1)\ndef main():\n    a()\nmain()\ndef a():\n    mark(2)\nmain()",
    "a literal argument": """
        def a():
            mark(1)
        def main(extra=False):
            mark(2)
            if extra:
                a()
        main()""",
    "another platform": "import sys\nif sys.platform == 'no such system':\n    mark(1)\nmark(2)",
    "a nested function": """
        def main():
            def a():
                mark(1)
            def b():
                mark(2)
            mark(3)
            a()
        main()""",
    "recursion that ends": "def a(again):\n    mark(1)\ndef b():\n    a(0)\n    mark(2)\nb()",
}


def marks(program):
    """Each evident route to a `mark(n)`, with its number, in the model's order."""
    found = [(route, call.args[0].value) for call in calls(program, "mark") for route in program.evident_routes(call)]
    return sorted(found, key=lambda pair: pair[0].position)


@pytest.mark.parametrize("case", STRAIGHT)
def test_the_order_is_that_of_python(case):
    seen = []
    exec(dedent(STRAIGHT[case]), {"mark": seen.append})
    found = marks(program_of(STRAIGHT[case]))
    assert [number for _, number in found] == seen
    for (earlier, _), (later, _) in combinations(found, 2):
        assert precedes(earlier, later)
        assert not precedes(later, earlier)


@pytest.mark.parametrize(
    ("code", "one_then_two", "two_then_one"),
    [
        ("for _ in x:\n    mark(1)\n    mark(2)", True, True),
        ("def f():\n    mark(1)\n    mark(2)\nwhile x:\n    f()", True, True),
        ("def f():\n    mark(1)\n    mark(2)\n[f() for _ in x]", True, True),
        ("if x:\n    mark(1)\nelse:\n    mark(2)", False, False),
        ("match x:\n    case 1:\n        mark(1)\n    case 2:\n        mark(2)", False, False),
        ("def f():\n    if x:\n        mark(1)\n        return\n    mark(2)\nf()", False, False),
        ("x = input()\nif x == 'a':\n    mark(1)\nif x == 'b':\n    mark(2)", False, False),
        ("def a(x):\n    if x: mark(1)\ndef b(x):\n    if not x: mark(2)\na(input())\nb(input())", True, False),
        ("s = load()\nif not s['on']:\n    mark(1)\n    s['on'] = 1\nif s['on']:\n    mark(2)", True, False),
        ("def a(o):\n    if o.on: mark(1)\no = load()\na(o)\nif not o.on:\n    mark(2)", False, False),
        ("x = input()\nif x:\n    mark(1)\nx = input()\nif not x:\n    mark(2)", True, False),
    ],
)
def test_loops_and_branches(code, one_then_two, two_then_one):
    (one, _), (two, _) = marks(program_of(code))
    assert (precedes(one, two), precedes(two, one)) == (one_then_two, two_then_one)


def test_a_callback_is_likely_and_not_evident():
    program = program_of("import atexit\ndef a():\n    mark(1)\natexit.register(a)")
    assert [route.is_evident for route in program.routes(calls(program, "mark")[0])] == [False]


@pytest.mark.parametrize(
    ("call", "is_main_only"),
    [
        ("main()", False),
        ("if __name__ == '__main__':\n    main()", True),
        ("if '__main__' == __name__ and x:\n    main()", True),
        ("if __name__ != '__main__':\n    pass\nelse:\n    main()", True),
        ("__name__ == '__main__' and main()", True),
        ("import multiprocessing as mp\nif mp.current_process().name == 'MainProcess':\n    main()", True),
        ("if __name__ in ('__main__', '__mp_main__'):\n    main()", False),
    ],
)
def test_guards(call, is_main_only):
    program = program_of(f"def main():\n    mark(1)\n{call}")
    assert [route.is_main_only for route in program.routes(calls(program, "mark")[0])] == [is_main_only]


def test_an_import_runs_a_module_once_and_without_its_guard():
    program = program_of("mark(0)\nimport lib\nimport lib", lib="mark(1)\nif __name__ == '__main__':\n    mark(2)")
    at_import, guarded = calls(program, "mark", "lib")
    (route,) = program.routes(at_import)
    assert precedes(program.routes(calls(program, "mark")[0])[0], route)
    assert program.routes(guarded) == []


def test_many_routes_keep_the_first_and_the_last():
    program = program_of("def a():\n    mark(1)\ndef main():\n" + "    a()\n" * 100 + "main()")
    (call,) = calls(program, "mark")
    steps = [route.steps[1] for route in program.routes(call)]
    assert (steps[0], steps[-1]) == (calls(program, "a")[0], calls(program, "a")[-1])
    assert not program.has_all_routes(call)


def test_children_run_what_they_call_and_the_parent_does_not():
    program = program_of("""
        from torch.utils.data import DataLoader, Dataset
        import multiprocessing as mp
        class Rows(Dataset):
            def __init__(self): pass
            def __getitem__(self, i): return self.load(i)
            def load(self, i): pass
            def plot(self): pass
        def helper(): mark(1)
        def work(): helper()
        DataLoader(Rows(), num_workers=2)
        mp.Process(target=work).start()""")
    run = [{name_of(each) for each in launch.children[0].functions} for launch in program.launches()]
    assert run == [{"__getitem__", "load"}, {"work", "helper"}]
    assert program.routes(calls(program, "mark")[0]) == []


@pytest.mark.parametrize(
    ("task", "parent_runs_it"),
    [("map(partial(call, work), [1])", False), ("apply_async(abs, (1,), callback=work)", True)],
)
def test_the_parent_runs_a_callback_but_not_what_it_sends(task, parent_runs_it):
    program = program_of(f"""
        import multiprocessing as mp
        from functools import partial
        def call(function, x): return function(x)
        def work(x): mark(1)
        mp.Pool().{task}""")
    assert bool(program.routes(calls(program, "mark")[0])) == parent_runs_it


@pytest.mark.parametrize("use", ["f'{Job()}'", "Job().run('a')"])
def test_formatting_and_getattr_call_methods(use):
    program = program_of(
        f"""
        class Job:
            def __str__(job): return job.do_a()
            def do_a(job): mark(1)
            def run(job, word): getattr(job, "do_" + word)()
        {use}""".replace("getattr", "getattr" if "run" in use else "print")
    )
    assert program.routes(calls(program, "mark")[0])


def test_a_child_that_holds_a_test_case_does_not_run_its_tests():
    program = program_of("""
        import multiprocessing as mp, unittest
        class Case(unittest.TestCase):
            def work(self): pass
            def test_one(self): mp.Process(target=self.work).start()
            def test_two(self): mp.Process(target=self.work).start()""")
    assert [[run.within for run in launch.runs] for launch in program.launches()] == [[None], [None]]


def test_settings_that_were_rebound_earlier_still_exclude_a_branch():
    code = "class S: on = 1\nS = dict(vars(S))\nif not S['on']:\n    mark(1)\nif S['on']:\n    mark(2)"
    (one, _), (two, _) = marks(program_of(code))
    assert not precedes(one, two)
