import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from tests.harness.chromium import chromium
from tests.harness.command import ROOT
from tests.jupyter.browser import jupyter_server, new_page, opened, write_notebook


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


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def lab(browser, server):
    with new_page(browser, server) as page:
        yield page


@pytest.fixture
def open_notebook(browser, lab, server, folder):
    """Returns a function that writes a notebook and opens it. `app` is "lab", or "notebook" for Notebook 7."""
    with contextlib.ExitStack() as stack:

        def start(*sources, name="work.ipynb", app="lab", has_extension=True):
            if sources:
                write_notebook(folder / name, sources)
            page = lab
            if app == "notebook":
                page = stack.enter_context(new_page(browser, server, f"notebooks/{folder.name}/{name}?"))
            elif not has_extension:
                page = stack.enter_context(new_page(browser, server, has_extension=False))
            return stack.enter_context(opened(page, server, folder / name))

        yield start
