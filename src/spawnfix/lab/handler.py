"""Answers the browser's request for a fix. It only reads: the browser makes the changes, once the user agrees."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado import web

_REFUSED = 2
"""`__main__` ends with this status for a notebook or a setting that is wrong."""
_SECONDS = 120


class ProposalHandler(APIHandler):
    # The answer quotes modules wherever the notebook's imports find them, as only a user who may run code could.
    auth_resource = "kernels"

    @web.authenticated
    @authorized(action="execute")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        name = self.get_query_argument("path")
        root = os.path.abspath(os.path.expanduser(self.settings["server_root_dir"]))
        notebook = Path(os.path.normpath(Path(root, name)))
        folder = notebook.parent
        if not folder.is_relative_to(root) or not os.path.isdir(folder):
            return await self._refuse(404, f"{name} is not in a folder of this server")
        # In a process of its own, the work cannot stall the server. `-P` keeps the user's files from being imported.
        command = [sys.executable, "-P", "-m", "spawnfix.lab", notebook.name]
        try:
            done = await asyncio.to_thread(
                subprocess.run, command, input=self.request.body, cwd=folder, capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            return await self._refuse(500, f"{name} took spawnfix more than {_SECONDS} seconds")
        errors = done.stderr.decode(errors="replace").strip()
        last_line = errors.rpartition("\n")[2]
        if done.returncode == _REFUSED:
            return await self._refuse(400, last_line)
        if done.returncode:
            self.log.error("spawnfix ended with status %d:\n%s", done.returncode, errors)
            return await self._refuse(500, f"spawnfix failed on {name}, and the server's log says more: {last_line}")
        await self.finish(done.stdout)
        return None

    async def _refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        await self.finish(json.dumps({"message": message}))
