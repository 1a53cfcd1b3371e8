"""The gaps of a script's children. They import it again, but skip what stands under its `__main__` guard."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.processes.counts import option_default
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.primitives import is_shared
from spawnfix.project.entry import Entry, Form
from spawnfix.semantics.contents import Item
from spawnfix.semantics.moved_code import bindings_behind
from spawnfix.semantics.names import imported_bindings, qualified_name, resolve_across_imports
from spawnfix.semantics.order import precedes
from spawnfix.semantics.routes import evident_routes, routes
from spawnfix.semantics.values import constant, origins
from spawnfix.semantics.writes import Write, all_writes, keys_read, referred_to, writes_to
from spawnfix.syntax.flow import live, resolve
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Definition,
    ancestors,
    called_name,
    function_of,
    inside,
    is_annotation,
    last_word,
    outermost_code,
    parent,
    reading_order,
    start,
)
from spawnfix.syntax.parts import Attribute, Keys, overlap
from spawnfix.syntax.scopes import Binding, binding_at, imported_name, owner_of


def imports_script(launch: Launch) -> bool:
    """Tells whether the launch's children surely exist, and run the entry's script again."""
    if launch.entry.form is not Form.SCRIPT or not launch.imports_main:
        return False
    if not launch.launcher.loads_data or launch.count is None:
        return True
    # As with `0 if debugging else 4`, or a flag whose default is 0, a loader may have no workers.
    counts = origins(launch.entry, launch.count)
    return not any(0 in (constant(launch.entry, count), option_default(launch.entry, count)) for count in counts)


def script_gaps(launch: Launch) -> list[Gap]:
    found: dict[str, Gap] = {}
    for run in launch.runs:
        for gap in _code_gaps(run):
            found.setdefault(gap.name, gap)
    if any(_is_by_parent(run) for run in launch.runs):
        children = _Children(launch)
        for gap in (*children.global_gaps(), *children.module_gaps()):
            found.setdefault(gap.name, gap)
    return list(found.values())


def _is_by_parent(run: Run) -> bool:
    """What a grandchild lacks is a gap of the launch that the parent makes."""
    return run.at is not None and run.within is None


def _code_gaps(run: Run) -> Iterator[Gap]:
    for item in sorted({*run.workers, *run.sent.certain}, key=reading_order):
        if write := guarded_definition(run.entry, item):
            yield Gap(Lack.CODE, write.name, run, write.node, (write,))
        elif later := _redefinition(run.entry, item):
            yield Gap(Lack.REDEFINED, later.name, run, later.node)


def guarded_definition(entry: Entry, item: Item) -> Write | None:
    """Returns the write under the guard without which a child cannot unpickle this function, class or named tuple."""
    if module_of(item) is not entry.main:
        return None
    node: ast.AST | None = None
    if isinstance(item, Definition) and not function_of(item):
        node = outermost_code(item)
    elif isinstance(item, ast.Call):
        for maker in resolve_across_imports(entry, item.func):
            if isinstance(maker.value, ast.Call) and qualified_name(entry, maker.value.func) in CLASS_FACTORIES:
                node = maker.node
    binding = binding_at(node) if node and guard_of(node) else None
    for write in writes_to(entry, binding.name) if binding else []:
        if write.node is node and not _has_stand_in(write):
            return write
    return None


def _redefinition(entry: Entry, item: Item) -> Binding | None:
    """Returns the definition that a child finds under the item's name, if that is always another one."""
    binding = binding_at(item) if isinstance(item, Definition) and module_of(item) is entry.main else None
    if binding is None or not binding.is_global or guard_of(item):
        return None
    last = [each for each in live(binding.scope, binding.name, None) if not each.is_outer_write]
    if binding in last or not last or not all(isinstance(each.node, Definition) for each in last):
        return None
    if guard_of(last[0].node) or ast.dump(last[0].node) == ast.dump(item):
        return None
    return last[0]


