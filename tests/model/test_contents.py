"""What travels with a value, and so what a launch really sends."""

import ast

import pytest

from spawnfix.semantics.graph import gather
from spawnfix.syntax.nodes import Code, name_of, text
from tests.model.sample import program_of

PRELUDE = """
import multiprocessing as mp
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from torch.utils.data import DataLoader, random_split
def work(x): pass
def other(x): pass
class Keeps:
    def __init__(self, f):
        self.f = f
    def step(self): pass
class Applies:
    def __init__(self, f):
        self.rows = [f(i) for i in range(2)]
class Drops(Keeps):
    def __getstate__(self):
        return {}
"""


def sent(code):
    run = program_of(PRELUDE + code).launches()[-1].runs[-1]
    return {name_of(item) for item in run.sent.certain if isinstance(item, Code)}


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("mp.Pool().apply_async(work, (1,), callback=other)", {"work"}),
        ("ProcessPoolExecutor().submit(work, callback=other)", {"work", "other"}),
        ("mp.Pool().map(partial(work, other), [])", {"work", "other"}),
        ("mp.Pool().map(work, map(other, range(2)))", {"work"}),
        ("mp.Pool().map(work, (Keeps(1) for _ in range(2)))", {"work", "Keeps"}),
        ("mp.Pool().map(work, zip([other], [1]))", {"work", "other"}),
        ("mp.Process(target=Keeps(other).step)", {"step", "Keeps", "other"}),
        ("Keeps(work)\nDataLoader(Keeps(other), num_workers=1)", {"Keeps", "other"}),
        ("DataLoader(Applies(lambda i: i), num_workers=1)", {"Applies"}),
        ("DataLoader(Drops(other), num_workers=1)", {"Drops"}),
        ("a, b = random_split(Keeps(1), [1, 1])\nDataLoader(a, num_workers=1)", {"Keeps"}),
        ("a, b = random_split(Keeps(1), [1, 1], generator=Applies(1))\nDataLoader(a, num_workers=1)", {"Keeps"}),
        ("for batch in DataLoader(Keeps(other)):\n    mp.Process(target=work, args=(batch,))", {"work"}),
        ("jobs = []\njobs.append(other)\nmp.Process(target=work, args=(jobs,))", {"work", "other"}),
        ("jobs = []\nmp.Process(target=work, args=(jobs,))\njobs.append(other)", {"work"}),
        ("def go(*args):\n    mp.Process(target=work, args=args)\ngo(other)", {"work", "other"}),
        ("mp.Process(target=work, args=(defaultdict(other),))", {"work", "other"}),
        ("mp.Process(target=work, args=(dict(defaultdict(other)),))", {"work"}),
        ("mp.Process(target=work, args=(dict({'a': other}),))", {"work", "other"}),
        ("mp.Process(target=work, args=(Counter(map(other, 'ab')),))", {"work"}),
        ("mp.Process(target=work, args=(CloudpickleWrapper(other),))", {"work"}),
        ("a = Keeps(1)\nsetattr(a, input(), partial(other))\nmp.Process(target=work, args=(a.f,))", {"work"}),
        ("table = {'a': work, 'b': other}\nmp.Process(target=table['a'])", {"work"}),
    ],
)
def test_what_is_sent(code, names):
    assert sent(code) == names


def test_a_setting_that_is_added_later_does_not_bring_its_class():
    code = "class CFG:\n    a = 1\nCFG = dict(vars(CFG))\nCFG['b'] = input()\nmp.Process(target=work, args=(CFG['b'],))"
    (run,) = program_of(PRELUDE + code).launches()[-1].runs
    assert [name_of(item) for item in run.sent.code] == ["work"]


def test_queues_from_a_generator_are_sent():
    program = program_of(PRELUDE + "a, b = (mp.Queue() for _ in range(2))\nmp.Process(target=work, args=(b,))")
    certain = program.launches()[0].runs[0].sent.certain
    assert [text(item) for item in certain if isinstance(item, ast.Call | ast.GeneratorExp)] == ["mp.Queue()"]


def test_a_file_that_a_method_opens_later_is_not_sure_to_be_sent():
    code = """
class Lazy:
    def __init__(self):
        self.file = None
    def __getitem__(self, i):
        self.file = open("data")
DataLoader(Lazy(), num_workers=1)"""
    held = program_of(PRELUDE + code).launches()[0].runs[0].sent
    assert [text(item) for item in held.possible - held.certain] == ['open("data")']


def test_gather_shares_one_answer_within_a_cycle():
    successors = {1: [2], 2: [3, 4], 3: [1], 4: []}
    known = {}
    assert gather(2, lambda node: ([node], successors[node]), known) == {1, 2, 3, 4}
    assert known == {1: {1, 2, 3, 4}, 2: {1, 2, 3, 4}, 3: {1, 2, 3, 4}, 4: {4}}
