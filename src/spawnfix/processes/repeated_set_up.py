"""What a script does outside its guard, and what does harm when each child that imports it does the same."""

import ast

from spawnfix.libraries import effects as table
from spawnfix.processes.folders import relative_path
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.defining import run_when_defined
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.references import modules_naming
from spawnfix.semantics.routes import evident_routes
from spawnfix.semantics.values import constant
from spawnfix.syntax.conditions import conditions
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Definition, ancestors, argument, called_name, function_of, start, walk

WRITES_FILE = "writes a file anew"


@fact
def repeated_set_up(entry: Entry) -> list[tuple[ast.AST, str]]:
    """Returns each place in the script at which such a thing begins, with what is done, in words."""
    found = []
    for node, act, is_always_harmful in _harmful_acts(
        entry, entry.main, modules_naming(entry, "filemode", "FileHandler")
    ):
        for route in evident_routes(entry, node):
            is_own = module_of(route.first) is entry.main and not isinstance(route.first, ast.alias)
            # Behind a test, a file is as a rule made only if it is not there yet.
            if is_own and not route.is_main_only and (is_always_harmful or not route.tests):
                found.append((route.first, act))
    return sorted(dict.fromkeys(found), key=lambda pair: start(pair[0]))


@fact
def set_up_at_import(entry: Entry, module: Module) -> list[tuple[ast.AST, str]]:
    """Returns the same for the top level of a neighbour, where appending to a file and printing count too."""
    acts = [(node, act) for node, act, _ in _harmful_acts(entry, module, [module])]
    for call in calls_to(entry, *table.FILE_OPENERS, module=module):
        if str(constant(entry, argument(call, "mode", 1))).startswith("a"):
            acts.append((call, "adds to a file"))
    acts += [(call, "prints again") for call in calls_to(entry, "print", module=module) if not _is_in_handler(call)]
    return [(node, act) for node, act in acts if not function_of(node) and not conditions(node)]


def _is_in_handler(node: ast.AST) -> bool:
    return any(isinstance(outer, ast.ExceptHandler) for outer in ancestors(node))


def prints_of_definitions(entry: Entry) -> list[ast.Call]:
    """Returns the prints that a decorator or the body of a class makes outside the guard. No guard can cover those."""
    found = []
    for statement in entry.main.index.statements:
        if isinstance(statement, Definition) and not guard_of(statement):
            for node in run_when_defined(entry, statement):
                if isinstance(node, ast.Call) and qualified_name(entry, node.func) == "print":
                    found.append(node)
    return found


def writers_of(entry: Entry, path: str) -> list[ast.Call]:
    """Returns the calls in the script that write anew the file whose name they spell so."""
    found = []
    for calls in list(entry.main.index.calls.values()):
        for call in calls:
            is_named = any(isinstance(node, ast.Constant) and node.value == path for node in walk(call))
            if is_named and (_writes_file(entry, call) or called_name(call) in table.DATA_SAVERS):
                found.append(call)
    return found


def _harmful_acts(entry: Entry, home: Module, with_logs: list[Module]) -> list[tuple[ast.AST, str, bool]]:
    found: list[tuple[ast.AST, str, bool]] = []
    for calls in list(home.index.calls.values()):
        for call in calls:
            if qualified_name(entry, call.func) in table.FILE_REMOVERS:
                found.append((call, "removes files", True))
            elif _makes_folder(entry, call):
                found.append((call, "makes a folder that is there already", False))
            elif _enters_folder(entry, call):
                found.append((call, "goes into a folder from the one that it is in already", False))
            elif _writes_file(entry, call):
                found.append((call, WRITES_FILE, False))
    for module in with_logs:
        for name, parameter in table.LOG_OPENERS.items():
            calls = calls_to(entry, name, module=module)
            found += [
                (call, "empties a log", False) for call in calls if _is_writing_mode(entry, argument(call, *parameter))
            ]
    clean_ups: list[ast.AST] = [*calls_to(entry, *table.CLEAN_UP_REGISTRARS, module=home)]
    for statement in home.index.statements:
        if isinstance(statement, Definition):
            decorators = statement.decorator_list
            clean_ups += [each for each in decorators if qualified_name(entry, each) in table.REGISTERING_DECORATORS]
    return found + [(node, "registers a clean-up for its own end", True) for node in clean_ups]


def _makes_folder(entry: Entry, call: ast.Call) -> bool:
    if called_name(call) not in table.FOLDER_MAKERS or own_code(entry, call.func):
        return False
    return argument(call, "exist_ok") is None and not any(isinstance(outer, ast.Try) for outer in ancestors(call))


def _enters_folder(entry: Entry, call: ast.Call) -> bool:
    if qualified_name(entry, call.func) != "os.chdir" or not call.args:
        return False
    return relative_path(entry, call.args[0]) not in (None, ".")


def _writes_file(entry: Entry, call: ast.Call) -> bool:
    if qualified_name(entry, call.func) in table.FILE_OPENERS:
        return _is_writing_mode(entry, argument(call, "mode", 1))
    if qualified_name(entry, call.func) == "numpy.memmap":
        return _is_writing_mode(entry, argument(call, "mode", 2))
    return called_name(call) in table.FILE_WRITERS


def _is_writing_mode(entry: Entry, given: ast.expr | None) -> bool:
    mode = constant(entry, given) if given else None
    return isinstance(mode, str) and mode.startswith(("w", "x"))
