"""The gaps of a notebook's children. They have nothing of it but its worker modules, and what the helper sends."""

import ast
from collections.abc import Iterable, Iterator

from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.inheriting import call_in_effect
from spawnfix.processes.launches import Launch, Run, launches
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import Contents, contents
from spawnfix.semantics.imports import imported_bindings, resolve_across_imports
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.needs import Read
from spawnfix.semantics.values import code_behind
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import (
    Code,
    Definition,
    Function,
    function_of,
    moment_of,
    outermost_code,
    parent,
    start,
    walk,
)
from spawnfix.syntax.quoted_names import is_quoted
from spawnfix.syntax.scopes import Binding


def notebook_gaps(launch: Launch) -> list[Gap]:
    """Returns the code and the values that the children lack, run by run."""
    found = []
    for run in launch.runs:
        found += _gaps_of(run)
    return found


def _gaps_of(run: Run) -> list[Gap]:
    entry = run.entry
    workers = run.workers or contents(entry, run.send.functions, run.at).possible
    sent = dict.fromkeys([*notebook_definitions(entry, workers), *notebook_definitions(entry, run.sent.certain)])
    found = [Gap(Lack.CODE, defined_name(definition), run, definition) for definition in sent]
    if run.launch.launcher.pickler is Pickler.BY_VALUE:
        missing = [Gap(Lack.MISSING, name, run, binding.node) for name, binding in _read_by_cells(run).items()]
        found = found + missing if missing else []
    if call_in_effect(run):
        found += _quoted_gaps(run)
    if not _needs_worker_module(run):
        return found
    found += _overwritten(run)
    if not sent and run.launch.launcher.pickler is not Pickler.BY_VALUE:
        found += [Gap(Lack.MISSING, defined_name(each), run, each) for each in definitions_needed(run)]
    replaced = made_by_children(run.entry, run.launch)
    for read in _notebook_reads(run):
        name = read.name.id
        if name not in replaced:
            lack = Lack.STALE if name in module_of(read.code).index.globals.bindings else Lack.MISSING
            found.append(Gap(lack, name, run, read.bindings[0].node, read=read.name))
    return found


def _read_by_cells(run: Run) -> dict[str, Binding]:
    """Returns the notebook's globals that code which goes by dill reads. It comes without them."""
    notebook, own = run.entry.main.index.globals, made_by_children(run.entry, run.launch)
    reads = [read for needs in run.needs for read in needs.reads if module_of(read.code) is run.entry.main]
    reads = [read for read in reads if read.name.id not in own]
    return {read.name.id: binding for read in reads for binding in read.bindings if binding.scope is notebook}


def _quoted_gaps(run: Run) -> Iterator[Gap]:
    """Yields the globals that only a query names. They do not come along with the code that goes by value."""
    for needs in run.needs:
        for read in needs.reads:
            if is_quoted(read.name) and module_of(read.name).in_kernel and read.bindings:
                yield Gap(Lack.MISSING, read.name.id, run, read.bindings[0].node)


@fact
def _imported_settings(entry: Entry) -> dict[Binding, list[Binding]]:
    """Returns the notebook's imports of a worker module's variables, each with those."""
    found: dict[Binding, list[Binding]] = {}
    for imported in entry.main.index.imports:
        for own in imported_bindings(entry, imported):
            if own.kind == "assign" and module_of(own.node) in worker_modules(entry).values():
                found.setdefault(imported, []).append(own)
    return found


def _overwritten(run: Run) -> Iterator[Gap]:
    """Yields the settings that the notebook makes in vain, above the import that brings a worker module's own."""
    entry = run.entry
    notebook = entry.main.index
    for imported, settings in _imported_settings(entry).items():
        for own in settings:
            if not any(needs.covers(read) for needs in run.needs for read in module_of(own.node).index.reads[own.name]):
                continue
            earlier = [each for each in notebook.globals.all(imported.name) if each.position < imported.position]
            if not earlier or earlier[-1].kind != "assign" or earlier[-1].value is None or own.value is None:
                continue
            is_read = any(
                earlier[-1] in resolve(read) for read in notebook.reads[imported.name] if not function_of(read)
            )
            if not is_read and ast.dump(earlier[-1].value) != ast.dump(own.value):
                yield Gap(Lack.OVERWRITTEN, imported.name, run, earlier[-1].node, elsewhere=(own,))


