"""A script's launch is not called sound if its children may differ from forked ones, but harmless code stays so."""

import pytest

from spawnfix import engine
from tests.model.sample import Folder, document_of, settings_of

SCRIPT = """\
import argparse, configparser, heapq, itertools, logging, multiprocessing as mp, os, random, sys, tempfile, uuid
import numpy as np, pandas as pd, somelib
{top}
def work(x):
    return {result}
if __name__ == "__main__":
    {guarded}
    mp.Pool().map(work, [1])
"""
CLOSURE = """\
def make():
    k = 1
    def get():
        return k
    def put(value):
        nonlocal k
        k = value
    return get, put
get, put = make()"""


def report(top, guarded, result="G"):
    code = SCRIPT.format(top=top, guarded=guarded, result=result)
    return engine.check(document_of(code), settings_of("macos"), Folder({}))


@pytest.mark.parametrize(
    ("top", "guarded"),
    [
        ("G = configparser.ConfigParser()", "G.read_string('[a]')"),
        ("G = random.Random(0)", "G.seed(42)"),
        ("G = itertools.count()", "next(G)"),
        ("G = [5, 3]", "heapq.heapify(G)"),
        ("G = np.zeros(2)", "np.copyto(G, [1, 2])"),
        ("G = np.zeros(2)", "np.add(1, [1, 2], out=G)"),
        ("G = pd.DataFrame()", "G.dropna(inplace=True)"),
        ("G = argparse.Namespace()", "argparse.ArgumentParser().parse_args(namespace=G)"),
    ],
)
def test_a_known_change_by_a_library_is_a_finding(top, guarded):
    (launch,) = report(top, guarded).launches
    assert (launch.verdict, launch.rules) == ("faulty", ("parent-only-global",))


@pytest.mark.parametrize(
    ("top", "result", "rule"),
    [
        ("G = os.getpid()", "G", "parent-only-global"),
        ("RUN = uuid.uuid4()\nG = f'out/{RUN}'", "G", "parent-only-global"),
        ("G = np.random.rand(3)", "G", "parent-only-global"),
        ("open('log', 'w').close()", "x", "missing-main-guard"),
        ("os.mkdir('out')", "x", "missing-main-guard"),
    ],
)
def test_what_each_child_must_not_repeat_is_a_finding(top, result, rule):
    assert [(finding.rule, finding.fix) for finding in report(top, "pass", result).findings] == [(rule, "safe")]


@pytest.mark.parametrize(
    ("top", "guarded", "result", "words"),
    [
        ("G = 1", "globals().update({'G': 5})", "G", "may change `G`"),
        ("G = 1", "globals()[input()] = 5", "G", "may change `G`"),
        ("G = somelib.Index()", "G.build(3)", "G", "may change `G`"),
        ("G = somelib.Index()", "G.reset()", "G", "may change `G`"),
        ("G = [1]", "somelib.fill(G)", "G", "may change `G`"),
        (CLOSURE, "put(4)", "get()", "changes what `get` may hold"),
        ("G = object()", "mp.Pool().map(work, [G])", "x is G", "its own `G`"),
        ("G = sys.argv.pop()", "pass", "x", "`sys.argv`"),
    ],
)
def test_a_possible_difference_is_a_doubt(top, guarded, result, words):
    found = report(top, guarded, result)
    assert found.findings == ()
    assert found.launches[0].verdict == "not judged"
    assert words in found.launches[0].reason


@pytest.mark.parametrize(
    ("top", "guarded", "result"),
    [
        ("G = logging.getLogger()", "G.warning('start')", "G.info(x)"),
        ("G = {'a': 1}", "print(G)", "G"),
        ("G = 'out'", "somelib.prepare_folder(G)", "G"),
        ("G = argparse.ArgumentParser().parse_args()", "somelib.start_run(G.name)", "G.name"),
        ("G = 1", "globals()['other'] = 5", "G"),
        ("G = somelib.Index()", "G.reset()", "x"),
        (CLOSURE, "get()", "get()"),
        ("G = object()", "pass", "x is G"),
        ("G = os.getpid()", "print(G)", "x"),
        ("np.random.seed(0)\nG = np.random.rand(3)", "pass", "G"),
        ("G = np.random.default_rng(0)", "pass", "G"),
        ("os.makedirs('out', exist_ok=True)", "open('log', 'w').close()", "x"),
        ("if not os.path.exists('out'):\n    os.mkdir('out')", "pass", "x"),
    ],
)
def test_harmless_code_stays_sound(top, guarded, result):
    assert [launch.verdict for launch in report(top, guarded, result).launches] == ["sound"]
