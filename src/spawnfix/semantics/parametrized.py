"""The arguments with which pytest calls a test."""

import ast

from spawnfix.libraries.callbacks import PLAIN_FIXTURES
from spawnfix.semantics.arguments import Invocation
from spawnfix.syntax.nodes import Code, Function, argument, called_name, function_of
from spawnfix.syntax.parts import EACH, Part


def call_by_pytest(code: Code) -> Invocation | None:
    """Returns the call that pytest makes of this function, if it is a test."""
    if not isinstance(code, Function) or not code.name.startswith("test_") or function_of(code):
        return None
    keywords: list[tuple[str | None, Part]] = []
    for decorator in code.decorator_list:
        if isinstance(decorator, ast.Call) and called_name(decorator) == "parametrize":
            keywords += _parameters(decorator)
    if not keywords and not any(parameter.arg in PLAIN_FIXTURES for parameter in code.args.args):
        return None
    return Invocation(code, code, (), tuple(keywords), supplied=PLAIN_FIXTURES)


def _parameters(mark: ast.Call) -> list[tuple[str, Part]]:
    rows = argument(mark, "argvalues", 1)
    if rows is None or argument(mark, "indirect", 2):
        return []
    match argument(mark, "argnames", 0):
        case ast.Constant(value=str(name)) if "," not in name:
            return [(name, Part(rows, (EACH,)))]
        case ast.Constant(value=str(listed)):
            names = listed.replace(",", " ").split()
        case ast.Tuple(elts=written) | ast.List(elts=written):
            names = [str(name.value) if isinstance(name, ast.Constant) else "" for name in written]
        case _:
            return []
    return [(name, Part(rows, (EACH, position))) for position, name in enumerate(names)]
