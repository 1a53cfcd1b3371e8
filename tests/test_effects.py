"""Which code a child may run again. Each example is the last statement of a small program."""

import ast
import sys
from pathlib import Path

import pytest

from spawnfix.disk.files import DiskFiles
from spawnfix.documents import storage
from spawnfix.libraries.effects import Effect
from spawnfix.program import Program
from spawnfix.project.project import Project
from spawnfix.settings import Settings
from spawnfix.syntax.nodes import is_definition, top_statement

IMPORTS = """\
import datetime, logging, os, random, subprocess, sys, threading, time, uuid, warnings
import multiprocessing as mp
from dataclasses import dataclass, field
from pathlib import Path
import numpy as np, torch, transformers
from torch import nn
"""


def last_statement(code: str) -> tuple[Program, ast.stmt]:
    document = storage.read(Path("example.py"), f"{IMPORTS}{code}\n".encode())
    program = Program(Project(document, Settings(), DiskFiles()))
    return program, top_statement(program.index.statements[-1])


def last_value(code: str) -> tuple[Program, ast.expr]:
    program, statement = last_statement(code)
    assert isinstance(statement, ast.Expr)
    return program, statement.value


@pytest.mark.parametrize(
    ("call", "effect"),
    [
        ("datetime.timedelta(1)", Effect.NONE),
        ("os.path.abspath(__file__)", Effect.NONE),
        ("threading.Lock()", Effect.MUTABLE),
        ("nn.CrossEntropyLoss()", Effect.MUTABLE),
        ("transformers.BertConfig()", Effect.MUTABLE),
        ("torch.FloatTensor((1, 2))", Effect.MUTABLE),
        ("'a-b'.replace('-', '_')", Effect.MUTABLE),
        ("os.getenv('HOME')", Effect.READS_SURROUNDINGS),
        ("os.environ.get('HOME')", Effect.READS_SURROUNDINGS),
        ("os.path.abspath('data')", Effect.READS_SURROUNDINGS),
        ("Path('data').resolve()", Effect.READS_SURROUNDINGS),
        ("time.time()", Effect.VARIES),
        ("datetime.datetime.now()", Effect.VARIES),
        ("np.random.rand(3)", Effect.VARIES),
        ("hash('a')", Effect.VARIES),
        ("nn.Linear(2, 2)", Effect.OTHER),
        ("nn.AdaptiveLogSoftmaxWithLoss(8, 4, 2)", Effect.OTHER),
        ("torch.FloatTensor(3)", Effect.OTHER),
        ("transformers.BertConfig.from_pretrained('bert')", Effect.OTHER),
        ("mp.Lock()", Effect.OTHER),
        ("random.seed(0)", Effect.OTHER),
        ("os.path.exists('done')", Effect.OTHER),
        ("Path('a').replace('b')", Effect.OTHER),
        ("logging.basicConfig(filemode='w')", Effect.OTHER),
    ],
)
def test_a_call_has_one_answer_at_the_top_level_and_in_a_definition(call: str, effect: Effect) -> None:
    program, node = last_value(call)
    assert isinstance(node, ast.Call)
    assert program.effect_of(node) == effect
    may_repeat = effect not in (Effect.VARIES, Effect.OTHER)
    assert program.is_repeatable(node, surroundings=True) == may_repeat
    assert program.may_run_at_import(node) == may_repeat


@pytest.mark.parametrize(
    "code",
    [
        "table = {n: n * n for n in range(10)}",
        "table = {}\ntable.update(a=1)",
        "os.environ['MODE'] = 'fast'",
        "warnings.filterwarnings('ignore')",
        "letters = sorted(list(set('hello')))",
        "names = {'a', 'b'}\nupper = {name.upper() for name in names}",
        "try:\n    import yaml\nexcept ImportError:\n    sys.exit('no yaml')",
        "def double(n):\n    return 2 * n\nsize = double(4)",
        "class Point:\n    def __init__(self):\n        self.x = 0\norigin = Point()",
        "@torch.no_grad()\ndef draw():\n    return random.random()",
    ],
)
def test_repeatable(code: str) -> None:
    program, node = last_statement(code)
    assert program.is_repeatable(node)


@pytest.mark.parametrize(
    "code",
    [
        "name = sys.argv[1]",
        "lines = list(sys.stdin)",
        "zeros = [0] * 10**8",
        "size = 5_000_000\nnumbers = list(range(size))",
        "for n in range(3):\n    pass",
        "squares = (n * n for n in range(3))",
        "letters = list(set('hello'))",
        "names = {'a', 'b'}\nnumbers = {name: n for n, name in enumerate(names)}",
        "names = {'a', 'b'} - {'c'}\nordered = [*names]",
        "order = sorted(range(9), key=lambda n: random.random())",
        "open('log', 'w').name = 'other'",
        "def count():\n    yield 1\nnumbers = count()",
        "def forever():\n    return forever()\nvalue = forever()",
        "class Net(nn.Linear):\n    pass\nnet = Net(2, 2)",
        "@dataclass\nclass Run:\n    key: str = field(default_factory=uuid.uuid4)\nrun = Run()",
        "class Config:\n    started = time.time()",
        "def stamp():\n    return time.time()\ndef log(at=stamp()):\n    pass",
    ],
)
def test_not_repeatable(code: str) -> None:
    program, node = last_statement(code)
    assert not program.is_repeatable(node)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="the `type` statement is new in Python 3.12")
def test_a_type_alias_is_a_definition() -> None:
    program, statement = last_statement("type Number = int | float")
    assert is_definition(statement)
    assert program.is_repeatable(statement)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("(1, f'{2:>3}', Path('a') / 'b')", True),
        ("max([1, 2])", True),
        ("[1, 2]", False),
        ("tuple({'a', 'b'})", False),
        ("threading.Lock()", False),
        ("os.getenv('HOME')", False),
    ],
)
def test_is_immutable(code: str, expected: bool) -> None:
    program, node = last_value(code)
    assert program.is_immutable(node) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("print('{}'.format(torch.cuda.get_device_name(0)))", True),
        ("print(torch.cuda.get_device_name(0), file=log)", False),
        ("print(name := torch.cuda.get_device_name(0))", False),
        ("names.append(torch.cuda.get_device_name(0))", False),
        ("def note(name):\n    names.append(name)\nnote(torch.cuda.get_device_name(0))", False),
    ],
)
def test_only_shows(code: str, expected: bool) -> None:
    program, node = last_value(code)
    assert program.only_shows(node, {"torch.cuda.get_device_name"}) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("sys.path.insert(0, 'src')", True),
        ("from sys import path\npath.append('src')", True),
        ("os.environ['BACKEND'] = 'torch'", True),
        ("subprocess.run([sys.executable, '-m', 'pip', 'install', 'timm'])", True),
        ("command = 'git clone repository'\nos.system(command)", True),
        ("Path('generated.py').write_text('')", True),
        ("print('pip install timm, or add it to sys.path')", False),
        ("logging.info('you may need to pip install timm')", False),
        ("chdir_count = 0", False),
    ],
)
def test_affects_imports(code: str, expected: bool) -> None:
    program, node = last_statement(code)
    assert program.affects_imports(node) == expected
