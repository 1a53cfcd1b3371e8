"""What a running kernel knows about itself, and how it shows a page."""

import io
import multiprocessing
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import redirect_stderr, redirect_stdout
from importlib.util import find_spec
from typing import Any, Literal, TextIO

from spawnfix.live.notebook import Kernel
from spawnfix.live.page import Page
from spawnfix.magic.log import Log


def this_kernel(shell: Any, log: Log) -> Kernel:
    inputs = {run.count: run.source for run in log.runs}
    # Without `allow_none`, asking would settle the method, and the user's own `set_start_method` would raise.
    method = multiprocessing.get_start_method(allow_none=True)
    has_cloudpickle = find_spec("cloudpickle") is not None
    has_lost_streams = _is_lost(sys.stdout) or _is_lost(sys.stderr)
    iterators = [name for name, value in list(shell.user_ns.items()) if issubclass(type(value), Iterator)]
    version = sys.version_info[:2]
    return Kernel(
        inputs, shell.user_ns, method, version, has_cloudpickle, has_lost_streams, host(), iterators=iterators
    )


def host() -> Literal["colab", "kaggle"] | None:
    if "KAGGLE_KERNEL_RUN_TYPE" in os.environ:
        return "kaggle"
    return "colab" if "google.colab" in sys.modules else None


def show(shell: Any, page: Page, transient: Mapping[str, Any] | None = None) -> None:
    """What is transient reaches the front end, and is not saved with the output."""
    publish(shell, {"text/plain": page.text, "text/html": page.html}, transient)


def publish(shell: Any, data: Mapping[str, str], transient: Mapping[str, Any] | None = None) -> None:
    # ipykernel flushes the standard streams first, and the user's code may have broken those.
    with redirect_stdout(_usable(sys.stdout)), redirect_stderr(_usable(sys.stderr)):
        shell.display_pub.publish(data, {}, transient=transient)


def _is_lost(stream: object) -> bool:
    """Returns whether nothing can be written to a standard stream. The user may have put any object in its place."""
    return stream is None or bool(getattr(stream, "closed", False))


def _usable(stream: TextIO) -> TextIO:
    return io.StringIO() if _is_lost(stream) else stream
