"""Executed cases: tests/executed/<rule>/<name>.case holds a broken program, its error, and a check."""

import contextlib
import functools
import os
import re
import socket
import subprocess
import sys
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from tests.harness.cells import KINDS, Cell, build_notebook, read_cells, split_sections
from tests.harness.command import ROOT, write_tree
from tests.harness.programs import Machine, Run, run_notebook, run_script

TITLES = "|".join([*KINDS, "script", "check", "file .+"])
RUN_IN_BASH = "import os, sys; os.execvp('bash', ['bash', sys.argv[1]])"


@dataclass(frozen=True)
class ExecutedCase:
    """Each field after `sections` is a key of the file's TOML header, described in docs/testing.md."""

    sections: list[tuple[str, str]]
    error: str | None = None
    hangs: float | None = None
    works: bool = False
    flags: Sequence[str] = ()
    filename: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    has: Sequence[str] = ()
    lacks: Sequence[str] = ()
    prints: Sequence[str] = ()
    never_prints: Sequence[str] = ()
    busy_port: int | None = None
    free_port: int | None = None
    default_start_method: str | None = None
    edit_and_rerun: Sequence[str] = ()
    run_with: Sequence[str] = ()
    env: dict[str, str] = field(default_factory=dict)
    seconds: float = 120
    needs: str | None = None

    def section(self, wanted: str) -> str:
        return "".join(body for title, body in self.sections if title == wanted)

    @property
    def target(self) -> str:
        return self.filename or ("train.py" if self.section("script") else "train.ipynb")

    def write(self, folder: Path) -> None:
        files = {title[5:]: body.encode() for title, body in self.sections if title.startswith("file ")}
        cells = [Cell(title, body.rstrip("\n")) for title, body in self.sections if title in KINDS]
        program = self.section("script").encode() or build_notebook(cells, self.metadata)
        write_tree(folder, {**files, self.target: program})

    def run(self, folder: Path, *, seconds: float | None = None, stop_at: str | None = None) -> Run:
        """Runs the program as it now stands in the folder, and then the check."""
        pythons = {"xla": xla_python, "cuda": cuda_python, "libraries": libraries_python}
        python = pythons[self.needs]() if self.needs else sys.executable
        machine = Machine(python, folder, seconds or self.seconds, stop_at, self.default_start_method, self.env)
        if self.target.endswith(".sh"):
            return run_script(machine, ["-c", RUN_IN_BASH, self.target], self.section("check"))
        if self.section("script"):
            return run_script(machine, [*self.run_with, self.target], self.section("check"))
        sources = [cell.source for cell in read_cells((folder / self.target).read_bytes()) if cell.kind == "code"]
        if self.edit_and_rerun:
            sources += [source.replace(*self.edit_and_rerun) for source in sources]
        return run_notebook(machine, sources, self.section("check"))


def executed_cases() -> list[Path]:
    return sorted((ROOT / "tests" / "executed").glob("*/*.case"))


def parse_case(text: str) -> ExecutedCase:
    header, sections = split_sections(text, TITLES)
    return ExecutedCase(sections, **tomllib.loads(header))


@contextlib.contextmanager
def open_case(path: Path) -> Iterator[ExecutedCase]:
    """The case with its ports replaced by unused ones. The busy one is listened on until the block ends."""
    text = path.read_text("utf-8")
    written = parse_case(text)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        with socket.create_server(("127.0.0.1", 0)) as free:
            ports = {written.busy_port: busy.getsockname()[1], written.free_port: free.getsockname()[1]}
        ports.pop(None, None)
        for old, new in ports.items():
            if not any(str(old) in body for _, body in written.sections):
                raise ValueError(f"{path}: the port {old} must stand in the program, so that it can be replaced")
            text = re.sub(rf"(?<!\d){old}(?!\d)", str(new), text)
        yield parse_case(text)


def xla_python() -> str:
    python = Path(os.environ.get("SPAWNFIX_XLA_PYTHON") or ROOT / ".venv-xla" / "bin" / "python")
    if not python.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no torch_xla at {python}: run scripts/test with micromamba installed, or set SPAWNFIX_XLA_PYTHON")
    return str(python.absolute())


def libraries_python() -> str:
    python = Path(os.environ.get("SPAWNFIX_LIBS_PYTHON") or ROOT / ".venv-libs" / "bin" / "python")
    if not python.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no libraries at {python}: run scripts/test, or set SPAWNFIX_LIBS_PYTHON")
    return str(python.absolute())


def cuda_python() -> str:
    if not _has_gpu():
        pytest.skip("torch finds no CUDA device")
    return sys.executable


@functools.cache
def _has_gpu() -> bool:
    """Asks in another process, since the question starts CUDA and some tests fork."""
    question = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-c", question], capture_output=True).returncode == 0
