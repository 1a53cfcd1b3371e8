"""However the input of a golden case is laid out, its fix is made, and gives the same program."""

import ast
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from spawnfix import engine
from spawnfix.documents.model import Cell, Document
from spawnfix.documents.syntax import parse
from spawnfix.editing.rows import Row, classify_rows
from spawnfix.settings import Platform, Settings
from tests.editing.sample import NoFiles
from tests.harness.cells import parse_cells
from tests.harness.golden import golden_cases

SETTINGS = Settings(unsafe_fixes=True, platform=Platform.MACOS, python_version=(3, 11))
LAYOUTS = {
    "form feed": lambda indent: "  \f" + indent,
    "lone backslash": lambda indent: indent + "\\\n",
    "tabs below spaces": lambda indent: indent if len(indent) <= 4 else "\t" * len(indent),
}
CASES = [case for case in golden_cases() if case.expects_changes and case.input.suffix in (".py", ".cells")]


def document_of(case):
    text = case.input.read_text("utf-8", "replace")
    if case.input.suffix == ".py":
        return Document(Path("a.py"), (Cell(text.removeprefix("\ufeff")),), is_notebook=False)
    cells = tuple(Cell(cell.source, cell.kind == "code") for cell in parse_cells(text))
    return Document(Path("a.ipynb"), cells, is_notebook=True)


def laid_out(cell, layout):
    """Returns the cell with other white space before each statement, if Python takes that."""
    parsed = parse(cell.source, ipython=True)
    if not cell.is_python or parsed.tree is None:
        return cell
    lines = []
    rows = zip(cell.source.split("\n"), parsed.python.split("\n"), classify_rows(parsed.python), strict=True)
    for line, python, row in rows:
        if row is Row.OPENING and line == python:
            line = re.sub(r"^[ \t]*(?=[^\s#])", lambda indent: layout(indent[0]), line)
        lines.append(line)
    source = "\n".join(lines)
    return cell if parse(source, ipython=True).error else replace(cell, source=source)


def fixed_program(document):
    outcome = engine.fix(document, SETTINGS, NoFiles())
    assert outcome.internal_errors == ()
    if outcome.changes:
        document = outcome.changes[-1].after
    trees = [parse(cell.source, ipython=True).tree for cell in document.cells if cell.is_python]
    # A docstring that moves loses its margin, whatever that is made of.
    return [re.sub(r"\n\s+", "\n ", ast.unparse(tree)) for tree in trees if tree]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_layout_does_not_change_the_fix(case):
    document = document_of(case)
    expected = fixed_program(document)
    for name, layout in LAYOUTS.items():
        cells = tuple(laid_out(cell, layout) for cell in document.cells)
        assert fixed_program(replace(document, cells=cells)) == expected, name


def test_no_report_loads_libcst(tmp_path):
    for number, case in enumerate(CASES):
        (tmp_path / str(number)).mkdir()
        case.write(tmp_path / str(number))
    script = """
import pathlib, sys, spawnfix
files = [*pathlib.Path().glob("*/*.py"), *pathlib.Path().glob("*/*.ipynb")]
print(sum(len(spawnfix.check(file).findings) for file in files), "libcst" in sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    findings, is_loaded = run.stdout.split()
    assert int(findings) > len(CASES) / 2
    assert is_loaded == "False"
