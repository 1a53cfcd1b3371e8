"""Finds the parts of a `def`, `class` or `lambda` header that the syntax tree has no positions for."""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from spawnfix.syntax.nodes import Code, Function, children, source_of, span

if TYPE_CHECKING:
    import libcst

# After the last node of a header, only brackets, commas and comments can stand before its colon.
_UP_TO_THE_COLON = re.compile(r"(?:#.*|[^:#])*:")


@dataclass(frozen=True)
class Signature:
    """These are offsets in the cell."""

    opening: int
    """This follows the parenthesis that opens the parameters, or the word `lambda`."""
    closing: int
    """This follows the last parameter with its default, or the `/` after it."""
    keywords_start: int | None
    """This is where `**` stands."""
    defaults: dict[str, tuple[int, int]]
    """For each parameter with a default, this runs from before its `=` to the end of the value, with parentheses."""
    body_start: int
    """This follows the colon."""


def name_span(definition: Function | ast.ClassDef) -> tuple[int, int]:
    """Returns the offsets of the name that a definition binds."""
    import libcst

    header = _Header(definition)
    assert isinstance(header.node, libcst.FunctionDef | libcst.ClassDef)
    return header.span(header.node.name)


def signature_of(function: Function | ast.Lambda) -> Signature:
    import libcst

    header = _Header(function)
    node = header.node
    if isinstance(node, libcst.Lambda):
        opening = span(function)[0] + len("lambda")
    else:
        assert isinstance(node, libcst.FunctionDef)
        opening = header.span(node.whitespace_before_params)[0]

    closing = opening
    defaults = {}
    for item in node.params.children:
        if isinstance(item, libcst.ParamSlash):
            closing = header.span(item)[0] + len("/")
        elif isinstance(item, libcst.Param):
            closing = header.span(item.annotation or item.name)[1]
            if item.default is not None:
                equals_start = closing
                closing = header.span(item.default)[1]
                defaults[_normalized(item.name.value)] = (equals_start, closing)

    keywords_start = None
    if node.params.star_kwarg is not None:
        keywords_start = header.span(node.params.star_kwarg)[0]
    return Signature(opening, closing, keywords_start, defaults, header.end)


def _normalized(name: str) -> str:
    """Returns a name as the syntax tree spells it."""
    import unicodedata

    return unicodedata.normalize("NFKC", name)


class _Header:
    """A header as libcst reads it. The body is left out, since it may hold IPython's syntax."""

    def __init__(self, code: Code) -> None:
        import libcst
        from libcst.metadata import MetadataWrapper, WhitespaceInclusivePositionProvider

        source = source_of(code)
        first = source.offset(code.lineno, code.col_offset)
        colon = _UP_TO_THE_COLON.match(source.parsed.python, _last_node_end(code, first))
        assert colon is not None
        self.end = colon.end()

        written = source.parsed.python[first : self.end]
        if isinstance(code, ast.Lambda):
            # It may span lines, thanks to the brackets around it.
            written = f"({written} 0)"
            first -= len("(")
        else:
            written += " pass"
        module = libcst.parse_module(written)
        wrapper = MetadataWrapper(module, unsafe_skip_copy=True)
        self._ranges = wrapper.resolve(WhitespaceInclusivePositionProvider)

        self._line_starts = [first]
        for line in written.split("\n"):
            self._line_starts.append(self._line_starts[-1] + len(line) + 1)

        self.node: libcst.CSTNode = module.body[0]
        if isinstance(self.node, libcst.SimpleStatementLine):
            self.node = libcst.ensure_type(self.node.body[0], libcst.Expr).value

    def span(self, node: libcst.CSTNode) -> tuple[int, int]:
        """Returns the offsets of a node in the cell, with its own parentheses and white space."""
        start, end = self._ranges[node].start, self._ranges[node].end
        return self._line_starts[start.line - 1] + start.column, self._line_starts[end.line - 1] + end.column


def _last_node_end(code: Code, first: int) -> int:
    """Returns where the last parameter, type parameter, base or annotation ends, or `first` if there is none."""
    parts = []
    for child in children(code):
        if isinstance(child, ast.arguments):
            parts += children(child)
        elif child is not code.body and not isinstance(child, ast.stmt):
            parts.append(child)
    ends = [source_of(code).offset(*_end_of(part)) for part in parts]
    return max([first, *ends])


def _end_of(node: ast.AST) -> tuple[int, int]:
    """Type parameters have a position, but no class that every supported Python knows."""
    return node.end_lineno, node.end_col_offset  # type: ignore[attr-defined]
