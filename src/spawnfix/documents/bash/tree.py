"""Parses shell code with tree-sitter, which is imported by the first parse."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tree_sitter

_MAX_DEPTH = 150
_MAX_CHARACTERS = 1_000_000
_UNPARSED = re.compile(r"[^\x01-\x7f]")
_BACKQUOTED = re.compile(r"`[^`\n]{2,}`")
_OFFSET = re.compile(r"(\$\{\w+:)((?![-=+?])[^{}\n]*)(?=\})")


class ShellSyntaxError(Exception):
    """The message is the cause."""

    def __init__(self, cause: str, line: int) -> None:
        super().__init__(cause)
        self.line = line


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """The kinds and roles are those of tree-sitter-bash. The offsets count characters."""

    kind: str
    role: str | None
    start: int
    end: int
    children: tuple[Node, ...]

    def all(self, role: str) -> list[Node]:
        return [child for child in self.children if child.role == role]

    def first(self, role: str) -> Node | None:
        return next(iter(self.all(role)), None)


@lru_cache(maxsize=16)
def parse_shell(code: str) -> Node:
    """Raises `ShellSyntaxError` at the first line that the parser cannot read."""
    if len(code) > _MAX_CHARACTERS:
        raise ShellSyntaxError(f"the shell code is longer than {_MAX_CHARACTERS:,} characters", 1)
    # With one byte for each character, the parser's offsets are those of the text.
    plain = _UNPARSED.sub(".", code)
    # The grammar refuses some arithmetic in `${name:offset}`, whose value is not followed anyway.
    plain = _OFFSET.sub(lambda found: found[1] + "0" * len(found[2]), plain)
    # The shell, unlike the grammar, accepts a backslash as the last character.
    plain += "\n\n"
    root = _parser().parse(plain.encode()).root_node
    if root.has_error and "`" in plain:
        # The grammar may pair the wrong backquotes. Without them it loses only what those commands print.
        plain = _BACKQUOTED.sub(lambda found: "$(" + "x" * (len(found[0]) - 3) + ")", plain)
        root = _parser().parse(plain.encode()).root_node
    if root.has_error:
        line = code.count("\n", 0, min(_first_error(root).start_byte, len(code.rstrip()))) + 1
        raise ShellSyntaxError("it is not shell syntax that spawnfix can read", line)
    return _converted(root, None, code, 0)


@cache
def _parser() -> tree_sitter.Parser:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _first_error(node: tree_sitter.Node) -> tree_sitter.Node:
    while not node.is_error and (faulty := [child for child in node.children if child.has_error]):
        node = faulty[0]
    return node


def _converted(node: tree_sitter.Node, role: str | None, code: str, depth: int) -> Node:
    if depth > _MAX_DEPTH:
        raise ShellSyntaxError(
            "the shell code is nested or chained too deeply", code.count("\n", 0, node.start_byte) + 1
        )
    children = []
    for position, child in enumerate(node.children):
        if child.type != "comment":
            children.append(_converted(child, node.field_name_for_child(position), code, depth + 1))
    return Node(node.type, role, min(node.start_byte, len(code)), min(node.end_byte, len(code)), tuple(children))
