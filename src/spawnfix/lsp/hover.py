"""A launch's verdict, shown while the pointer rests on it."""

from lsprotocol import types

from spawnfix.lsp.checking import CheckedDocument
from spawnfix.output.launches import details, verdict_sentence
from spawnfix.output.terminal import printable


def hover(checked: CheckedDocument, params: types.HoverParams) -> types.Hover | None:
    """Describes the launch under the pointer; of two that contain each other, the inner one."""
    under_pointer = []
    for launch in checked.own_launches:
        span = checked.first_line_of(launch)
        if checked.buffer_of(launch).uri == params.text_document.uri and span.start <= params.position < span.end:
            under_pointer.append((span, launch))
    if not under_pointer:
        return None
    span, launch = min(under_pointer, key=lambda found: found[0].end.character - found[0].start.character)
    lines = [f"spawnfix: {launch.launcher}: {verdict_sentence(launch)}", *details(launch)]
    # It quotes the user's code, which must not be read as markdown.
    text = "\n".join(printable(line) for line in lines)
    return types.Hover(types.MarkupContent(types.MarkupKind.PlainText, text), span)
