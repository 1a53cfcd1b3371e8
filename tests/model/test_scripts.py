"""The verdicts of launches whose children import their script again."""

import pytest

from spawnfix import engine
from tests.model.sample import Folder, document_of, settings_of

HEAD = "import multiprocessing as mp\nimport os, platform\n"
GUARD = "if __name__ == '__main__':\n"
POOLS = "    mp.Pool().map(work, [1])\n    mp.Pool().map(work, [2])\n"
READS_STORE = "def work(x):\n    return store[x]\n"


def launches(code):
    return engine.check(document_of(HEAD + code), settings_of("macos"), Folder({})).launches


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("mp.Manager()\n" + GUARD + "    mp.Pool().map(abs, [1])", "missing-main-guard"),
        ("mp.set_start_method('spawn')\n" + GUARD + "    mp.Manager()\n    mp.Manager()", "start-method-twice"),
        (READS_STORE + GUARD + "    store = {}\n" + POOLS, "parent-only-global"),
        (GUARD + "    def work(x): pass\n" + POOLS, "worker-in-main"),
    ],
)
def test_one_finding_makes_every_launch_faulty_that_it_breaks(code, rule):
    assert [(launch.verdict, launch.rules) for launch in launches(code)] == [("faulty", (rule,))] * 2


def test_lightning_without_a_guard_is_faulty():
    (launch,) = launches("import lightning as L\nL.Trainer(strategy='ddp_spawn').fit(L.LightningModule())")
    assert launch.rules == ("missing-main-guard",)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("if 'CHILD' not in os.environ:\n    mp.Pool().map(abs, [1])", "the test at line 3"),
        ("if 'Linux' in platform.platform():\n    mp.Pool().map(abs, [1])", "the test at line 3"),
        ("import redis\nstore = redis.Redis()\n" + READS_STORE + GUARD + "    store[1] = 2\n" + POOLS, "`store`"),
        ("import shelve\nstore = shelve.open('f')\n" + READS_STORE + GUARD + "    store.clear()\n" + POOLS, "`store`"),
    ],
)
def test_where_a_rule_cannot_tell_the_launch_is_not_judged(code, words):
    launch = launches(code)[0]
    assert launch.verdict == "not judged"
    assert words in launch.reason
