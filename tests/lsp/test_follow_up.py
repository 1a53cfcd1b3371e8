"""A quick fix also makes the fixes that it calls for, and tells the user what the command would."""

from pathlib import Path

import pytest

from spawnfix.cures.helper import CLOUDPICKLE_NOTE
from tests.harness.command import ROOT, run_cleanly
from tests.harness.executed import parse_case
from tests.lsp.client import Editor, Json
from tests.lsp.samples import POOL

SHARED_TENSOR = """\
import torch
import torch.multiprocessing as mp


def add(total):
    total += 1


if __name__ == "__main__":
    process = mp.get_context("fork").Process(target=add, args=(torch.zeros(1),))
    process.start()
    process.join()
"""


def choose_platform(folder: Path, platform: str) -> None:
    (folder / "pyproject.toml").write_text(f'[tool.spawnfix]\nplatform = "{platform}"')


def notes_of(editor: Editor, action: Json) -> list[str]:
    """Carries out an action as an editor does: first the edit, then the command."""
    action = editor.request("codeAction/resolve", action)
    editor.apply(action)
    assert editor.shown == []
    editor.request("workspace/executeCommand", action["command"])
    notes = editor.shown.copy()
    editor.shown.clear()
    return notes


@pytest.mark.parametrize(
    ("name", "platform", "titles"),
    [
        ("vscode/cases/forked-neighbour", "windows", ["Spawn"]),
        ("executed/unsupported-fork/fork-on-windows", "windows", ["Spawn"]),
        ("executed/device-before-fork/spawn-after-cuda", "linux", ["Spawn"]),
        ("executed/unpicklable-worker/each-rank-trains-its-own-model", "linux", ["Define"]),
        ("executed/unpicklable-worker/thread-queue-and-event", "macos", ["JoinableQueue", "Queue", "Event"]),
    ],
)
def test_quick_fixes_end_where_the_command_does(
    name: str, platform: str, titles: list[str], editor: Editor, tmp_path: Path
) -> None:
    case = parse_case((ROOT / "tests" / f"{name}.case").read_text("utf-8"))
    choose_platform(tmp_path, platform)
    for side in ("editor", "command"):
        case.write(tmp_path / side)
    run_cleanly(tmp_path / "command", "--fix", case.target)
    uri = editor.open((tmp_path / "editor" / case.target).as_uri(), case.section("script"))
    for title in titles:
        editor.apply(editor.action(uri, title))
    assert editor.texts[uri] == (tmp_path / "command" / case.target).read_text("utf-8")


def test_a_switch_leaves_other_launches_alone(editor: Editor, tmp_path: Path) -> None:
    choose_platform(tmp_path, "windows")
    other = 'mp.get_context("spawn").Pool(1).map(lambda x: x, [1])'
    cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), [*POOL[:2], POOL[2].replace("spawn", "fork"), other])
    editor.apply(editor.action(cells[2], "Spawn"))
    assert [editor.rules(cell) for cell in cells] == [[], [], [], ["unpicklable-worker"]]
    assert editor.texts[cells[3]] == other


def test_a_blocked_follow_up_is_not_dropped_silently(editor: Editor, tmp_path: Path) -> None:
    choose_platform(tmp_path, "windows")
    (tmp_path / "spawnfix_support.py").write_text("mine = 1")
    uri = editor.open((tmp_path / "a.py").as_uri(), SHARED_TENSOR)
    [note] = notes_of(editor, editor.action(uri, "Spawn"))
    assert "was not fixed" in note
    assert "torch.zeros(1)" in note


@pytest.mark.parametrize("kind", ["quickfix", "notebook.source.fixAll"])
def test_the_notes_of_a_fix_are_shown_once_it_is_made(kind: str, editor: Editor, tmp_path: Path) -> None:
    (tmp_path / "pyproject.toml").write_text('[tool.spawnfix]\nstrategy = "by-value"')
    cells = editor.open_notebook((tmp_path / "a.ipynb").as_uri(), POOL)
    assert notes_of(editor, editor.actions(cells[2], kind)[0]) == [f"spawnfix: {CLOUDPICKLE_NOTE}"]
