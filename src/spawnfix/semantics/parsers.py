"""Command-line parsers: where they are made, and which options they are given."""

import ast

from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import library_bases
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import classes_behind, origins
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import called_name

_PARSERS = ("ArgumentParser", "OptionParser", "ArgParser")
_GROUPS = ("add_argument_group", "add_mutually_exclusive_group")


def parsers_behind(entry: Entry, node: ast.AST) -> set[ast.Call]:
    """Returns the calls that made the parser which this expression is, or is a group of."""
    found = set()
    sources = origins(entry, node)
    for source in sources:
        if not isinstance(source, ast.Call):
            continue
        if isinstance(source.func, ast.Attribute) and called_name(source) in _GROUPS:
            sources += [origin for origin in origins(entry, source.func.value) if origin not in sources]
        elif _makes_parser(entry, source):
            found.add(source)
    return found


def _makes_parser(entry: Entry, call: ast.Call) -> bool:
    makers = [call.func]
    for class_ in classes_behind(entry, call):
        makers += library_bases(entry, class_)
    return any(qualified_name(entry, maker).endswith(_PARSERS) for maker in makers)


def options(entry: Entry, module: Module | None = None) -> list[ast.Call]:
    """Returns the calls that add an option or a positional argument, in the entry's own module unless one is given."""
    index = (module or entry.main).index
    calls = [*index.calls["add_argument"], *index.calls["add_option"]]
    return [call for call in calls if isinstance(call.func, ast.Attribute)]


def options_of(entry: Entry, parsers: set[ast.Call], module: Module | None = None) -> list[ast.Call]:
    """Returns those of `options` that belong to one of these parsers."""
    found = []
    for call in options(entry, module):
        if isinstance(call.func, ast.Attribute) and parsers & parsers_behind(entry, call.func.value):
            found.append(call)
    return found


def flags_of(option: ast.Call) -> list[str]:
    """Returns the names that an option is given, such as `-n` and `--number`."""
    found = []
    for value in option.args:
        if isinstance(value, ast.Constant) and isinstance(value.value, str):
            found.append(value.value)
    return found
