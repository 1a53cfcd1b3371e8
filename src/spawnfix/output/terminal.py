"""Colour, and the escaping that keeps a user's text from steering the terminal."""

import re
from enum import StrEnum

# These are the controls but the tab, line separators, marks that reorder text, and stand-ins for undecodable bytes.
_UNSAFE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Style(StrEnum):
    PLAIN = ""
    BOLD = "1"
    DIM = "2"
    RED = "31"
    GREEN = "32"
    YELLOW = "33"
    CYAN = "36"


def printable(text: object) -> str:
    """Returns the text as one line, with its control characters spelled out."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def paint(text: object, style: Style, colour: bool) -> str:
    """Escapes the text, and gives it the style if colour is wanted."""
    if colour and style:
        return f"\x1b[{style}m{printable(text)}\x1b[0m"
    return printable(text)
