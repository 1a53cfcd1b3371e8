"""The standard streams: results go to stdout, and all else to stderr."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TextIO

from spawnfix.cli.request import UsageError
from spawnfix.config import ConfigError
from spawnfix.output.terminal import Style, paint, printable

_FILES_FOR_A_BAR = 5


def has_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return os.environ.get("FORCE_COLOR", "") not in ("", "0") or _is_terminal(stream)


def width(stream: TextIO) -> int | None:
    """The width for prose; None if the stream is no terminal."""
    return min(os.get_terminal_size(stream.fileno()).columns or 80, 110) if stream.isatty() else None


def read_stdin() -> bytes:
    if sys.stdin is None:
        raise UsageError("stdin is closed")
    return sys.stdin.buffer.read()


def out(result: str | bytes) -> None:
    """Text must be escaped already. Bytes are a file's own, and stay exact unless they meet a terminal."""
    if isinstance(result, bytes) and sys.stdout.isatty():
        result = "\n".join(map(printable, result.decode(errors="backslashreplace").split("\n")))
    try:
        if isinstance(result, bytes):
            sys.stdout.buffer.write(result)
        else:
            sys.stdout.write(result)
        sys.stdout.flush()
    except OSError as failure:
        # Or Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(failure, BrokenPipeError):
            error(f"cannot write to stdout: {failure.strerror}")
            raise SystemExit(2) from None


def aside(text: str) -> None:
    """The text must be escaped already."""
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
        error("interrupted" + "; each file is either fixed or as it was" * fixing)
        raise SystemExit(130) from None


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call after each file. The bar shows only on a terminal, and leaves no trace."""
    with ExitStack() as stack:
        step: Callable[[int], None] | None = None

        def advance(done: int, total: int) -> None:
            nonlocal step
            if done == 1 and total >= _FILES_FOR_A_BAR and _is_terminal(sys.stderr):
                import typer

                stack.callback(aside, "\x1b[A\x1b[2K")
                bar = typer.progressbar(length=total, label="Checking", show_pos=True, file=sys.stderr)
                step = stack.enter_context(bar).update
            if step:
                step(1)

        yield advance


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"
