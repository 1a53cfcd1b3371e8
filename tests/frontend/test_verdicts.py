"""How launches and crashed rules are counted and shown, given reports that are built by hand."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import spawnfix
from spawnfix import engine
from spawnfix.batch.distinct import distinct_launches
from spawnfix.findings import Finding, Launch, Report
from spawnfix.output import summary
from spawnfix.output.launches import render_launches
from spawnfix.output.machine import render_launches_json
from tests.frontend.samples import BROKEN, FIXED, lay_out

SOUND = Launch(Path("a.py"), None, 3, 5, 3, 20, "Pool", "fork", "the default on Linux", ("work", "rows"), "sound")
FAULTY = replace(SOUND, verdict="faulty", rules=("worker-in-main", "fixed-port"))
UNJUDGED = replace(SOUND, verdict="not judged", reason="`work` comes from `eval`")
FINDING = Finding(Path("a.py"), None, 3, 5, 3, 20, "fixed-port", "It fails.", None)


@pytest.fixture
def reported(monkeypatch):
    """Makes the engine give this report on a.py."""

    def use(**parts):
        lay_out({"a.py": FIXED})
        monkeypatch.setattr(engine, "check", lambda *_, **__: Report(**parts))

    return use


@pytest.mark.parametrize(
    ("launches", "words"),
    [
        ([], "no launch was seen."),
        ([SOUND], "1 launch is sound."),
        ([SOUND] * 2, "2 launches are sound."),
        ([UNJUDGED], "1 launch was not judged (see --launches)"),
        ([UNJUDGED] * 2, "2 launches were not judged (see --launches)"),
        ([UNJUDGED] + [SOUND] * 5, "5 launches are sound, 1 was not judged (see --launches)"),
        ([SOUND, FAULTY, FAULTY], "1 launch is sound, 2 are faulty."),
    ],
)
def test_the_summary_counts_launches(launches, words):
    assert summary.without_problems("12 files", launches, ()) == f"No problems found in 12 files: {words}"


def test_launches_are_counted_beside_findings_and_after_fixes():
    assert (
        summary.with_findings([FINDING], [FAULTY]) == "Found 1 problem in 1 file: 1 to fix by hand. 1 launch is faulty."
    )
    assert summary.after_fixes([FINDING], [SOUND, FAULTY], fixed=2, changed=1, written=True) == (
        "Fixed 2 problems, changing 1 file. 1 left: 1 to fix by hand. "
        "In the fixed code, 1 launch is sound, 1 is faulty."
    )
    assert summary.after_fixes([], [], fixed=1, changed=1, written=False) == "Would fix 1 problem, changing 1 file."


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [
        (SOUND, [UNJUDGED], UNJUDGED),
        (UNJUDGED, [SOUND], UNJUDGED),
        (SOUND, [SOUND, FAULTY], FAULTY),
        (FAULTY, [replace(FAULTY, rules=("xla-nprocs",))], FAULTY),
        (None, [SOUND, UNJUDGED], UNJUDGED),
        (None, [UNJUDGED, FAULTY], FAULTY),
    ],
)
def test_a_launch_that_several_documents_report_has_one_verdict(own, others, expected):
    reports = [(Path(f"user{number}.py"), Report(launches=(launch,))) for number, launch in enumerate(others)]
    if own:
        reports.append((Path("a.py"), Report(launches=(own,))))
    assert distinct_launches(reports) == distinct_launches(reversed(reports)) == (expected,)


def test_a_launch_is_known_by_its_real_file_and_its_place():
    lay_out({"a.py": "", "sub/user.py": ""})
    seen_from_below = replace(SOUND, path=Path("sub/../a.py"))
    earlier = replace(SOUND, line=1, end_line=1)
    reports = [
        (Path("sub/user.py"), Report(launches=(seen_from_below,))),
        (Path("a.py"), Report(launches=(SOUND, earlier))),
    ]
    assert distinct_launches(reports) == (earlier, SOUND)


def test_a_launch_is_one_line_or_a_paragraph():
    rest = "Start method: fork (the default on Linux). Sends `work`, `rows`."
    assert render_launches([SOUND, FAULTY, UNJUDGED]).splitlines() == [
        f"a.py:3:5: Pool: Sound. {rest}",
        f"a.py:3:5: Pool: Faulty: worker-in-main, fixed-port. {rest}",
        f"a.py:3:5: Pool: Not judged: `work` comes from `eval`. {rest}",
    ]
    long = replace(SOUND, cell=2, sends=("f(\n    1,\n)", "x" * 99))
    assert render_launches([long], width=100).splitlines() == [
        "a.py:cell 2:3:5: Pool",
        "    Sound.",
        "    Start method: fork (the default on Linux).",
        f"    Sends `f( 1, )`, `{'x' * 57}...`.",
        "",
    ]


def test_control_characters_in_a_launch_stay_text():
    nasty = "a\x1b[2J\x9b\r\u202e\udcff\n::error::b"
    launch = Launch(Path(nasty), None, 1, 1, 1, 2, nasty, "fork", nasty, (nasty,), "not judged", nasty)
    for text in (render_launches([launch]), render_launches([launch], width=30), render_launches_json([launch])):
        assert text.replace("\n", "").isprintable()
        assert "\n::" not in text


def test_a_launch_that_was_not_judged_is_no_finding(cli, reported):
    reported(launches=(UNJUDGED,))
    ran = cli()
    assert (ran.status, ran.out) == (0, "")
    assert ran.err == "No problems found in 1 file: 1 launch was not judged (see --launches)\n"
    assert cli("--output-format", "json").out == "[]\n"
    assert spawnfix.check("a.py").launches == (UNJUDGED,)


def test_launches_take_the_place_of_the_findings(cli, reported):
    reported(findings=(FINDING,), launches=(FAULTY,))
    ran = cli("--launches")
    assert (ran.status, ran.out, ran.err) == (1, render_launches([FAULTY]), cli().err)
    assert json.loads(cli("--launches", "--output-format", "json").out) == [
        {
            "path": "a.py",
            "cell": None,
            "line": 3,
            "column": 5,
            "end_line": 3,
            "end_column": 20,
            "launcher": "Pool",
            "start_method": "fork",
            "start_method_reason": "the default on Linux",
            "sends": ["work", "rows"],
            "verdict": "faulty",
            "reason": None,
            "rules": ["worker-in-main", "fixed-port"],
        }
    ]


def test_a_crashed_rule_costs_no_finding(cli, reported):
    reported(findings=(FINDING,), internal_errors=("xla-nprocs crashed",))
    error = "a.py: internal error, a bug in spawnfix: xla-nprocs crashed"
    ran = cli()
    assert (ran.status, ran.out) == (2, "a.py:3:5: fixed-port It fails.\n")
    assert ran.err.startswith(f"error: {error}\nFound 1 problem")
    result = spawnfix.check("a.py")
    assert (result.findings, result.errors) == ((FINDING,), (error,))


def test_a_crashed_rule_is_never_taken_for_a_clean_file(cli, reported):
    reported(internal_errors=("xla-nprocs crashed",))
    ran = cli()
    assert ran.status == 2
    assert "No problems" not in ran.err
    with pytest.raises(spawnfix.SpawnfixError, match="xla-nprocs crashed"):
        spawnfix.check("a.py")


def test_a_crashed_rule_costs_no_fix_and_is_named_once(cli, monkeypatch):
    real_fix, errors = engine.fix, ("fixed-port crashed",)

    def fix(*arguments, **keywords):
        outcome = real_fix(*arguments, **keywords)
        found, remaining = (replace(report, internal_errors=errors) for report in (outcome.found, outcome.remaining))
        return replace(outcome, found=found, remaining=remaining)

    monkeypatch.setattr(engine, "fix", fix)
    lay_out({"a.py": BROKEN})
    ran = cli("--fix")
    assert (ran.status, ran.err.count("fixed-port crashed"), Path("a.py").read_text()) == (2, 1, FIXED)
