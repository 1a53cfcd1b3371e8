"""The server follows what is typed, and marks the right characters."""

import random
from pathlib import Path

import pytest

from spawnfix.codemods.registry import RULES
from tests.harness.cells import Cell, build_notebook
from tests.lsp.client import Editor, ServerError, path_of
from tests.lsp.samples import POOL, TPU

DEFAULT_POOL = [*POOL[:2], "mp.Pool(2).map(square, range(4))"]


def test_a_diagnostic_follows_the_typing_and_links_to_its_rule(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open((tmp_path / "never saved #1 100%.py").as_uri(), TPU)
    [found] = editor.diagnostics(uri)
    assert (found["source"], found["code"]) == ("spawnfix", "xla-nprocs")
    assert path_of(found["codeDescription"]["href"]).read_text("utf-8") == RULES["xla-nprocs"].page
    editor.replace(uri, "8", "None")
    assert editor.wait_for(lambda message: message["params"]["version"] == 2)["params"]["diagnostics"] == []


def test_closing_clears_the_diagnostics(editor: Editor, tmp_path: Path) -> None:
    uris = [editor.open((tmp_path / "a.py").as_uri(), TPU), editor.open_notebook("untitled:b.ipynb", POOL)[2]]
    assert all(map(editor.diagnostics, uris))
    editor.close_all()
    while any(editor.published[uri] for uri in uris):
        editor.wait_for(bool)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_in_each_encoding(encoding: str, tmp_path: Path) -> None:
    with Editor(tmp_path, encoding=encoding) as editor:
        assert editor.capabilities["positionEncoding"] == encoding
        plain = editor.marked(editor.open((tmp_path / "plain.py").as_uri(), TPU))
        for number, line_break in enumerate(["\n", "\r\n", "\r"]):
            text = ("# \f \u2028 \x85 😀\n" + TPU.replace("xmp.spawn", '"é😀"; xmp.spawn').rstrip()).replace(
                "\n", line_break
            )
            uri = editor.open((tmp_path / f"{number}.py").as_uri(), text)
            editor.replace(uri, "é😀", "😀日本😀")
            assert editor.marked(uri) == plain
            expected = editor.texts[uri].replace("=8", "=None")
            editor.apply(editor.actions(uri, "source.fixAll")[0])
            assert editor.texts[uri] == expected


def test_random_edits_keep_the_text_in_step(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open((tmp_path / "a.py").as_uri(), TPU)
    dice, undo = random.Random(0), []
    for _ in range(200):
        start = dice.randint(0, len(editor.texts[uri]))
        end = min(start + dice.choice([0, 0, 1, 9]), len(editor.texts[uri]))
        text = dice.choice(["", "\n", "\f", "\u2028", "😀", "\ud83d ", "\0", "(", '"""', "%%", "\\", "é", "\t"])
        undo.append((start, start + len(text), editor.texts[uri][start:end]))
        editor.type(uri, start, end, text)
        editor.actions(uri)
    for step in reversed(undo):
        editor.type(uri, *step)
    editor.apply(editor.actions(uri, "source.fixAll")[0])
    assert editor.texts[uri] == TPU.replace("=8", "=None")


def test_a_half_typed_cell_gets_a_hint_and_the_others_are_checked(editor: Editor) -> None:
    cells = editor.open_notebook("untitled:a.ipynb", [*POOL, "x = 1\nprint(x"])
    assert editor.rules(cells[2]) == ["worker-in-main"]
    [hint] = editor.diagnostics(cells[3])
    assert (hint["severity"], hint["range"]["start"]["line"]) == (4, 1)
    assert editor.diagnostics(editor.open("untitled:no-processes", "print(")) == []


def test_cells_are_added_moved_and_deleted(editor: Editor) -> None:
    name = "untitled:a.ipynb"
    _, _, launch = editor.open_notebook(name, POOL)
    new = launch + "-new"
    editor.notebook_of[new] = name

    def splice(start: int, deleted: int, *cells: str, **more: object) -> None:
        array = {"start": start, "deleteCount": deleted, "cells": [{"kind": 2, "document": uri} for uri in cells]}
        editor.change_cells(name, structure={"array": array, **more})

    splice(2, 0, new, didOpen=[editor.item(new, "from math import sqrt as square")])
    assert editor.rules(launch) == []
    splice(2, 2, launch, new, didOpen=[editor.item(new, editor.texts[new])], didClose=[{"uri": new}])
    assert editor.rules(launch) == ["worker-in-main"]
    editor.replace(new, editor.texts[new], "pass")
    splice(2, 1, didClose=[{"uri": launch}])
    assert editor.rules(launch) == []
    splice(0, 3)
    assert editor.actions(name) == []


def test_a_cells_tag_and_language_count(editor: Editor) -> None:
    name = "untitled:a.ipynb"
    other = {"cell_type": "code", "source": POOL[2], "metadata": {"vscode": {"languageId": "sql"}}}
    cells = editor.open_notebook(name, [*POOL, other, {"cell_type": "markdown", "source": POOL[2]}])
    assert [editor.rules(cell) for cell in cells[2:]] == [["worker-in-main"], [], []]
    tagged = {"kind": 2, "document": cells[2], "metadata": {"custom": {"metadata": {"tags": ["spawnfix-ignore"]}}}}
    editor.change_cells(name, data=[tagged])
    assert editor.rules(cells[2]) == []


def test_a_saved_traceback_tells_the_platform(editor: Editor, tmp_path: Path) -> None:
    path = tmp_path / "a.ipynb"
    (tmp_path / "pyproject.toml").write_text('[tool.spawnfix]\npython-version = "3.11"')
    launch = editor.open_notebook(path.as_uri(), DEFAULT_POOL, {"colab": {}})[2]
    assert editor.rules(launch) == []
    error = "File /opt/homebrew/pool.py\nAttributeError: Can't get attribute 'square'"
    path.write_bytes(build_notebook([Cell("code", source) for source in DEFAULT_POOL], errors={"3": error}))
    editor.notify("notebookDocument/didSave", {"notebookDocument": {"uri": path.as_uri()}})
    assert "saved in cell 3" in editor.diagnostics(launch)[0]["message"]


def test_an_unsaved_neighbour_is_seen_and_edited(editor: Editor, tmp_path: Path) -> None:
    helper = "from tqdm import tqdm\n\n\ndef square(x):\n    return sum(tqdm([x] * x))\n"
    sources = [POOL[0], "from helper import square", POOL[2]]
    cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), sources)
    module = editor.open((tmp_path / "helper.py").as_uri(), helper)
    assert editor.rules(cells[2]) == []
    editor.replace(module, "from tqdm ", "from tqdm.notebook ")
    assert [rule for cell in cells for rule in editor.rules(cell)] == ["notebook-tqdm"]
    editor.apply(editor.actions(cells[0], "notebook.source.fixAll")[0])
    assert [rule for cell in cells for rule in editor.rules(cell)] == []
    assert editor.versions[module] > 2


