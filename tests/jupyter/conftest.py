import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.harness.chromium import chromium
from tests.harness.command import ROOT
from tests.jupyter.browser import jupyter_server, opened, write_notebook


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """It serves the extension as it is in the checkout, and not the copy that was installed."""
    home = tmp_path_factory.mktemp("jupyter")
    extension = home / "share/labextensions/spawnfix"
    shutil.copytree(ROOT / "editors/jupyterlab", extension, ignore=shutil.ignore_patterns("node_modules"))
    with jupyter_server(sys.executable, home, JUPYTER_PATH=str(home / "share")) as started:
        yield started


@pytest.fixture
def folder(server):
    return Path(tempfile.mkdtemp(dir=server.root))


@pytest.fixture
def open_notebook(server, folder):
    """Returns a function that writes a notebook and opens it."""
    with chromium() as browser, contextlib.ExitStack() as stack:

        def start(*sources, name="work.ipynb", app="lab", has_extension=True):
            if sources:
                write_notebook(folder / name, sources)
            return stack.enter_context(opened(browser, server, folder / name, app, has_extension=has_extension))

        yield start
