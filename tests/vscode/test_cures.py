"""Each cure is picked in code-server and saved. What is then on disk must run, and compute the right result."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from spawnfix.support import FILE, helper_text
from tests.harness.command import read_tree, write_tree
from tests.harness.executed import open_case
from tests.harness.programs import Ending

HELPER = helper_text().encode()
OLD_HELPER = {FILE: b"SPAWNFIX_SUPPORT_VERSION = 1\n\n\ndef inherit(*names):\n    pass\n"}
ON_SAVING = {
    "editor.codeActionsOnSave": {"source.fixAll.spawnfix": "explicit"},
    "notebook.codeActionsOnSave": {"notebook.source.fixAll.spawnfix": "explicit"},
}
WINDOWS = 'platform = "windows"'
BY_VALUE = 'strategy = "by-value"'
NOTE = "pip install cloudpickle"
NO_SAVING = {"files.refactoring.autoSave": False}


@dataclass(frozen=True)
class Cure:
    case: str
    """The broken program and its check, in the format of tests/executed."""
    rule: str
    title: str | None
    """The quick fix to pick. With None, saving fixes all."""
    writes: set[str] = field(default_factory=set)
    """These files are made or changed, besides the program."""
    options: str = ""
    """Lines for `[tool.spawnfix]`."""
    files: dict[str, bytes] = field(default_factory=dict)
    settings: dict[str, object] = field(default_factory=dict)
    note: str = ""
    """The user must be told this."""


CURES = {
    "notebook-move": Cure("squares", "worker-in-main", "Move", {"square_workers.py"}),
    "notebook-move-with-values": Cure("sales", "worker-in-main", "Move", {"total_workers.py"}),
    "notebook-fork": Cure("sales", "worker-in-main", "[Ff]ork"),
    "notebook-torchrun": Cure("ranks", "worker-in-main", "torchrun", {"reduce_workers.py"}),
    "notebook-by-value": Cure("sales", "worker-in-main", "by value", {FILE}, note=NOTE),
    "notebook-old-helper": Cure("sales", "worker-in-main", "by value", {FILE}, files=OLD_HELPER),
    "notebook-fix-all": Cure("two-faults", "worker-in-main", "Fix all", {"square_workers.py"}),
    "notebook-spawn": Cure("forked-cells", "unsupported-fork", "Spawn", {"train_workers.py"}, WINDOWS),
    "notebook-on-saving": Cure("sales", "worker-in-main", None, {"total_workers.py"}, settings=ON_SAVING),
    "notebook-on-saving-old-helper": Cure(
        "sales", "worker-in-main", None, {FILE}, BY_VALUE, OLD_HELPER, ON_SAVING, NOTE
    ),
    "script-guard": Cure("unguarded", "missing-main-guard", "guard"),
    "script-helper": Cure("units", "parent-only-global", "Give", {FILE}),
    "script-old-helper": Cure("units", "parent-only-global", "Give", {FILE}, files=OLD_HELPER, settings=NO_SAVING),
    "script-neighbour": Cure("neighbour", "unpicklable-worker", "Define", {"jobs.py"}),
    "script-port": Cure("../../executed/fixed-port/script-top-level", "fixed-port", "port"),
    "script-spawn": Cure("forked-neighbour", "unsupported-fork", "Spawn", {FILE}, WINDOWS),
    "script-on-saving": Cure("units", "parent-only-global", None, {FILE}, settings=ON_SAVING),
}


@pytest.mark.parametrize("cure", CURES.values(), ids=CURES)
def test_the_saved_files_run(cure: Cure, address: str, tmp_path: Path) -> None:
    from tests.vscode.window import new_window  # A plain `pytest` needs no Playwright.

    folder = tmp_path / "project"
    with open_case(Path(__file__).with_name("cases") / f"{cure.case}.case") as case:
        case.write(folder)
        pyproject = f"[tool.spawnfix]\n{cure.options}\n".encode()
        settings = json.dumps(cure.settings).encode()
        write_tree(folder, {"pyproject.toml": pyproject, ".vscode/settings.json": settings, **cure.files})
        before = read_tree(folder)
        write_tree(tmp_path / "original", before)
        broken = case.run(tmp_path / "original", stop_at=case.error)
        assert re.search(case.error, broken.output) if case.error else broken.ending is Ending.CHECK_FAILED, str(broken)

        with new_window(address, tmp_path / "window.png") as window:
            window.open(folder / case.target)
            if cure.title is None:
                window.go_to(cure.rule)
            else:
                window.quick_fix(cure.rule, cure.title)
            window.save()
            if cure.note:
                window.expect_message(cure.note)

        changed = {name: data for name, data in read_tree(folder).items() if before.get(name) != data}
        assert changed.keys() - {case.target} == cure.writes
        assert changed.get(FILE, HELPER) == HELPER
        run = case.run(folder, stop_at=case.error)
        assert run.ending is Ending.PASSED, str(run)
