"""`--error` and `--send` in the command and the API, and errors that a notebook has saved."""

from pathlib import Path

import pytest

import spawnfix
from tests.evidence.samples import BOOTSTRAP, CHILD, DEFINITION, LAUNCH, SCRIPT, parent
from tests.frontend.conftest import cli, folder  # noqa: F401
from tests.harness.cells import Cell, build_notebook

# ruff: noqa: F811


def notebook(*sources, error=None):
    errors = {str(len(sources)): error} if error else None
    Path("train.ipynb").write_bytes(build_notebook([Cell("code", source) for source in sources], errors=errors))


def rules(**options):
    return [finding.rule for finding in spawnfix.check(".", **{"platform": "linux", **options}).findings]


def test_the_error_comes_from_a_file_or_stdin(cli):
    Path("train.py").write_text(SCRIPT)
    Path("error.txt").write_bytes(BOOTSTRAP.encode("utf-16"))
    assert cli().status == 0
    for ran in (cli("--error", "error.txt"), cli("--error", "-", stdin=BOOTSTRAP.encode())):
        assert (ran.status, "note:" in ran.err) == (1, False)
        assert ran.out.startswith("train.py:6:7: missing-main-guard Each child of fanout.in_pool")


def test_the_api_takes_a_text_or_a_file():
    Path("train.py").write_text(SCRIPT)
    Path("error.txt").write_text(BOOTSTRAP)
    for error in (BOOTSTRAP, BOOTSTRAP.encode(), Path("error.txt"), "error.txt"):
        assert rules(error=error) == ["missing-main-guard"]
    assert rules(send=["square"]) == ["missing-main-guard"]
    for options in ({"error": 3}, {"error": Path("none.txt")}, {"send": 3}, {"send": ["cube"]}):
        with pytest.raises(spawnfix.SpawnfixError):
            rules(**options)


def test_a_cured_launch_is_not_called_sound():
    Path("train.py").write_text(SCRIPT)
    (launch,) = spawnfix.fix("train.py", error=BOOTSTRAP).launches
    assert (launch.launcher, launch.start_method, launch.verdict) == ("fanout.in_pool", "spawn", "not judged")


def test_children_that_print_at_once():
    Path("train.py").write_text(SCRIPT)
    lines = BOOTSTRAP.splitlines(keepends=True)
    assert rules(error="".join([*lines[:8], *lines[:11], *lines[8:], *lines[11:]])) == ["missing-main-guard"]


@pytest.mark.parametrize(
    ("error", "note"),
    [
        (BOOTSTRAP.replace("train.py", "other.py"), "fits nothing"),
        (BOOTSTRAP.replace("[1, 2]", "[3]"), "fits nothing"),
        (CHILD + parent(), "fits nothing"),
        ("Can't get attribute 'square' on <module '__mp_main__' from '/a/other.py'>", "fits nothing"),
        ("ZeroDivisionError: division by zero", "shows no failure"),
        ("", "shows no failure"),
        ("\0\xff\x1b[", "shows no failure"),
    ],
)
def test_a_text_that_fits_nothing_gets_a_note(cli, error, note):
    Path("train.py").write_text(SCRIPT)
    ran = cli("--fix", "--error", "-", stdin=error.encode())
    assert (ran.status, ran.out, Path("train.py").read_text()) == (0, "", SCRIPT)
    assert f"note: the error text {note}" in ran.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--error", "none.txt"], "cannot read the error from none.txt: No such file"),
        (["--error", "."], "cannot read the error from ."),
        (["-", "--error", "-"], "stdin cannot hold both"),
        (["--send", "a.b"], "--send: expected the name of a global, not 'a.b'"),
        (["--send", ""], "--send: expected the name of a global"),
        (["--send", "square,cube", "--fix"], "no global function, class or variable named 'cube'"),
        (["--explain", "fixed-port", "--send", "square"], "--explain and --send cannot be used together"),
    ],
)
def test_wrong_usage_writes_nothing(cli, arguments, message):
    Path("train.py").write_text(SCRIPT)
    ran = cli(*arguments)
    assert (ran.status, Path("train.py").read_text()) == (2, SCRIPT)
    assert message in ran.err


def test_a_name_that_no_library_reaches_gets_a_note(cli):
    notebook(DEFINITION, "import numpy\nnumpy.vectorize(square)\nfanout.version()")
    ran = cli("--send", "square")
    assert ran.status == 0 and "no call into an unknown library can reach it" in ran.err


def test_explain_says_what_to_do_next(cli):
    advice = cli("--explain", CHILD).out.partition("If that finds nothing")[2]
    assert all(flag in advice for flag in ("--error", "--send", "--platform"))


def test_only_the_programs_own_names_go_into_the_fix():
    notebook(DEFINITION, LAUNCH)
    error = CHILD + CHILD.replace("square", "stranger") + parent()
    changes = spawnfix.fix("train.ipynb", error=error, strategy="by-value").changes
    assert 'inherit("square")' in changes[-1].diff and "stranger" not in changes[-1].diff


def test_a_known_launch_keeps_its_own_finding_and_takes_the_errors_platform():
    Path("train.py").write_text("import multiprocessing as mp\npool = mp.Pool(2)\n")
    error = BOOTSTRAP.replace("print(fanout.in_pool(square, [1, 2]))", "pool = mp.Pool(2)")
    assert [launch.launcher for launch in spawnfix.check("train.py", error=error).launches] == ["Pool"]
    assert rules(error=error, platform="auto") == ["missing-main-guard"]
    assert "--platform" in spawnfix.check("train.py", error=error, platform="linux").notices[0]


def test_the_helper_is_not_offered_to_a_copy_of_multiprocessing():
    Path("train.py").write_text(SCRIPT.replace("x * x\n", "x * size\n\nsize = len(input())\n"))
    error = BOOTSTRAP.replace("Lib\\multiprocessing", "Lib\\site-packages\\multiprocess")
    fixed = spawnfix.fix("train.py", error=error)
    assert not fixed.changes and "without multiprocessing" in fixed.findings[-1].message


def test_a_saved_error_counts_in_a_folder_and_only_once():
    notebook(DEFINITION, LAUNCH, error=CHILD + parent())
    assert rules() == ["worker-in-main"]
    assert spawnfix.fix(".", write=True).changes
    assert (rules(), spawnfix.fix(".").changes) == ([], ())


@pytest.mark.parametrize("timed", [False, True])
def test_a_lost_child_counts_where_children_start_afresh(timed):
    if timed:
        notebook(DEFINITION, f"%%time\n{LAUNCH}", error=parent("File <timed exec>:1").replace(f"----> 1 {LAUNCH}", ""))
    else:
        notebook(DEFINITION, LAUNCH, error=parent())
    assert (rules(platform="windows"), rules(python_version="3.11")) == (["worker-in-main"], [])


@pytest.mark.parametrize(
    "sources",
    [
        ("import fanout\nfrom tools import square", LAUNCH),
        (DEFINITION, LAUNCH.replace("])", "], jobs=1)")),
        (DEFINITION, "import multiprocessing\nmultiprocessing.set_start_method('fork', force=True)", LAUNCH),
        (DEFINITION, "squares = [1, 4]"),
    ],
)
def test_a_saved_error_that_is_out_of_date_gives_no_finding(sources):
    notebook(*sources, error=CHILD + parent())
    assert rules() == []
