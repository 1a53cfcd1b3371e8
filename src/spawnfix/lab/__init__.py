"""The server's half of the JupyterLab extension. The browser's half is in `editors/jupyterlab`."""

from typing import Any


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: Any) -> None:
    from jupyter_server.utils import url_path_join

    from spawnfix.lab.handler import ProposalHandler

    route = url_path_join(server.web_app.settings["base_url"], "spawnfix", "proposal")
    server.web_app.add_handlers(".*$", [(route, ProposalHandler)])
