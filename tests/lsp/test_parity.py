"""For every golden input, the editor shows the command's findings, and its fix-all gives the command's code."""

import json
import re
import shlex
import tokenize
from pathlib import Path

import pytest

from tests.harness.cells import read_cells
from tests.harness.command import findings_of, read_tree, run_cleanly
from tests.harness.golden import GoldenCase, golden_cases
from tests.lsp.client import Editor, path_of


def settings_of(case: GoldenCase) -> str:
    """Its flags as a pyproject.toml, which is where an editor gets them."""
    table: dict[str, object] = {}
    for flag in re.split(r"(?:^| )--", shlex.join(case.flags))[1:]:
        key, *value = re.split("[ =]", flag, maxsplit=1)
        table[key] = shlex.split(value[0])[0] if value else True
    return "[tool.spawnfix]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())


def open_file(editor: Editor, path: Path) -> list[str]:
    if path.suffix != ".ipynb":
        return [editor.open(path.as_uri(), script_text(path))]
    stored = json.loads(path.read_bytes())
    cells = stored["cells"] if "cells" in stored else [c for sheet in stored["worksheets"] for c in sheet["cells"]]
    return editor.open_notebook(path.as_uri(), cells, stored["metadata"])


def script_text(path: Path) -> str:
    with tokenize.open(path) as file:
        return path.read_bytes().decode(file.encoding)


def code_of(sources: list[str]) -> list[str]:
    """The lines in order, wherever the cells end. A folded cell goes below a cell magic, so those come last."""
    lines = [line for source in sources for line in source.splitlines() if line.strip()]
    return sorted(lines, key=lambda line: line.startswith("%%"))


@pytest.mark.parametrize("case", golden_cases(), ids=lambda case: case.name)
def test_the_editor_agrees_with_the_command(case: GoldenCase, editor: Editor, tmp_path: Path) -> None:
    edited, fixed = (case.write(tmp_path / side) for side in ("editor", "command"))
    (tmp_path / "pyproject.toml").write_text(settings_of(case))
    arguments = [*case.flags, "--module-style", "file", "--", case.filename]
    findings = findings_of(fixed.parent, *arguments)
    run_cleanly(fixed.parent, "--fix", *arguments)

    uris = open_file(editor, edited)
    shown = [
        (cell, each["range"]["start"]["line"] + 1, each["code"], each["message"])
        for cell, uri in enumerate(uris, 1)
        for each in editor.diagnostics(uri)
        if "code" in each
    ]
    own = [each for each in findings if each["path"] == case.filename]
    # The editor shows a finding in another file at the document's own step towards it.
    elsewhere = [each for each in shown if each[3].startswith("At ")]
    assert sorted(each[2] for each in elsewhere) == sorted(each["rule"] for each in findings if each not in own)
    shown = [each for each in shown if each not in elsewhere]
    assert sorted(shown) == sorted((f["cell"] or 1, f["line"], f["rule"], f["message"]) for f in own)

    # As on saving: every cell is asked first, and then all the answers are applied.
    actions = [action for uri in uris for action in editor.actions(uri, "source.fixAll.spawnfix")]
    assert len(actions) <= 1
    for action in actions:
        editor.apply(action)

    ours = [editor.texts[uri] for uri in uris]
    if fixed.suffix != ".ipynb":
        assert ours == [script_text(fixed)]
    elif len(theirs := [cell.source for cell in read_cells(fixed.read_bytes())]) == len(ours):
        assert ours == theirs
    else:
        assert code_of(ours) == code_of(theirs)
    others = read_tree(edited.parent)
    for uri in editor.texts.keys() - set(uris):
        others[path_of(uri).relative_to(edited.parent).as_posix()] = editor.texts[uri].encode()
    assert others | {case.filename: b""} == read_tree(fixed.parent) | {case.filename: b""}
