"""Verdicts from real code to the command's output and the API's result."""

import json
from pathlib import Path

import pytest

import spawnfix
from spawnfix.findings import Notice, Report
from tests.frontend.samples import BROKEN, FIXED, WORKER_CELLS, lay_out, notebook

POOL = """\
import multiprocessing as mp


def work(number):
    return number


def run():
    with mp.get_context("spawn").Pool(2) as pool:
        return pool.map(work, range(4))
"""
GUARD = '\n\nif __name__ == "__main__":\n    run()\n'
UNJUDGED = POOL.replace('"spawn"', "input()") + GUARD
USER = "from helper import run\n" + GUARD


def listed(ran):
    return [(row["path"], row["line"], row["verdict"]) for row in json.loads(ran.out)]


def test_each_verdict_is_counted_and_listed(cli):
    lay_out({"a.py": POOL + GUARD, "b.py": UNJUDGED})
    ran = cli()
    assert (ran.status, ran.out) == (0, "")
    assert ran.err == "No problems found in 2 files: 1 launch is sound, 1 was not judged (see --launches)\n"
    lay_out({"c.ipynb": notebook(*WORKER_CELLS)})
    ran = cli("--launches")
    sound, unjudged, faulty = ran.out.splitlines()
    assert ran.status == 1
    assert sound.startswith("a.py:9:10: ") and "Sound. Start method: spawn (" in sound and "`work`" in sound
    assert unjudged.startswith("b.py:9:10: ") and "Not judged: " in unjudged
    assert faulty.startswith("c.ipynb:cell 3:1:1: ") and "Faulty: worker-in-main." in faulty
    assert [launch.verdict for launch in spawnfix.check(".").launches] == ["sound", "not judged", "faulty"]


def test_code_without_a_launch_says_so(cli):
    lay_out({"a.py": "print(1)\n"})
    assert cli().err == "No problems found in 1 file: no launch was seen.\n"
    assert (cli("--launches").out, cli("--launches", "--output-format", "json").out) == ("", "[]\n")


def test_fixes_are_followed_by_the_verdicts_of_the_fixed_code(cli):
    lay_out({"a.py": BROKEN})
    assert cli().err.endswith("1 launch is faulty.\n")
    assert cli("--diff").err == "Would fix 1 problem, changing 1 file. In the fixed code, 1 launch is sound.\n"
    assert [launch.verdict for launch in spawnfix.fix("a.py").launches] == ["sound"]
    piped = cli("-", "--fix", "--launches", stdin=BROKEN.encode())
    assert (piped.out, piped.err.count("Sound.")) == (FIXED, 1)
    ran = cli("--fix", "--launches", "--output-format", "json")
    assert (ran.status, listed(ran), Path("a.py").read_text()) == (0, [("a.py", 9, "sound")], FIXED)


@pytest.mark.parametrize(
    ("paths", "verdicts"),
    [
        (["."], ["sound"]),
        (["a.py", "z.py", "helper.py"], ["sound"]),
        (["a.py", "z.py"], ["sound"]),
        (["idle.py"], []),
    ],
)
def test_a_launch_in_a_neighbour_counts_once_and_only_if_it_is_checked_or_run(cli, paths, verdicts):
    lay_out({"a.py": USER, "helper.py": POOL + GUARD, "z.py": USER, "idle.py": "from helper import work\n"})
    ran = cli(*paths, "--launches", "--output-format", "json")
    assert listed(ran) == [("helper.py", 9, verdict) for verdict in verdicts]


def test_a_named_script_that_was_checked_in_part_is_no_error(cli, monkeypatch):
    lay_out({"a.py": FIXED})
    report = Report(notices=(Notice(Path("a.py"), None, 1, "the analysis ran out of steps"),))
    monkeypatch.setattr("spawnfix.engine.check", lambda *_, **__: report)
    ran = cli("a.py")
    assert ran.status == 0
    assert ran.err.startswith("note: a.py:1: not checked: the analysis ran out of steps\n")
    assert ran.err.endswith("No problems found in the checked parts of 1 file: no launch was seen.\n")
