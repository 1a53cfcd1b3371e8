"""What a forked child would find in a script's globals, and a spawned one does not."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from spawnfix.analysis.program import Program, fact
from spawnfix.analysis.scripts.children import Children, children_of, spawning, start_sites
from spawnfix.analysis.scripts.global_writes import Part, Write, global_writes, overlap, part_read, referred_to
from spawnfix.analysis.scripts.guards import Route, comes_before, guard_of, is_decorator, is_parent_only, routes
from spawnfix.analysis.scripts.module_state import settings_made
from spawnfix.processes.launches import Launch
from spawnfix.processes.primitives import is_shared
from spawnfix.semantics.contents import CLASS_FACTORIES, Item
from spawnfix.semantics.names import imported_bindings, qualified_name, resolve_across_imports
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import (
    Definition,
    ancestors,
    called_name,
    function_of,
    inside,
    outermost_code,
    program_of,
    start,
)
from spawnfix.syntax.scopes import Binding

Kind = Literal["sent", "unbound", "stale", "unshared"]
"""A definition that is pickled by name; a name that is missing; one with its old value; a queue that is made anew."""

_PROBES = frozenset({"NameError", "globals"})


@dataclass(frozen=True, eq=False)
class Hidden:
    name: str
    kind: Kind
    launch: Launch
    writes: tuple[Write, ...]
    """Those that the children miss."""
    read: ast.Name | None = None
    elsewhere: tuple[Binding, ...] = ()
    """The assignments that the writes make in a neighbouring module."""

    @property
    def node(self) -> ast.AST:
        return self.writes[0].node


@fact
def hidden(program: Program) -> list[Hidden]:
    found: list[Hidden] = []
    for launch in spawning(program):
        sent = {item.name: item for item in _sent(program, launch)}
        found += sent.values()
        if start_routes(program, launch):
            found += [item for item in _read(program, launch) if item.name not in sent]
            found += _set_in_neighbours(program, launch)
    return found


@fact
def start_routes(program: Program, launch: Launch) -> list[Route]:
    return [route for site in start_sites(launch) or [launch.call] for route in routes(site)]


def _sent(program: Program, launch: Launch) -> Iterator[Hidden]:
    items = {item for run in launch.runs for item in (*run.workers, *run.sent.certain)}
    for item in sorted(items, key=start):
        if write := guarded_definition(program, item):
            yield Hidden(write.name, "sent", launch, (write,))


def guarded_definition(program: Program, item: Item) -> Write | None:
    """The statement under the guard without which a child cannot unpickle this function, class or named tuple."""
    if program_of(item) is not program:
        return None
    if isinstance(item, ast.Call):
        makers = [b for b in resolve_across_imports(item.func) if isinstance(b.value, ast.Call)]
        nodes = [b.node for b in makers if qualified_name(getattr(b.value, "func", b.node)) in CLASS_FACTORIES]
    else:
        nodes = [outermost_code(item) or item] if isinstance(item, Definition) and not function_of(item) else []
    for node in nodes:
        name = getattr(node, "name", None) or getattr(node, "id", "")
        for write in global_writes(program).get(name, ()):
            if write.node is node and guard_of(node) and not _has_stand_in(write):
                return write
    return None


def _read(program: Program, launch: Launch) -> Iterator[Hidden]:
    children, writes = children_of(program, launch), global_writes(program)
    if any(name in children.reads for name in _PROBES):
        return  # they look after their globals themselves
    for name in dict.fromkeys([*children.reads, *_changed_holders(program, launch, children)]):
        own, reads = writes.get(name, []), children.reads.get(name, [])
        if any(write.binding and write.replaces and children.run(write.node) for write in own):
            continue
        visible = {b for read in reads[:1] for run in launch.runs for at in run.lookups for b in resolve(read, at)}
        bound = [w for w in own if w.binding in visible and _is_missed(w, launch) and not _has_stand_in(w)]
        changed = _changes(name, launch, children)
        at_import = [w for w in own if w.binding and not all(map(is_parent_only, routes(w.node)))]
        primitives = [w for w in at_import if w.binding in visible and w.binding and is_shared(w.binding.value)]
        if missed := bound + changed:
            yield Hidden(name, "stale" if at_import else "unbound", launch, tuple(missed), next(iter(reads), None))
        elif primitives:
            yield Hidden(name, "unshared", launch, tuple(primitives), reads[0])


def _set_in_neighbours(program: Program, launch: Launch) -> Iterator[Hidden]:
    """Globals of the user's modules that children read there, and that only a call in the parent rebinds."""
    reads = [read for run in launch.runs for found in run.reaches for read in found.reads if function_of(read.name)]
    reads = [read for read in reads if program_of(read.name).index.globals.outer_writes.get(read.name.id)]
    for setting in settings_made(program) if reads else ():
        call, binding = setting.call, setting.binding
        module, part = binding.scope.program, (f".{binding.name}",)
        own = module.index.globals.all(binding.name)
        if not any(read.name.id == binding.name and set(read.bindings) & set(own) for read in reads):
            continue
        owner = getattr(call.func, "value", None)
        name = owner.id if isinstance(owner, ast.Name) else f"{module.document.path.stem}.{binding.name}"
        write = Write(name, call, part)
        setters: list[ast.AST] = [other.call for other in settings_made(program) if other.binding in own]
        setters += [w.node for w in global_writes(program).get(name, ()) if w.part == part]
        is_repeated = any(not is_parent_only(route) for node in setters for route in routes(node))
        is_repeated = is_repeated or any(routes(b.node) for b in own if b.is_outer_write)
        is_repeated = is_repeated or any(map(launch.reaches, [*setters, *(b.node for b in own if b.is_outer_write)]))
        if not is_repeated and _is_missed(write, launch):
            yield Hidden(name, "stale", launch, (write,), elsewhere=(binding,))


