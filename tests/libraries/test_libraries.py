"""Executed cases with the real libraries that start processes: tests/libraries/<rule>/<library>.case."""

from pathlib import Path

import pytest

from tests import test_executed

CASES = sorted(Path(__file__).parent.glob("*/*.case"))
SETTINGS = {
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "KERAS_BACKEND": "torch",
    "OMP_NUM_THREADS": "1",
    "PYTENSOR_FLAGS": "cxx=",
}


@pytest.mark.executed
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_library(path: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    for name in ("HF_HOME", "KERAS_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    # The libraries are installed without bytecode, and each child would compile them again.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    test_executed.test_executed(path, tmp_path)
