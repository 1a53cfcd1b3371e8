"""What a library that no table knows may send: all that its call is given, and all that it was shown before."""

import ast
import sys
from dataclasses import replace

from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import Contents, Item, contents
from spawnfix.semantics.launch_sites import launch_sites, proofs
from spawnfix.semantics.library_calls import (
    all_calls,
    global_names,
    is_same_library,
    makers_of,
    moment_at,
    receiver_of,
    shown_to_library,
    unknown_packages,
    values_given,
)
from spawnfix.semantics.names import qualified_name
from spawnfix.syntax.closures import is_local
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import Moment, live
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.nodes import Code, Definition, arguments, end, function_of, parent, start


def arguments_sent_on(entry: Entry, call: ast.Call) -> list[ast.expr]:
    """Returns the call's receiver and arguments, without those that stay in the parent, as an open log does."""
    found = []
    for value in values_given(entry, call):
        held = contents(entry, [value], moment_at(call))
        makers = [qualified_name(entry, item.func) for item in held.certain if isinstance(item, ast.Call)]
        is_handle = any(maker == "open" or maker.partition(".")[0] in sys.stdlib_module_names for maker in makers)
        if held.code or not (is_handle or isinstance(value, ast.Constant)):
            found.append(value)
    return found


def sent_by_library(entry: Entry, call: ast.Call, at: Moment) -> Contents:
    """Global code counts as sent, since a cure for it costs little. Local code does only if it has failed to pickle."""
    proof = proofs(entry)[call]
    named: list[ast.AST] = []
    for name in (*proof.names, *sorted(shown_to_library(entry, call))):
        named += [binding.value or binding.node for binding in live(entry.main.index.globals, name, at)]
    held = contents(entry, [*arguments_sent_on(entry, call), *named], at)
    certain = {item for item in held.certain if _goes_by_name(entry, item)} | {*proof.local_code}
    certain |= {item for item in held.code if global_names(entry, [item])}
    return replace(held, possible=held.possible | certain, certain=frozenset(certain), imported=frozenset())


def _goes_by_name(entry: Entry, item: Item) -> bool:
    if isinstance(item, ast.Call):
        return qualified_name(entry, item.func) in CLASS_FACTORIES or not qualified_name(entry, item.func)
    return isinstance(item, Code) and not is_local(item)


def names_proven(entry: Entry, call: ast.Call) -> tuple[str, ...]:
    """Returns the globals that an error or the user has named for this launch. A known launch has none."""
    proof = proofs(entry).get(call)
    return proof.names if proof else ()


def shows_code_to_launcher(entry: Entry, launch: ast.Call, node: ast.AST, name: str) -> bool:
    """Tells whether a use of a library only shows it the user's code, and this library then sends that code itself."""
    if launch not in proofs(entry) or name.partition(".")[0] not in unknown_packages(entry, launch):
        return False
    if isinstance(parent(node), Definition) or node in proofs(entry):
        return True
    return isinstance(node, ast.Call) and bool(contents(entry, arguments(node)).code)


def may_send_more(entry: Entry, call: ast.Call) -> bool:
    """Tells whether this is an unknown library that may have more of the user's code than its arguments show."""
    proof = proofs(entry).get(call)
    if proof is None:
        return False
    given = contents(entry, values_given(entry, call), moment_at(call))
    if not proof.is_placed or given.unknown or receiver_of(entry, call) or makers_of(entry, call):
        return True
    launching = [value for other in proofs(entry) for value in values_given(entry, other)]
    return not {*proof.names, *shown_to_library(entry, call)} <= global_names(entry, [*contents(entry, launching).code])


@fact
def earlier_starts(entry: Entry, call: ast.Call) -> list[ast.Call]:
    """Returns the calls at which an unknown library may have started the processes that this one uses."""
    if call not in proofs(entry):
        return []
    held = contents(entry, values_given(entry, call), moment_at(call)).possible
    pools = [site.call for site in launch_sites(entry, entry.main) if site.launcher.tasks and site.call in held]
    found = [*makers_of(entry, call), *pools]
    for other in all_calls(entry):
        is_set_up = isinstance(parent(other), ast.Expr) and not receiver_of(entry, other) and end(other) < start(call)
        if is_set_up and is_same_library(entry, other, call):
            found.append(other)
    return [each for each in found if not function_of(each) and (entry.in_kernel or guard_of(each))]
