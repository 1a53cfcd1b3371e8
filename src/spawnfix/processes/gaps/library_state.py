"""The seeds and library settings that the parent makes, and that its children depend on."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

from spawnfix.libraries import state as table
from spawnfix.libraries.state import LOGGING, State
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.launches import Launch
from spawnfix.processes.pickling import what_cannot_travel
from spawnfix.processes.varying import samples_a_table
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import contents
from spawnfix.semantics.imports import is_library_import
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.references import modules_naming
from spawnfix.semantics.values import origins, values
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import arguments, called_name, last_word, parent, root_name

_WORDS = (*{name.rpartition(".")[2] for name in (*table.SETTERS, *table.SEED_ALL)} - {"disable"}, *table.LOGGER_SETTERS)


@dataclass(frozen=True, eq=False, kw_only=True)
class StateGap(Gap):
    state: State
    settings: tuple[ast.AST, ...]
    """These calls and assignments make the state. There is none if it would not help to repeat them."""


def library_state_gaps(launch: Launch) -> list[StateGap]:
    """Returns one gap for each state that the children depend on, and do not have as the parent left it."""
    found = []
    for state, nodes in _settings_written(launch.entry).items():
        if _depends_on(launch, state) and (gap := _gap(launch, state, nodes)):
            found.append(gap)
    return found


def _gap(launch: Launch, state: State, nodes: list[ast.AST]) -> StateGap | None:
    entry = launch.entry
    made = [node for node in nodes if launch.first_steps(node, parent_only=False)]
    missed = [node for node in made if launch.first_steps(node, parent_only=True)]
    draws = _draws_before(launch, state) if made and state.is_seed and not entry.in_kernel else []
    logger = _logger_named_after_script(launch) if state is LOGGING and made else None
    if not missed and not draws and not logger:
        return None
    first = launch.first_steps((draws or missed)[0], parent_only=True)[0] if missed or draws else logger
    assert first
    # No move above the guard makes up for a draw, or keeps a logger's name.
    settings = () if draws or logger else tuple(missed)
    # An author who has asked for spawn has seen the program run without the state. Lost records go unnoticed, and so
    # does a later seed where the children repeat an earlier one.
    is_seeded_twice = state.is_seed and bool(missed) and _has_other_seed_at_import(entry, made)
    is_lesser = not missed if state is LOGGING else not (launch.start_method.is_default or is_seeded_twice)
    run = launch.runs[0]
    return StateGap(Lack.LIBRARY_STATE, state.name, run, first, is_lesser=is_lesser, state=state, settings=settings)


def _has_other_seed_at_import(entry: Entry, settings: list[ast.AST]) -> bool:
    given = [value for node in settings if isinstance(node, ast.Call) for value in arguments(node)[:1]]
    seeds = {ast.dump(origin) for value in given for origin in origins(entry, value)}
    return len(seeds) > 1 and any(runs_at_import(entry, node) for node in settings)


def _logger_named_after_script(launch: Launch) -> ast.Call | None:
    """Returns the script's `getLogger(__name__)`, if its name shows. A child that starts afresh has `__mp_main__`."""
    entry = launch.entry
    if entry.in_kernel or not launch.start_method.is_default:
        return None
    if not entry.main.mentions("%(name)", "{name}", 'getLogger("__main__"', "getLogger('__main__'"):
        return None
    for call in calls_to(entry, "logging.getLogger"):
        if [last_word(given) for given in call.args] == ["__name__"]:
            return call
    return None


def _draws_before(launch: Launch, seed: State) -> list[ast.AST]:
    """Returns the draws that only the parent makes. A child that sets the seed again would get the same numbers."""
    entry = launch.entry
    found: list[ast.AST] = []
    for module in modules_naming(entry, "rand", "nn", "sample"):
        for calls in list(module.index.calls.values()):
            for call in calls:
                name = qualified_name(entry, call.func)
                is_draw = _uses(name, seed) and name not in table.SETTERS
                is_draw = is_draw or (called_name(call) in seed.methods and samples_a_table(entry, call))
                if is_draw and launch.first_steps(call, parent_only=True):
                    found.append(call)
    return found


def _uses(name: str, state: State) -> bool:
    return f"{name}.".startswith(state.users) and not name.startswith(table.OWN_GENERATORS)


def _depends_on(launch: Launch, state: State) -> bool:
    if state.is_seed and launch.launcher.prepares_children:
        return False
    if (state.is_seed or state is LOGGING) and _make_it_themselves(launch, state):
        return False
    if state is LOGGING:
        nodes = (node for graph in launch.offspring for node in graph.nodes())
        return any(_writes_record(launch.entry, node) for node in nodes) or _use_a_sent_logger(launch)
    if not state.users or _has_unknown_worker(launch):
        return True
    if launch.words.intersection(state.methods):
        return True
    return any(_uses(name, state) for name in names_used(launch.entry, launch))


