"""Statements that set a process up: library settings, seeds, and all that steers a later import."""

import ast
import re
import sys

from spawnfix.libraries import effects as table
from spawnfix.libraries.effects import Effect
from spawnfix.project.entry import Entry
from spawnfix.semantics.defining import expressions_run
from spawnfix.semantics.effects import call_effect, callee_effect, is_library_setting, own_code
from spawnfix.semantics.names import qualified_name, resolve_across_imports
from spawnfix.syntax.nodes import Function, called_name, children, function_of, is_definition, parent, walk

_FETCHES_MODULES = re.compile(r"(?:^|[;&|/]|-m|\buv|\bsudo)\s*pip3?\b|\bgit\s+clone\b")
"""This matches a shell command that installs a package or clones a repository."""


def sets_up_process(entry: Entry, statement: ast.stmt) -> bool:
    """Tells whether the statement may change a library's state, as `warnings.filterwarnings(...)` does."""
    for node in expressions_run(statement, function_of(statement)):
        if is_library_setting(entry, node):
            return True
        if isinstance(node, ast.Call) and isinstance(parent(node), ast.Expr) and _may_set_up(entry, node):
            return True
    return False


def _may_set_up(entry: Entry, call: ast.Call) -> bool:
    if any(isinstance(definition, Function) for definition in own_code(entry, call.func)):
        return True
    listed = (table.function_effect(qualified_name(entry, call.func)), table.method_effect(called_name(call)))
    return Effect.SETS_UP in listed


def sets_seed(statement: ast.stmt) -> bool:
    """Tells whether the statement is a call that seeds random generators."""
    match statement:
        case ast.Expr(value=ast.Call() as call):
            return table.SEEDERS.fullmatch(called_name(call)) is not None
    return False


def may_run_earlier(entry: Entry, statement: ast.stmt) -> bool:
    """Tells whether the statement is a library setting that changes no result of the code that it would pass."""
    match statement:
        case ast.Expr(value=ast.Call(func=setting)) | ast.Assign(targets=[setting]):
            return table.ANY_TIME_SETTINGS.fullmatch(qualified_name(entry, setting)) is not None
    return False


def imports_package(statement: ast.stmt) -> bool:
    """Tells whether running the statement imports something from outside the standard library."""
    modules = []
    for node in walk(statement):
        if isinstance(node, ast.Import) and not function_of(node):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not function_of(node):
            modules.append(node.module or "")
    return any(module.partition(".")[0] not in sys.stdlib_module_names for module in modules)


def affects_imports(entry: Entry, statement: ast.stmt) -> bool:
    """Tells whether a later import may find something else, or behave otherwise, because of this statement."""
    if is_definition(statement):
        return False
    return any(_steers_imports(entry, node) for node in expressions_run(statement, function_of(statement)))


def _steers_imports(entry: Entry, node: ast.expr) -> bool:
    match node:
        case ast.Name() | ast.Attribute():
            return qualified_name(entry, node) == "sys.path"
        case ast.Subscript(ctx=ast.Store(), value=mapping):
            return qualified_name(entry, mapping) == "os.environ"
        case ast.Call(func=callee):
            return table.IMPORT_STEERERS.fullmatch(qualified_name(entry, callee)) is not None or _may_provide_modules(
                entry, node
            )
    return False


def _may_provide_modules(entry: Entry, call: ast.Call) -> bool:
    """Tells whether the call may run a command that installs packages, or write a Python file."""
    if Effect.OTHER not in call_effect(entry, call) | callee_effect(entry, call, depth=0):
        return False
    strings = _strings_in(entry, call)
    return any(string.endswith(".py") for string in strings) or _FETCHES_MODULES.search(" ".join(strings)) is not None


def _strings_in(entry: Entry, node: ast.AST, *, through_variables: bool = True) -> list[str]:
    """Returns the strings that are written in an expression or in its variables' values, in reading order."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [node.value]
    found = []
    if isinstance(node, ast.Name) and through_variables:
        for binding in resolve_across_imports(entry, node):
            if binding.value:
                found += _strings_in(entry, binding.value, through_variables=False)
    for child in children(node):
        found += _strings_in(entry, child, through_variables=through_variables)
    return found
