"""The code that can run, and the variables that it reads, once some values are in hand."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spawnfix.analysis.program import Program, fact
from spawnfix.processes.markers import worker_modules
from spawnfix.semantics.contents import Contents, contents, contents_of_variable
from spawnfix.semantics.names import (
    imported_bindings,
    imported_name,
    qualified_name,
    resolve_across_imports,
    star_bindings,
)
from spawnfix.semantics.values import methods, subclasses
from spawnfix.syntax.flow import Moment, live, may_precede, resolve
from spawnfix.syntax.nodes import Code, ancestors, function_of, inside, parent, program_of, root_name, start, walk
from spawnfix.syntax.scopes import Binding, owner_of


@dataclass(frozen=True, slots=True)
class Read:
    """A name that some code takes from outside itself."""

    code: Code
    name: ast.Name
    bindings: tuple[Binding, ...]


@dataclass
class Reach:
    code: dict[Code, None] = field(default_factory=dict)
    """In the order found. A class counts with all its methods."""
    reads: list[Read] = field(default_factory=list)
    variables: dict[Binding, Contents] = field(default_factory=dict)
    """The variables that the code reads, with what they hold."""

    def covers(self, node: ast.AST) -> bool:
        while not isinstance(node, ast.Module):
            if node in self.code:
                return True
            node = parent(node)
        return False

    def nodes(self) -> Iterator[ast.AST]:
        for code in self.code:
            if not self.covers(parent(code)):
                yield from walk(code)


def reach(held: Contents, at: Moment, names: Iterable[ast.Name] = (), skip: frozenset[ast.Name] = frozenset()) -> Reach:
    """Starts from what values hold, and from names that are read, and looks globals up as they are at `at`.

    The mentions in `skip` are read, but what they name is not run.
    """
    found = Reach()
    pending: list[Code] = []

    def take(held: Contents) -> None:
        pending.extend(sorted((item for item in held.possible if isinstance(item, Code)), key=start, reverse=True))

    def follow(name: ast.Name, bindings: Iterable[Binding]) -> None:
        if patches := _patches(program_of(name)).get(name.id):
            take(contents([value for value in patches if may_precede(value, at)], None))
        for binding in _through_imports(name, bindings, at):
            if isinstance(binding.node, Code):
                pending.append(binding.node)
                if _is_changed(binding):
                    take(contents_of_variable(binding, at))
            elif binding.kind != "import" and binding not in found.variables:
                is_local = not binding.is_global
                found.variables[binding] = contents([name], at) if is_local else contents_of_variable(binding, at)
                take(found.variables[binding])

    take(held)
    for name in names:
        if name not in skip:
            follow(name, resolve(name, at))
    while pending:
        code = pending.pop()
        if code in found.code:
            continue
        found.code[code] = None
        if isinstance(outer := parent(code), ast.ClassDef):
            pending.append(outer)
        if isinstance(code, ast.ClassDef) and _knows_its_subclasses(program_of(code), code):
            pending += [subclass for subclass in subclasses(code) if may_precede(subclass, at)]
        for mentions in outside_reads(program_of(code), code):
            name = mentions[0]
            bindings = _look_up(name, at)
            if not bindings and all(map(_is_annotation, mentions)):
                continue
            if not bindings or not inside(bindings[0].node, code) or bindings[0].is_global:
                found.reads.append(Read(code, name, tuple(bindings)))
            if not skip.issuperset(mentions):
                follow(name, bindings)
    return found


@fact
def outside_reads(program: Program, code: Code) -> list[list[ast.Name]]:
    """The reads in some code of names that are not its own, or that it imports; grouped by meaning."""
    found: dict[object, list[ast.Name]] = {}
    for name in program.index.reads_in[code]:
        owner = owner_of(name)
        if owner.node is not None and inside(owner.node, code):
            bindings = resolve(name)
            if bindings and not any(b.kind == "import" or b.is_global for b in bindings):
                continue
        attribute = getattr(parent(name), "attr", None) if name.id in _neighbour_names(program) else None
        found.setdefault((name.id, attribute, function_of(name) is function_of(code)), []).append(name)
    return list(found.values())


def _is_annotation(name: ast.Name) -> bool:
    """Under `from __future__ import annotations`, such a name need not exist."""
    return any(
        node in (getattr(parent(node), "annotation", None), getattr(parent(node), "returns", None))
        for node in (name, *ancestors(name))
    )


@fact
def _knows_its_subclasses(program: Program, class_: ast.ClassDef) -> bool:
    """Whether code can get from the class to classes that derive from it, as a registry does."""
    has_metaclass = any(keyword.arg == "metaclass" and not qualified_name(keyword.value) for keyword in class_.keywords)
    return has_metaclass or bool(methods(class_, "__init_subclass__")) or "__subclasses__" in program.index.attributes


@fact
def _patches(program: Program) -> dict[str, list[ast.expr]]:
    """What is assigned into each imported module, outside functions."""
    found: dict[str, list[ast.expr]] = {}
    for store in program.index.stores:
        root, value = root_name(store), getattr(parent(store), "value", None)
        if root and value and isinstance(store, ast.Attribute) and not function_of(store) and qualified_name(store):
            found.setdefault(root.id, []).append(value)
    return found


@fact
def _neighbour_names(program: Program) -> set[str]:
    """The variables that stand for the user's own modules."""
    return {b.name for b in program.index.imports if program.neighbour(imported_name(b))}


def _is_changed(definition: Binding) -> bool:
    return definition.name in _assigned_into(definition.scope.program)


@fact
def _assigned_into(program: Program) -> set[str]:
    return {store.value.id for store in program.index.stores if isinstance(store.value, ast.Name)}


def _through_imports(name: ast.Name, bindings: Iterable[Binding], at: Moment) -> list[Binding]:
    found: list[Binding] = []
    for binding in bindings:
        if binding.kind != "import":
            found.append(binding)
            continue
        found += imported_bindings(binding)
        node: ast.AST = name
        while name.id in _neighbour_names(program_of(name)) and isinstance(node := parent(node), ast.Attribute):
            found += resolve_across_imports(node, at)
    return found or ([] if bindings else star_bindings(program_of(name), name.id))


def _look_up(name: ast.Name, at: Moment) -> list[Binding]:
    """Code that was moved out of a notebook still means the notebook's variables."""
    own = resolve(name, at)
    module = program_of(name)
    notebook = module.project.main
    if module is notebook or module not in worker_modules(notebook).values() or function_of(name) is None:
        return own
    if owner_of(name).parent is not None or (at is not None and program_of(at) is not notebook):
        return own
    theirs = live(notebook.index.globals, name.id, at)
    if all(binding.is_outer_write for binding in own):
        return theirs + own
    taken = [b for b in notebook.index.globals.all(name.id) if b.kind == "import" and imported_bindings(b) == own]
    rebound = [b for b in theirs if taken and b not in taken and b.position > taken[0].position]
    return rebound or own
