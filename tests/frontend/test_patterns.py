"""The files that are found are those that git does not ignore."""

import os
import random
import shutil
import subprocess
from itertools import product
from pathlib import Path

import pytest

from spawnfix.config import Configs
from spawnfix.disk.discovery import discover
from spawnfix.disk.patterns import Exclusions
from tests.frontend.samples import lay_out

PARTS = ["a", "b", "x.py", "*", "**", "*.py", "?", "[ab]"]


def random_line(rng):
    pattern = "/".join(rng.choices(PARTS, k=rng.randint(1, 3)))
    return rng.choice(["", "", "!", "!", "#"]) + rng.choice(["", "", "/"]) + pattern + rng.choice(["", "", "/", " "])


@pytest.mark.skipif(shutil.which("git") is None, reason="git is not installed")
def test_gitignore_is_read_as_git_reads_it():
    for depth in range(4):
        for folders in product("ab", repeat=depth):
            lay_out({"/".join([*folders, name]): "" for name in ("x.py", "y.py")})
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", "init", "--quiet"], check=True, env=environment, capture_output=True)
    rng = random.Random(0)
    for _ in range(300):
        files = {name: "\n".join(random_line(rng) for _ in range(4)) for name in (".gitignore", "a/.gitignore")}
        lay_out(files)
        command = ["git", "ls-files", "--others", "--exclude-per-directory=.gitignore", "*.py"]
        listed = subprocess.run(command, check=True, env=environment, capture_output=True, text=True).stdout.split()
        found = {each.path.as_posix() for each in discover([Path()], Exclusions(Configs())).inputs}
        assert found == set(listed), files
