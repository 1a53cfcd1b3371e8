"""Statements that set a process up: library settings, seeds, and all that steers a later import."""

import ast
import sys
from itertools import pairwise

from spawnfix.documents.shell import Command, parse_commands
from spawnfix.libraries import effects as table
from spawnfix.libraries.effects import Effect
from spawnfix.libraries.state import SETTING_WORDS
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.defining import expressions_run
from spawnfix.semantics.effects import call_effect, callee_effect, effect_of, is_library_setting, is_repeatable
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import origins
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Function, called_name, function_of, is_definition, parent, root_name, start, walk

_FETCHING_WORDS = frozenset({("-m", "pip"), ("uv", "pip"), ("git", "clone")})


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


def registers_arguments(entry: Entry, call: ast.Call) -> bool:
    """Tells whether a library may keep what the call gives it, and call that at any later time but the very end."""
    is_setter = isinstance(call.func, ast.Attribute) and SETTING_WORDS.fullmatch(called_name(call)) is not None
    is_for_the_end = qualified_name(entry, call.func).startswith("atexit.")
    return is_setter and isinstance(parent(call), ast.Expr) and not is_for_the_end


def affects_neighbour(entry: Entry, statement: ast.stmt, module: Module) -> bool:
    """Tells whether a later import of one of the user's modules may come out otherwise because of this statement."""
    if is_definition(statement):
        return False
    may_draw = (not is_definition(each) and not is_repeatable(entry, each) for each in module.index.statements)
    if Effect.VARIES in effect_of(entry, statement) and any(may_draw):
        return True
    calls = [node for node in expressions_run(statement, None) if isinstance(node, ast.Call)]
    homes = {module_of(code) for call in calls for code in own_code(entry, call.func)}
    return not homes.isdisjoint(entry.project.loaded_with(entry.project.imports_of(module)))


def _steers_imports(entry: Entry, node: ast.expr) -> bool:
    match node:
        case ast.Attribute(ctx=ast.Store()) if _belongs_to_neighbour(entry, node):
            return True
        case ast.Name() | ast.Attribute():
            return qualified_name(entry, node) == "sys.path"
        case ast.Subscript(ctx=ast.Store(), value=mapping):
            return qualified_name(entry, mapping) == "os.environ" or _belongs_to_neighbour(entry, node)
        case ast.Call(func=callee):
            is_listed = table.IMPORT_STEERERS.fullmatch(qualified_name(entry, callee)) is not None
            return is_listed or _may_provide_modules(entry, node)
    return False


def _belongs_to_neighbour(entry: Entry, target: ast.expr) -> bool:
    """Another neighbour may read such a setting as it is imported."""
    root = root_name(target)
    aliases = [binding.node for binding in resolve(root)] if root else []
    return any(isinstance(alias, ast.alias) and entry.project.loaded_by(alias) for alias in aliases)


def _may_provide_modules(entry: Entry, call: ast.Call) -> bool:
    """Tells whether the call may run a command that installs packages, or write a Python file."""
    if Effect.OTHER not in call_effect(entry, call) | callee_effect(entry, call, depth=0):
        return False
    texts = _texts_given(entry, call)
    return any(text.endswith(".py") for text in texts) or any(map(_fetches_modules, parse_commands(" ".join(texts))))


def _texts_given(entry: Entry, call: ast.Call) -> list[str]:
    """Returns the strings that are written in a call, or that make the value of a variable in it."""
    found = []
    for node in _expressions_in(call):
        parts = [node]
        if isinstance(node, ast.Name):
            for origin in origins(entry, node):
                parts += _expressions_in(origin) if isinstance(origin, ast.expr) else []
        found += [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    return found


def _expressions_in(root: ast.expr) -> list[ast.expr]:
    return sorted((node for node in walk(root) if isinstance(node, ast.expr)), key=start)


def _fetches_modules(command: Command) -> bool:
    """Tells whether a shell command installs a package or clones a repository."""
    words = [word.value for word in command.invocation]
    return command.name in ("pip", "pip3") or any(pair in _FETCHING_WORDS for pair in pairwise(words))
