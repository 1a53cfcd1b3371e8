"""Names that libraries look up although they stand in a string."""

import ast
import re

_IN_QUERY = re.compile(r"(?<![\w'\"])@([A-Za-z_]\w*)")
_WORD = re.compile(r"(?<![\w.])[A-Za-z_]\w*")


def names_in_query(call: ast.Call) -> list[ast.Name]:
    """Returns a read for each `@name` of pandas's `query` and `eval`, and makes those children of the call."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in ("query", "eval") or not call.args:
        return []
    found = []
    for piece in _strings_in(call.args[0]):
        for word in _IN_QUERY.findall(str(piece.value)):
            found.append(ast.copy_location(ast.Name(word, ast.Load()), piece))
    if found:
        vars(call).update(quoted=found, _fields=(*ast.Call._fields, "quoted"))
    return found


def is_quoted(name: ast.Name) -> bool:
    """Tells whether the read stands in a query, so that the function's compiled code does not show it."""
    return name in vars(vars(name)["parent"]).get("quoted", ())


def names_in_annotations(root: ast.AST) -> set[str]:
    """Returns the words of the annotations that are written as strings, which a library may evaluate."""
    found: set[str] = set()
    for node in ast.walk(root):
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        if annotation:
            for piece in _strings_in(annotation):
                found.update(_WORD.findall(str(piece.value)))
    return found


def _strings_in(root: ast.AST) -> list[ast.Constant]:
    return [node for node in ast.walk(root) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
