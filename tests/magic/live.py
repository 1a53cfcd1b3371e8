"""A real kernel that a test talks to cell by cell, as a front end does."""

import contextlib
import html
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty

from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.manager import KernelManager

from tests.harness.programs import COLOUR, COVERAGE_VARIABLE, Machine, end_processes

SECONDS = 180
SECONDS_PER_INTERRUPT = 10


@dataclass
class Reply:
    ok: bool = True
    count: int = 0
    outputs: list[tuple[str, str]] = field(default_factory=list)
    """The kind of each message, and its text."""
    html: str = ""
    next_cells: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return COLOUR.sub("", "\n".join(text for _, text in self.outputs))

    @property
    def cells_to_copy(self) -> list[str]:
        return [html.unescape(text) for text in re.findall(r'user-select:all">(.*?)</pre>', self.html, re.DOTALL)]


@dataclass
class Kernel:
    client: BlockingKernelClient
    manager: KernelManager

    def attempt(self, source: str, cell_id: str | None = None, *, interrupt_at: str | None = None) -> Reply:
        content = {"code": source, "silent": False, "store_history": True, "stop_on_error": False}
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell_id} if cell_id else {})
        self.client.shell_channel.send(request)
        reply = Reply()
        is_interrupted = False
        while True:
            message = self._after_interrupt() if is_interrupted else self.client.get_iopub_msg(timeout=SECONDS)
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            kind, content = message["msg_type"], message["content"]
            if kind == "status" and content["execution_state"] == "idle":
                break
            if kind in ("stream", "error", "display_data", "execute_result"):
                data = content.get("data", {})
                text = content.get("text") or data.get("text/plain") or "\n".join(content.get("traceback", ()))
                reply.outputs.append((kind, text))
                reply.html += data.get("text/html", "")
            if kind == "error":
                is_interrupted = False
            elif interrupt_at and interrupt_at in reply.text:
                interrupt_at, is_interrupted = None, True
                self.manager.interrupt_kernel()
        answer = self.client.get_shell_msg(timeout=SECONDS)["content"]
        reply.ok, reply.count = answer["status"] == "ok", answer["execution_count"]
        reply.next_cells = [item["text"] for item in answer.get("payload", ()) if item["source"] == "set_next_input"]
        return reply

    def _after_interrupt(self) -> dict:
        """On a busy machine, a kernel that waits for a pool can miss an interrupt. A user would press it again."""
        for _ in range(SECONDS // SECONDS_PER_INTERRUPT):
            try:
                return self.client.get_iopub_msg(timeout=SECONDS_PER_INTERRUPT)
            except Empty:
                self.manager.interrupt_kernel()
        raise TimeoutError("the kernel ignores interrupts")

    def run(self, *sources: str, cell_id: str | None = None) -> Reply:
        """Each must pass. Returns the reply to the last."""
        for source in sources:
            reply = self.attempt(source, cell_id)
            assert reply.ok, f"{source}\n{reply.text}"
        return reply

    def fail(self, source: str, cell_id: str | None = None) -> Reply:
        reply = self.attempt(source, cell_id)
        assert not reply.ok, f"this passed:\n{source}"
        return reply


@contextlib.contextmanager
def live_kernel(folder: Path, home: Path) -> Iterator[Kernel]:
    manager = KernelManager(connection_file=str(home / "kernel.json"), transport="ipc", ip=str(home / "socket"))
    manager.kernel_spec.argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    env = Machine(sys.executable, folder, env={"SPAWNFIX_TRACEBACK": "1"}).environment(home)
    if COVERAGE_VARIABLE in os.environ:
        env[COVERAGE_VARIABLE] = os.environ[COVERAGE_VARIABLE]
    with (home / "log").open("ab") as log:
        manager.start_kernel(cwd=str(folder), env=env, stdout=log, stderr=log)
    client = manager.blocking_client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=SECONDS)
        with contextlib.suppress(Empty):  # a slow start is asked about more than once
            while True:
                client.get_shell_msg(timeout=0.2)
        kernel = Kernel(client, manager)
        yield kernel
        if COVERAGE_VARIABLE in env:
            # The kernel is about to be killed, so it would never write what it measured.
            kernel.run("import coverage; coverage.Coverage.current().save()")
    finally:
        client.stop_channels()
        end_processes(manager.provisioner.pid)
        manager.shutdown_kernel(now=True)
