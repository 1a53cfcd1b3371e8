"""The ways in which code can be so tied to the notebook that moving it would change the program."""

import ast
import re
from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.name_resolution import NameResolution, Reader, Unbound, unseen_binder
from spawnfix.codemods.worker_in_main.notebook_use import graph_of
from spawnfix.codemods.worker_in_main.units import definitions_in, first_name, names_of, parts_of, unit_of
from spawnfix.cures.remedy import Blocker
from spawnfix.libraries.effects import PICKLE_LOADERS
from spawnfix.libraries.launchers import BY_VALUE_LIBRARIES, BY_VALUE_SENDERS, CACHED_BY_DATASETS, Pickler
from spawnfix.processes.gaps.notebook import variables_sent
from spawnfix.processes.gaps.surroundings import changes_felt_when_defined
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import needs_cloudpickle, only_by_value
from spawnfix.program import Program
from spawnfix.semantics.definition_changes import changes_to_subclasses
from spawnfix.syntax.flow import Moment, is_written_before, resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    argument,
    arguments,
    called_name,
    function_of,
    inside,
    parent,
    source_of,
    start,
    text,
    where,
)
from spawnfix.syntax.quoted_names import names_in_annotations
from spawnfix.syntax.scopes import BUILTINS, imported_name

_EXPORT = re.compile(r"(?m)^#\|? ?export[is]?\s*$")


def blockers_of_any_layout(names: NameResolution, group: list[LaunchGaps]) -> Iterator[Blocker]:
    """Yields what keeps the code from moving, whichever modules it would go to."""
    yield from _in_definitions(names)
    for faulty in group:
        for run in faulty.launch.runs:
            yield from _in_values(names, run)
    yield from _named_in_strings(names)
    yield from _named_in_pickles(names, group)
    yield from _global_statements(names)
    yield from _changes_left_behind(names, group)
    yield from _names_from_nowhere(names)
    yield from _replaced_by_star_import(names)
    yield from _sent_by_other_libraries(names)
    yield from _fingerprinted(names)
    yield from _left_in_cells(names, group)


def blockers_of_layout(
    names: NameResolution, group: list[LaunchGaps], modules: list[WorkerModule]
) -> Iterator[Blocker]:
    """Yields what keeps the code from moving to these very modules."""
    homes: dict[Reader, WorkerModule] = {}
    for module in modules:
        homes |= dict.fromkeys(module.statements, module)
        if module.existing:
            homes[module.existing] = module
    yield from _changes_made_at_import(names, group, homes)
    if len(modules) > 1:
        for faulty in group:
            yield from _globals_across_modules(names, faulty, homes)


def _in_definitions(names: NameResolution) -> Iterator[Blocker]:
    program = names.program
    for unit in sorted(names.moved, key=start):
        name = first_name(unit)
        for definition in definitions_in(unit):
            for node in program.run_when_defined(definition):
                is_own = module_of(node) is program.main
                if isinstance(node, ast.Call) and is_own and not program.may_run_at_import(node):
                    yield blockers.needed_to_define(name, unit, f"a call of `{called_name(node)}`")
            for change in changes_felt_when_defined(program, definition):
                if start(change) > start(definition) or function_of(change):
                    yield blockers.depends_on(name, unit, f"being defined before {where(change)} runs")
            if program.registers_clean_up(definition):
                yield blockers.registers_itself(name, unit)
        if _EXPORT.search(source_of(unit).text):
            yield blockers.depends_on(name, unit, "being in a cell that nbdev exports")
        if isinstance(parent(unit), ast.With) and isinstance(unit, ast.ClassDef) and _computes(program, unit):
            yield blockers.depends_on(name, unit, "the `with` block around it")
        if isinstance(unit, ast.ClassDef) and unit.bases:
            yield from (blockers.changed(name, store) for store in changes_to_subclasses(program.main))
        if program.is_script_in_kernel and "__file__" in names.meanings[unit]:
            yield blockers.depends_on(name, unit, "the script's `__file__`")
        if "__name__" in names.meanings[unit] or _is_looked_for_in_main(program, unit):
            yield blockers.depends_on(name, unit, "being in `__main__`")
        if program.may_reach("get_type_hints", "pydantic"):
            for word in sorted(names_in_annotations(unit) - {*names.meanings[unit], *names_of(unit)}):
                if any(not names.moves(binding.node) for binding in program.index.globals.all(word)):
                    yield blockers.depends_on(name, unit, f"`{word}` in an annotation")
        if "__file__" in names.meanings[unit]:
            yield blockers.depends_on(name, unit, "having no `__file__`")
        if "get_ipython" in names.meanings[unit]:
            yield blockers.depends_on(name, unit, "`get_ipython`")


