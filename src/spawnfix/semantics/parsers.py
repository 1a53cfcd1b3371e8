"""Command-line parsers: where they are made, and which options they are given."""

import ast

from spawnfix.old import lineage, origins, qualified_name, resolve_across_imports
from spawnfix.program import Program

_PARSERS = ("ArgumentParser", "OptionParser", "ArgParser")
_GROUPS = ("add_argument_group", "add_mutually_exclusive_group")


def parsers_behind(node: ast.AST) -> set[ast.Call]:
    """The calls that made the parser which this expression is, or is a group of."""
    found: set[ast.Call] = set()
    for origin in origins(node):
        if not isinstance(origin, ast.Call):
            continue
        if isinstance(origin.func, ast.Attribute) and origin.func.attr in _GROUPS:
            found |= set() if origin in origins(origin.func.value) else parsers_behind(origin.func.value)
        classes = [b.node for b in resolve_across_imports(origin.func) if isinstance(b.node, ast.ClassDef)]
        makers = [origin.func, *(base for class_ in classes for own in lineage(class_) for base in own.bases)]
        if any(qualified_name(maker).endswith(_PARSERS) for maker in makers):
            found.add(origin)
    return found


def options(program: Program) -> list[ast.Call]:
    """Every call that adds an option or a positional argument to some parser."""
    calls = (call for word in ("add_argument", "add_option") for call in program.index.calls.get(word, ()))
    return [call for call in calls if isinstance(call.func, ast.Attribute)]


def options_of(program: Program, parsers: set[ast.Call]) -> list[ast.Call]:
    return [
        call
        for call in options(program)
        if isinstance(call.func, ast.Attribute) and not parsers.isdisjoint(parsers_behind(call.func.value))
    ]


def flags_of(option: ast.Call) -> list[str]:
    return [a.value for a in option.args if isinstance(a, ast.Constant) and isinstance(a.value, str)]
