"""How the helper and the worker modules come to a folder, and what `--fix` says about them."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from spawnfix.support import FILE, helper_text
from tests.harness.cells import Cell, build_notebook, read_cells
from tests.harness.command import findings_of, pinned, read_tree, run_cleanly, write_tree

HELPER = helper_text().encode()
OUTDATED = b"SPAWNFIX_SUPPORT_VERSION = 0\n\ndef inherit(*names):\n    pass\n"
MACOS = pinned(["--platform", "macos"])
BY_VALUE = [*MACOS, "--strategy", "by-value"]
NEEDS_CLOUDPICKLE = f"{FILE} needs cloudpickle to send this code: pip install cloudpickle"
SCRIPT = b"""\
import multiprocessing as mp

def look_up(key):
    return table[key]

if __name__ == "__main__":
    table = dict(enumerate(input()))
    mp.Pool().map(look_up, [0])
"""


def notebook(worker: str = "double", metadata: dict[str, object] | None = None) -> bytes:
    sources = ["import multiprocessing as mp", f"def {worker}(x):\n    return 2 * x"]
    sources.append(f"mp.get_context('spawn').Pool().map({worker}, [1])")
    return build_notebook([Cell("code", source) for source in sources], metadata or {})


def fix(folder: Path, *arguments: str) -> str:
    """Fixes all that there is, and returns the notes."""
    result = run_cleanly(folder, "--fix", *arguments)
    assert result.status == 0, result.stdout
    return result.stderr


def helper_cells(data: bytes) -> list[str]:
    return [cell.source for cell in read_cells(data) if cell.source.startswith(f"%%writefile {FILE}\n")]


def assert_one_folded_helper(data: bytes) -> None:
    assert helper_cells(data) == [f"%%writefile {FILE}\n{helper_text().rstrip()}"]
    assert data.count(b'"source_hidden": true') == 1


def test_two_notebooks_share_one_copy(tmp_path: Path) -> None:
    write_tree(tmp_path, {"a.ipynb": notebook(), "b.ipynb": notebook()})
    notes = fix(tmp_path, *BY_VALUE, ".")
    tree = read_tree(tmp_path)
    assert tree.keys() == {"a.ipynb", "b.ipynb", FILE}
    assert tree[FILE] == HELPER
    assert notes.count(f"created {FILE}") == 1
    for name in ("a.ipynb", "b.ipynb"):
        assert b"from spawnfix_support import inherit" in tree[name]
        assert f"note: {name}: {NEEDS_CLOUDPICKLE}" in notes
    assert findings_of(tmp_path, *MACOS, ".") == []


def test_on_colab_it_is_a_folded_cell_and_cloudpickle_is_there(tmp_path: Path) -> None:
    write_tree(tmp_path, {"a.ipynb": notebook(metadata={"colab": {}})})
    notes = fix(tmp_path, *pinned(["--strategy", "by-value"]), "a.ipynb")
    tree = read_tree(tmp_path)
    assert tree.keys() == {"a.ipynb"}
    assert_one_folded_helper(tree["a.ipynb"])
    assert "cloudpickle" not in notes


def test_from_stdin_it_is_a_folded_cell(tmp_path: Path) -> None:
    command = [sys.executable, "-m", "spawnfix", "--fix", *BY_VALUE, "--stdin-filename", "a.ipynb", "-"]
    result = subprocess.run(command, input=notebook(), cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert_one_folded_helper(result.stdout)
    assert read_tree(tmp_path) == {}


@pytest.mark.parametrize(("name", "program"), [("a.ipynb", notebook()), ("a.py", SCRIPT)], ids=["notebook", "script"])
def test_a_missing_copy_is_reported_and_put_back(name: str, program: bytes, tmp_path: Path) -> None:
    write_tree(tmp_path, {name: program})
    fix(tmp_path, *BY_VALUE, name)
    fixed = read_tree(tmp_path)
    (tmp_path / FILE).unlink()
    (finding,) = findings_of(tmp_path, *MACOS, name)
    assert FILE in finding["message"]
    fix(tmp_path, *MACOS, name)
    assert read_tree(tmp_path) == fixed


def test_an_outdated_copy_is_replaced(tmp_path: Path) -> None:
    write_tree(tmp_path, {"a.ipynb": notebook(), FILE: OUTDATED})
    fix(tmp_path, *BY_VALUE, "a.ipynb")
    assert read_tree(tmp_path)[FILE] == HELPER


def test_an_outdated_cell_is_replaced(tmp_path: Path) -> None:
    cells = [Cell("code", f"%%writefile {FILE}\n{OUTDATED.decode()}"), *read_cells(notebook())]
    write_tree(tmp_path, {"a.ipynb": build_notebook(cells, {})})
    fix(tmp_path, *BY_VALUE, "a.ipynb")
    tree = read_tree(tmp_path)
    assert tree.keys() == {"a.ipynb"}
    assert helper_cells(tree["a.ipynb"]) == [f"%%writefile {FILE}\n{helper_text().rstrip()}"]


def test_a_newer_copy_is_kept(tmp_path: Path) -> None:
    newer = re.sub(rb"(?m)^(SPAWNFIX_SUPPORT_VERSION = )\d+", rb"\g<1>999", HELPER)
    assert newer != HELPER
    write_tree(tmp_path, {"a.ipynb": notebook(), FILE: newer})
    fix(tmp_path, *BY_VALUE, "a.ipynb")
    assert read_tree(tmp_path)[FILE] == newer


@pytest.mark.parametrize(("name", "program"), [("a.ipynb", notebook()), ("a.py", SCRIPT)], ids=["notebook", "script"])
def test_a_foreign_file_of_that_name_blocks_the_fix(name: str, program: bytes, tmp_path: Path) -> None:
    before = {name: program, FILE: b"PHONE = '555'\n"}
    write_tree(tmp_path, before)
    result = run_cleanly(tmp_path, "--fix", *BY_VALUE, name)
    assert result.status == 1
    assert "is not spawnfix's helper" in " ".join(result.stdout.split())
    assert read_tree(tmp_path) == before


def test_plain_values_need_no_cloudpickle(tmp_path: Path) -> None:
    write_tree(tmp_path, {"a.py": SCRIPT})
    notes = fix(tmp_path, *BY_VALUE, "a.py")
    assert f"created {FILE}" in notes
    assert "cloudpickle" not in notes


def test_a_diff_creates_nothing_and_does_not_say_so(tmp_path: Path) -> None:
    write_tree(tmp_path, {"a.ipynb": notebook()})
    result = run_cleanly(tmp_path, "--diff", *BY_VALUE, "a.ipynb")
    assert FILE in result.stdout
    assert "created" not in result.stderr
    assert read_tree(tmp_path).keys() == {"a.ipynb"}


@pytest.mark.parametrize(
    ("workers", "modules"),
    [
        ({"a": "double", "b": "triple"}, {"a": "double_workers", "b": "triple_workers"}),
        ({"a": "double", "b": "double"}, {"a": "a_double_workers", "b": "b_double_workers"}),
        ({"a": "work", "2 b": "work"}, {"a": "a_workers", "2 b": "nb_2_b_workers"}),
        ({"a b": "work", "a-b": "work"}, {"a b": "a_b_workers", "a-b": "a_b_workers_v2"}),
        ({"a": "double", "double": "work"}, {"a": "a_double_workers", "double": "double_workers"}),
    ],
)
def test_no_two_notebooks_write_the_same_module(
    workers: dict[str, str], modules: dict[str, str], tmp_path: Path
) -> None:
    write_tree(tmp_path, {f"{stem}.ipynb": notebook(worker) for stem, worker in workers.items()})
    assert "cloudpickle" not in fix(tmp_path, *MACOS, ".")
    written = {}
    for name, data in read_tree(tmp_path).items():
        (written[Path(name).stem],) = re.findall(r"%%writefile (\w+)\.py", data.decode())
    assert written == modules
