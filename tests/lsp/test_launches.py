"""A launch that was not judged gets a hint, and every launch shows its verdict under the pointer."""

import sys
from pathlib import Path

from tests.frontend.test_launches import GUARD, POOL, UNJUDGED, USER
from tests.lsp.client import Editor
from tests.lsp.samples import RANKS, TPU

HINT = 4
WITH_A_CRASHING_RULE = """\
from spawnfix.cli import main
from spawnfix.codemods.registry import RULES

object.__setattr__(RULES["launch-arguments"], "check", lambda program: 1 / 0)
main()
"""


def hovered(editor: Editor, uri: str, line: int, character: int) -> dict | None:
    place = {"textDocument": {"uri": uri}, "position": {"line": line, "character": character}}
    answer = editor.request("textDocument/hover", place)
    return answer and answer["contents"]


def test_only_a_launch_that_was_not_judged_gets_a_hint(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open((tmp_path / "a.py").as_uri(), UNJUDGED.replace("Pool(2)", "Pool(\n        2\n    )"))
    [hint] = editor.diagnostics(uri)
    assert hint["severity"] == HINT
    assert hint["message"].startswith("Not judged: ") and "start method" in hint["message"]
    assert editor.marked(uri) == ["mp.get_context(input()).Pool("]
    editor.replace(uri, "input()", "'spawn'")
    assert editor.diagnostics(uri) == []


def test_a_neighbours_launch_marks_nothing_here(editor: Editor, tmp_path: Path) -> None:
    (tmp_path / "helper.py").write_text(POOL)
    assert editor.diagnostics(editor.open((tmp_path / "a.py").as_uri(), USER)) == []


def test_hovering_shows_the_verdict_as_plain_text(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open((tmp_path / "a.py").as_uri(), POOL + GUARD)
    shown = hovered(editor, uri, 8, 12)
    assert shown["kind"] == "plaintext"
    assert "Sound.\nStart method: spawn (" in shown["value"]
    assert (hovered(editor, uri, 8, 5), hovered(editor, uri, 9, 12)) == (None, None)
    cells = editor.open_notebook("untitled:a.ipynb", RANKS)
    assert "Faulty: worker-in-main." in hovered(editor, cells[2], 0, 3)["value"]
    assert (hovered(editor, cells[0], 0, 3), hovered(editor, "untitled:closed.py", 0, 0)) == (None, None)


def test_a_crashed_rule_is_told_once_and_costs_no_other_finding(tmp_path: Path) -> None:
    with Editor(tmp_path, command=[sys.executable, "-c", WITH_A_CRASHING_RULE]) as editor:
        uri = editor.open((tmp_path / "a.py").as_uri(), TPU)
        assert editor.rules(uri) == ["xla-nprocs"]
        editor.replace(uri, "8", "4")
        assert editor.rules(uri) == ["xla-nprocs"]
        [message] = editor.shown
        assert "internal error" in message and "launch-arguments" in message
