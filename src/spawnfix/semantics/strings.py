"""The text that an expression spells, where it is built from literals."""

import ast
import re
from dataclasses import dataclass, replace
from itertools import product

from spawnfix.project.entry import Entry
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.traces import Place
from spawnfix.semantics.tracing import trace
from spawnfix.semantics.values import When, constant, place_for
from spawnfix.syntax.nodes import arguments

_MOST_DEPTH = 6
_MOST_CHOICES = 32
_SAME_TEXT = ("str", "int", "torch.device")


@dataclass(frozen=True)
class Text:
    """One value that an expression can have, as `str` would show it."""

    value: str | None
    """This is None if any of it is not known."""
    nodes: tuple[ast.AST, ...]
    """These are the literals that it is made of, in order, or what could not be followed."""
    prefix: str = ""
    """This much of its start is known, as "cuda:" is of `f"cuda:{rank}"`."""
    is_sent: bool = False
    """Its end comes through the arguments of a launch."""
    variable: str | None = None
    """This environment variable takes the place of its end, if it is set."""


def strings(entry: Entry, node: ast.AST, at: When = None) -> list[Text]:
    """Returns one text for each value that the expression can have. The list is never empty."""
    return _strings(entry, place_for(entry, node, at), 0)


def _strings(entry: Entry, place: Place, depth: int) -> list[Text]:
    if depth > _MOST_DEPTH:
        return [Text(None, (place.node,))]
    found = trace(entry, place)
    contexts = {origin.node: origin.context for origin in found.origins}
    texts = []
    for node in found.nodes:
        own = _spell(entry, Place(node, contexts.get(node, place.context)), depth)
        texts += [replace(text, is_sent=True) for text in own] if node in found.sent else own
    if found.unknown and all(text.value is not None for text in texts):
        texts.append(Text(None, tuple(found.unknown)))
    return list(dict.fromkeys(texts))


def _spell(entry: Entry, origin: Place, depth: int) -> list[Text]:
    def follow(inner: ast.AST) -> list[Text]:
        return _strings(entry, place_for(entry, inner, origin.context), depth + 1)

    node = origin.node
    name = qualified_name(entry, node.func) if isinstance(node, ast.Call) else ""
    match node:
        case ast.Constant(value=str() | int() as value):
            return [Text(str(value), (node,), str(value))]
        case ast.FormattedValue():
            return follow(node.value)
        case ast.Call(args=[value]) if name in _SAME_TEXT:
            return follow(value)
        case ast.Call(args=[kind, _]) if name == "torch.device":
            return [Text(None, (node,), text.prefix) for text in follow(kind)]
        case ast.Call(args=[key, default]) if name in ("os.environ.get", "os.getenv"):
            return [replace(text, variable=str(constant(entry, key))) for text in follow(default)]
        case ast.Call() if name == "socket.gethostname":
            return [Text("localhost", (node,), "localhost")]
    parts = [[Text(piece, (), piece)] if isinstance(piece, str) else follow(piece) for piece in pieces(node)]
    return _joined(parts, node) if parts else [Text(None, (node,))]


def pieces(node: ast.AST) -> list[str | ast.expr]:
    """Returns what an f-string, `+`, `%` or `.format` puts together."""
    match node:
        case ast.JoinedStr():
            return [str(part.value) if isinstance(part, ast.Constant) else part for part in node.values]
        case ast.BinOp(op=ast.Add()):
            return [node.left, node.right]
        case ast.BinOp(left=ast.Constant(value=str(template)), op=ast.Mod(), right=right):
            texts = re.split(r"%[sdi]", template)
            values = right.elts if isinstance(right, ast.Tuple) else [right]
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(template)), attr="format")):
            texts = re.split(r"\{\w*\}", template)
            values = arguments(node)
        case _:
            return []
    if len(texts) != len(values) + 1:
        return []
    found: list[str | ast.expr] = [texts[0]]
    for value, text in zip(values, texts[1:], strict=True):
        found += [value, text]
    return [piece for piece in found if piece != ""]


def _joined(parts: list[list[Text]], node: ast.AST) -> list[Text]:
    found: list[Text] = []
    for choices in product(*parts):
        if len(found) == _MOST_CHOICES:
            return [*found, Text(None, (node,))]
        found.append(_join(choices, node))
    return found


def _join(choices: tuple[Text, ...], node: ast.AST) -> Text:
    value = ""
    nodes: list[ast.AST] = []
    for choice in choices:
        if choice.value is None:
            return Text(None, (node,), value + choice.prefix)
        value += choice.value
        nodes += choice.nodes
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and value.isdigit():
        return Text(None, (node,))  # This is arithmetic.
    if not choices[-1].nodes:
        nodes.append(node)
    return replace(choices[-1], value=value, nodes=tuple(nodes), prefix=value)
