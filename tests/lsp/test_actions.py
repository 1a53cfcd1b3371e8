"""Quick fixes, ignore comments and fix-all."""

import sys
from pathlib import Path

import pytest

from spawnfix.documents.model import Cell
from spawnfix.lsp.edits import NoEditError, folded
from spawnfix.lsp.ignoring import with_ignore_comment
from spawnfix.support import helper_text
from tests.harness.programs import Ending, Machine, run_notebook
from tests.lsp.client import Editor, ServerError, path_of
from tests.lsp.samples import POOL, RANKS, TPU

IGNORE = "# spawnfix: ignore[r]"


def strategies(editor: Editor, uri: str) -> list[str]:
    return [action["data"]["strategy"] for action in editor.actions(uri, "quickfix") if action["data"]["do"] == "fix"]


@pytest.mark.parametrize(
    ("platform", "offered"),
    [("linux", ["auto", "fork", "torchrun", "by-value"]), ("windows", ["auto", "torchrun", "by-value"])],
)
def test_each_strategy_that_fits_is_offered(platform: str, offered: list[str], editor: Editor, tmp_path: Path) -> None:
    (tmp_path / "pyproject.toml").write_text(f'[tool.spawnfix]\nplatform = "{platform}"')
    launch = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), RANKS)[2]
    assert strategies(editor, launch) == offered
    actions = editor.actions(launch, "quickfix")
    assert [action for action in actions if action.get("isPreferred")] == actions[:1]
    assert not any("edit" in action for action in actions)


def test_a_module_move_is_one_edit_that_creates_the_file(editor: Editor, tmp_path: Path) -> None:
    cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), POOL)
    action = editor.request("codeAction/resolve", editor.action(cells[2], "Move"))
    module = (tmp_path / "square_workers.py").as_uri()
    assert action["edit"]["documentChanges"][0] == {"kind": "create", "uri": module}
    assert list(tmp_path.iterdir()) == []
    editor.apply(action)
    assert POOL[1] in editor.texts[module]
    assert "from square_workers import square" in editor.texts[cells[1]]
    assert editor.rules(cells[2]) == []


@pytest.mark.executed
@pytest.mark.parametrize(
    ("title", "magic"), [("Move", ""), ("[Ff]ork", ""), ("by value", ""), ("by value", "%%time\n")]
)
def test_the_result_of_a_quick_fix_runs(title: str, magic: str, editor: Editor, tmp_path: Path) -> None:
    cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), [*POOL[:2], magic + POOL[2]])
    editor.apply(editor.action(cells[2], title))
    assert editor.rules(cells[2]) == []
    for uri in editor.texts.keys() - set(cells):
        path_of(uri).write_text(editor.texts[uri])
    sources = [editor.texts[cell] for cell in cells]
    run = run_notebook(Machine(sys.executable, tmp_path), sources, check="assert squares == [0, 1, 4, 9]")
    assert run.ending is Ending.PASSED, str(run)


def test_an_untitled_notebook_gets_its_module_in_the_workspace(tmp_path: Path) -> None:
    with Editor(tmp_path, root=tmp_path) as editor:
        cells = editor.open_notebook("untitled:Untitled-1.ipynb?jupyter-notebook", POOL)
        editor.apply(editor.action(cells[2], "Move"))
        assert len(list(tmp_path.glob("*_workers.py"))) == 1
        assert editor.rules(cells[2]) == []


def test_without_a_folder_nothing_that_needs_a_file_is_offered(editor: Editor) -> None:
    cells = editor.open_notebook("untitled:a.ipynb", POOL)
    assert strategies(editor, cells[2]) == ["fork"]
    assert editor.actions(cells[0], "source.fixAll") == []


def test_fix_all_in_a_plain_editor_applies_what_needs_no_file(tmp_path: Path) -> None:
    parsing = "import argparse\nargs = argparse.ArgumentParser().parse_args()"
    with Editor(tmp_path, plain=True) as editor:
        cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), [parsing, *POOL])
        assert editor.rules(cells[0]) == ["argparse-in-kernel"]
        editor.apply(*editor.actions(cells[0], "source.fixAll"))
        assert [editor.rules(cell) for cell in cells] == [[], [], [], ["worker-in-main"]]


def test_a_byte_order_mark_is_counted_and_kept(editor: Editor, tmp_path: Path) -> None:
    code = "\ufeffimport torch_xla.distributed.xla_multiprocessing as xmp; f = lambda: xmp.spawn(print, nprocs=8)\n"
    uri = editor.open((tmp_path / "a.py").as_uri(), code.replace("=8", "=None"))
    editor.replace(uri, "None", "8")
    assert editor.rules(uri) == ["xla-nprocs"]
    editor.apply(editor.actions(uri, "quickfix")[0])
    assert editor.texts[uri] == code.replace("=8", "=None")


def test_a_malformed_request_is_answered_and_nothing_pops_up(editor: Editor) -> None:
    for body in (b"{", b"[]", b"\xff\xfe"):
        editor.send(body)
    editor.notify("textDocument/didOpen", {})
    with pytest.raises(ServerError, match="-32602"):
        editor.request("textDocument/codeAction", {})
    assert editor.actions("untitled:none") == []
    assert editor.shown == []


