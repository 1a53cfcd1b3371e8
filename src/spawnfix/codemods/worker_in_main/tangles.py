"""The ways in which code can be so tied to the notebook that moving it would change the program."""

import ast
from collections.abc import Iterator

from spawnfix.analysis.purity import is_immutable, may_run_at_import, run_when_defined
from spawnfix.codemods.worker_in_main.blockers import BlockedError, Reason
from spawnfix.codemods.worker_in_main.meanings import Meanings, Unbound
from spawnfix.codemods.worker_in_main.stranded import Stranded, variables_sent
from spawnfix.codemods.worker_in_main.units import defined_name, definitions_in, names_of, parts_of, unit_of
from spawnfix.libraries.containers import MUTATORS
from spawnfix.libraries.launchers import BY_VALUE_LIBRARIES
from spawnfix.old import (
    contents,
    launches,
    may_precede,
    moments,
    origins,
    program_of,
    qualified_name,
    reach,
    run_in_parent,
    star_exports,
)
from spawnfix.processes.pickling import needs_cloudpickle
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import class_of_self
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    arguments,
    called_name,
    function_of,
    inside,
    outermost_code,
    start,
    text,
)
from spawnfix.syntax.scopes import BUILTINS, imported_name


def check_untangled(meanings: Meanings, group: list[Stranded]) -> None:
    """Raises BlockedError at the first tie."""
    _check_definitions(meanings)
    _check_values(meanings, group)
    _check_globals(meanings, group)
    _check_unchanged(meanings, group)
    _check_known(meanings)
    _check_not_hidden(meanings)
    _check_other_pools(meanings)


def _check_definitions(meanings: Meanings) -> None:
    for statement in sorted(meanings.moved, key=start):
        name = defined_name(statement)
        for node in (node for definition in definitions_in(statement) for node in run_when_defined(definition)):
            if isinstance(node, ast.Call) and program_of(node) is meanings.notebook and not may_run_at_import(node):
                raise BlockedError(Reason.NEEDS_VALUE, statement, name, f"a call of `{called_name(node)}`")
        if "__name__" in meanings.of[statement] and any(map(is_main_guard, ast.walk(statement))):
            raise BlockedError(Reason.UNKNOWN, statement, name, "being in `__main__`")
        if "get_ipython" in meanings.of[statement]:
            raise BlockedError(Reason.UNKNOWN, statement, name, "`get_ipython`")


def _check_values(meanings: Meanings, group: list[Stranded]) -> None:
    names = {name for unit in meanings.moved for name in names_of(unit)}
    for run in (run for stranded in group for run in stranded.launch.runs):
        variables = list(variables_sent(run))
        for binding, held in variables:
            is_sent = unit_of(binding.node) not in meanings.moved
            if is_sent and needs_cloudpickle(held.certain, run.at, seen_from=run.send.call):
                raise BlockedError(Reason.CLOSURE, binding.node, binding.name)
        held_code = run.sent.certain.union(*(held.certain for _, held in variables))
        for code in sorted((c for c in held_code if isinstance(c, Function) and c in parts_of(unit_of(c))), key=start):
            if any(_hides_function(decorator, run.send.call) for decorator in code.decorator_list):
                raise BlockedError(Reason.CLOSURE, code, code.name)
        for function in run.send.functions:
            # As in `job = timed(job)`: pickle would look for the wrapper in the module, and find what it wraps.
            for binding in resolve(function, run.at) if isinstance(function, ast.Name) else ():
                if binding.is_global and binding.name in names and unit_of(binding.node) not in meanings.moved:
                    raise BlockedError(Reason.REDEFINED, binding.node, binding.name)


def _hides_function(decorator: ast.expr, launch: ast.Call) -> bool:
    """Whether the function underneath would be pickled, while its name stands for the wrapper."""
    maker = decorator.func if isinstance(decorator, ast.Call) else decorator
    own = [origin for origin in origins(maker) if isinstance(origin, Definition)]
    return qualified_name(maker) == "numpy.vectorize" or any(
        isinstance(d, ast.ClassDef) or inside(launch, d) for d in own
    )


def _check_globals(meanings: Meanings, group: list[Stranded]) -> None:
    """A `global` statement in moved code would bind the module's name, not the notebook's."""
    notebook = meanings.notebook
    cured = {stranded.launch for stranded in group}
    outside = [launch for launch in launches(notebook) if unit_of(launch.call) not in meanings.moved]
    forked = [launch for launch in outside if launch not in cured and not launch.imports_main]
    for binding in (b for bindings in notebook.index.globals.outer_writes.values() for b in bindings):
        if unit_of(binding.node) in meanings.moved and (
            any(run_in_parent(notebook, statement).covers(binding.node) for statement in meanings.statements)
            or any(launch.reaches(binding.node) for launch in forked)
        ):
            raise BlockedError(Reason.REBOUND, binding.node, binding.name)


