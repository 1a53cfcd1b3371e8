"""Finds the calls of launchers and of their pools' methods, under whatever name they are reached."""

import ast
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from spawnfix.analysis.program import Program
from spawnfix.libraries import launchers
from spawnfix.libraries.launchers import Launcher
from spawnfix.processes.markers import worker_modules
from spawnfix.processes.start_methods import contexts_behind
from spawnfix.semantics.names import qualified_name, resolve_across_imports
from spawnfix.semantics.values import lineage, methods, origins
from spawnfix.syntax.nodes import ancestors, argument, called_name, parent, start

LAUNCHERS = {n: r for r in launchers.LAUNCHERS for n in r.names if not r.only_as_base}
BASE_CLASSES = {n: r for r in launchers.LAUNCHERS for n in r.names if r.only_as_base}
ON_CONTEXT = {r.label: r for r in launchers.LAUNCHERS if r.context_modules}
_WORDS = {name.rpartition(".")[2] for name in (*LAUNCHERS, *BASE_CLASSES)}
_METHODS = {name for r in launchers.LAUNCHERS for name in r.tasks}


class Site(NamedTuple):
    call: ast.Call
    launcher: Launcher
    context: ast.expr | None = None
    subclass: ast.ClassDef | None = None
    is_indirect: bool = False


def launch_sites(program: Program) -> list[Site]:
    """In reading order."""
    if not program.mentions(*_WORDS) and not worker_modules(program):
        return []
    words = _WORDS | program.aliases(_WORDS) | _subclass_names(program)
    calls = [call for word in words for call in program.index.calls.get(word, ())]
    found = {call: site for call in calls if (site := _site(call, call.func))}
    if any(_passed_around(program, words)):
        for call, callee in _calls_of_variables(program):
            if call not in found and (site := _site(call, callee)):
                found[call] = site._replace(is_indirect=True)
    return [site for site in sorted(found.values(), key=lambda site: start(site.call)) if not _is_disabled(site.call)]


def pool_tasks(program: Program, pools: Collection[ast.Call]) -> list[tuple[ast.Call, str, ast.Call]]:
    """Each call that gives one of these pools work, with the method's name and the pool; in reading order."""
    callees: list[tuple[ast.Call, ast.AST]] = [(c, c.func) for w in _METHODS for c in program.index.calls.get(w, ())]
    if any(isinstance(use, ast.Attribute) for use in _passed_around(program, _METHODS)):
        callees += _calls_of_variables(program)
    found = []
    for call, callee in callees:
        if isinstance(callee, ast.Attribute) and callee.attr in _METHODS:
            owner = argument(call, "executor", 0) if callee.attr == "run_in_executor" else callee.value
            found += [(call, callee.attr, pool) for pool in (_made_by(owner) if owner else ()) if pool in pools]
    return sorted(found, key=lambda task: start(task[0]))


def _made_by(node: ast.AST) -> Iterator[ast.Call]:
    for origin in origins(node):
        if isinstance(origin, ast.Call):
            is_wrapped = called_name(origin) in ("closing", "enter_context") and origin.args
            yield from _made_by(origin.args[0]) if is_wrapped else [origin]


def _passed_around(program: Program, words: Iterable[str]) -> Iterator[ast.expr]:
    """The mentions of these words as values: not called, derived from, looked into, or naming a type."""
    for word in words:
        for use in (*program.index.reads.get(word, ()), *program.index.attributes.get(word, ())):
            holder = parent(use)
            is_type = use in (getattr(holder, "annotation", None), getattr(holder, "returns", None))
            if not (is_type or isinstance(holder, ast.ClassDef | ast.Attribute) or getattr(holder, "func", 0) is use):
                yield use


def _calls_of_variables(program: Program) -> Iterator[tuple[ast.Call, ast.AST]]:
    """Each call of a variable, with each thing that the variable can be."""
    for call in (call for calls in program.index.calls.values() for call in calls):
        is_variable = any(b.kind not in ("import", "function", "class") for b in resolve_across_imports(call.func))
        if is_variable or (isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Name)):
            for origin in origins(call.func):
                is_partial = isinstance(origin, ast.Call) and qualified_name(origin.func) == "functools.partial"
                callee = origin.args[0] if isinstance(origin, ast.Call) and is_partial and origin.args else origin
                if callee is not call.func:
                    yield call, callee


def _site(call: ast.Call, callee: ast.AST) -> Site | None:
    if launcher := LAUNCHERS.get(qualified_name(callee)):
        return Site(call, launcher)
    if isinstance(callee, ast.Attribute) and (context := _context_of(callee)):
        return Site(call, ON_CONTEXT[callee.attr], context)
    class_ = next((binding.node for binding in resolve_across_imports(callee)), callee)
    if not isinstance(class_, ast.ClassDef) or not (found := _launching_base(class_)):
        return None
    base, launcher = found
    if launcher.family == "process":
        return Site(call, launcher, _context_of(base), class_)
    return None if methods(class_, "__init__") else Site(call, launcher, is_indirect=True)


def _context_of(node: ast.expr) -> ast.expr | None:
    if not isinstance(node, ast.Attribute) or node.attr not in ON_CONTEXT:
        return None
    return node.value if contexts_behind(node.value) else None


def _subclass_names(program: Program) -> set[str]:
    """The names of the program's subclasses of launchers: its own, and those that it has moved out."""
    modules = [module for module in (program, *worker_modules(program).values()) if module.mentions(*_WORDS)]
    classes = (code for module in modules for code in module.index.inner if isinstance(code, ast.ClassDef))
    return {class_.name for class_ in classes if _launching_base(class_)}


def _launching_base(class_: ast.ClassDef) -> tuple[ast.expr, Launcher] | None:
    for base in (base for ancestor in lineage(class_) for base in ancestor.bases):
        name = qualified_name(base)
        on_context = ON_CONTEXT["Process"] if _context_of(base) else None
        if launcher := LAUNCHERS.get(name) or BASE_CLASSES.get(name) or on_context:
            return base, launcher
    return None


def _is_disabled(call: ast.Call) -> bool:
    """Whether it stands under `if False:`."""
    return any(
        isinstance(outer, ast.If)
        and isinstance(outer.test, ast.Constant)
        and not outer.test.value
        and not (outer.orelse and start(call) >= start(outer.orelse[0]))
        for outer in ancestors(call)
    )
