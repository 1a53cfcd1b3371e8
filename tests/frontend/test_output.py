import os
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from spawnfix.documents.model import Cell, Document
from spawnfix.findings import Change, Finding
from spawnfix.output import summary
from spawnfix.output.diff import render_diff
from spawnfix.output.machine import render_github, render_json
from spawnfix.output.patch import render_patch
from spawnfix.output.text import render_findings, render_statistics
from tests.frontend.samples import lay_out, snapshot, without_git_variables

FINDING = Finding(Path("a.ipynb"), 3, 2, 5, 2, 9, "some-rule", "It fails. Mend it.", "safe")


def test_text_is_one_line_or_a_paragraph():
    assert render_findings([FINDING]) == "a.ipynb:cell 3:2:5: some-rule It fails. Mend it. [fixable]\n"
    assert render_findings([FINDING], width=80) == "a.ipynb:cell 3:2:5: some-rule [fixable]\n    It fails. Mend it.\n\n"


def test_summary_and_statistics_count_each_kind():
    left = [FINDING, FINDING, replace(FINDING, fix="unsafe"), replace(FINDING, fix=None, rule="other")]
    assert summary.with_findings(left, []) == (
        "Found 4 problems in 1 file: 2 fixable with --fix, 1 fixable with --fix --unsafe-fixes, 1 to fix by hand."
    )
    assert [line.split() for line in render_statistics(left, Counter(other=5)).splitlines()] == [
        ["rule", "fixed", "fixable", "unsafe", "blocked"],
        ["other", "5", "0", "0", "1"],
        ["some-rule", "0", "2", "1", "0"],
        ["total", "5", "2", "1", "1"],
    ]


def test_a_notebook_diff_goes_by_cell():
    before = Document(Path("a.ipynb"), (Cell("same", origin=0), Cell("x\nold", origin=1)), True)
    after = replace(before, cells=(Cell("added"), before.cells[0], Cell("x\nold\nmore", origin=1)))
    assert render_diff([Change(before, after)]).splitlines() == [
        *("--- /dev/null", "+++ a.ipynb:cell 1 (new)", "@@ -0,0 +1 @@", "+added"),
        *("--- a.ipynb:cell 2", "+++ a.ipynb:cell 3", "@@ -1,2 +1,3 @@", " x", " old", "+more"),
    ]


def test_control_characters_stay_text():
    nasty = "a\x1b[2J\x9b\r\u202e\udcff\n::error::b"
    finding = replace(FINDING, path=Path(nasty), message=nasty)
    new_file = Change(None, Document(Path(nasty), (Cell(nasty),), False))
    github = render_github([finding], lambda _: (1, 1))
    for text in (render_findings([finding]), render_json([finding]), github, render_diff([new_file])):
        assert text.replace("\n", "").isprintable()
        assert "\n::" not in text


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("name", ["a.py", "d/with space.py", 'q"\\\t\n.py', "übung.py", "-x 2020-01-01.py"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (None, b"new\n"),
        (b"a\r\nb\r\n", b"a\r\nc\r\n"),
        (b"a\rb\r", b"a\rc\r"),
        (b"\xef\xbb\xbf{one line}", b"\xef\xbb\xbf{another}"),
        (b"\xe9\x0c\x85\n-- a\nend", b"\xe9\x0c\x85\n++ a\nend\n"),
    ],
)
def test_git_applies_the_patch_in_a_subfolder(name, before, after):
    environment = without_git_variables() | {"GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(["git", "init", "-q"], check=True, env=environment)
    os.mkdir("sub")
    lay_out({} if before is None else {name: before}, "sub")
    subprocess.run(["git", "apply"], input=render_patch(name, before, after), cwd="sub", check=True, env=environment)
    assert snapshot("sub") == {name: after}
