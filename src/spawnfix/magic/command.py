"""Carries out a line of `%spawnfix`."""

import re
from typing import Any

from IPython.core.error import UsageError

from spawnfix import flags
from spawnfix.codemods.registry import other_cause, rules_for_error
from spawnfix.config import ConfigError
from spawnfix.disk.writer import WriteError
from spawnfix.explain import explain
from spawnfix.live.page import Page
from spawnfix.magic import jupyterlab
from spawnfix.magic.cells import report_on_cells
from spawnfix.magic.files import report_on_files
from spawnfix.magic.kernel import publish, show
from spawnfix.magic.log import Log
from spawnfix.magic.request import Explain, Help, Request, parse
from spawnfix.output.terminal import printable

_LINK_TO_DOCS = re.compile(r"\[([^\]]+)\]\([^)\s]*(?:\.md|#)[^)\s]*\)")


def execute(shell: Any, log: Log, line: str) -> None:
    try:
        match parse(line):
            case Help(text):
                _show_text(shell, text)
            case Explain(topic):
                _explain(shell, topic or _last_known_error(log))
            case Request() as request:
                _report(shell, log, request)
    except flags.UsageError as error:
        raise UsageError(f"{printable(error).removesuffix('.')}. See %spawnfix --help") from None
    except (ConfigError, WriteError) as error:
        raise UsageError(printable(error)) from None
    except FileNotFoundError:
        raise UsageError("the kernel's current folder no longer exists. Choose another with %cd") from None


def _report(shell: Any, log: Log, request: Request) -> None:
    page, on_files = Page(), Page()
    includes_own = report_on_files(on_files, shell, log, request) if request.paths else True
    opens_dialog = includes_own and report_on_cells(page, shell, log, request)
    page.extend(on_files)
    show(shell, page, jupyterlab.dialog_request(request) if opens_dialog else None)


def _explain(shell: Any, topic: str) -> None:
    explanation = explain(topic, command="%spawnfix")
    if explanation.page:
        markdown = _LINK_TO_DOCS.sub(r"\1", explanation.page)
        publish(shell, {"text/markdown": markdown, "text/plain": markdown.replace("`", "")})
    if explanation.remarks:
        _show_text(shell, explanation.remarks.replace("`", "").strip())


def _last_known_error(log: Log) -> str:
    """Returns the last error if there is something to say about it, and otherwise nothing."""
    error = next((run.error for run in reversed(log.runs) if run.error), "")
    return error if rules_for_error(error) or other_cause(error) else ""


def _show_text(shell: Any, text: str) -> None:
    page = Page()
    page.preformatted(text)
    show(shell, page)
