"""The seeds and library settings that a notebook makes, and that its children depend on."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

from spawnfix.libraries.state import DECIMAL_CONTEXT, NO_EFFECT_ON_RESULTS, SEED_ALL, SEEDS, SETTERS, State
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.notebook import variables_sent
from spawnfix.processes.launches import Launch
from spawnfix.processes.pickling import needs_cloudpickle, what_cannot_travel
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import contents
from spawnfix.semantics.imports import imported_bindings
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.routes import statements_running
from spawnfix.semantics.values import constant, origins, values
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import is_written_before, resolve
from spawnfix.syntax.nodes import argument, called_name, parent, root_name
from spawnfix.syntax.scopes import Binding


@dataclass(frozen=True)
class Logger:
    """The level and the handlers of one logger. Pickle sends only a logger's name."""

    logger_name: str
    """This is "" for the root logger."""

    @property
    def name(self) -> str:
        return f"the logger {self.logger_name or 'root'}"


@dataclass(frozen=True)
class Patch:
    """Something that the notebook assigns into a module, as in `json.dumps = compact`."""

    name: str
    """This is the dotted name of `target`."""
    target: ast.expr
    imported: Binding


Setting = State | Logger | Patch


@dataclass(frozen=True, eq=False, kw_only=True)
class StateGap(Gap):
    setting: Setting


def library_state_gaps(launch: Launch) -> list[Gap]:
    """Returns one gap for each setting, even if an earlier fix carries some: its list can only be replaced whole."""
    entry, run = launch.entry, launch.runs[-1]
    earlier: dict[Setting, ast.AST] = {}
    for node, setting in _settings_written(entry):
        if any(is_written_before(statement, run.starts[-1]) for statement in statements_running(entry, node)):
            earlier.setdefault(setting, node)
    found: list[Gap] = []
    for setting, node in earlier.items():
        if _depends_on(launch, setting):
            found.append(StateGap(Lack.LIBRARY_STATE, setting.name, run, node, setting=setting))
    return found


def _depends_on(launch: Launch, setting: Setting) -> bool:
    if isinstance(setting, Logger):
        users: tuple[str, ...] = ("logging.",)
    elif isinstance(setting, Patch):
        users = (setting.name.partition(".")[0] + ".",)
    elif setting.is_seed and (launch.launcher.prepares_children or _seed_themselves(launch, setting)):
        return False
    else:
        users = setting.users
    if not users or _has_unknown_worker(launch):
        return True
    return any(f"{name}.".startswith(users) for name in _names_used(launch.entry, launch))


def _seed_themselves(launch: Launch, seed: State) -> bool:
    for node in launch.child_nodes:
        if isinstance(node, ast.Call):
            name = qualified_name(launch.entry, node.func)
            if name in SEED_ALL or SETTERS.get(name) is seed:
                return True
    return False


def _has_unknown_worker(launch: Launch) -> bool:
    for run in launch.runs:
        if any(values(launch.entry, function, run.at).unknown for function in run.send.functions):
            return True
    return False


@fact
def _names_used(entry: Entry, launch: Launch) -> set[str]:
    """Returns the dotted names in all the code that the children have.

    That is more than they run: a layer that the parent has made draws its random numbers in the child.
    """
    nodes: set[ast.AST] = set()
    for run in launch.runs:
        for needs in run.needs:
            nodes.update(needs.nodes())
        for _, held in variables_sent(run):
            nodes.update(item.func for item in held.certain if _gets_logger(item))
    return {qualified_name(entry, node) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}


def _gets_logger(item: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(item, ast.Call) and called_name(item) == "getLogger"


@fact
def _settings_written(entry: Entry) -> list[tuple[ast.AST, Setting]]:
    """Returns each call and assignment in the notebook that makes a setting."""
    found: list[tuple[ast.AST, Setting]] = []
    for call in calls_to(entry, *SETTERS):
        # In a `with` or a decorator, the setting does not last.
        if isinstance(parent(call), ast.Expr):
            found.append((call, SETTERS[qualified_name(entry, call.func)]))
    for call in calls_to(entry, *SEED_ALL):
        found += [(call, seed) for seed in SEEDS]
    found += _loggers_set_up(entry)
    for store in entry.main.index.stores:
        if isinstance(store.value, ast.Call) and qualified_name(entry, store.value.func) == "decimal.getcontext":
            found.append((store, DECIMAL_CONTEXT))
        elif patch := _patch_at(entry, store):
            found.append((store, patch))
    return found


def _loggers_set_up(entry: Entry) -> Iterator[tuple[ast.Call, Logger]]:
    for call in calls_to(entry, "logging.basicConfig"):
        yield call, Logger("")
    for call in entry.main.index.calls["addHandler"]:
        if isinstance(call.func, ast.Attribute):
            for origin in origins(entry, call.func.value):
                if logger := _logger_from(entry, origin):
                    yield call, logger


def _logger_from(entry: Entry, origin: ast.AST) -> Logger | None:
    """Returns the logger that a call of `getLogger` gives, if its name is known."""
    if not isinstance(origin, ast.Call) or qualified_name(entry, origin.func) != "logging.getLogger":
        return None
    given = argument(origin, "name", 0)
    if isinstance(given, ast.Name) and given.id == "__name__":
        return Logger("__main__")
    name = constant(entry, given)
    if given is None or name is None:
        return Logger("")
    return Logger(name) if isinstance(name, str) else None


def _patch_at(entry: Entry, target: ast.expr) -> Patch | None:
    """Returns the patch that an assignment makes, if it goes into a module and its value can be pickled."""
    name, root, statement = qualified_name(entry, target), root_name(target), parent(target)
    if not name or root is None or name.startswith(NO_EFFECT_ON_RESULTS):
        return None
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign) or statement.value is None:
        return None
    bindings = resolve(root)
    if not bindings or bindings[0].kind != "import" or imported_bindings(entry, bindings[0]):
        return None
    held = contents(entry, [statement.value]).certain
    if what_cannot_travel(entry, held) or needs_cloudpickle(entry, held):
        return None
    return Patch(name, target, bindings[0])
