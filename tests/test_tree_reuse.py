"""A check that takes over the trees of the one before reports what a fresh one does."""

from dataclasses import replace
from pathlib import Path

import pytest

from spawnfix import engine
from spawnfix.disk.files import DiskFiles
from spawnfix.documents import storage
from spawnfix.project.project import Trees
from spawnfix.settings import Platform, Settings
from tests.harness.golden import GoldenCase, golden_cases

NOTEBOOKS = [case for case in golden_cases() if case.input.suffix == ".cells"]


@pytest.mark.parametrize("case", NOTEBOOKS[::4], ids=lambda case: case.name)
def test_after_cells_are_moved_repeated_and_deleted(case: GoldenCase, tmp_path: Path) -> None:
    path = case.write(tmp_path)
    saved, settings = storage.read(path, path.read_bytes()), Settings(platform=Platform.MACOS)
    sources = [cell.source for cell in saved.cells]
    trees: Trees = {}
    for cells in (
        saved.cells,
        saved.cells,
        saved.cells[:-1],
        saved.cells,
        saved.cells[::-1],
        saved.cells * 2,
        saved.cells[1:],
        saved.cells,
    ):
        fresh = engine.check(replace(saved, cells=cells), settings, DiskFiles())
        earlier = dict(trees)
        assert engine.check(replace(saved, cells=cells), settings, DiskFiles(), trees) == fresh
        assert trees.keys() == {cell.source for cell in cells if cell.is_python}
    assert all(trees[text].parsed is old.parsed for text, old in earlier.items() if sources.count(text) == 1)
