"""The server is an extra: it costs the plain command nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from spawnfix import __version__
from tests.harness.command import ROOT, spawnfix
from tests.lsp.samples import TPU


def test_the_help_names_the_server(tmp_path: Path) -> None:
    assert "spawnfix server" in spawnfix(tmp_path, "--help").stdout


def test_a_folder_named_server_can_be_checked(tmp_path: Path) -> None:
    (tmp_path / "server").mkdir()
    (tmp_path / "server" / "a.py").write_text(TPU)
    assert "xla-nprocs" in spawnfix(tmp_path, "./server").stdout
    assert "nprocs=None" in spawnfix(tmp_path, "server", "--diff").stdout


def test_the_plain_command_imports_nothing_of_the_server(tmp_path: Path) -> None:
    (tmp_path / "a.py").write_text(TPU)
    command = [sys.executable, "-X", "importtime", "-m", "spawnfix", "a.py"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert "spawnfix.engine" in imports
    assert [name for name in ("pygls", "lsprotocol", "spawnfix.lsp", "cli.serving") if name in imports] == []


@pytest.mark.parametrize("editor", ["vscode", "jupyterlab"])
def test_the_extension_has_the_version_of_the_package(editor: str) -> None:
    assert json.loads((ROOT / "editors" / editor / "package.json").read_bytes())["version"] == __version__
