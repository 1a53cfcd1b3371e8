"""Names what a file holds instead of a notebook or a script."""

import codecs
import re

_OTHER_FORMATS = {
    b"version https://git-lfs": "it is a Git LFS pointer, not the file itself; run `git lfs pull`",
    b"/annex/objects/": "it is a git-annex pointer, not the file itself; run `git annex get`",
    codecs.BOM_UTF32_LE: "it is encoded as UTF-32; save it as UTF-8",
    codecs.BOM_UTF32_BE: "it is encoded as UTF-32; save it as UTF-8",
    codecs.BOM_UTF16_LE: "it is encoded as UTF-16; save it as UTF-8",
    codecs.BOM_UTF16_BE: "it is encoded as UTF-16; save it as UTF-8",
    b"PK\x03\x04": "it is a zip archive; unpack it first",
    b"\x1f\x8b": "it is compressed with gzip; unpack it first",
    b"\x00\x05\x16\x07": "it is a macOS resource file, not the file of the same name",
}


def other_format(data: bytes) -> str | None:
    """Returns what the file is, if its first bytes show that it is neither a notebook nor a script."""
    for signature, cause in _OTHER_FORMATS.items():
        if data.startswith(signature):
            return cause
    head = data[:1024].removeprefix(codecs.BOM_UTF8).lstrip().lower()
    if head.startswith((b"<!doctype", b"<html", b"<head", b"<!--", b"<?xml")):
        return "it is a saved web page (HTML); download the raw file instead"
    if b"\0" in head:
        if re.match(rb"(?:[^\0]\0){4}|(?:\0[^\0]){4}", head):
            return "it is encoded as UTF-16; save it as UTF-8"
        return "it holds binary data, not text"
    return None


def merge_conflict(data: bytes) -> str | None:
    """Returns the cause to report, if the file has git's conflict markers."""
    start = 0
    if not data.startswith(b"<<<<<<< "):
        start = data.find(b"\n<<<<<<< ")
    if start < 0 or data.find(b"\n>>>>>>> ", start) < 0:
        return None
    line = data.count(b"\n", 0, start + 1) + 1
    return f"it has merge conflict markers at line {line}; resolve the conflict first"
