"""The server is an extra: it works from a wheel, and costs the plain command nothing."""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from spawnfix import __version__
from tests.harness.command import ROOT, spawnfix
from tests.lsp.client import Editor
from tests.lsp.samples import TPU
from tests.test_packaging import call, source, wheel  # noqa: F401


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


def test_the_extension_has_the_version_of_the_package() -> None:
    assert json.loads((ROOT / "editors" / "vscode" / "package.json").read_bytes())["version"] == __version__


@pytest.mark.executed
def test_the_extra_works_from_a_wheel(source: Path, tmp_path: Path) -> None:  # noqa: F811
    built = shutil.move(wheel(source), tmp_path)
    shutil.rmtree(source)
    venv.create(tmp_path / "env", symlinks=True)
    python, command = (tmp_path / "env" / "bin" / name for name in ("python", "spawnfix"))
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]

    call(tmp_path, *install, built)
    refused = subprocess.run([command, "server"], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1)
    assert "[lsp]" in refused.stderr

    call(tmp_path, *install, f"{built}[lsp]")
    with Editor(tmp_path, command=[command]) as editor:
        uri = editor.open((tmp_path / "a.py").as_uri(), TPU)
        editor.apply(editor.actions(uri, "source.fixAll.spawnfix")[0])
        assert editor.texts[uri] == TPU.replace("=8", "=None")
