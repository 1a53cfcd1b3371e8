"""The README's example is real, and the manual's links lead somewhere."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness.cells import read_cells
from tests.harness.command import ROOT, run_cleanly
from tests.harness.programs import Ending, Machine, run_notebook

EXAMPLE = ROOT / "examples" / "hello.ipynb"
PAGES = [ROOT / "README.md", ROOT / "editors" / "vscode" / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def cells_in_readme() -> list[str]:
    """The Python blocks above the first section: the cell as written, and then the fixed cells."""
    opening = (ROOT / "README.md").read_text("utf-8").partition("\n## ")[0]
    return re.findall(r"(?s)```python\n(.*?)\n```", opening)


def sources(notebook: Path) -> list[str]:
    return [cell.source.removesuffix("\n") for cell in read_cells(notebook.read_bytes())]


@pytest.mark.parametrize("platform", ["linux", "macos", "windows"])
def test_readme_shows_what_the_fix_writes(platform: str, tmp_path: Path) -> None:
    before, *after = cells_in_readme()
    assert sources(EXAMPLE) == [before]
    shutil.copy(EXAMPLE, tmp_path)
    assert run_cleanly(tmp_path, EXAMPLE.name, "--fix", "--platform", platform).status == 0
    assert sources(tmp_path / EXAMPLE.name) == after


@pytest.mark.executed
def test_readme_example_fails_before_and_runs_after(tmp_path: Path) -> None:
    before, *after = cells_in_readme()
    machine = Machine(sys.executable, tmp_path)

    failed = run_notebook(machine, [before], check="pass")
    assert failed.ending is Ending.FAILED
    assert re.search(r"process \d terminated with exit code 1", failed.shown)

    fixed = run_notebook(machine, after, check="pass")
    assert fixed.ending is Ending.PASSED, str(fixed)
    assert "hello from rank 0" in fixed.output
    assert "hello from rank 1" in fixed.output


def outside_code_blocks(page: Path) -> str:
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors(page: Path) -> set[str]:
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", outside_code_blocks(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page: Path, link: str) -> bool:
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_relative_links_lead_somewhere(page: Path) -> None:
    prose = re.sub(r"`[^`\n]*`", "", outside_code_blocks(page))
    links = [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]
    assert [link for link in links if not leads_somewhere(page, link)] == []