def test_a_plain_editor_gets_edits_at_once_and_none_that_creates_a_file(tmp_path: Path) -> None:
    with Editor(tmp_path, plain=True) as editor:
        cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), POOL)
        actions = editor.actions(cells[2], "quickfix")
        assert all(action["edit"].keys() == {"changes"} and "Move" not in action["title"] for action in actions)
        assert [action["title"] for action in actions] == ["Fork the children", "Ignore worker-in-main here"]
        editor.apply(editor.action(cells[2], "Fork"))
        assert editor.rules(cells[2]) == []


def test_a_plain_editor_can_send_by_value_once_the_helper_is_there(tmp_path: Path) -> None:
    (tmp_path / "spawnfix_support.py").write_text(helper_text())
    with Editor(tmp_path, plain=True) as editor:
        cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), POOL)
        editor.apply(editor.action(cells[2], "by value"))
        assert editor.rules(cells[2]) == []


def test_a_stale_quick_fix_is_refused_and_a_stale_fix_all_is_made_anew(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open((tmp_path / "a.py").as_uri(), TPU)
    quick, _, fix_all = editor.actions(uri)
    editor.replace(uri, "print(index)", "print(-index)")
    with pytest.raises(ServerError, match="-32801"):
        editor.apply(quick)
    editor.apply(fix_all)
    assert editor.texts[uri] == TPU.replace("=8", "=None").replace("print(", "print(-")


def test_a_file_that_appears_meanwhile_is_not_overwritten(editor: Editor, tmp_path: Path) -> None:
    cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), POOL)
    action = editor.action(cells[2], "Move")
    (tmp_path / "square_workers.py").write_text("mine = 1\n")
    editor.apply(action)
    assert (tmp_path / "square_workers.py").as_uri() not in editor.texts
    assert editor.rules(cells[2]) == []


def test_a_quick_fix_changes_one_finding_and_fix_all_the_rest(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open((tmp_path / "a.py").as_uri(), TPU + "    xmp.spawn(work, nprocs=8)\n" * 2)
    editor.apply(editor.actions(uri, "quickfix")[0])
    assert editor.rules(uri) == ["xla-nprocs"] * 2
    editor.apply(editor.action(uri, "Fix all"))
    assert editor.rules(uri) == []
    assert editor.actions(uri) == []


def test_only_one_cell_answers_for_the_whole_notebook(editor: Editor, tmp_path: Path) -> None:
    cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), [{"cell_type": "markdown", "source": "# A"}, *POOL])
    assert [len(editor.actions(cell, "source.fixAll")) for cell in cells] == [0, 1, 0, 0]
    assert [each["kind"] for each in editor.actions(cells[0], "notebook.source")] == ["notebook.source.fixAll.spawnfix"]


def test_ignoring_silences_the_finding(editor: Editor) -> None:
    launch = editor.open_notebook("untitled:a.ipynb", POOL)[2]
    editor.apply(editor.action(launch, "Ignore worker-in-main"))
    assert "# spawnfix: ignore[worker-in-main]" in editor.texts[launch]
    assert editor.rules(launch) == []


@pytest.mark.parametrize(
    ("source", "line", "expected"),
    [
        ("f(\n  '''a\nb''')", 2, f"{IGNORE}\nf(\n  '''a\nb''')"),
        ("if a:\n\tx = 1 + \\\n 2", 3, f"if a:\n\t{IGNORE}\n\tx = 1 + \\\n 2"),
        ("%%time\n%env A=1", 2, f"%%time\n{IGNORE}\n%env A=1"),
        ("# spawnfix: ignore[q]  # why\nf()", 2, "# spawnfix: ignore[q, r]  # why\nf()"),
        ("if a:\n  @wrap\n  def f(): pass", 2, f"if a:\n  @wrap\n  {IGNORE}\n  def f(): pass"),
        ("x = '''a\nb'''; f()", 2, None),
        ("%%bash\nls", 2, None),
    ],
)
def test_where_the_ignore_comment_goes(source: str, line: int, expected: str | None) -> None:
    assert with_ignore_comment(source, line, "r", ipython=True) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [("go()", "new = 1\n\n\ngo()"), ("%%time\ngo()", "%%time\nnew = 1\n\n\ngo()"), ("  go()", "  new = 1\n\n\n  go()")],
)
def test_a_new_cell_joins_the_next_code_cell(source: str, expected: str) -> None:
    cells = [Cell("new = 1\n"), Cell("text", is_python=False, origin=0), Cell(source, origin=1)]
    assert folded(cells) == ["text", expected]


@pytest.mark.parametrize(
    "cells", [[Cell("a")], [Cell("a"), Cell("%%bash\nls", origin=0)], [Cell("%%writefile a.py\n"), Cell("a", origin=0)]]
)
def test_a_cell_that_cannot_be_folded_is_refused(cells: list[Cell]) -> None:
    with pytest.raises(NoEditError, match="spawnfix --fix"):
        folded(cells)