def _computes(program: Program, class_: ast.ClassDef) -> bool:
    return any(isinstance(node, ast.Call | ast.BinOp) for node in program.run_when_defined(class_))


def _is_looked_for_in_main(program: Program, unit: ast.stmt) -> bool:
    """Tells whether the notebook tells its own code from others', as a filter of warnings and doctest do."""
    if program.index.attributes["__module__"]:
        return True
    if any(program.constant(argument(call, "module")) == "__main__" for call in program.index.keywords["module"]):
        return True
    return bool(program.calls_to("doctest.testmod")) and ">>>" in text(unit)


def _named_in_strings(names: NameResolution) -> Iterator[Blocker]:
    """Yields the code that a string finds in the notebook's own module, as that of `patch("__main__.load")` does."""
    for unit in sorted(names.moved, key=start):
        for name in names_of(unit):
            if names.program.main.mentions(f'"__main__.{name}', f"'__main__.{name}"):
                yield blockers.depends_on(name, unit, "being in `__main__`")


def _named_in_pickles(names: NameResolution, group: list[LaunchGaps]) -> Iterator[Blocker]:
    """Yields the classes that move, if the children load a pickle that the notebook does not save again."""
    loads = names.program.calls_to(*PICKLE_LOADERS)
    is_saved = names.program.main.mentions("dump(", "to_pickle(")
    if not is_saved and any(faulty.launch.children_run(call) for faulty in group for call in loads):
        for unit in sorted(names.moved, key=start):
            if isinstance(unit, ast.ClassDef) and not unit.bases:
                yield blockers.depends_on(unit.name, unit, "being in `__main__`, where a saved pickle may look for it")


def _in_values(names: NameResolution, run: Run) -> Iterator[Blocker]:
    """Yields the values that plain pickle could not send, even once their code is in a module."""
    program = names.program
    items = set(run.sent.certain)
    for binding, held in variables_sent(run):
        items |= held.certain
        if names.moves(binding.node) or not (item := needs_cloudpickle(program, held.certain, run.at)):
            continue
        what = only_by_value(program, item, run.at)
        if what:
            yield blockers.refused_by_pickle(binding.name, binding.node, what)
        else:
            yield blockers.holds_closure(binding.name, binding.node)
    functions = [item for item in items if isinstance(item, Function)]
    for function in sorted(functions, key=start):
        is_global = function in parts_of(unit_of(program, function))
        if is_global and any(_hides_function(program, each, run.send.call) for each in function.decorator_list):
            yield blockers.holds_closure(function.name, function)
    # As in `job = timed(job)`, pickle would look for the wrapper in the module, and find what it wraps.
    for worker in run.send.functions:
        if isinstance(worker, ast.Name) and any(worker.id in names_of(unit) for unit in names.moved):
            for binding in resolve(worker, run.at):
                if binding.is_global and not names.moves(binding.node):
                    yield blockers.redefined(binding.name, binding.node)


