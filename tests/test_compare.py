"""`scripts/compare` is tried on a tiny repository, whose spawnfix prints what it is told to."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.frontend.samples import without_git_variables
from tests.harness.command import ROOT, read_tree, write_tree

STAND_IN = """\
import json, sys, time
from pathlib import Path

told = json.loads(Path(__file__).with_name("told.json").read_text())
with open("../runs.log", "a") as log:
    print(*sys.argv[1:], file=log)
time.sleep(told.get("sleep", 0))
if "--diff" in sys.argv:
    sys.stdout.write(told["diff"])
    sys.stderr.write(told["stderr"])
else:
    print(json.dumps(told["findings"]))
sys.exit(1)
"""
PORT = {"path": "a.ipynb", "cell": 2, "line": 3, "column": 1, "rule": "fixed-port", "message": "Fixed.", "fix": "safe"}
GUARD = PORT | {"path": "b.py", "cell": None, "rule": "missing-main-guard", "message": "Unguarded."}
DIFF = """\
--- /dev/null
+++ a.ipynb:cell 2 (new)
@@ -0,0 +1 @@
+import socket
--- a.ipynb:cell 2
+++ a.ipynb:cell 3
@@ -1 +1 @@
-port = 1
+port = pick()
--- b.py
+++ b.py
@@ -1 +1 @@
-launch()
+guarded()
"""
INTERNAL = "error: b.py: internal error, a bug in spawnfix: KeyError\n"


class Repository:
    def __init__(self, home: Path) -> None:
        self.root, self.code, self.home = home / "repository", home / "code", home
        write_tree(self.code, {"b.py": b"launch()\n"})
        write_tree(self.root / "src" / "spawnfix", {"__init__.py": b"", "__main__.py": STAND_IN.encode()})
        self.git("init")
        self.tell()
        self.commit()

    def git(self, *arguments: str) -> None:
        settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        command = ["git", *settings, *arguments]
        subprocess.run(command, cwd=self.root, env=without_git_variables(), check=True, capture_output=True)

    def commit(self) -> None:
        self.git("add", ".")
        self.git("commit", "--message", "Change spawnfix")

    def tell(self, **changes: object) -> None:
        told = {"findings": [PORT], "diff": DIFF, "stderr": "", **changes}
        (self.root / "src" / "spawnfix" / "told.json").write_text(json.dumps(told))

    def compare(self, old: str, new: str, *flags: str, timeout: int = 60) -> subprocess.CompletedProcess[str]:
        options = [f"--cache={self.home / 'cache'}", f"--python={sys.executable}", f"--timeout={timeout}"]
        command = [sys.executable, ROOT / "scripts" / "compare", *options, old, new, self.code, *flags]
        return subprocess.run(command, cwd=self.root, env=without_git_variables(), capture_output=True, text=True)

    def runs(self) -> list[str]:
        return (self.home / "runs.log").read_text().splitlines()


@pytest.fixture
def repository(tmp_path: Path) -> Repository:
    return Repository(tmp_path)


def test_a_new_summary_alone_is_no_difference(repository: Repository) -> None:
    repository.tell(stderr="Would fix it all.\n")
    done = repository.compare("HEAD", ".")
    assert done.stdout == "Nothing differs. Now: 1 findings, 2 files to fix, 0 internal errors.\n"
    assert done.returncode == 0


@pytest.mark.parametrize(
    ("change", "shown"),
    [
        ({"findings": [GUARD, PORT]}, "== Findings appeared\nb.py:3:1: missing-main-guard (fix: safe)\n    Unguarded."),
        ({"findings": [PORT, PORT]}, "== Findings appeared\na.ipynb:cell 2:3:1: fixed-port"),
        ({"findings": []}, "== Findings vanished\na.ipynb:cell 2:3:1: fixed-port"),
        ({"findings": [PORT | {"message": "Busy."}]}, "    - message: Fixed.\n    + message: Busy.\n"),
        ({"findings": [PORT | {"fix": None}]}, "    - fix: safe\n    + fix: none\n"),
        ({"diff": DIFF.replace("pick", "choose")}, "    old | +port = pick()\n    new | +port = choose()\n"),
        ({"diff": DIFF.replace("socket", "os")}, "== Diffs changed\na.ipynb (a diff of 9 lines, now 9)\n"),
        ({"diff": DIFF.partition("--- b.py")[0]}, "== Diffs changed\nb.py (a diff of 5 lines, now 0)\n"),
        ({"stderr": "a.ipynb:cell 3:1:1: fixed-port Fixed.\n"}, "a.ipynb: fixed-port: 0, now 1\n"),
        ({"stderr": "note: b.py:1: not checked\n"}, "== Notes appeared\nnote: b.py:1: not checked\n"),
        ({"stderr": INTERNAL}, f"== Errors appeared\n{INTERNAL}"),
    ],
)
def test_each_difference_is_shown_once(repository: Repository, change: dict[str, object], shown: str) -> None:
    repository.tell(**change)
    repository.commit()
    done = repository.compare("HEAD~", "HEAD")
    assert shown in done.stdout
    assert done.stdout.count("== ") == 1
    assert done.stdout.splitlines()[-1].startswith("1 ")
    assert done.returncode == 1


def test_an_old_internal_error_is_shown_but_is_no_difference(repository: Repository) -> None:
    repository.tell(stderr=INTERNAL)
    done = repository.compare(".", ".")
    assert f"== Internal errors in both\n{INTERNAL}" in done.stdout
    assert done.returncode == 0


def test_results_are_kept_until_the_source_the_folder_or_the_flags_change(repository: Repository) -> None:
    repository.compare("HEAD", ".")
    repository.compare("HEAD", ".")
    assert repository.runs() == [". --output-format=json", ". --diff"]

    repository.compare("HEAD", ".", "--platform", "macos")
    assert repository.runs()[2:] == [". --output-format=json --platform macos", ". --diff --platform macos"]

    (repository.code / "b.py").write_text("launch(2)\n")
    repository.compare("HEAD", ".")
    assert len(repository.runs()) == 6

    repository.tell(findings=[])
    assert repository.compare("HEAD", ".").returncode == 1
    assert len(repository.runs()) == 8


def test_the_folder_is_neither_imported_nor_written(repository: Repository) -> None:
    (repository.code / "json.py").write_text("raise RuntimeError\n")
    before = read_tree(repository.code)
    assert repository.compare("HEAD", ".").returncode == 0
    refused = repository.compare("HEAD", ".", "--fix")
    assert (refused.returncode, len(repository.runs())) == (2, 2)
    assert "--fix cannot be passed on" in refused.stderr
    assert read_tree(repository.code) == before


@pytest.mark.parametrize(
    ("main", "said"),
    [("import missing_module", "ModuleNotFoundError"), ("raise SystemExit(2)", "printed no JSON")],
)
def test_a_revision_that_cannot_run_is_an_error_each_time(repository: Repository, main: str, said: str) -> None:
    (repository.root / "src" / "spawnfix" / "__main__.py").write_text(main)
    for _ in range(2):
        done = repository.compare(".", ".")
        assert said in done.stderr
        assert done.returncode == 2


def test_an_unknown_commit_is_an_error(repository: Repository) -> None:
    done = repository.compare("nowhere", ".")
    assert done.stderr.startswith("error: nowhere: ")
    assert done.returncode == 2


def test_a_run_that_hangs_is_ended(repository: Repository) -> None:
    repository.tell(sleep=600)
    done = repository.compare(".", "HEAD", timeout=1)
    assert "still running after 1 seconds" in done.stderr
    assert done.returncode == 2
