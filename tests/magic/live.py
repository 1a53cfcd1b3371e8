"""A real kernel that a test talks to cell by cell, as a front end does."""

import contextlib
import html
import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty
from subprocess import DEVNULL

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
    def instructions(self) -> list[tuple[str, str | None]]:
        """Each change that the output asks for, with what its button copies."""
        found = []
        for title, code in re.findall(
            r'<b>((?:(?!</b>).)*)</b></pre>(?:<button type="button" data-code="(.*?)")?', self.html
        ):
            instruction = re.sub(r"^\d+\. ", "", html.unescape(re.sub("<.*?>", "", title)))
            if code or instruction.startswith("Delete"):
                found.append((instruction, json.loads(html.unescape(code)) if code else None))
        return found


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

    def silently(self, source: str) -> None:
        """Runs code as a front end does for itself, outside any cell."""
        reply = self.client.execute_interactive(source, silent=True, timeout=SECONDS)
        assert reply["content"]["status"] == "ok", reply["content"]

    def restart(self) -> None:
        self.save_coverage()
        self.manager.restart_kernel(now=True)
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.client.wait_for_ready(timeout=SECONDS)
        with contextlib.suppress(Empty):  # a slow start is asked about more than once
            while True:
                self.client.get_shell_msg(timeout=0.2)

    def save_coverage(self) -> None:
        """The kernel is about to be killed, so it would never write what it measured."""
        if COVERAGE_VARIABLE in os.environ:
            self.silently("import coverage; coverage.Coverage.current().save()")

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
    manager.start_kernel(cwd=str(folder), env=env, stdout=DEVNULL, stderr=DEVNULL)
    client = manager.blocking_client()
    try:
        client.start_channels()
        kernel = Kernel(client, manager)
        kernel.wait_until_ready()
        yield kernel
        kernel.save_coverage()
    finally:
        client.stop_channels()
        end_processes(manager.provisioner.pid)
        manager.shutdown_kernel(now=True)
