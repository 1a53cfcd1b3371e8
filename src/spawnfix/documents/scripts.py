"""Turns a script's bytes into text and back, in its own coding and line endings."""

import codecs
import re
from collections.abc import Callable

from spawnfix.documents.lines import Line, rewrite, split_lines, with_line_feeds
from spawnfix.documents.model import UnreadableError

# tokenize.detect_encoding knows no lone carriage returns, and hides which byte is wrong.
_CODING_LINE = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")


def decode(data: bytes) -> str:
    """Returns the script's text, with plain line feeds."""
    coding = coding_of(data)
    body = data.removeprefix(codecs.BOM_UTF8)
    try:
        return with_line_feeds(body.decode(coding))
    except UnicodeDecodeError as error:
        line = len(body[: error.start + 1].splitlines())
        raise UnreadableError(
            f"line {line} is not valid {coding} (byte 0x{body[error.start]:02x}); "
            "save the file as UTF-8, or name its encoding in a coding line"
        ) from None
    except (LookupError, UnicodeError):
        raise UnreadableError(f"its coding line names {coding}, which is no known text encoding") from None


def encode(source: str, original: bytes) -> bytes:
    """Returns the bytes of a changed script. Lines that it shares with the original keep theirs."""
    text = decode(original)
    if text == source:
        return original
    coding = coding_of(original)
    try:
        data = _respelled(source, text, original, lambda line: line.encode(coding))
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise UnreadableError(f"the fix needs {character!a}, which the file's coding, {coding}, lacks") from None
    if decode(data) != with_line_feeds(source):
        raise UnreadableError(f"the fix would not read back the same in the file's coding, {coding}")
    return data


def decode_shell(data: bytes) -> str:
    """A shell takes any bytes, so those that are not UTF-8 are carried along as they are."""
    return with_line_feeds(data.removeprefix(codecs.BOM_UTF8).decode(errors="surrogateescape"))


def encode_shell(source: str, original: bytes) -> bytes:
    return _respelled(source, decode_shell(original), original, lambda line: line.encode(errors="surrogateescape"))


def _respelled(source: str, old_source: str, original: bytes, encode_line: Callable[[str], bytes]) -> bytes:
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    stored = original.removeprefix(mark).splitlines(keepends=True)
    lines = []
    for line, raw in zip(split_lines(old_source), stored, strict=False):
        body = raw.rstrip(b"\r\n")
        lines.append(Line(line, body, raw[len(body) :]))
    return mark + rewrite(lines, source, encode_line, b"\n")


def encode_new(source: str) -> bytes:
    """Returns the bytes of a script that a fix adds."""
    try:
        return source.encode()
    except UnicodeEncodeError as error:
        raise UnreadableError(f"the fix needs {source[error.start]!a}, which UTF-8 lacks") from None


def coding_of(data: bytes) -> str:
    """Returns the name of the encoding that a script declares, which may be no known one, or else UTF-8."""
    match = _CODING_LINE.match(data)
    if match is None:
        return "UTF-8"
    name = match[1].decode()
    # Python accepts any suffix on these two, such as Emacs's `utf-8-unix`.
    if family := re.match(r"(?i)(utf[-_]8|latin[-_]1|iso[-_]8859[-_]1)[-_]", name):
        return family[1]
    return name
