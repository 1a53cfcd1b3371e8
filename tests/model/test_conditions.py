"""What stands between the start of a process and one of its calls, which is written as `mark()`."""

import pytest

from spawnfix.syntax.conditions import is_caught
from spawnfix.syntax.guards import is_parent_only
from tests.model.sample import calls, program_of


def marked(code):
    program = program_of(code)
    (mark,) = calls(program, "mark")
    return program, mark


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def a():\n    with lock:\n        mark()\nif __name__ == '__main__':\n    a()", True),
        ("import sys\nif sys.platform == 'linux':\n    mark()", True),
        ("def a(n):\n    if n < 0:\n        raise ValueError\n    mark()\na(size)", True),
        ("try:\n    mark()\nexcept OSError:\n    pass", True),
        ("def a():\n    mark()\nif rank:\n    a()", False),
        ("def a():\n    mark()\nrank and a()", False),
        ("def a():\n    with lock:\n        if rank:\n            return\n    mark()\na()", False),
        ("for n in ranks:\n    mark()", False),
        ("try:\n    load()\nexcept OSError:\n    mark()", False),
        ("match rank:\n    case 0:\n        mark()", False),
    ],
)
def test_whether_every_process_takes_a_route(code, expected):
    program, mark = marked(code)
    (route,) = program.routes(mark)
    assert program.is_unconditional(route) is expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("try:\n    mark()\nexcept (OSError, builtins.SystemExit):\n    pass", True),
        ("try:\n    if x:\n        mark()\nexcept:\n    pass", True),
        ("with suppress(SystemExit):\n    mark()", True),
        ("try:\n    mark()\nexcept Exception:\n    pass", False),
        ("try:\n    load()\nexcept SystemExit:\n    mark()", False),
        ("try:\n    def a():\n        mark()\nexcept SystemExit:\n    pass", False),
    ],
)
def test_whether_an_exit_is_caught(code, expected):
    assert is_caught(marked(code)[1], "SystemExit") is expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("parent_process() is None", True),
        ("verbose and current_process().name == 'MainProcess'", True),
        ("parent_process()", False),
        ("current_process().name == 'ForkPoolWorker-1'", False),
        ("__name__ == '__main__'", False),
    ],
)
def test_whether_workers_are_kept_out(test, expected):
    assert is_parent_only(marked(f"if {test}:\n    mark()")[1]) is expected


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("if 'ipykernel' not in sys.modules:\n    mark()", True),
        ("def shell():\n    return get_ipython()\nif not shell():\n    mark()", True),
        ("try:\n    __file__\n    mark()\nexcept NameError:\n    pass", True),
        ("import scipy\nif scipy.__version__ > '1':\n    mark()", False),
        ("def ready():\n    'Works in a notebook.'\n    !ls\n    return done\nif ready():\n    mark()", False),
    ],
)
def test_whether_a_route_asks_for_a_kernel(cell, expected):
    program, mark = marked([cell])
    (route,) = program.routes(mark)
    assert program.asks_for_kernel(route) is expected