class _Children:
    """What all the children and grandchildren of one launch run and read, once they have imported the script."""

    def __init__(self, launch: Launch) -> None:
        self._entry = launch.entry
        self._launch = launch
        self._run = next(run for run in launch.runs if _is_by_parent(run))
        self._reads: dict[str, list[ast.Name]] = {}
        self._reads_elsewhere: list[ast.Name] = []
        self._graphs = [graph for each in launch.with_descendants for graph in each.children]
        for node in dict.fromkeys(node for each in launch.with_descendants for node in each.child_nodes):
            if not isinstance(node, ast.Name) or not _is_read(node) or is_annotation(node):
                continue
            if owner_of(node).parent is not None or function_of(node) is None:
                continue
            if module_of(node) is self._entry.main:
                self._reads.setdefault(node.id, []).append(node)
            else:
                self._reads_elsewhere.append(node)
        for reads in self._reads.values():
            reads.sort(key=start)

    def global_gaps(self) -> Iterator[Gap]:
        indirect = [write.name for write in all_writes(self._entry) if self._is_read_indirectly(write)]
        for name in dict.fromkeys([*self._reads, *indirect]):
            if gap := self._gap_of(name):
                yield gap

    def _gap_of(self, name: str) -> Gap | None:
        own, reads = writes_to(self._entry, name), self._reads.get(name, [])
        if any(write.binding and write.replaces and self._run_in_child(write.node) for write in own):
            return None
        if reads and all(_is_probed(read) for read in reads):
            return None
        visible = set()
        for run in self._launch.runs:
            visible |= {binding for read in reads[:1] for at in run.starts for binding in resolve(read, at)}
        bound = [write for write in own if write.binding in visible and not _has_stand_in(write)]
        missed = [write for write in (*bound, *self._changes(name)) if self._is_missed(write)]
        at_import = [write for write in own if write.binding and self._runs_at_import(write.node)]
        read = reads[0] if reads else None
        if missed:
            return Gap(Lack.STALE if at_import else Lack.MISSING, name, self._run, missed[0].node, tuple(missed), read)
        shared = [
            w for w in at_import if w.binding in visible and w.binding and is_shared(self._entry, w.binding.value)
        ]
        return Gap(Lack.UNSHARED, name, self._run, shared[0].node, tuple(shared), read) if shared else None

    def _run_in_child(self, node: ast.AST) -> bool:
        return any(graph.runs(node) for graph in self._graphs)

    def _runs_at_import(self, node: ast.AST) -> bool:
        return any(not route.is_main_only for route in routes(self._entry, node))

    def _is_missed(self, write: Write) -> bool:
        """Tells whether the parent alone makes the write, and can do so before the children start."""
        starts = [route for run in self._launch.sends[0].runs for route in run.start_routes]
        for route in routes(self._entry, write.node):
            if route.is_main_only and any(precedes(route, each) for each in starts):
                return True
        return False

    def _changes(self, name: str) -> list[Write]:
        """Returns the changes to those parts of a variable that the children read, and do not set themselves."""
        own = writes_to(self._entry, name)
        theirs = [write.keys for write in own if write.replaces and self._make(write)]
        parts = [keys_read(read) for read in self._reads.get(name, ()) if not _is_only_added_to(read, own)]
        found = []
        for write in own:
            for each in _by_attribute(self._entry, write, parts) if write.binding is None else []:
                is_set_again = any(each.keys[: len(keys)] == keys for keys in theirs)
                is_read = any(overlap(each.keys, keys) for keys in parts) or self._is_read_indirectly(each)
                if is_read and not is_set_again:
                    found.append(each)
            if write.binding and parts:
                found += self._changes_to_shared_objects(write.binding)
        return [write for write in found if not self._make(write)]

    def _changes_to_shared_objects(self, binding: Binding) -> Iterator[Write]:
        for other, keys in referred_to(binding):
            for write in writes_to(self._entry, other):
                if write.binding is None and other != binding.name and overlap(write.keys, keys):
                    yield write

    def _make(self, write: Write) -> bool:
        """Tells whether the children make the write. A decorator's body runs where the definition stands."""
        if not self._run_in_child(write.node):
            return False
        return not any(is_decorator(route.first) for route in evident_routes(self._entry, write.node))

    def _is_read_indirectly(self, write: Write) -> bool:
        """Tells whether the children read what is changed without naming the variable, as in `self.rate`."""
        if write.binding:
            return False
        bindings = self._entry.main.index.globals.all(write.name)
        for graph in self._graphs:
            if any(binding.node in graph.classes for binding in bindings):
                return any(isinstance(key, Attribute) and key.name in graph.words for key in write.keys[:1])
        theirs = []
        for binding in bindings:
            if binding.kind == "import":
                theirs += imported_bindings(self._entry, binding)
                theirs += (
                    resolve_across_imports(self._entry, write.node) if isinstance(write.node, ast.Attribute) else []
                )
        for binding in theirs:
            keys = write.keys[1:] if write.keys[:1] == (Attribute(binding.name),) else write.keys
            if any(overlap(keys, keys_read(read)) for read in self._reads_in_module(binding)):
                return True
        return False

    def _reads_in_module(self, binding: Binding) -> list[ast.Name]:
        reads = [read for read in self._reads_elsewhere if read.id == binding.name]
        return [read for read in reads if binding in bindings_behind(self._entry, read)]

    def module_gaps(self) -> Iterator[Gap]:
        """Yields the globals of the user's other modules that only a call in the parent rebinds, as `lib.set(7)`."""
        for read in self._reads_elsewhere:
            setters = [each for each in owner_of(read).outer_writes.get(read.id, ()) if each.kind == "assign"]
            if any(self._run_in_child(each.node) or self._runs_at_import(each.node) for each in setters):
                continue
            for setter in setters:
                for route in evident_routes(self._entry, setter.node):
                    if gap := self._module_gap(setter, route.steps[-2]):
                        yield gap

    def _module_gap(self, setter: Binding, call: ast.AST) -> Gap | None:
        if not isinstance(call, ast.Call) or module_of(call) is not self._entry.main:
            return None
        match call.func:
            case ast.Attribute(value=ast.Name(id=name)):
                pass
            case _:
                name = f"{module_of(setter.node).document.path.stem}.{setter.name}"
        write = Write(name, call, (Attribute(setter.name),))
        others = [other.node for other in writes_to(self._entry, name) if other.keys == write.keys]
        if any(self._runs_at_import(node) or self._run_in_child(node) for node in others):
            return None
        return Gap(Lack.STALE, name, self._run, call, (write,), None, (setter,)) if self._is_missed(write) else None


