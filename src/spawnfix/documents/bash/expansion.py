"""Expands the words of a command as the shell does: quotes, variables, defaults, and splitting at spaces."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from spawnfix.documents.bash.state import Items, State
from spawnfix.documents.bash.tree import Node
from spawnfix.documents.bash.values import UNKNOWN, Value, computed, joined

_NOT_FOLLOWED = frozenset({"arithmetic_expansion", "ansi_c_string", "process_substitution", "brace_expression"})
_ENCLOSED = _NOT_FOLLOWED | {"string", "raw_string", "expansion", "command_substitution"}
# The grammar loses some variables, as in `$A/b$C`, so those without braces are read from the text.
_SPECIAL = re.compile(r"(?s)\\(.)|\$([A-Za-z_][A-Za-z0-9_]*|[0-9@*#?$!])")
_BRACED = re.compile(r"(?s)\$\{(\w+|[@*])(?:\[([@*]|\d{1,4})\])?(?:(:?[-=?]|%/\*(?=\}))(.*))?\}")
_FIELD = re.compile(r"\s+|\S+")

_Parts = Iterator[Value | None]
"""These are the stretches of some words, with None where one word ends."""


@dataclass(frozen=True)
class Expander:
    code: Value
    """The nodes' offsets count in this text."""
    state: State
    output_of: Callable[[Node], Value]
    """This runs the commands of a `$(...)`."""

    def words(self, nodes: Iterable[Node]) -> list[Value]:
        """Returns the arguments that these nodes become. Nodes that touch are one word."""
        touching: list[list[Node]] = []
        for node in nodes:
            if touching and touching[-1][-1].end == node.start:
                touching[-1].append(node)
            else:
                touching.append([node])
        parts: list[Value | None] = []
        for word in touching:
            parts += [None, *self._stretch(word[0].start, word[-1].end, word, quoted=False, splits=True)]
        groups: list[list[Value]] = [[]]
        for part in parts:
            if part is None:
                groups.append([])
            else:
                groups[-1].append(part)
        return [joined(group) for group in groups if group]

    def whole(self, start: int, end: int, nodes: Iterable[Node], *, quoted: bool = False) -> Value:
        """Returns the value of a text that is not split, such as that of an assignment."""
        parts = self._stretch(start, end, nodes, quoted=quoted, splits=False)
        return joined(computed(" ") if part is None else part for part in parts)

    def _stretch(self, start: int, end: int, nodes: Iterable[Node], *, quoted: bool, splits: bool) -> _Parts:
        for node in _enclosed(nodes):
            # In a string, the grammar counts the spaces before an expansion as a part of it.
            text = self.code.text[node.start : node.end]
            first = node.end - len(text.lstrip())
            if start <= first and node.end <= end:
                yield from self._plain(start, first, quoted=quoted, splits=splits)
                yield from self._enclosure(node, first, quoted=quoted, splits=splits)
                start = node.end
        yield from self._plain(start, end, quoted=quoted, splits=splits)

    def _plain(self, start: int, end: int, *, quoted: bool, splits: bool) -> _Parts:
        for special in _SPECIAL.finditer(self.code.text, start, end):
            escaped, name = special.groups()
            if escaped and quoted and escaped not in '\n$`"\\':
                continue
            if start < special.start():
                yield self.code.part(start, special.start())
            start = special.end()
            if name:
                yield from _spread(self._lookup(name, None), splits=splits)
            elif escaped != "\n":
                yield self.code.part(*special.span(1))
        if start < end:
            yield self.code.part(start, end)

    def _enclosure(self, node: Node, start: int, *, quoted: bool, splits: bool) -> _Parts:
        if node.kind == "raw_string":
            yield self.code.part(start + 1, node.end - 1).single_quoted()
        elif node.kind == "string":
            if node.end - start == 2:
                yield Value()
            yield from self._stretch(start + 1, node.end - 1, node.children, quoted=True, splits=False)
        elif node.kind == "command_substitution":
            yield from _spread((self.output_of(node),), splits=splits)
        elif node.kind == "expansion" and (braced := _BRACED.fullmatch(self.code.text, start, node.end)):
            yield from _spread(self._braced(node, braced, quoted=quoted), splits=splits)
        else:
            yield UNKNOWN

    def _braced(self, node: Node, braced: re.Match[str], *, quoted: bool) -> Items | None:
        name, index, operator, _ = braced.groups()
        items = self._lookup(name, index)
        if operator == "%/*" and items:
            return (items[0].part(0, items[0].text.rfind("/")),) if "/" in items[0].text else items
        if not operator or operator[-1] not in "-=":
            return items
        if items and (items[0].text or not operator.startswith(":")):
            return items
        default = self.whole(*braced.span(4), node.children, quoted=quoted)
        if items is None:
            default = default.as_setting()
        if operator.endswith("="):
            self.state.assign(name, (default,))
        return (default,)

    def _lookup(self, name: str, index: str | None) -> Items | None:
        """Returns None for what comes from outside the script, and no items for what is known to be unset."""
        if name in ("@", "*"):
            return self.state.arguments
        if name == "PWD":
            return (computed(self.state.folder),)
        if name.isdecimal() and name != "0":
            items = self.state.arguments
            position = int(name[:4]) - 1
        else:
            items = self.state.variables.get(name)
            if index in ("@", "*"):
                return items
            position = int(index or 0)
        if items is None:
            return None
        if UNKNOWN in items[:position]:  # It may be any number of items.
            return (UNKNOWN,)
        return items[position : position + 1]


def _enclosed(nodes: Iterable[Node]) -> Iterator[Node]:
    """Yields the outermost quotes and expansions among these nodes and below them."""
    for node in nodes:
        if node.kind in _ENCLOSED:
            yield node
        else:
            yield from _enclosed(node.children)


def _spread(items: Items | None, *, splits: bool) -> _Parts:
    for position, item in enumerate((UNKNOWN,) if items is None else items):
        if position:
            yield None
        if not splits:
            yield item
            continue
        for found in _FIELD.finditer(item.text):
            yield None if found[0].isspace() else item.part(*found.span())
