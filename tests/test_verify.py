"""Each check on a fix rejects a deliberately bad rule: nothing is written, and an internal error is reported."""

import ast
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from spawnfix.codemods import start_method_twice
from spawnfix.codemods.rule import Fix, Problem
from spawnfix.documents import splicing
from spawnfix.documents.edits import Edit, NewCell, NewFile
from tests.harness.cells import Cell, build_notebook
from tests.harness.command import Result, pinned, read_tree, spawnfix, write_tree

# The bad rule stands in for start-method-twice, which runs only on code that holds the word in the comment.
WORKER = "def work(x):\n    return x * 2\n"
CODE = f"{WORKER}\nscale = 3  # set_start_method\nprint(work(scale))\nassert scale\n"
FILES = {
    "train.py": CODE.encode(),
    "train.ipynb": build_notebook([Cell("code", CODE)]),
    "latin.py": f"# coding: latin-1\n{CODE}".encode(),
    "undefined.py": f"{CODE}print(never_defined)\n".encode(),
    "uncompiled.ipynb": build_notebook([Cell("code", f"{CODE}return scale")]),
}
CURE = {"assert scale\n": ""}
MOVE = {WORKER: "from workers import work\n"}
both_kinds = pytest.mark.parametrize("name", ["train.py", "train.ipynb"])


@dataclass(frozen=True)
class Attempt:
    replacements: dict[str, str]
    module: str | None = None
    """This is the text of a new `workers.py`, to which the fix claims to have moved `work`."""
    new_cell: str | None = None


def install_rule(monkeypatch: pytest.MonkeyPatch, attempt: Attempt) -> None:
    """The rule reports every `assert`, and offers the attempt as its fix. Only this function knows how rules look."""

    def check(program):
        path, source = program.document.path, program.document.cells[0].source
        statements = program.index.statements

        def steps():
            for old, new in attempt.replacements.items():
                yield Edit(path, 0, source.index(old), source.index(old) + len(old), new)
            if attempt.module:
                yield NewFile(path.with_name("workers.py"), attempt.module)
            if attempt.new_cell:
                yield NewCell(path, 1, attempt.new_cell)

        for statement in statements:
            if isinstance(statement, ast.Assert):
                moved = (statements[0],) if attempt.module else ()
                yield Problem(statement, "It asserts.", Fix("Try it", steps, moved=moved))

    monkeypatch.setattr(start_method_twice, "RULE", replace(start_method_twice.RULE, check=check))


@pytest.fixture
def fix(tmp_path: Path, monkeypatch: pytest.MonkeyPatch):
    def run(name: str, attempt: Attempt) -> tuple[Result, bool]:
        """Returns what the command printed, and whether it changed anything in the folder."""
        install_rule(monkeypatch, attempt)
        write_tree(tmp_path, {name: FILES[name]})
        before = read_tree(tmp_path)
        result = spawnfix(tmp_path, name, *pinned(["--fix", "--select=start-method-twice"]))
        return result, read_tree(tmp_path) != before

    return run


def assert_rejected(outcome: tuple[Result, bool], reason: str) -> None:
    result, changed = outcome
    assert not changed
    assert "internal error" in result.stderr
    assert reason in result.stderr
    assert "It asserts." in result.stdout
    assert result.status == 2


@pytest.mark.parametrize(
    ("name", "attempt"),
    [
        ("train.py", Attempt(CURE)),
        ("train.py", Attempt(CURE | MOVE, module=WORKER)),
        ("train.ipynb", Attempt(CURE | MOVE, module=WORKER)),
        ("train.ipynb", Attempt(CURE, new_cell="print(scale)")),
        ("latin.py", Attempt({"assert scale": "print('é')"})),
    ],
)
def test_the_same_rule_with_a_sound_fix_is_accepted(fix, name: str, attempt: Attempt) -> None:
    result, changed = fix(name, attempt)
    assert result.status == 0, result.stderr
    assert changed


@pytest.mark.parametrize("name", ["undefined.py", "uncompiled.ipynb"])
def test_a_fault_that_was_there_before_does_not_count_against_the_fix(fix, name: str) -> None:
    result, changed = fix(name, Attempt(CURE))
    assert result.status == 0, result.stderr
    assert changed


@both_kinds
@pytest.mark.parametrize("code", ["print(scale", "return scale"], ids=["parser", "compiler"])
def test_code_that_does_not_compile_is_rejected(fix, name: str, code: str) -> None:
    assert_rejected(fix(name, Attempt({"assert scale": code})), "the result does not compile")


@both_kinds
def test_a_name_that_becomes_undefined_is_rejected(fix, name: str) -> None:
    assert_rejected(fix(name, Attempt(CURE | {"scale = 3": "size = 3"})), "`scale` would be undefined")


@both_kinds
@pytest.mark.parametrize(
    ("line", "reason"),
    [("print(", "the result does not compile"), ("print(missing)", "`missing` would be undefined")],
)
def test_a_new_module_is_checked_too(fix, name: str, line: str, reason: str) -> None:
    assert_rejected(fix(name, Attempt(CURE | MOVE, module=f"{WORKER}{line}\n")), reason)


def test_a_new_cell_is_checked_too(fix) -> None:
    assert_rejected(fix("train.ipynb", Attempt(CURE, new_cell="print(scale")), "the result does not compile")


def test_a_new_module_that_would_replace_a_file_is_rejected(fix, tmp_path: Path) -> None:
    (tmp_path / "workers.py").write_text("precious = 1\n")
    assert_rejected(fix("train.py", Attempt(CURE | MOVE, module=WORKER)), "it would overwrite workers.py")


@both_kinds
def test_a_fix_whose_edits_overlap_is_rejected(fix, name: str) -> None:
    assert_rejected(fix(name, Attempt(CURE | {"assert": "del"})), "overlap")


@both_kinds
def test_a_definition_that_changes_as_it_moves_is_rejected(fix, name: str) -> None:
    attempt = Attempt(CURE | MOVE, module=WORKER.replace("* 2", "* 20"))
    assert_rejected(fix(name, attempt), "a definition changed as it moved")


@both_kinds
def test_a_fix_that_leaves_its_finding_is_rejected(fix, name: str) -> None:
    assert_rejected(fix(name, Attempt({"scale = 3": "scale = 4"})), "the finding is still there")


def test_a_notebook_that_nbformat_faults_is_rejected(fix, monkeypatch: pytest.MonkeyPatch) -> None:
    """A rule gives only a new cell's text, and any text is valid, so the fault is put into the cell's id."""
    monkeypatch.setattr(splicing, "_new_id", lambda text, taken: "no spaces are allowed")
    assert_rejected(fix("train.ipynb", Attempt(CURE, new_cell="print(scale)")), "train.ipynb would not be valid")


def test_a_script_that_its_coding_cannot_hold_is_rejected(fix) -> None:
    assert_rejected(fix("latin.py", Attempt({"assert scale": "print('€')"})), "latin.py would not be valid")
