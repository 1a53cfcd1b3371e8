import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from spawnfix.disk.writer import Write, WriteError, write_all
from tests.frontend.samples import lay_out, snapshot

OLD = {"helper.py": b"old helper", "book.ipynb": b"old book"}
NEW = {"module.py": b"module", "helper.py": b"new helper", "book.ipynb": b"new book"}
WRITES = [Write(Path(name), OLD.get(name), data) for name, data in NEW.items()]
STEPS = [("fsync", 1), ("fsync", 2), ("fsync", 3), ("link", 1), ("replace", 1), ("replace", 2)]


@pytest.fixture(autouse=True)
def old_files(folder):
    lay_out(OLD)


def after_call(monkeypatch, name, number, action):
    real, calls = getattr(os, name), []

    def wrapper(*arguments):
        real(*arguments)
        calls.append(arguments)
        if len(calls) == number:
            action()

    monkeypatch.setattr(os, name, wrapper)


def raising(error):
    def action(*_):
        raise error

    return action


def test_writes_all_and_keeps_the_mode():
    os.chmod("helper.py", 0o751)
    write_all(WRITES)
    assert snapshot() == NEW
    assert stat.S_IMODE(os.stat("helper.py").st_mode) == 0o751


def test_a_link_stays_a_link():
    os.symlink("book.ipynb", "link.ipynb")
    write_all([Write(Path("link.ipynb"), b"old book", b"new")])
    assert Path("link.ipynb").is_symlink()
    assert Path("book.ipynb").read_bytes() == b"new"


def test_works_without_hard_links(monkeypatch):
    monkeypatch.setattr(os, "link", raising(PermissionError()))
    write_all(WRITES)
    assert snapshot() == NEW


@pytest.mark.parametrize(("name", "number"), [step for step in STEPS if step[0] != "link"])
def test_a_full_disk_changes_nothing(monkeypatch, name, number):
    after_call(monkeypatch, name, number, raising(OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(WriteError, match="No space left on device; nothing was changed"):
        write_all(WRITES)
    assert snapshot() == OLD


@pytest.mark.parametrize(("name", "number"), STEPS)
def test_ctrl_c_changes_nothing(monkeypatch, name, number):
    after_call(monkeypatch, name, number, raising(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        write_all(WRITES)
    assert snapshot() == OLD


@pytest.mark.parametrize("deaths", range(1, 4))
def test_a_killed_process_leaves_no_document_without_its_module(deaths):
    program = f"""
import os, sys
from pathlib import Path as PosixPath, Path as WindowsPath
from spawnfix.disk.writer import Write, write_all
renames = []
def hook(event, arguments):
    if event in ("os.link", "os.rename"):
        renames.append(event)
        if len(renames) == {deaths}:
            os._exit(9)
sys.addaudithook(hook)
write_all({WRITES!r})
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 9
    files = {name: data for name, data in snapshot().items() if not name.endswith(".tmp")}
    assert files == OLD | dict(list(NEW.items())[: deaths - 1])


def test_an_edit_meanwhile_is_kept(monkeypatch):
    after_call(monkeypatch, "replace", 1, lambda: Path("book.ipynb").write_bytes(b"edited"))
    with pytest.raises(WriteError, match=r"book\.ipynb: it was edited"):
        write_all(WRITES)
    assert snapshot() == OLD | {"book.ipynb": b"edited"}


@pytest.mark.parametrize("take", [lambda: Path("module.py").write_text("mine"), lambda: os.symlink("x", "module.py")])
def test_never_takes_a_name_in_use(take):
    take()
    before = snapshot()
    with pytest.raises(WriteError, match="exists already"):
        write_all(WRITES)
    assert snapshot() == before


def test_the_same_module_from_a_second_run_is_not_undone(monkeypatch):
    link = os.link

    def lose_the_race(draft, path):
        Path(path).write_bytes(NEW["module.py"])
        link(draft, path)

    monkeypatch.setattr(os, "link", lose_the_race)
    with pytest.raises(WriteError, match="nothing was changed"):
        write_all(WRITES)
    assert snapshot() == OLD | {"module.py": NEW["module.py"]}


@pytest.mark.skipif(not hasattr(os, "geteuid") or os.geteuid() == 0, reason="permissions bind no administrator")
@pytest.mark.parametrize("locked", [".", "book.ipynb"])
def test_read_only_changes_nothing(locked):
    os.chmod(locked, 0o555)
    try:
        with pytest.raises(WriteError, match="nothing was changed"):
            write_all(WRITES)
    finally:
        os.chmod(locked, 0o755)
    assert snapshot() == OLD