def _check_unchanged(meanings: Meanings, group: list[Stranded]) -> None:
    """A fresh import makes functions and classes as they were written, without what was done to them since."""
    notebook = meanings.notebook
    last = max((at for stranded in group for run in stranded.launch.runs for at in run.lookups), key=start)
    for node, target in _changes(notebook):
        changed = next((d for d in _definitions_behind(target) if unit_of(d) in meanings.moved), None)
        if changed is None or (function_of(node) is None and unit_of(node) in meanings.moved):
            continue
        if function_of(node) is None:
            happens = may_precede(node, last)
        else:
            earlier = [at for at in moments(node) if at is not None and may_precede(at, last)]
            happens = any(run_in_parent(notebook, at).covers(node) and at not in meanings.moved for at in earlier)
        if happens or (meanings.has_grandchildren and unit_of(node) in meanings.moved):
            raise BlockedError(Reason.CHANGED, node, defined_name(unit_of(changed)))


def _changes(notebook: Program) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each place that changes an object, with the expression for that object."""
    index = notebook.index
    for store in index.stores:
        if not (isinstance(store, ast.Attribute) and isinstance(store.value, ast.Name) and store.value.id == "self"):
            yield store, store.value
    for call in (call for word in MUTATORS | {"register"} for call in index.calls.get(word, ())):
        if isinstance(call.func, ast.Attribute):
            yield call, call.func.value
    yield from ((call, call.args[0]) for call in index.calls.get("setattr", ()) if call.args)
    for code in (code for code in index.inner if isinstance(code, Definition)):
        for decorator in code.decorator_list if outermost_code(code) is code else ():
            if isinstance(decorator, ast.Attribute) and decorator.attr == "register":
                yield decorator, decorator.value
            elif "patch" in text(decorator) or "add_to_class" in text(decorator):
                first = [p.annotation for p in code.args.args[:1] if p.annotation] if isinstance(code, Function) else []
                yield from ((decorator, target) for target in (*getattr(decorator, "args", ()), *first))


def _definitions_behind(target: ast.AST) -> Iterator[ast.AST]:
    """The definitions that own the object: it is one, or one of their class attributes or defaults."""
    node = target
    while True:
        for origin in origins(node):
            if (isinstance(origin, Definition) and function_of(origin) is None) or (
                isinstance(origin, ast.expr) and _is_part_of_definition(origin)
            ):
                yield origin
        if isinstance(node, ast.Name):
            for binding in resolve(node):
                function = binding.scope.node
                is_class = isinstance(function, Function) and (binding.name == "cls" or function.name == "__new__")
                if (class_ := class_of_self(binding)) and is_class:
                    yield class_
            return
        is_type_of = isinstance(node, ast.Call) and qualified_name(node.func) == "type"
        if (is_type_of or getattr(node, "attr", "") == "__class__") and (holder := outermost_code(node)):
            yield holder
        if not isinstance(node, ast.Attribute | ast.Subscript):
            return
        node = node.value


def _is_part_of_definition(value: ast.expr) -> bool:
    """A mutable value that is made once, as its class or function is defined."""
    return function_of(value) is None and isinstance(outermost_code(value), Definition) and not is_immutable(value)


def _check_known(meanings: Meanings) -> None:
    notebook = meanings.notebook
    magics = [magic.name for source in notebook.sources for magic in source.parsed.magics]
    origin = next((f"`%{name}`" for name in magics if name in ("run", "store", "pylab", "load")), None)
    if origin is None and any(function_of(call) is None for call in notebook.calls_to("exec")):
        origin = "`exec`"
    if origin is None and any(
        isinstance(s.value, ast.Call) and called_name(s.value) == "globals" for s in notebook.index.stores
    ):
        origin = "`globals()`"
    for owner, names in meanings.of.items() if origin else ():
        for name, meaning in names.items():
            is_known = name in BUILTINS or name in notebook.index.globals.outer_writes
            if isinstance(meaning, Unbound) and not is_known and isinstance(owner, ast.stmt):
                raise BlockedError(Reason.UNKNOWN, owner, defined_name(owner), f"`{name}`, perhaps from {origin}")


def _check_not_hidden(meanings: Meanings) -> None:
    """A module has its imports first, so there a star import would no longer replace an earlier definition."""
    for star in meanings.notebook.index.star_imports:
        for statement in sorted(meanings.moved, key=start):
            if start(statement) < start(star) and any(star_exports(star, name) for name in names_of(statement)):
                raise BlockedError(Reason.REDEFINED, star, defined_name(statement))


def _check_other_pools(meanings: Meanings) -> None:
    notebook = meanings.notebook
    used = {imported_name(binding).partition(".")[0] for binding in notebook.index.imports} & BY_VALUE_LIBRARIES
    for word in _SENDERS if used else ():
        for call in notebook.index.calls.get(word, ()):
            library = _library_of(call)
            for at in moments(call) if library in used else ():
                for code in reach(contents(arguments(call), at), at).code:
                    if program_of(code) is notebook and unit_of(code) in meanings.moved:
                        raise BlockedError(Reason.JOBLIB, call, defined_name(unit_of(code)), library)


_SENDERS = ("delayed", "map", "imap", "starmap", "apply", "apply_async", "submit", "Process", "remote")


def _library_of(call: ast.Call) -> str:
    receivers = origins(call.func.value) if isinstance(call.func, ast.Attribute) else []
    names = [qualified_name(call.func), *(qualified_name(o.func) for o in receivers if isinstance(o, ast.Call))]
    return next(filter(None, names), "").partition(".")[0]
