"""Every way to set, read or remove an environment variable is found."""

import ast

import pytest

from spawnfix.syntax.nodes import text
from tests.model.sample import program_of

IMPORTS = "import os\nfrom os import environ as env, getenv\n"


def written(program):
    found = []
    for write in program.environment_writes("X"):
        found.append((text(write.value) if isinstance(write.value, ast.AST) else write.value, write.only_if_unset))
    return found


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("os.environ['X'] = v", [("v", False)]),
        ("env['Y'], env['X'] = u, v", [("v", False)]),
        ("table = os.environ\nkey = 'X'\ntable[key] = v", [("v", False)]),
        ("os.putenv('X', v)", [("v", False)]),
        ("env.update(X=v)", [("v", False)]),
        ("table = {'Y': u}\ntable['X'] = v\nenv.update(**table)", [("v", False)]),
        ("env.setdefault('X', v)", [("v", True)]),
        ("if 'X' not in env.keys():\n    env['X'] = v", [("v", True)]),
        ("old = getenv('X')\nif not old:\n    env['X'] = v", [("v", True)]),
        ("if 'Y' not in env:  # and X\n    env['X'] = v", [("v", False)]),
        ("for key, value in {'X': u, 'Y': v}.items():\n    env[key] = value", [(None, False)]),
        ("copy = env.copy()\ncopy['X'] = v\ndel env['X']", []),
    ],
)
def test_writes(code, expected):
    assert written(program_of(IMPORTS + code)) == expected


def test_reads_and_removals():
    reads = ["env['X']", "os.environ.get('X', 1)", "getenv('X')", "'X' in env"]
    removals = ["env.pop('X', None)", "os.unsetenv('X')"]
    program = program_of(IMPORTS + "\n".join([*reads, *removals, "env['Y']", "del env['X']"]))
    assert list(map(text, program.environment_reads("X"))) == reads
    assert list(map(text, program.environment_removals("X"))) == [*removals, "env['X']"]
