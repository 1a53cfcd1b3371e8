"""Changes as a patch of the files' real bytes, for `git apply`."""

import os
import re

from spawnfix.output.diff import hunks

_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f"\\\x7f-\xff]')


def render_patch(name: str, before: bytes | None, after: bytes) -> bytes:
    """There is no `diff --git` line: with it, `git apply` in a subfolder silently skips paths relative to there."""
    old_name = b"/dev/null" if before is None else _quoted(f"a/{name}")
    # Latin-1 maps each byte to one character and back.
    body = "".join(f"{line.text}\n" for line in hunks((before or b"").decode("latin-1"), after.decode("latin-1")))
    return b"--- %s\n+++ %s\n%s" % (old_name, _quoted(f"b/{name}"), body.encode("latin-1"))


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    if _NEEDS_QUOTING.search(raw):
        return b'"%s"' % _NEEDS_QUOTING.sub(lambda match: b"\\%03o" % match[0][0], raw)
    return raw + b"\t" * (b" " in raw)