def test_settings_are_read_again_and_a_wrong_one_is_told_once(editor: Editor, tmp_path: Path) -> None:
    uri = editor.open((tmp_path / "a.py").as_uri(), TPU)
    for line, rules in [
        ('ignore = ["xla-nprocs"]', []),
        ("", ["xla-nprocs"]),
        ('exclude = ["a.py"]', []),
        ("selct = []", []),
        ("selct = []", []),
        ("", ["xla-nprocs"]),
    ]:
        (tmp_path / "pyproject.toml").write_text(f"[tool.spawnfix]\n{line}")
        editor.notify("workspace/didChangeWatchedFiles", {"changes": []})
        assert editor.rules(uri) == rules
    assert "Did you mean 'select'?" in editor.shown.pop()


@pytest.mark.parametrize(
    "uri", ["untitled:Untitled-1", "file://", "file:///a%00b.py", "git:/a.py?%7B%7D", "file://[/a.py", "x:/.."]
)
def test_any_uri_is_checked(uri: str, editor: Editor) -> None:
    assert editor.rules(editor.open(uri, TPU)) == ["xla-nprocs"]


def test_no_input_stops_the_server(editor: Editor, tmp_path: Path) -> None:
    for number, text in enumerate(["", "\0", "(" * 5000, "x = " + "+1" * 30_000, "\ud800", "<<<<<<< HEAD\n"]):
        editor.actions(editor.open(f"untitled:{number}", TPU + text))
        editor.actions(editor.open_notebook(f"untitled:{number}.ipynb", [*POOL, text])[2])
    editor.change_cells("untitled:never-opened.ipynb", data=[])
    editor.change_cells("untitled:0.ipynb", structure={"array": {"start": 99, "deleteCount": 99}})
    editor.change_cells(
        "untitled:0.ipynb", structure={"array": {"start": 0, "deleteCount": 0, "cells": [{"kind": 2, "document": "x"}]}}
    )
    beyond = {"start": {"line": 99, "character": 99}, "end": {"line": 0, "character": 99}}
    for uri in ("untitled:0", "untitled:never-opened"):
        changes = [{"range": beyond, "text": ""}]
        editor.notify("textDocument/didChange", {"textDocument": {"uri": uri, "version": 9}, "contentChanges": changes})
    editor.notify("$/cancelRequest", {"id": 10**6})
    assert editor.actions("untitled:never-opened") == []
    for data in ({}, {"uri": "untitled:1", "do": "fix", "place": None}):
        with pytest.raises(ServerError, match="-32801"):
            editor.request("codeAction/resolve", {"title": "", "data": data})
    assert editor.shown == []

    for body in (b"{", b"[]", b"\xff", b'{"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": 1}'):
        editor.send(body)
    assert editor.rules(editor.open((tmp_path / "a.py").as_uri(), TPU)) == ["xla-nprocs"]
    editor.shown.clear()