def _hides_function(program: Program, decorator: ast.expr, launch: ast.Call) -> bool:
    """Tells whether the function underneath would be pickled, while its name stands for the wrapper."""
    maker = decorator.func if isinstance(decorator, ast.Call) else decorator
    if program.qualified_name(maker) == "numpy.vectorize":
        return True
    for origin in program.origins(maker):
        if isinstance(origin, ast.ClassDef) or (isinstance(origin, Function) and inside(launch, origin)):
            return True
    return False


def _global_statements(names: NameResolution) -> Iterator[Blocker]:
    """Yields each `global` assignment that would bind the module's name, and not that of the notebook or a fork."""
    program = names.program
    forking = [launch for launch in program.launches() if not launch.imports_main and not names.moves(launch.call)]
    for bindings in program.index.globals.outer_writes.values():
        for binding in bindings:
            if not names.moves(binding.node):
                continue
            if program.statements_running(binding.node) or any(each.children_run(binding.node) for each in forking):
                yield blockers.rebound(binding.name, binding.node)


def _changes_to_moved(names: NameResolution) -> Iterator[tuple[Definition, ast.AST]]:
    """Yields each function and class that moves with each place in the notebook that changes it."""
    program = names.program
    for unit in sorted(names.moved, key=start):
        for definition in definitions_in(unit):
            for change in program.changes_to_definition(definition):
                if module_of(change.site) is program.main:
                    yield definition, change.site


def _starts_of(group: list[LaunchGaps]) -> list[Moment]:
    found = []
    for faulty in group:
        for run in faulty.launch.runs:
            found += run.starts
    return found


def _changes_left_behind(names: NameResolution, group: list[LaunchGaps]) -> Iterator[Blocker]:
    """Yields the changes that a fresh import would not make again, before a child or a grandchild starts."""
    program = names.program
    last_start = max(_starts_of(group), key=start)
    for definition, site in _changes_to_moved(names):
        staying = [statement for statement in program.statements_running(site) if not names.moves(statement)]
        is_by_child = names.has_grandchildren and function_of(site) is not None and names.moves(site)
        if is_by_child or any(is_written_before(statement, last_start) for statement in staying):
            yield blockers.changed(first_name(unit_of(program, definition)), site)


def _changes_made_at_import(
    names: NameResolution, group: list[LaunchGaps], homes: dict[Reader, WorkerModule]
) -> Iterator[Blocker]:
    """Yields the changes that one moved statement makes to another, as `@show.register` does, unless they still hold.

    A child imports only the module of what it is sent, and a module makes all its changes at once.
    """
    program = names.program
    starts = _starts_of(group)
    for definition, site in _changes_to_moved(names):
        changed = unit_of(program, definition)
        users = [statement for statement in names.users if _has(program, statement, definition)]
        observers = [*starts, *(statement for statement in users if not names.moves(statement))]
        for statement in program.statements_running(site):
            changer = unit_of(program, statement)
            if changer not in names.moved:
                continue
            is_seen_before = any(start(changed) < start(observer) < start(changer) for observer in observers)
            if is_seen_before or homes[changer] is not homes[changed]:
                yield blockers.changed(first_name(changed), site)


def _has(program: Program, statement: ast.stmt, definition: Definition) -> bool:
    graph = graph_of(program, statement)
    return definition in graph.functions or definition in graph.classes


def _names_from_nowhere(names: NameResolution) -> Iterator[Blocker]:
    binder = unseen_binder(names.program)
    if binder is None:
        return
    if binder in ("`%run`", "`exec`", "`push`"):
        for unit in sorted(names.moved, key=start):
            if isinstance(unit, ast.Assign | ast.AnnAssign):
                yield blockers.depends_on(first_name(unit), unit, f"what {binder} may set")
    bound_by_functions = names.program.index.globals.outer_writes
    for reader, meanings in names.meanings.items():
        for name, meaning in meanings.items():
            is_missing = isinstance(meaning, Unbound) and name not in BUILTINS and name not in bound_by_functions
            if is_missing and isinstance(reader, ast.stmt):
                yield blockers.depends_on(first_name(reader), reader, f"`{name}`, perhaps from {binder}")


