"""Really runs a notebook, in a kernel, or a script. Whatever it started is ended afterwards."""

import asyncio
import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

import nbformat
import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

POLL_SECONDS = 0.05
COVERAGE_VARIABLE = "COVERAGE_PROCESS_CONFIG"
"""While this is set, coverage measures each new Python process."""
COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

# Unlike set_start_method, this leaves the program free to choose for itself, as on macOS or Python 3.14.
DEFAULT_START_METHOD = """\
import multiprocessing.context
multiprocessing.context._default_context._default_context = multiprocessing.get_context({method!r})
"""


class Ending(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    CHECK_FAILED = "ran, but its check failed"
    HUNG = "hung"
    STOPPED = "was stopped at the awaited error"


@dataclass(frozen=True)
class Run:
    ending: Ending
    shown: str
    """What its user sees: the cells' outputs, or a script's stdout and stderr."""
    terminal: str = ""
    """What a kernel wrote to the terminal that it was started from."""

    @property
    def output(self) -> str:
        return f"{self.terminal}\n{self.shown}"

    def __str__(self) -> str:
        return f"it {self.ending}:\n{self.terminal[-2000:]}\n{self.shown[-6000:]}"


@dataclass(frozen=True)
class Machine:
    """Where a program runs, and for how long."""

    python: str
    folder: Path
    seconds: float = 120
    stop_at: str | None = None
    """A regular expression. Many faults print their error and then hang, so the run ends once it is printed."""
    default_start_method: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)

    def environment(self, home: Path) -> dict[str, str]:
        # With PYTEST_CURRENT_TEST set, ipykernel does not capture what child processes print.
        env = {name: value for name, value in unmeasured_environment().items() if name != "PYTEST_CURRENT_TEST"}
        env |= {"CPU_NUM_DEVICES": "2", "PYTHONUNBUFFERED": "1", **self.env}
        env |= {"PJRT_DEVICE": "CPU", "GLOO_SOCKET_IFNAME": loopback_interface(), "IPYTHONDIR": str(home / "ipython")}
        env["NCCL_SOCKET_IFNAME"] = loopback_interface()
        env["PATH"] = os.pathsep.join([str(Path(self.python).parent), env["PATH"]])
        if self.default_start_method:
            (home / "sitecustomize.py").write_text(DEFAULT_START_METHOD.format(method=self.default_start_method))
            env["PYTHONPATH"] = str(home)
        return env

    def watch(self, output: Callable[[], str]) -> Callable[[], Ending | None]:
        """Starts the clock. The function returned gives a reason to stop waiting, once there is one."""
        deadline = time.monotonic() + self.seconds

        def reason() -> Ending | None:
            if self.stop_at and re.search(self.stop_at, output()):
                return Ending.STOPPED
            return Ending.HUNG if time.monotonic() > deadline else None

        return reason


def unmeasured_environment() -> dict[str, str]:
    """Returns this environment without coverage, which slows a process and imports modules into it."""
    return {name: value for name, value in os.environ.items() if name != COVERAGE_VARIABLE}


def loopback_interface() -> str:
    return "lo0" if "lo0" in psutil.net_if_addrs() else "lo"


def end_processes(leader: int) -> None:
    """Kills a session leader that a test started, its group, and descendants in other groups, as torchrun's are."""
    with contextlib.suppress(psutil.NoSuchProcess):
        for descendant in psutil.Process(leader).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                descendant.kill()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def run_script(machine: Machine, arguments: Sequence[str], check: str | None = None) -> Run:
    """Runs `python ARGUMENTS`, then any check in an interpreter of its own."""
    with tempfile.TemporaryDirectory() as name:
        log = Path(name, "log")
        env = machine.environment(Path(name))
        steps = [(arguments, Ending.FAILED), *([(["-c", check], Ending.CHECK_FAILED)] if check else [])]
        for command, failure in steps:
            with log.open("ab") as out:
                process = subprocess.Popen(
                    [machine.python, *command],
                    cwd=machine.folder,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=out,
                    start_new_session=True,
                )
            reason, ending = machine.watch(lambda: _read(log)), None
            try:
                while process.poll() is None and not (ending := reason()):
                    time.sleep(POLL_SECONDS)
            finally:
                end_processes(process.pid)
                process.wait()
            if ending or process.returncode:
                return Run(ending or failure, _read(log))
        return Run(Ending.PASSED, _read(log))


def run_notebook(machine: Machine, sources: Sequence[str], check: str) -> Run:
    """Runs the code cells in a new kernel, then the check as one more cell."""
    with tempfile.TemporaryDirectory() as name:
        return asyncio.run(_run_notebook(machine, [*sources, check], Path(name)))


class _Client(NotebookClient):
    """Keeps output as it arrives, so that an error is seen while its cell still runs."""

    def __init__(self, sources: Sequence[str], manager: AsyncKernelManager) -> None:
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        super().__init__(nbformat.v4.new_notebook(cells=cells), manager)
        self.pieces: list[str] = []

    def process_message(self, msg: dict[str, Any], cell: Any, cell_index: int) -> Any:
        content = msg["content"]
        if msg["msg_type"] == "stream":
            self.pieces.append(content["text"])
        elif msg["msg_type"] == "error":
            self.pieces.append("\n".join(content["traceback"]) + "\n")
        elif msg["msg_type"] in ("display_data", "execute_result"):
            self.pieces.append(f"{content['data'].get('text/plain', '')} [{', '.join(content['data'])}]\n")
        return super().process_message(msg, cell, cell_index)

    def shown(self) -> str:
        return COLOUR.sub("", "".join(self.pieces))

    async def run_cells(self) -> Ending:
        for index, cell in enumerate(self.nb.cells):
            try:
                await self.async_execute_cell(cell, index)
            except (CellExecutionError, DeadKernelError):
                return Ending.CHECK_FAILED if cell is self.nb.cells[-1] else Ending.FAILED
        return Ending.PASSED


async def _run_notebook(machine: Machine, sources: Sequence[str], home: Path) -> Run:
    log, manager = home / "log", _kernel_manager(machine.python, home)
    client = _Client(sources, manager)
    with log.open("ab") as out:
        await manager.start_kernel(cwd=str(machine.folder), env=machine.environment(home), stdout=out, stderr=out)
    try:
        await client.async_start_new_kernel_client()
        cells = asyncio.create_task(client.run_cells())
        reason, ending = machine.watch(lambda: _read(log) + client.shown()), None
        while not cells.done() and not (ending := reason()):
            await asyncio.wait([cells], timeout=POLL_SECONDS)
        return Run(ending or cells.result(), client.shown(), _read(log))
    finally:
        end_processes(manager.provisioner.pid)
        waiting = asyncio.all_tasks() - {asyncio.current_task()}
        for task in waiting:
            task.cancel()
        await asyncio.gather(*waiting, return_exceptions=True)
        if client.kc:
            client.kc.stop_channels()
        await manager.shutdown_kernel(now=True)


def _kernel_manager(python: str, home: Path) -> AsyncKernelManager:
    spec = home / "kernels" / "test" / "kernel.json"
    spec.parent.mkdir(parents=True)
    argv = [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec.write_text(json.dumps({"argv": argv, "display_name": "test", "language": "python"}))
    # Socket files, unlike ports, cannot be taken by a test that runs at the same time.
    return AsyncKernelManager(
        kernel_name="test",
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[str(home / "kernels")]),
        connection_file=str(home / "kernel.json"),
        transport="ipc",
        ip=str(home / "socket"),
    )


def _read(log: Path) -> str:
    return COLOUR.sub("", log.read_text("utf-8", errors="replace"))
