"""One code-server with the extension, for all the tests."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.harness.command import ROOT, write_tree
from tests.harness.programs import POLL_SECONDS, end_processes

SETTINGS = {
    "files.autoSave": "off",  # As on the desktop. In a browser it is on, which would hide a file that is left unsaved.
    "chat.disableAIFeatures": True,
    "extensions.autoCheckUpdates": False,
    "git.enabled": False,
    "telemetry.telemetryLevel": "off",
    "workbench.enableExperiments": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}


@pytest.fixture(scope="session")
def address(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """Where code-server listens. It finds this checkout's spawnfix on PATH."""
    program = os.environ.get("SPAWNFIX_CODE_SERVER")
    if not program:
        pytest.skip("driving code-server takes minutes: run scripts/test-vscode, which sets SPAWNFIX_CODE_SERVER")
    home = tmp_path_factory.mktemp("code")
    write_tree(home, {"User/settings.json": json.dumps(SETTINGS).encode()})
    path = os.pathsep.join([str(Path(program).parent), str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT / "src"), "EXTENSIONS_GALLERY": "{}"}
    env["VSCODE_CLI"] = "1"  # Otherwise extensions get the PATH of a login shell.
    env |= {f"XDG_{kind}_HOME": str(home) for kind in ("CACHE", "CONFIG", "DATA")}
    command = [program, f"--user-data-dir={home}", f"--extensions-dir={home / 'extensions'}"]
    command += ["--disable-telemetry", "--disable-update-check"]
    subprocess.run([*command, "--install-extension", ROOT / "editors/vscode/spawnfix.vsix"], env=env, check=True)

    command += ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-proxy", "--disable-workspace-trust"]
    command += ["--reconnection-grace-time=5"]
    log = home / "log"
    with log.open("wb") as out:
        server = subprocess.Popen(command, env=env, stdout=out, stderr=out, start_new_session=True)
    try:
        deadline = time.monotonic() + 60
        while not (listening := re.search(r"listening on (http://\S+/)", log.read_text())):
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(POLL_SECONDS)
        yield listening[1]
    finally:
        end_processes(server.pid)
        server.wait()
