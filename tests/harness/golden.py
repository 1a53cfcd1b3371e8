"""Golden cases: tests/golden/<rule>/<case>/ holds an input, and what spawnfix must make of it."""

import shutil
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from spawnfix.support import helper_text
from tests.harness.cells import build_notebook, format_cells, parse_cells, read_cells
from tests.harness.command import ROOT, Tree, pinned, read_tree, write_tree

GOLDEN = ROOT / "tests" / "golden"
INPUTS = ("input.py", "input.cells", "input.ipynb", "input.sh")
OPTIONS = {"flags", "filename", "metadata", "errors", "tags"}


@dataclass(frozen=True)
class GoldenCase:
    folder: Path

    @property
    def rule(self) -> str:
        return self.folder.parent.name

    @property
    def name(self) -> str:
        return f"{self.rule}/{self.folder.name}"

    @cached_property
    def input(self) -> Path:
        found = [self.folder / name for name in INPUTS if (self.folder / name).exists()]
        if len(found) != 1:
            raise ValueError(f"{self.name} needs exactly one of {', '.join(INPUTS)}")
        return found[0]

    @cached_property
    def options(self) -> dict[str, Any]:
        path = self.folder / "case.toml"
        options = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
        if unknown := options.keys() - OPTIONS:
            raise ValueError(f"{path}: unknown keys {sorted(unknown)}; the keys are {sorted(OPTIONS)}")
        return options

    @property
    def filename(self) -> str:
        suffix = ".ipynb" if self.input.suffix == ".cells" else self.input.suffix
        return self.options.get("filename", f"train{suffix}")

    @property
    def flags(self) -> list[str]:
        return pinned(self.options.get("flags", []))

    def write(self, folder: Path) -> Path:
        """Puts the input and its neighbours into a folder, and returns the input's path."""
        data = self.input.read_bytes()
        if self.input.suffix == ".cells":
            extras = {key: self.options.get(key) for key in ("metadata", "errors", "tags")}
            data = build_notebook(parse_cells(data.decode()), **extras)
        write_tree(folder, {**read_tree(self.folder / "files"), self.filename: data})
        return folder / self.filename

    def expected(self) -> Tree:
        stored = read_tree(self.folder)
        return {name: data for name, data in stored.items() if name.startswith(("expected", "findings.txt"))}

    @property
    def expects_changes(self) -> bool:
        return any(name.startswith("expected") for name in self.expected())

    def record(self, before: Tree, after: Tree, found: list[dict[str, Any]], left: list[dict[str, Any]]) -> Tree:
        """A run's result, in the form that `expected` returns."""
        changed = {name: data for name, data in after.items() if before.get(name) != data}
        report = format_findings(found)
        if changed and left:
            report += f"\nLeft after --fix:\n{format_findings(left)}"
        record = {"findings.txt": report.encode()} if report else {}
        for name, data in changed.items():
            if name != self.filename:
                record[f"expected-files/{name}"] = data
            elif self.input.suffix == ".cells":
                record["expected.cells"] = format_cells(read_cells(data)).encode()
            else:
                record[f"expected{self.input.suffix}"] = data
        return {name: _without_helper(data) for name, data in record.items()}

    def renew(self, record: Tree) -> None:
        for name in self.expected():
            (self.folder / name).unlink()
        shutil.rmtree(self.folder / "expected-files", ignore_errors=True)
        write_tree(self.folder, record)


def _without_helper(data: bytes) -> bytes:
    """One line stands for the helper's text, as a file or in a cell, so that no golden holds a copy of it."""
    return data.replace(helper_text().rstrip().encode(), b"# (the helper)")


def golden_cases() -> list[GoldenCase]:
    return [GoldenCase(folder) for folder in sorted(GOLDEN.glob("*/*")) if folder.is_dir()]


def format_findings(findings: Iterable[dict[str, Any]]) -> str:
    def entry(finding: dict[str, Any]) -> str:
        cell = "" if finding["cell"] is None else f":cell {finding['cell']}"
        safety = f"{finding['fix']} fix" if finding["fix"] else "no fix"
        place = f"{finding['path']}{cell}:{finding['line']}:{finding['column']}"
        return f"{place} {finding['rule']} ({safety})\n    {finding['message']}\n"

    return "".join(map(entry, findings))