def _make_it_themselves(launch: Launch, state: State) -> bool:
    for node in _settings_written(launch.entry)[state]:
        if launch.offspring_run(node) and not (isinstance(node, ast.Call) and called_name(node) == "setLevel"):
            return True
    return False


def _writes_record(entry: Entry, node: ast.AST) -> bool:
    if not isinstance(node, ast.Call) or called_name(node) not in table.LOG_WRITERS:
        return False
    if qualified_name(entry, node.func).startswith("logging."):
        return True
    return isinstance(node.func, ast.Attribute) and _is_logger(entry, node.func.value)


def _use_a_sent_logger(launch: Launch) -> bool:
    """A logger is pickled as its name alone. The way from the launch to the call that uses it need not be known."""
    if launch.words.isdisjoint(table.LOG_WRITERS):
        return False
    sent = [item for run in launch.runs for item in run.sent.certain if isinstance(item, ast.Call)]
    return any(_is_logger(launch.entry, item) for item in sent)


def _is_logger(entry: Entry, value: ast.expr) -> bool:
    for origin in origins(entry, value):
        maker = origin.func if isinstance(origin, ast.Call) else origin
        if qualified_name(entry, maker) in ("logging.getLogger", "logging.root"):
            return True
    return False


def _has_unknown_worker(launch: Launch) -> bool:
    for run in launch.runs:
        if any(values(launch.entry, function, run.at).unknown for function in run.send.functions):
            return True
    return False


@fact
def names_used(entry: Entry, launch: Launch) -> set[str]:
    """Returns the whole dotted names in all the code that the children have.

    That is more than they run: a layer that the parent has made draws its random numbers in the child.
    """
    nodes: set[ast.AST] = set()
    for run in launch.runs:
        for needs in run.needs:
            nodes.update(needs.nodes())
            for held in (run.sent, *needs.variables.values()):
                nodes.update(item.func for item in held.certain if _is_random_layer(item))
    mentions = [node for node in nodes if isinstance(node, ast.Name | ast.Attribute)]
    return {qualified_name(entry, node) for node in mentions if not isinstance(parent(node), ast.Attribute)}


def _is_random_layer(item: ast.AST) -> TypeGuard[ast.Call]:
    return isinstance(item, ast.Call) and "Dropout" in last_word(item.func)


@fact
def _settings_written(entry: Entry) -> dict[State, list[ast.AST]]:
    """Returns the calls and assignments that make each state, in the entry's module and those that it imports."""
    found: dict[State, list[ast.AST]] = {}
    for node, state in (*_setting_calls(entry), *_setting_stores(entry)):
        found.setdefault(state, []).append(node)
    return found


def is_carried(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the node makes a state that the helper can give to children."""
    return any(node in nodes for nodes in _settings_written(entry).values())


def _setting_calls(entry: Entry) -> Iterator[tuple[ast.AST, State]]:
    for module in dict.fromkeys([entry.main, *modules_naming(entry, *_WORDS)]):
        for call in calls_to(entry, *table.SETTERS, module=module):
            # In a `with` or a decorator, the setting does not last.
            if isinstance(parent(call), ast.Expr):
                yield call, table.SETTERS[qualified_name(entry, call.func)]
        for call in calls_to(entry, *table.SEED_ALL, module=module):
            yield from ((call, seed) for seed in table.SEEDS)
        for word in table.LOGGER_SETTERS:
            for call in module.index.calls[word]:
                if isinstance(call.func, ast.Attribute) and _is_logger(entry, call.func.value):
                    yield call, LOGGING


def _setting_stores(entry: Entry) -> Iterator[tuple[ast.AST, State]]:
    for store in entry.main.index.stores:
        makers = (
            [origin.func for origin in origins(entry, store.value) if isinstance(origin, ast.Call)]
            if entry.main.mentions("getcontext")
            else []
        )
        if any(qualified_name(entry, maker) == "decimal.getcontext" for maker in makers):
            yield store, table.DECIMAL_CONTEXT
        elif name := _patched_name(entry, store):
            yield (
                store,
                State(name, f"`{name}`", () if name.startswith("builtins.") else (name.partition(".")[0] + ".",)),
            )


def _patched_name(entry: Entry, target: ast.expr) -> str | None:
    """Returns the dotted name of what is assigned into a library, as in `json.dumps = compact`, if it can be sent."""
    name, root, statement = qualified_name(entry, target), root_name(target), parent(target)
    if not name or root is None or name.startswith(table.NO_EFFECT_ON_RESULTS):
        return None
    if not isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign) or statement.value is None:
        return None
    bindings = resolve(root)
    if not bindings or not is_library_import(entry, bindings[0]):
        return None
    return None if what_cannot_travel(entry, contents(entry, [statement.value]).certain) else name
