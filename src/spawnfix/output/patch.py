"""Changes as a patch of the files' real bytes, for `git apply`."""

import os
import re

from spawnfix.output.diff import hunks

_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f"\\\x7f-\xff]')


def render_patch(name: str, before: bytes | None, after: bytes) -> bytes:
    """Returns the patch of one file, which is new if `before` is None.

    It has no `diff --git` line: with one, `git apply` in a subfolder silently skips paths relative to there.
    """
    old_name = b"/dev/null" if before is None else _quoted(f"a/{name}")
    # Latin-1 maps each byte to one character and back.
    lines = hunks((before or b"").decode("latin-1"), after.decode("latin-1"))
    body = "".join(f"{line.text}\n" for line in lines)
    return b"--- %s\n+++ %s\n%s" % (old_name, _quoted(f"b/{name}"), body.encode("latin-1"))


def _quoted(name: str) -> bytes:
    """Returns the name as git writes it."""
    raw = os.fsencode(name)
    if _NEEDS_QUOTING.search(raw):
        return b'"%s"' % _NEEDS_QUOTING.sub(_in_octal, raw)
    if b" " in raw:
        return raw + b"\t"
    return raw


def _in_octal(match: re.Match[bytes]) -> bytes:
    return b"\\%03o" % ord(match[0])
