"""The standard streams: results go to stdout, and all else to stderr."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

import typer

from spawnfix.config import ConfigError
from spawnfix.disk.error_text import read_error, read_error_file
from spawnfix.flags import UsageError
from spawnfix.output.terminal import Style, paint, printable

_FILES_FOR_A_BAR = 5
_USUAL_WIDTH = 80
_WIDEST_PROSE = 110
_ERASE_LAST_LINE = "\x1b[A\x1b[2K"


def has_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return os.environ.get("FORCE_COLOR", "") not in ("", "0") or _is_terminal(stream)


def width(stream: TextIO) -> int | None:
    """Returns the width for prose, or None if the stream is no terminal."""
    if not stream.isatty():
        return None
    return min(os.get_terminal_size(stream.fileno()).columns or _USUAL_WIDTH, _WIDEST_PROSE)


def read_stdin() -> bytes:
    if sys.stdin is None:
        raise UsageError("stdin is closed")
    return sys.stdin.buffer.read()


def read_error_text(source: str) -> str:
    """Returns what a failed run printed, from a file or for `-` from stdin."""
    if source != "-":
        return read_error_file(source)
    if sys.stdin is None:
        raise UsageError("stdin is closed")
    return read_error(sys.stdin.buffer)


def out(result: str | bytes) -> None:
    """Writes to stdout. Text must be escaped already. Bytes are a file's own, and stay exact except on a terminal."""
    if isinstance(result, bytes) and sys.stdout.isatty():
        lines = result.decode(errors="backslashreplace").split("\n")
        result = "\n".join(printable(line) for line in lines)
    try:
        if isinstance(result, bytes):
            sys.stdout.buffer.write(result)
        else:
            sys.stdout.write(result)
        sys.stdout.flush()
    except OSError as failure:
        # Otherwise Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(failure, BrokenPipeError):
            error(f"cannot write to stdout: {failure.strerror}")
            raise SystemExit(2) from None


def aside(text: str) -> None:
    """Writes to stderr. The text must be escaped already."""
    sys.stderr.write(text)
    sys.stderr.flush()


def error(message: object) -> None:
    aside(f"{paint('error:', Style.RED, has_colour(sys.stderr))} {printable(message)}\n")


def note(message: object) -> None:
    aside(f"{paint('note:', Style.YELLOW, has_colour(sys.stderr))} {printable(message)}\n")


@contextmanager
def exit_on_error(*, fixing: bool) -> Iterator[None]:
    try:
        yield
    except (UsageError, ConfigError) as failure:
        error(failure)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        error("interrupted; each file is either fixed or as it was" if fixing else "interrupted")
        raise SystemExit(130) from None


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call after each file. The bar shows only on a terminal, and leaves no trace."""
    with ExitStack() as stack:
        step: Callable[[int], None] | None = None

        def advance(done: int, total: int) -> None:
            nonlocal step
            if done == 1 and total >= _FILES_FOR_A_BAR and _is_terminal(sys.stderr):
                stack.callback(aside, _ERASE_LAST_LINE)
                bar = typer.progressbar(length=total, label="Checking", show_pos=True, file=sys.stderr)
                step = stack.enter_context(bar).update
            if step:
                step(1)

        yield advance


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
