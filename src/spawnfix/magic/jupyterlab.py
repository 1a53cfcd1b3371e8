"""The magic's side of the JupyterLab extension, which sends the open notebook ahead of a cell that calls the magic."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spawnfix.magic.log import running_cell_id
from spawnfix.magic.request import Request

_KEY = "spawnfix notebook"
"""The extension puts its message into `shell.meta` under this key, since the magic may not be loaded yet."""


@dataclass(frozen=True)
class Sent:
    path: Path
    content: dict[str, Any]
    others: tuple[Path, ...]
    """These notebooks are open too."""


def sent_by_extension(shell: Any) -> Sent | None:
    """Returns None unless the extension has sent the notebook for the very cell that is running."""
    message = shell.meta.get(_KEY)
    if not message:
        return None
    header = shell.parent_header["header"]
    if (message["client"], message["cell"]) != (header["session"], running_cell_id(shell)):
        return None
    folder = Path(shell.starting_dir)
    path = Path(os.path.relpath(folder / message["name"]))
    return Sent(path, message["notebook"], tuple(folder / other for other in message["others"]))


def dialog_request(request: Request) -> dict[str, Any]:
    """Returns the transient data of an output that makes the extension show the fix, for these flags."""
    return {"spawnfix": dict(request.options)}
