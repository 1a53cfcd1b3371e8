"""Every launch is sound, faulty, or not judged with a reason; and neither a crash nor a limit is hidden."""

from dataclasses import replace

import pytest

from spawnfix import engine
from spawnfix.codemods import fixed_port, launch_arguments
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.project import entry
from tests.model.sample import Folder, document_of, settings_of

MP = "import multiprocessing as mp\n"
WORK = MP + "def work(x):\n    return x\n"
POOL = "mp.Pool().map(work, [1])"


def report(code, platform="macos", modules=None, **more):
    return engine.check(document_of(code), settings_of(platform, **more), Folder(modules or {}))


def test_one_launch_is_sound_under_fork_and_faulty_under_spawn():
    (forked,), (spawned,) = (report([WORK, POOL], platform).launches for platform in ("linux", "macos"))
    assert (forked.verdict, forked.start_method, forked.sends) == ("sound", "fork", ("work", "[1]"))
    assert (spawned.verdict, spawned.rules) == ("faulty", ("worker-in-main",))
    assert spawned.start_method_reason == "the default on macOS"


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (MP + "def go(job):\n    mp.Process(target=job).start()", "`go` (line 2) gets `job`"),
        (WORK + "def go(rows):\n    mp.Pool().map(work, rows)", "`go` (line 4) gets `rows`"),
        (WORK + "def go():\n    mp.get_context(input()).Pool().map(work, [])", "start method is not known"),
        (MP + "import emcee\ndef go():\n    emcee.PTSampler(pool=mp.Pool())", "no task"),
        (["import datasets\ndatasets.load_dataset('x', num_proc=2)"], None),
        (MP + "def test():\n    with pytest.raises(OSError):\n        mp.Pool().map(lambda x: x, [])", "expects"),
        (["def f(:", MP + "mp.Pool().map(abs, [1])"], "cell 1 could not be parsed"),
        ([WORK, POOL + "  # spawnfix: ignore"], "is ignored"),
        ("import marimo\n" + MP + "app = marimo.App()\n@app.cell\ndef _():\n    mp.Pool()", "marimo"),
    ],
)
def test_what_was_not_understood_is_not_called_sound(code, words):
    found = report(code, "macos" if words else "windows")
    assert found.findings == ()
    assert [launch.verdict for launch in found.launches] == ["not judged"]
    assert (words or "datasets") in found.launches[0].reason


def test_a_launch_in_a_neighbour_is_judged():
    lib = MP + "def go():\n    mp.Pool()\ndef unused():\n    mp.Pool()"
    (launch,) = report("import lib\nlib.go()", modules={"lib": lib}).launches
    assert (launch.path.name, launch.line, launch.verdict) == ("lib.py", 3, "faulty")


def test_past_its_budget_an_entry_is_not_judged(monkeypatch):
    monkeypatch.setattr(entry, "_STEPS", 60)
    monkeypatch.setattr(entry, "_STEPS_PER_STATEMENT", 0)
    chain = "def f0(): pass\n" + "".join(f"def f{i + 1}(): f{i}()\n" for i in range(100))
    found = report([MP + chain, "mp.Process(target=f100).start()"])
    assert [(launch.verdict, launch.reason) for launch in found.launches] == [
        ("not judged", "the analysis of this file ran out of steps")
    ]
    assert found.internal_errors == ()


def test_a_value_that_holds_too_much_costs_no_finding_about_what_is_near(monkeypatch):
    monkeypatch.setattr(entry, "_STEPS", 3_000)
    monkeypatch.setattr(entry, "_STEPS_PER_STATEMENT", 0)
    chain = "v0 = []\n" + "".join(f"v{i + 1} = [v{i}]\n" for i in range(2_000))
    main = "if __name__ == '__main__':\n    mp.Process(target=print, args=(v2000, lambda: 1)).start()"
    (finding,) = report(MP + chain + main).findings
    assert (finding.rule, finding.fix) == ("unpicklable-worker", "unsafe")


def crash(*_):
    raise ValueError("on purpose")


def test_a_rule_that_crashes_costs_no_other_its_fix(monkeypatch):
    monkeypatch.setattr(launch_arguments, "RULE", replace(launch_arguments.RULE, check=crash))
    outcome = engine.fix(document_of([WORK, POOL]), settings_of("macos"), Folder({}))
    assert outcome.found.internal_errors == ("the rule launch-arguments failed (ValueError: on purpose)",)
    assert outcome.changes
    assert outcome.remaining.findings == ()
    assert [launch.verdict for launch in outcome.remaining.launches] == ["not judged"]


def test_a_fix_that_crashes_costs_no_other_its_fix(monkeypatch):
    def check(program):
        return [Problem(program.launches()[0].call, "A fault.", Fix("Crash", crash))]

    monkeypatch.setattr(fixed_port, "RULE", replace(fixed_port.RULE, check=check))
    outcome = engine.fix(document_of([WORK, POOL]), settings_of("macos"), Folder({}))
    assert outcome.internal_errors == ("the fix for fixed-port was dropped: ValueError: on purpose",)
    assert [finding.rule for finding in outcome.remaining.findings] == ["fixed-port"]


def test_calls_through_too_many_modules_are_not_judged():
    chain = {f"m{i}": f"import m{i + 1}\ndef f():\n    m{i + 1}.f()" for i in range(8)}
    code = MP + "import m0\ndef work():\n    m0.f()\nif __name__ == '__main__':\n    mp.Process(target=work).start()"
    (launch,) = report(code, modules=chain).launches
    assert "one of its limits" in launch.reason


def test_a_long_script_may_open_no_more_of_its_neighbours_than_a_short_one(monkeypatch):
    monkeypatch.setattr(entry, "_MOST_CHARACTERS", 1000)
    code = MP + "from lib import work\n" + "x = 1\n" * 500 + "mp.Process(target=work).start()"
    (launch,) = report(code, "linux", {"lib": "def work(): pass\n" + "y = 1\n" * 500}).launches
    assert launch.reason == "the analysis of this file ran out of steps"
