"""Says what a lambda computes, in the words of a function's name."""

import ast
import re

from spawnfix.syntax.closures import outer_reads
from spawnfix.syntax.nodes import called_name, last_word, text, walk
from spawnfix.syntax.scopes import BUILTINS, parameters

_VERBS: dict[type[ast.operator], str] = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply_by",
    ast.Div: "divide_by",
    ast.FloorDiv: "divide_by",
    ast.Mod: "modulo",
    ast.Pow: "raise_to",
}
_IDIOMS = {"x": "identity", "x * x": "square", "x ** 2": "square", "x * 2": "double", "2 * x": "double"}
_IDIOMS |= {"x / 2": "halve", "x + 1": "increment", "x - 1": "decrement", "-x": "negate", "x ** 3": "cube"}
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).strip("_").lower()


def descriptions(code: ast.Lambda) -> list[str]:
    """Returns names for what the body does, the shortest first. There may be none."""
    if idiom := _idiom(code):
        return [idiom]
    own = {parameter.arg for parameter in parameters(code)}
    name = _described(code.body, own)
    if name is None:
        return []
    # Two lambdas that do the same often differ in a variable.
    found = [name]
    for read in outer_reads(code):
        word = snake_case(read.id)
        if read.id not in BUILTINS and word not in name:
            found.append(f"{name}_with_{word}")
    return found


def _idiom(code: ast.Lambda) -> str | None:
    names = {node.id for node in walk(code.body) if isinstance(node, ast.Name)}
    if len(parameters(code)) != 1 or names != {parameters(code)[0].arg}:
        return None
    return _IDIOMS.get(re.sub(rf"\b{names.pop()}\b", "x", ast.unparse(code.body)))


def _described(body: ast.expr, own: set[str]) -> str | None:
    match body:
        case ast.Name() | ast.Attribute():
            return f"get_{snake_case(last_word(body))}"
        case ast.Subscript(slice=ast.Constant(value=str(key))) if key.isascii() and key.isidentifier():
            return f"get_{snake_case(key)}"
        case ast.Subscript(value=whole) if last_word(whole) and text(whole) not in own:
            return f"get_from_{snake_case(last_word(whole))}"
        case ast.Call():
            return _described_call(body)
        case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _VERBS:
            return _described_operation(_VERBS[type(operator)], left, right, own)
    return None


def _described_call(call: ast.Call) -> str | None:
    word = called_name(call)
    if not word.strip("_"):
        return None
    if word.lstrip("_")[0].isupper():
        return f"make_{snake_case(word)}"
    if word not in BUILTINS:
        return f"call_{snake_case(word)}"
    subject = last_word(call.args[0]) if call.args else ""
    if not subject:
        return None
    return f"print_{snake_case(subject)}" if word == "print" else f"{word}_of_{snake_case(subject)}"


def _described_operation(verb: str, left: ast.expr, right: ast.expr, own: set[str]) -> str | None:
    """Returns `add_offset` for `x + offset`, and `multiply_n` for `n * 2`."""
    if not isinstance(left, ast.Name | ast.Attribute):
        return None
    if last_word(right):
        return f"{verb}_{snake_case(last_word(right))}"
    if isinstance(right, ast.Constant) and text(left) not in own and verb.endswith("_by"):
        return f"{verb.removesuffix('_by')}_{snake_case(last_word(left))}"
    return None