def _changed_holders(program: Program, launch: Launch, children: Children) -> Iterator[str]:
    """Classes and the user's modules whose attributes children can read without naming them, as in `self.rate`."""
    for name, writes in global_writes(program).items():
        for write in writes:
            if write.binding is None and _is_read_indirectly(write, launch, children):
                yield name


def _is_read_indirectly(write: Write, launch: Launch, children: Children) -> bool:
    bindings = program_of(write.node).index.globals.all(write.name)
    if any(binding.node in children.classes for binding in bindings):
        return bool(write.part) and write.part[0][1:] in children.words
    if not any(binding.kind == "import" for binding in bindings):
        return False
    theirs = [behind for binding in bindings if binding.kind == "import" for behind in imported_bindings(binding)]
    theirs += resolve_across_imports(write.node) if isinstance(write.node, ast.Attribute) else []
    return any(
        read.name.id == binding.name
        and binding in read.bindings
        and overlap(_within(write, binding.name), part_read(read.name))
        for binding in theirs
        for run in launch.runs
        for found in run.reaches
        for read in found.reads
        if function_of(read.name)
    )


def _within(write: Write, name: str) -> Part:
    return write.part[1:] if write.part[:1] == (f".{name}",) else write.part


def _changes(name: str, launch: Launch, children: Children) -> list[Write]:
    """What the parent alone does to the parts of a variable that the children read."""
    program = program_of(launch.call)
    writes = global_writes(program)
    own = writes.get(name, [])
    theirs = [w.part for w in own if w.replaces and _is_made_by(children, w)]
    parts = [part_read(read) for read in children.reads.get(name, ()) if not _is_only_written(read, own)]
    found = [
        write
        for write in (each for write in own for each in _by_attribute(write, parts))
        if write.binding is None and not any(write.part[: len(part)] == part for part in theirs)
        if any(overlap(write.part, part) for part in parts) or _is_read_indirectly(write, launch, children)
    ]
    for other, part in (pair for write in own if write.binding and parts for pair in referred_to(write.binding)):
        found += [w for w in writes.get(other, ()) if w.binding is None and other != name and overlap(w.part, part)]
    return [write for write in found if not _is_made_by(children, write) and _is_missed(write, launch)]


def _is_made_by(children: Children, write: Write) -> bool:
    """A decorator's own body runs where the definition stands, not where the function is called."""
    if not children.run(write.node):
        return False
    return not any(is_decorator(route[0]) for route in routes(write.node, calls_only=True))


def _by_attribute(write: Write, parts: list[Part]) -> list[Write]:
    """A `setattr` on a class of plain settings counts as a change to each one that the children name."""
    program = program_of(write.node)
    if write.part or not isinstance(write.node, ast.Call) or called_name(write.node) != "setattr":
        return [write]
    match [binding.node for binding in program.index.globals.all(write.name)]:
        case [ast.ClassDef() as class_] if not any(isinstance(s, Definition) for s in class_.body):
            known = {(f".{name}",) for name, own in program.index.inner[class_].bindings.items() if own[-1].value}
            if (named := {part[:1] for part in parts}) and named <= known:
                return [replace(write, part=part, replaces=False) for part in sorted(named)]
    return [write]


def _is_only_written(read: ast.Name, writes: list[Write]) -> bool:
    """As in `results.append(x)`."""
    for write in writes:
        if isinstance(call := write.node, ast.Call) and inside(read, call.func):
            return called_name(call) in ("append", "add", "extend")
    return False


def _is_missed(write: Write, launch: Launch) -> bool:
    starts = start_routes(program_of(launch.call), launch)
    return any(is_parent_only(r) and any(comes_before(r, other) for other in starts) for r in routes(write.node))


def _has_stand_in(write: Write) -> bool:
    """Whether children get the name from the guard's other branch, or from an identical statement outside it."""
    if write.binding is None:
        return False
    guard = guard_of(write.node)
    others = [b for b in write.binding.scope.bindings.get(write.name, ()) if not guard_of(b.node)]
    if guard and any(guard in ancestors(other.node) for other in others):
        return True
    if write.binding.kind == "import":
        origin = getattr(write.binding.statement, "module", None), ast.dump(write.node)
        return any((getattr(b.statement, "module", None), ast.dump(b.node)) == origin for b in others)
    return write.replaces and any(ast.dump(b.statement) == ast.dump(write.binding.statement) for b in others[-1:])
