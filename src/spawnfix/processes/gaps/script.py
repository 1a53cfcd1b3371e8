"""The gaps of a script's children. They import it again, but skip what stands under its `__main__` guard."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.copies import Takes, arguments_sent, surely_writes_to_tensors, worst_difference
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.imported_state import has_stand_in, is_parent_only, is_too_early
from spawnfix.processes.gaps.script_doubts import possible_gaps
from spawnfix.processes.gaps.script_globals import children_of
from spawnfix.processes.inheriting import call_in_effect
from spawnfix.processes.launches import Launch, Run
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import Item
from spawnfix.semantics.imports import imported_bindings, resolve_across_imports
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.routes import routes
from spawnfix.semantics.writes import Write, writes_to
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, inside, reading_order, statement_of
from spawnfix.syntax.parts import Attribute
from spawnfix.syntax.scopes import binding_at, scope_of


def script_gaps(launch: Launch) -> list[Gap]:
    """Returns one gap for each name that the children lack."""
    gaps: list[Gap] = []
    for run in launch.runs:
        if launch.launcher.pickler is not Pickler.BY_VALUE:
            gaps += [*_code_gaps(run), *_argument_gaps(run)]
    if children := children_of(launch.entry, launch):
        gaps += children.gaps()
        gaps += possible_gaps(children)
    first: dict[str, Gap] = {}
    for gap in gaps:
        if gap.lack is not Lack.ARGUMENT:
            first.setdefault(gap.name, gap)
    return [*first.values(), *(gap for gap in gaps if gap.lack is Lack.ARGUMENT)]


def covers(gap: Gap, of_neighbour: Gap) -> bool:
    """Tells whether a gap that the script opens through an import of its own is also a neighbour's gap."""
    entry, words = gap.run.entry, of_neighbour.name.split(".")[1:]
    imported = [
        behind.name
        for binding in entry.main.index.globals.all(gap.name)
        for behind in imported_bindings(entry, binding)
    ]
    for write in gap.writes:
        attributes = [key.name for key in write.keys if isinstance(key, Attribute)]
        is_same_value = not {*imported, *attributes, *gap.name.split(".")[1:]}.isdisjoint(words)
        if is_same_value and any(
            inside(route.first, statement_of(of_neighbour.node)) for route in routes(entry, write.node)
        ):
            return True
    return False


def _code_gaps(run: Run) -> Iterator[Gap]:
    for item in sorted({*run.workers, *run.sent.certain}, key=reading_order):
        write = _defining_write(run.entry, item)
        if write is None:
            continue
        if not _is_hidden(run.entry, write):
            for later in writes_to(run.entry, write.name):
                if later.binding and is_too_early(run, later, [write]):
                    yield Gap(Lack.REDEFINED, write.name, run, later.node)
        elif not run.launch.children_run(write.node):
            yield Gap(Lack.CODE, write.name, run, write.node, (write,))


def _argument_gaps(run: Run) -> Iterator[Gap]:
    """The script may count on what spawn does to its arguments, so these are lesser gaps.

    None counts on a loader's workers writing to the parent's tensors, unless it has asked for spawn.
    """
    difference = worst_difference(arguments_sent(run))
    if difference and difference.takes is Takes.HELPER and not call_in_effect(run):
        launch = run.launch
        is_fault = launch.launcher.loads_data and launch.start_method.is_default and surely_writes_to_tensors(run)
        yield Gap(Lack.ARGUMENT, difference.name, run, difference.node, is_lesser=not is_fault, what=difference.what)


def guarded_definition(entry: Entry, item: Item) -> Write | None:
    """Returns the parent's own write without which a child cannot unpickle this function, class or named tuple."""
    write = _defining_write(entry, item)
    return write if write and _is_hidden(entry, write) else None


def _is_hidden(entry: Entry, write: Write) -> bool:
    return is_parent_only(entry, write.node) and not has_stand_in(entry, write)


def _defining_write(entry: Entry, item: Item) -> Write | None:
    """Returns the write to the global under which pickle looks the item up."""
    node = _pickled_definition(entry, item)
    if node is None or module_of(node) is not entry.main:
        return None
    binding = binding_at(node)
    if binding is None or not binding.is_global:
        return None
    return next((write for write in writes_to(entry, binding.name) if write.binding is binding), None)


def _pickled_definition(entry: Entry, item: Item) -> ast.AST | None:
    """Returns the definition itself, the outermost class of a method, or the target that a class factory fills."""
    if isinstance(item, Definition):
        node = item
        while isinstance(owner := scope_of(node).node, ast.ClassDef):
            node = owner
        return node
    if isinstance(item, ast.Call):
        for maker in resolve_across_imports(entry, item.func):
            if isinstance(maker.value, ast.Call) and qualified_name(entry, maker.value.func) in CLASS_FACTORIES:
                return maker.node
    return None