def _needs_worker_module(run: Run) -> bool:
    """Tells whether the children need code that an earlier fix has moved."""
    modules = worker_modules(run.entry).values()
    if not modules:
        return False
    needed: set[Module] = set()
    for needs in run.needs:
        needed.update(map(module_of, needs.code))
    return not needed.isdisjoint(modules)


def _notebook_reads(run: Run) -> Iterator[Read]:
    """Yields the reads by which code in a worker module means a name that the notebook binds."""
    notebook = run.entry.main
    for needs in run.needs:
        for read in needs.reads:
            is_notebooks = any(binding.scope is notebook.index.globals for binding in read.bindings)
            if is_notebooks and module_of(read.code) is not notebook:
                yield read


def definitions_needed(run: Run) -> list[ast.stmt]:
    """Returns all the notebook's functions and classes that the children can meet."""
    items: set[ast.AST] = set(run.sent.possible)
    for needs in run.needs:
        items.update(needs.code)
        for held in needs.variables.values():
            items |= held.possible
    return notebook_definitions(run.entry, items)


def notebook_definitions(entry: Entry, items: Iterable[ast.AST]) -> list[ast.stmt]:
    """Returns the statements that define those items which are pickled by their name in the notebook."""
    found: set[ast.stmt] = set()
    for item in items:
        if module_of(item) is not entry.main or function_of(item) is not None:
            continue
        if isinstance(item, Definition):
            found.add(moment_of(item))
        elif isinstance(item, ast.Call) and qualified_name(entry, item.func) in CLASS_FACTORIES:
            match parent(item):
                case ast.Assign(targets=[ast.Name()]) as statement if not outermost_code(item):
                    found.add(statement)
    return sorted(found, key=start)


def defined_name(definition: ast.stmt) -> str:
    """Returns the name of a function, a class, or the variable that a class factory's result is assigned to."""
    match definition:
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    assert isinstance(definition, Definition)
    return definition.name


def variables_sent(run: Run, *, even_replaced: bool = False) -> Iterator[tuple[Binding, Contents]]:
    """Yields the notebook's variables that the children read, with what they hold.

    Those that each child binds for itself are left out, unless `even_replaced`.
    """
    replaced = set() if even_replaced else made_by_children(run.entry, run.launch)
    for needs in run.needs:
        for binding, held in needs.variables.items():
            is_theirs = binding.name in replaced or (binding.is_outer_write and needs.covers(binding.node))
            if binding.scope is run.entry.main.index.globals and not is_theirs:
                yield binding, held


def items_sent(launch: Launch) -> set[ast.AST]:
    """Returns all that may go to the children, in the launch's arguments and in the variables that they read."""
    items: set[ast.AST] = set()
    for run in launch.runs:
        items |= run.sent.possible
        for _, held in variables_sent(run):
            items |= held.possible
    return items


@fact
def made_by_children(entry: Entry, launch: Launch) -> set[str]:
    """Returns the globals that each child binds before it can read them, as a pool's initializer does."""
    run_first = set()
    for start_run in launch.sends[0].runs:
        if not launch.launcher.loads_data:
            run_first.update(start_run.workers)
        elif initializer := launch.argument(launch.launcher.initializer):
            run_first.update(code_behind(entry, initializer, start_run.at))
    if len(run_first) != 1:
        return set()
    made = _bound_first(entry, run_first.pop())
    if made and any(launch.children_run(inner.call) for inner in launches(entry)):
        return set()  # A grandchild needs the child's value, so the names have to be handed over.
    return made


def _bound_first(entry: Entry, function: Code) -> set[str]:
    """Returns the globals that a function assigns before it reads them, or names any of the user's code."""
    made: set[str] = set()
    declared = module_of(function).index.inner[function].declared
    if not isinstance(function, Function) or not declared:
        return made
    read: set[str] = set()
    for statement in function.body:
        for node in walk(statement):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
                if any(isinstance(binding.node, Definition) for binding in resolve_across_imports(entry, node)):
                    return made
                read.add(node.id)
        if isinstance(statement, ast.Assign):
            targets = {target.id for target in statement.targets if isinstance(target, ast.Name)}
            made |= (targets & declared.keys()) - read
    return made