def _is_read(name: ast.Name) -> bool:
    return isinstance(name.ctx, ast.Load) or isinstance(parent(name), ast.AugAssign)


def _is_probed(read: ast.Name) -> bool:
    """Tells whether the code allows for the name to be missing: by `except NameError`, or by asking `globals()`."""
    function = function_of(read)
    for name in module_of(read).index.reads_in[function] if function else []:
        if name.id == "NameError" and any(isinstance(each, ast.Try) and inside(name, each) for each in ancestors(read)):
            return True
        if name.id == "globals":
            for outer in ancestors(name):
                if (
                    isinstance(outer, ast.Compare)
                    and isinstance(outer.left, ast.Constant)
                    and outer.left.value == read.id
                ):
                    return True
    return False


def _by_attribute(entry: Entry, write: Write, parts: list[Keys]) -> list[Write]:
    """Counts a `setattr` on a class of plain settings as a change to each one that the children name."""
    if write.keys or not isinstance(write.node, ast.Call) or called_name(write.node) != "setattr":
        return [write]
    match [binding.node for binding in entry.main.index.globals.all(write.name)]:
        case [ast.ClassDef() as class_] if not any(isinstance(statement, Definition) for statement in class_.body):
            known = [
                (Attribute(name),) for name, own in entry.main.index.inner[class_].bindings.items() if own[-1].value
            ]
            named = {keys[:1] for keys in parts}
            if named and named <= set(known):
                return [replace(write, keys=keys, replaces=False) for keys in sorted(named, key=str)]
    return [write]


def _is_only_added_to(read: ast.Name, writes: list[Write]) -> bool:
    """Tells whether the mention is that of `results.append(x)`."""
    for write in writes:
        if isinstance(write.node, ast.Call) and inside(read, write.node.func):
            return last_word(write.node.func) in ("append", "add", "extend")
    return False


def _has_stand_in(write: Write) -> bool:
    """Tells whether children get the name from the guard's other branch, or from the same statement outside it."""
    binding = write.binding
    if binding is None:
        return False
    guard = guard_of(write.node)
    others = [other for other in binding.scope.bindings.get(write.name, ()) if not guard_of(other.node)]
    if guard and any(guard in ancestors(other.node) for other in others):
        return True
    if binding.kind == "import":
        return any(other.kind == "import" and _is_same_import(other, binding) for other in others)
    return write.replaces and any(ast.dump(other.statement) == ast.dump(binding.statement) for other in others[-1:])


def _is_same_import(one: Binding, other: Binding) -> bool:
    return imported_name(one) == imported_name(other) and ast.dump(one.node) == ast.dump(other.node)
