import os
from pathlib import Path

import pytest

from spawnfix.config import Configs
from spawnfix.disk.discovery import discover
from spawnfix.disk.patterns import Exclusions
from tests.frontend.samples import lay_out


def found(*names, exclude=()):
    paths = [Path(name) for name in names or ["."]]
    return [each.path.as_posix() for each in discover(paths, Exclusions(Configs(), exclude, paths)).inputs]


def touch(*names):
    lay_out(dict.fromkeys(names, ""))


def test_sorted_without_checkpoints_and_environments():
    touch("b.py", "a/z.ipynb", "notes.md", "._b.py", ".ipynb_checkpoints/z.ipynb", "env/pyvenv.cfg", "env/x.py")
    touch("conda/conda-meta/history", "conda/x.py", "envs/cartpole.py", ".hidden/x.py")
    assert found() == [".hidden/x.py", "a/z.ipynb", "b.py", "envs/cartpole.py"]


def test_gitignore_nests_and_negates():
    lay_out({".gitignore": "gen_*.py\r\n/top.py\nbuild/\n!\n[z-a]\n\\\n", "sub/.gitignore": "!gen_kept.py\n"})
    touch("gen_a.py", "top.py", "build/x.py", "sub/top.py", "sub/gen_kept.py", "sub/gen_b.py", "other/gen_kept.py")
    assert found() == ["sub/gen_kept.py", "sub/top.py"]


def test_gitignore_can_allow_only_some():
    lay_out({".gitignore": "*\n!*/\n!*.ipynb\n"})
    touch("a.py", "sub/b.py", "sub/c.ipynb")
    assert found() == ["sub/c.ipynb"]


def test_gitignore_can_spare_a_file_in_an_ignored_tree():
    lay_out({".gitignore": "a/**\n!a/kept.py\n"})
    touch("a/kept.py", "a/gone.py", "a/deep/kept.py")
    assert found() == ["a/kept.py"]


def test_the_repository_above_counts_but_naming_wins():
    lay_out({".git/info/exclude": "local.py\n", ".gitignore": "gen.py\nbuild/\n"})
    touch("sub/gen.py", "sub/local.py", "sub/kept.py", "build/deep/x.py")
    assert found("sub") == ["sub/kept.py"]
    assert found("sub/gen.py", "build/deep") == ["build/deep/x.py", "sub/gen.py"]


def test_links_are_followed_only_when_named():
    touch("inside/a.py", "outside/b.py")
    os.symlink("..", "inside/loop")
    os.symlink("../outside/b.py", "inside/link.py")
    assert found("inside") == ["inside/a.py"]
    assert found("inside/link.py") == ["inside/link.py"]


def test_each_file_once():
    touch("sub/a.py")
    os.symlink("sub", "alias")
    assert len(found(".", "sub", "alias", "alias/a.py", "sub/../sub/a.py")) == 1


@pytest.mark.parametrize("pattern", ["old", "old/", "sub/old", "./sub/old", "**/old/*.py", "x*.py", "{cwd}/sub/old"])
def test_exclude(pattern):
    touch("sub/old/x.py", "sub/y.py")
    exclude = [pattern.format(cwd=os.getcwd())]
    assert found(exclude=exclude) == found("sub/old/x.py", "sub/y.py", exclude=exclude) == ["sub/y.py"]


@pytest.mark.parametrize("pattern", ["sub/old", "../repo/sub/old", "{root}/repo/sub/old"])
def test_exclude_in_a_folder_elsewhere(folder, monkeypatch, pattern):
    touch("repo/sub/old/x.py", "repo/y.py", "here/z.py")
    monkeypatch.chdir("here")
    assert found("../repo", exclude=[pattern.format(root=folder)]) == ["../repo/y.py"]


def test_configured_exclusions_start_at_their_file(monkeypatch):
    lay_out({"pyproject.toml": '[tool.spawnfix]\nexclude = ["sub/old"]'})
    touch("sub/old/x.py", "sub/y.py")
    monkeypatch.chdir("sub")
    assert found() == ["y.py"]
