"""The line under a traceback comes where it helps, and nowhere else."""

import pytest

from tests.magic.test_by_hand import IMPORTS, LOAD

pytestmark = pytest.mark.executed

KNOWN = """exec("import multiprocessing as mp; mp.set_start_method('fork'); mp.set_start_method('fork')")"""
WORK = "import time\ndef work(n):\n    return n * n\ncontext = mp.get_context('spawn')"


def kinds(reply):
    return [kind for kind, _ in reply.outputs]


def test_it_follows_an_untouched_traceback(kernel):
    ((_, plain),) = kernel.fail(KNOWN).outputs
    kernel.run(LOAD, "%reload_ext spawnfix")
    (kind, traceback), (_, hint) = kernel.fail(KNOWN).outputs
    assert (kind, traceback.replace("In[4]", "In[1]")) == ("error", plain)
    assert hint == "spawnfix: this error can come from start-method-twice. See %spawnfix --explain start-method-twice."
    kernel.run("%unload_ext spawnfix")
    assert kinds(kernel.fail(KNOWN)) == ["error"]


def test_errors_that_have_nothing_to_do_with_processes_get_none(kernel):
    errors = [
        "g(1)",
        "g(*1)",
        "typo",
        "1 / 0  # address already in use",
        "raise OSError(98, 'Address already in use')",
        "import pickle\npickle.dumps(lambda: 1)",
        "{}['RANK']",
    ]
    kernel.run(LOAD, "def g():\n    pass")
    assert [source for source in errors if kinds(kernel.fail(source)) != ["error"]] == []
    kernel.run(IMPORTS, "def never_called():\n    mp.Process(target=g, args=(1,)).start()")
    assert kinds(kernel.fail("g(1)")) == ["error"]


def test_none_points_to_a_rule_that_is_configured_away(kernel, tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.spawnfix]\nignore = ["start-method-twice"]\n')
    kernel.run(LOAD)
    assert kinds(kernel.fail(KNOWN)) == ["error"]


@pytest.mark.parametrize(
    ("launch", "wait"),
    [
        ("pool = context.Pool(1)\nresult = pool.map_async(work, [1])", "result.get()"),
        ("pool = context.Pool(1)\nresult = pool.map_async(work, [1])", "while not result.ready():\n    time.sleep(1)"),
        ("queue = context.Queue()\ncontext.Process(target=work, args=(queue,)).start()", "queue.get()"),
        ("pool = context.Pool(1)", "pool.map(work, [1])"),
    ],
)
def test_an_interrupted_wait_gets_it(kernel, launch, wait):
    kernel.run(LOAD, IMPORTS, WORK, launch)
    assert "looks like worker-in-main" in kernel.attempt(f"print('now')\n{wait}", interrupt_at="now").text
    assert "spawnfix" not in kernel.attempt("print('now')\ntime.sleep(100)", interrupt_at="now").text
