import sys
from dataclasses import dataclass

import pytest

from spawnfix.cli import main
from tests.frontend.samples import piped


@dataclass(frozen=True)
class Ran:
    status: int
    stdout: bytes
    err: str

    @property
    def out(self):
        return self.stdout.decode()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("NO_COLOR", "FORCE_COLOR", "SPAWNFIX_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def cli(monkeypatch, capsysbinary):
    def call(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "argv", ["spawnfix", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", piped(stdin))
        with pytest.raises(SystemExit) as stop:
            main()
        captured = capsysbinary.readouterr()
        return Ran(stop.value.code, captured.out, captured.err.decode())

    return call
