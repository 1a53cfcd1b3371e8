"""A real Jupyter server on loopback, and a notebook in Chromium that a test works as a user does."""

import contextlib
import json
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import nbformat
from playwright.sync_api import Browser, Locator, Page, expect

from tests.harness.programs import Machine, end_processes

SECONDS = 90
NOTEBOOK = "window.jupyterapp.shell.currentWidget"
expect.set_options(timeout=SECONDS * 1000)


@dataclass(frozen=True)
class Server:
    url: str
    token: str
    root: Path


@contextlib.contextmanager
def jupyter_server(python: str | Path, home: Path, **variables: str) -> Iterator[Server]:
    root = home / "root"
    root.mkdir()
    env = Machine(str(python), root, env={"SPAWNFIX_TRACEBACK": "1", **variables}).environment(home)
    for name in ("CONFIG", "DATA", "RUNTIME"):
        env[f"JUPYTER_{name}_DIR"] = str(home / name.lower())
    flags = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--expose-app-in-browser"),
        "--JupyterNotebookApp.expose_app_in_browser=True",
        # Without these three, JupyterLab would ask other hosts for news and extensions.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    settings = home / "config/lab/user-settings/@jupyterlab"
    for plugin, values in {
        "apputils-extension/notification": {"fetchNews": "false"},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        (settings / plugin).parent.mkdir(parents=True)
        (settings / f"{plugin}.jupyterlab-settings").write_text(json.dumps(values))
    log = home / "log"
    with log.open("ab") as out:
        command = [python, "-m", "jupyterlab", *flags]
        process = subprocess.Popen(command, cwd=root, env=env, stdout=out, stderr=out, start_new_session=True)
    try:
        deadline = time.monotonic() + SECONDS
        while "is running at" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        info = json.loads(next(home.glob("runtime/jpserver-*.json")).read_text())
        yield Server(info["url"], info["token"], root)
    finally:
        end_processes(process.pid)
        process.wait()


def write_notebook(path: Path, sources: Sequence[str]) -> None:
    """A source that starts with `## ` is Markdown."""
    v4 = nbformat.v4
    cells = [v4.new_markdown_cell(text) if text.startswith("## ") else v4.new_code_cell(text) for text in sources]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@dataclass
class OpenNotebook:
    """It acts by mouse and keys, and looks into the application only to read, or for what a menu would do."""

    page: Page
    path: Path

    @property
    def sources(self) -> list[str]:
        shown = self.page.evaluate(f"{NOTEBOOK}.content.widgets.map(cell => cell.model.sharedModel.source)")
        assert shown == self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells.map(cell => cell.source)")
        return shown

    @property
    def saved(self) -> list[str]:
        return [cell.source for cell in nbformat.read(self.path, 4).cells]

    @property
    def dialog(self) -> Locator:
        return self.page.locator(".jp-Dialog-content")

    @property
    def toast(self) -> Locator:
        return self.page.locator(".Toastify__toast").last

    def index(self, part: str) -> int:
        (found,) = [index for index, source in enumerate(self.sources) if part in source]
        return found

    def cell(self, part: str | int) -> Locator:
        """Returns the one cell that holds this text, or has this index."""
        index = self.index(part) if isinstance(part, str) else part
        return self.page.locator(".jp-Notebook:visible .jp-Cell").nth(index)

    def output(self, part: str | int) -> Locator:
        return self.cell(part).locator(".jp-OutputArea")

    def type(self, part: str | int, source: str) -> None:
        self.cell(part).locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(source)

    def replace(self, old: str, new: str) -> None:
        self.type(old, self.sources[self.index(old)].replace(old, new))

    def add(self, source: str) -> None:
        count = len(self.sources)
        self.select(count - 1)
        self.command("notebook:insert-cell-below")
        self.type(count, source)

    def delete(self, part: str) -> None:
        self.select(part)
        self.command("notebook:delete-cell")

    def select(self, part: str | int) -> None:
        index = self.index(part) if isinstance(part, str) else part
        self.page.evaluate(f"index => {{ {NOTEBOOK}.content.activeCellIndex = index }}", index)

    def run(self, part: str | int) -> None:
        self.select(part)
        self.command("notebook:run-cell")

    def run_all(self) -> None:
        self.command("notebook:run-all-cells")

    def restart(self) -> None:
        self.page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")

    def restart_and_run_all(self) -> None:
        self.restart()
        self.run_all()

    def command(self, name: str, **arguments: object) -> None:
        """Returns once the command has ended, and so once any cell that it runs has."""
        script = "([name, args]) => window.jupyterapp.commands.execute(name, args).then(() => {}, () => {})"
        self.page.evaluate(script, [name, arguments])

    def open_dialog(self) -> Locator:
        self.page.locator(".jp-NotebookPanel-toolbar:visible").get_by_text("Fix processes").click()
        expect(self.dialog).to_be_visible()
        return self.dialog

    def choose(self, label: str) -> None:
        self.dialog.get_by_role("button", name=label, exact=True).click()

    def apply(self, label: str = "Apply") -> None:
        self.choose(label)
        expect(self.toast).to_contain_text("Fixed.")

    def save(self) -> None:
        self.page.keyboard.press("ControlOrMeta+s")
        self.page.wait_for_function(f"!{NOTEBOOK}.model.dirty")

    def move(self, server: Server, path: Path) -> None:
        old, new = (each.relative_to(server.root).as_posix() for each in (self.path, path))
        self.page.evaluate("paths => window.jupyterapp.serviceManager.contents.rename(...paths)", [old, new])
        self.page.wait_for_function(f"path => {NOTEBOOK}.sessionContext.session.path == path", arg=new)
        self.path = path

    def expect_no_error(self) -> None:
        errors = f"{NOTEBOOK}.model.toJSON().cells.flatMap(cell => cell.outputs ?? []).filter(each => each.ename)"
        assert self.page.evaluate(errors) == []


@contextlib.contextmanager
def new_page(
    browser: Browser, server: Server, route: str = "lab?reset&", *, has_extension: bool = True
) -> Iterator[Page]:
    """Loads JupyterLab, or with another route Notebook 7."""
    size = {"width": 1280, "height": 900}
    with browser.new_context(viewport=size, permissions=["clipboard-read", "clipboard-write"]) as context:
        context.set_default_timeout(SECONDS * 1000)
        page = context.new_page()
        if not has_extension:
            page.route("**/extensions/spawnfix/**", lambda route: route.abort())
        page.goto(f"{server.url}{route}token={server.token}")
        page.wait_for_function("Boolean(window.jupyterapp)")
        page.evaluate("window.jupyterapp.restored.then(() => {})")
        yield page


@contextlib.contextmanager
def opened(page: Page, server: Server, path: Path) -> Iterator[OpenNotebook]:
    """Opens a notebook, unless the page has it. Loading JupyterLab is slow, so the page is left ready for another."""
    notebook, relative = OpenNotebook(page, path), path.relative_to(server.root).as_posix()
    if relative not in page.url:
        notebook.command("docmanager:open", path=relative)
    page.wait_for_function(f"{NOTEBOOK}?.sessionContext?.session?.kernel?.status == 'idle'")
    try:
        yield notebook
    except BaseException:
        print(page.inner_text("body")[-6000:])
        raise
    finally:
        page.keyboard.press("Escape")
        notebook.command("apputils:dismiss-notification")
        page.evaluate("window.jupyterapp.serviceManager.sessions.shutdownAll()")
        page.evaluate(f"{NOTEBOOK}.dispose()")
        expect(notebook.toast).to_have_count(0)