def _replaced_by_star_import(names: NameResolution) -> Iterator[Blocker]:
    """Yields the definitions that a later star import replaces. In a module the imports come first, so it would not."""
    program = names.program
    for star in program.index.star_imports:
        for unit in sorted(names.moved, key=start):
            if start(unit) < start(star) and any(program.star_exports(star, name) for name in names_of(unit)):
                yield blockers.redefined(first_name(unit), star)


def _sent_by_other_libraries(names: NameResolution) -> Iterator[Blocker]:
    program = names.program
    imported = {imported_name(binding).partition(".")[0] for binding in program.index.imports}
    libraries = imported & BY_VALUE_LIBRARIES
    if not libraries:
        return
    by_name = {call.func for call in _sent_by_name(program)}
    for word in BY_VALUE_SENDERS:
        for call in program.index.calls[word]:
            library = _library_of(program, call)
            if library in libraries and call not in by_name:
                for unit in _units_given_to(names, call):
                    yield blockers.also_sent_by_value(first_name(unit), call, library)


def _left_in_cells(names: NameResolution, group: list[LaunchGaps]) -> Iterator[Blocker]:
    """A lambda stays in its cell, and dill sends it without the name by which it would reach the module."""
    for faulty in group:
        if faulty.launch.launcher.pickler is Pickler.BY_VALUE:
            for read in faulty.reads:
                is_in_cell = module_of(read.code) is names.program.main and not names.moves(read.code)
                if is_in_cell and any(binding.is_global for binding in read.bindings):
                    yield blockers.left_in_cell(read.name.id, read.name)


def _fingerprinted(names: NameResolution) -> Iterator[Blocker]:
    """`datasets` keeps results under a hash of a notebook's function, but knows an imported one only by its name."""
    program = names.program
    if not any(imported_name(binding).partition(".")[0] == "datasets" for binding in program.index.imports):
        return
    tasks = _sent_by_name(program)
    for word in CACHED_BY_DATASETS:
        for call in program.index.calls[word]:
            if isinstance(call.func, ast.Attribute) and call not in tasks:
                for unit in _units_given_to(names, call):
                    yield blockers.known_by_name(first_name(unit), call)


def _sent_by_name(program: Program) -> set[ast.Call]:
    """Returns the launches and the tasks that use plain pickle."""
    launches = [launch for launch in program.launches() if launch.launcher.pickler is Pickler.PICKLE]
    return {send.call for launch in launches for send in launch.sends}


def _library_of(program: Program, call: ast.Call) -> str:
    """Returns the package of the function that is called, or of what made the object whose method is."""
    name = program.qualified_name(call.func)
    if not name and isinstance(call.func, ast.Attribute):
        for origin in program.origins(call.func.value):
            if isinstance(origin, ast.Call):
                name = name or program.qualified_name(origin.func)
    return name.partition(".")[0]


def _units_given_to(names: NameResolution, call: ast.Call) -> Iterator[ast.stmt]:
    """Yields the moved statements that the arguments of a call need."""
    program = names.program
    moments: list[Moment] = [*program.statements_running(call)]
    for at in moments or [None]:
        for code in program.needs(at, program.contents(arguments(call), at).code).code:
            if names.moves(code):
                yield unit_of(program, code)


def _globals_across_modules(
    names: NameResolution, faulty: LaunchGaps, homes: dict[Reader, WorkerModule]
) -> Iterator[Blocker]:
    """Yields the reads of what a child binds with `global` in another module, where they would not see it."""
    for read in faulty.reads:
        for binding in read.bindings:
            if not binding.is_outer_write or not binding.is_global:
                continue
            writer = homes.get(names.reader_of(binding.node))
            reader = homes.get(names.reader_of(read.code))
            if writer and reader and writer is not reader and faulty.launch.children_run(binding.node):
                yield blockers.depends_on(binding.name, read.name, "a `global` line in other code")
