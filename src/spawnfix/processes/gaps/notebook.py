"""The gaps of a notebook's children. They have nothing of it but its worker modules, and what `share` lines send."""

import ast
from collections.abc import Iterable, Iterator

from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.handed import handed_over
from spawnfix.processes.launches import Launch, Run, launches
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import Contents, contents
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.names import qualified_name, resolve_across_imports
from spawnfix.semantics.needs import Read
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Definition, Function, function_of, moment_of, outermost_code, parent, start, walk
from spawnfix.syntax.scopes import Binding


def notebook_gaps(launch: Launch) -> list[Gap]:
    found = []
    for run in launch.runs:
        own = _gaps_of(run)
        given = handed_over(run) if own else set()
        found += [gap for gap in own if gap.name not in given]
    return found


def _gaps_of(run: Run) -> list[Gap]:
    entry = run.entry
    workers = run.workers or contents(entry, run.send.functions, run.at).possible
    sent = dict.fromkeys([*_definitions(entry, workers), *_definitions(entry, run.sent.certain)])
    found = [Gap(Lack.CODE, defined_name(definition), run, definition) for definition in sent]
    modules = worker_modules(entry).values()
    if not modules or not any(module_of(code) in modules for each in run.needs for code in each.code):
        return found
    if not sent:
        found += [Gap(Lack.MISSING, defined_name(each), run, each) for each in definitions_needed(run)]
    for read in lent_reads(run):
        if read.name.id not in made_by_children(run):
            lack = Lack.STALE if read.name.id in module_of(read.code).index.globals.bindings else Lack.MISSING
            found.append(Gap(lack, read.name.id, run, read.bindings[0].node, read=read.name))
    return found


def lent_reads(run: Run) -> Iterator[Read]:
    """Yields the reads by which code in a worker module means a name that the notebook binds."""
    notebook = run.entry.main
    for each in run.needs:
        for read in each.reads:
            if module_of(read.code) is not notebook and any(b.scope is notebook.index.globals for b in read.bindings):
                yield read


def definitions_needed(run: Run) -> list[ast.stmt]:
    """Returns all the notebook's functions and classes that the children can meet."""
    items: set[ast.AST] = set(run.sent.possible)
    for each in run.needs:
        items.update(each.code)
        for held in each.variables.values():
            items |= held.possible
    return _definitions(run.entry, items)


def _definitions(entry: Entry, items: Iterable[ast.AST]) -> list[ast.stmt]:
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
    """Yields the notebook's variables that the children read, with what they hold."""
    replaced = set() if even_replaced else made_by_children(run)
    for each in run.needs:
        for binding, held in each.variables.items():
            is_theirs = binding.name in replaced or (binding.is_outer_write and each.covers(binding.node))
            if binding.scope is run.entry.main.index.globals and not is_theirs:
                yield binding, held


def made_by_children(run: Run) -> set[str]:
    """Returns the globals that each child binds before it can read them, as a pool's initializer does."""
    launch = run.launch
    first = list(dict.fromkeys(worker for start_run in launch.sends[0].runs for worker in start_run.workers))
    if len(first) != 1 or not isinstance(first[0], Function) or launch.launcher.loads_data:
        return set()
    made = _bound_first(run.entry, first[0])
    # A grandchild needs the child's value, so the name stays on the list.
    return set() if made and any(launch.children_run(inner.call) for inner in launches(run.entry)) else made


def _bound_first(entry: Entry, function: Function) -> set[str]:
    made: set[str] = set()
    read: set[str] = set()
    declared = module_of(function).index.inner[function].declared
    if not declared:
        return made
    for statement in function.body:
        names = [node for node in walk(statement) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)]
        if any(isinstance(each.node, Definition) for name in names for each in resolve_across_imports(entry, name)):
            break
        read |= {name.id for name in names}
        if isinstance(statement, ast.Assign):
            made |= {each.id for each in statement.targets if isinstance(each, ast.Name) and each.id in declared} - read
    return made
