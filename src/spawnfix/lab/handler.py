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

_SECONDS = 120


class ProposalHandler(APIHandler):
    auth_resource = "contents"

    @web.authenticated
    @authorized(action="read")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        name = self.get_query_argument("path")
        root = os.path.abspath(os.path.expanduser(self.settings["server_root_dir"]))
        folder = Path(os.path.normpath(Path(root, name))).parent
        if not folder.is_relative_to(root) or not os.path.isdir(folder):
            return await self._refuse(404, f"{name} is not in a folder of this server")
        # In a process of its own, the work cannot stall the server. `-P` keeps the user's files from being imported.
        command = [sys.executable, "-P", "-m", "spawnfix.lab"]
        try:
            done = await asyncio.to_thread(
                subprocess.run, command, input=self.request.body, cwd=folder, capture_output=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            return await self._refuse(500, f"{name} took spawnfix more than {_SECONDS} seconds")
        if done.returncode:
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return await self._refuse(400, last_line or f"spawnfix ended with status {done.returncode}")
        await self.finish(done.stdout)
        return None

    async def _refuse(self, status: int, message: str) -> None:
        self.set_status(status)
        await self.finish(json.dumps({"message": message}))
