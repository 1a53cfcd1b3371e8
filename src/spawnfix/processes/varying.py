"""Values that come out otherwise in each process that computes them."""

import ast

from spawnfix.libraries import effects as table
from spawnfix.libraries.effects import Effect
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.tensors import is_torch_state
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.effects import call_effect, callee_effect, sets_lined_up
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import code_behind, origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import argument, arguments, called_name, function_of, walk
from spawnfix.syntax.scopes import Binding


def varying_source(entry: Entry, binding: Binding) -> ast.AST | None:
    """Returns what children repeat to compute a global, and that gives each process another result."""
    pending = [binding]
    for each in pending:
        if each.value is None or guard_of(each.node) or each.is_outer_write:
            continue
        for change in changes_to(entry, each):
            is_repeated = not function_of(change.site) and not guard_of(change.site)
            if is_repeated and isinstance(change.node, ast.Call) and varies(entry, change.node):
                return change.node
        for node in walk(each.value):
            if function_of(node) is not function_of(each.node):
                continue
            if sets_lined_up(entry, node) or (isinstance(node, ast.Call) and varies(entry, node)):
                return node
            if isinstance(node, ast.Name):
                pending += [earlier for earlier in resolve(node) if earlier not in pending]
    return None


def draws_weights(entry: Entry, binding: Binding) -> bool:
    """Tells whether the global is a new model of torch that no seed and no loaded weights make the same everywhere."""
    value, module = binding.value, module_of(binding.node)
    if not isinstance(value, ast.Call) or not is_torch_state(entry, value) or _seeds_at_import(entry, module):
        return False
    is_layer = qualified_name(entry, value.func).startswith("torch.nn.") and call_effect(entry, value) is Effect.OTHER
    is_loaded = any(runs_at_import(entry, call) for call in module.index.calls["load_state_dict"])
    return (is_layer or bool(own_code(entry, value.func))) and not is_loaded


def varies(entry: Entry, call: ast.Call) -> bool:
    if own_code(entry, call.func):
        return Effect.VARIES in callee_effect(entry, call, depth=0) and not _seeds_at_import(entry, module_of(call))
    if isinstance(call.func, ast.Attribute) and any(map(_is_unseeded_generator, origins(entry, call.func.value))):
        return True
    if samples_a_table(entry, call) or _draws_without_seed(entry, call):
        return not _seeds_at_import(entry, module_of(call))
    if Effect.VARIES not in call_effect(entry, call):
        return False
    if called_name(call) in table.GENERATORS:
        return False  # Its seed is written out, or each child is meant to draw its own numbers.
    return not (
        qualified_name(entry, call.func).startswith(table.SEEDED_DRAWS) and _seeds_at_import(entry, module_of(call))
    )


def samples_a_table(entry: Entry, call: ast.Call) -> bool:
    """Tells whether pandas or scikit-learn draws from NumPy's own generator here."""
    if called_name(call) == "sample":
        is_draw = len(call.args) == 1 and not call.keywords and isinstance(call.args[0], ast.Constant)
        is_draw = is_draw or any(keyword.arg in ("frac", "n") for keyword in call.keywords)
    else:
        is_draw = called_name(call) == "train_test_split" and argument(call, "shuffle") is None
    return is_draw and argument(call, "random_state") is None and not code_behind(entry, call.func)


def _draws_without_seed(entry: Entry, call: ast.Call) -> bool:
    name = qualified_name(entry, call.func)
    # networkx takes a seed by position too, after at most three other arguments.
    is_seeded = any(keyword.arg in ("random_state", "seed", None) for keyword in call.keywords) or len(call.args) > 3
    return table.DRAW_UNLESS_SEEDED.fullmatch(name) is not None and not is_seeded


def _is_unseeded_generator(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called_name(node) in table.GENERATORS and not arguments(node)


@fact
def _seeds_at_import(entry: Entry, module: Module) -> bool:
    for word, calls in list(module.index.calls.items()):
        if table.SEEDERS.fullmatch(word) and any(runs_at_import(entry, call) for call in calls):
            return True
    return False
