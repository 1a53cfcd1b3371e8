"""The globals that a script's children read, and do not find as the parent had them."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from spawnfix.libraries.containers import COLLECTORS
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.imported_state import has_stand_in, is_too_early, runs_at_import
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.primitives import is_shared
from spawnfix.processes.shared_views import shared_view
from spawnfix.project.entry import Entry
from spawnfix.semantics.calls import CallGraph
from spawnfix.semantics.contents import contents_of_variable
from spawnfix.semantics.imports import imported_bindings, resolve_across_imports
from spawnfix.semantics.moved_code import bindings_behind
from spawnfix.semantics.order import Route, precedes
from spawnfix.semantics.outside_stores import may_change_outside
from spawnfix.semantics.routes import evident_routes, routes, routes_in
from spawnfix.semantics.values import values
from spawnfix.semantics.writes import Write, all_writes, is_same_write, keys_read, referred_to, star_writes, writes_to
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Definition,
    ancestors,
    called_name,
    function_of,
    inside,
    is_annotation,
    last_word,
    parent,
    start,
    walk,
)
from spawnfix.syntax.parts import Attribute, Keys, overlap
from spawnfix.syntax.scopes import BUILTINS, Binding, defaults, owner_of, submodule_loaded


class Children:
    """What all the children and grandchildren of one launch run and read, once they have imported the script."""

    def __init__(self, run: Run) -> None:
        self._entry = run.entry
        self._launch = run.launch
        self.run = run
        self._graphs: list[CallGraph] = []
        self.reads: dict[str, list[ast.Name]] = {}
        self._reads_elsewhere: list[ast.Name] = []
        self.enclosed_reads: list[ast.Name] = []
        """These read a variable of a function around the one in which they stand."""
        self._held: dict[str, list[Keys]] = {}
        """These parts of globals are read through a parameter whose default is the global."""
        nodes: dict[ast.AST, None] = {}
        for launch in run.launch.with_descendants:
            self._graphs += launch.children
            nodes |= launch.child_nodes
        for node in nodes:
            if not isinstance(node, ast.Name):
                continue
            if not _reads_global(node):
                self._note_local(node)
            elif module_of(node) is self._entry.main:
                self.reads.setdefault(node.id, []).append(node)
            else:
                self._reads_elsewhere.append(node)
        for reads in self.reads.values():
            reads.sort(key=start)

    def _note_local(self, name: ast.Name) -> None:
        if not isinstance(name.ctx, ast.Load) or module_of(name) is not self._entry.main:
            return
        function = owner_of(name).function
        if function is None:
            return
        if function is not function_of(name):
            self.enclosed_reads.append(name)
        for parameter, default in defaults(function):
            if parameter.arg != name.id or not isinstance(default, ast.Name):
                continue
            if owner_of(default).parent is None and len(self._entry.main.index.globals.all(default.id)) == 1:
                self._held.setdefault(default.id, []).append(keys_read(name))

    def hold_by_default(self, name: str) -> bool:
        """Tells whether the global is the default of a parameter that they read."""
        return name in self._held

    def _is_held(self, write: Write) -> bool:
        return write.binding is None and any(overlap(write.keys, keys) for keys in self._held.get(write.name, ()))

    def gaps(self) -> Iterator[Gap]:
        indirect = [write.name for write in all_writes(self._entry) if self._is_read_indirectly(write)]
        for graph in self._graphs:
            for class_ in graph.classes:
                member = module_of(class_) is self._entry.main and self._shared_member(Write(class_.name, class_))
                if member and member.name in graph.words:
                    indirect.append(class_.name)
        for name in dict.fromkeys([*self.reads, *indirect, *self._held]):
            if gap := self._gap_of(name):
                yield gap
        yield from self._module_gaps()

    # The script's own globals

    def _gap_of(self, name: str) -> Gap | None:
        reads = self.reads.get(name, [])
        if self.bind_before_reading(name) or self.only_probe(name):
            return None
        read = reads[0] if reads else None
        seen = self.bindings_seen(name)
        bound = [write for write in seen if not has_stand_in(self._entry, write) and not self._make_alike(write)]
        changes = self._changes(name)
        missed = list(filter(self.is_missed, [*bound, *self._star_imports(name, seen), *changes]))
        if missed:
            lack = Lack.STALE if self._have(name) else Lack.MISSING
            is_doubt = all(may_change_outside(self._entry, write.node) for write in missed)
            gap = Gap(lack, name, self.run, missed[0].node, tuple(missed), read)
            return replace(gap, is_doubt=is_doubt, is_held=any(map(self._is_held, missed)))
        held = writes_to(self._entry, name) if name in self._held and not seen else []
        for write in (*seen, *held):
            is_made_anew = runs_at_import(self._entry, write.node)
            if is_made_anew and write.binding and _joins_processes(self._entry, write.binding):
                return Gap(Lack.UNSHARED, name, self.run, write.node, (write,), read, is_held=bool(held))
        for write in seen or writes_to(self._entry, name):
            if member := self._shared_member(write):
                own = Write(name, member.node, (Attribute(member.name),))
                return Gap(Lack.UNSHARED, name, self.run, member.node, (own,), read)
        if later := self._made_too_early(name, changes):
            return Gap(Lack.REDEFINED, name, self.run, later.node, (), read)
        return None

    def only_probe(self, name: str) -> bool:
        """Tells whether the children make do without the variable if they do not have it."""
        reads = self.reads.get(name, [])
        return bool(reads) and all(map(_is_probed, reads))

    def _shared_member(self, write: Write) -> Binding | None:
        """Returns a queue or a lock in the body of a class that the children define again, unless they replace it."""
        if not isinstance(write.node, ast.ClassDef) or not runs_at_import(self._entry, write.node):
            return None
        replaced = [each.keys for each in writes_to(self._entry, write.name) if self._make(each)]
        for word, members in self._entry.main.index.inner[write.node].bindings.items():
            if is_shared(self._entry, members[-1].value) and (Attribute(word),) not in replaced:
                return members[-1]
        return None

    def _have(self, name: str) -> bool:
        """Tells whether the name means anything in a child that has imported the script."""
        for binding in self._entry.main.index.globals.all(name):
            if any(not route.is_main_only for route in evident_routes(self._entry, binding.node)):
                return True
        return name in BUILTINS

    def bindings_seen(self, name: str, run: Run | None = None) -> list[Write]:
        """Returns the writes that decide what the name means to a forked child, of one run or of any."""
        if name not in self.reads:
            return []
        visible: set[Binding] = set()
        for each in [run] if run else self._launch.runs:
            for at in each.starts:
                visible.update(resolve(self.reads[name][0], at))
        own = writes_to(self._entry, name)
        if not visible and name in BUILTINS:
            return [write for write in own if write.binding and write.binding.kind == "del"]
        seen = [write for write in own if write.binding in visible]
        return [write for write in own if write in seen or any(_outlasts(write, later) for later in seen)]

    def _star_imports(self, name: str, seen: list[Write]) -> list[Write]:
        """Returns the star imports that give the name its last value, unless the children make them too."""
        if name not in self.reads:
            return []
        stars = star_writes(self._entry, name)
        repeated = [star for star in stars if runs_at_import(self._entry, star.node)]
        found = []
        for star in stars:
            if any(start(write.node) > start(star.node) for write in seen):
                continue
            if seen or not any(is_same_write(star.node, other.node) for other in repeated):
                found.append(star)
        return found

    def _made_too_early(self, name: str, changes: list[Write]) -> Write | None:
        """Returns a write below the launch that the children have already made when they begin their work."""
        rebindings = [write for write in writes_to(self._entry, name) if write.binding]
        if len(rebindings) < 2 and not changes:
            return None
        for run in self._launch.runs:
            if not self._is_read_in(run, name):
                continue
            seen = self.bindings_seen(name, run)
            for write in (*rebindings, *changes):
                if is_too_early(run, write, seen) and not may_change_outside(self._entry, write.node):
                    return write
        return None

    def _is_read_in(self, run: Run, name: str) -> bool:
        """Tells whether the children of this one run name the variable, or any grandchildren do."""
        graphs = list(run.children)
        for inner in self._launch.with_descendants[1:]:
            graphs += inner.children
        return any(any(map(graph.runs, self.reads.get(name, ()))) for graph in graphs)

    def depend_on(self, write: Write, run: Run) -> bool:
        """Tells whether the children of a run read what the write sets, and do not set it themselves."""
        if not self._is_read_in(run, write.name) or self.bind_before_reading(write.name):
            return False
        if write.binding:
            return not self._make_alike(write)
        return any(change.node is write.node for change in self._changes(write.name))

    def bind_before_reading(self, name: str) -> bool:
        """Tells whether the children give the variable a value of their own, as a pool's initializer does.

        In `if cache is None: cache = ...` they do not, because they first look at the one that they have.
        """
        for write in writes_to(self._entry, name):
            if write.binding and write.replaces and any(self._is_made_first(graph, write) for graph in self._graphs):
                return True
        return False

    def _is_made_first(self, graph: CallGraph, write: Write) -> bool:
        if not graph.runs(write.node):
            return False
        reads = []
        for read in self.reads.get(write.name, ()):
            reads += routes_in(self._entry, graph, read)
        for route in routes_in(self._entry, graph, write.node):
            if not any(_is_ahead(read, route) for read in reads):
                return True
        return False

    def _make_alike(self, write: Write) -> bool:
        """Tells whether the children fill a cache on first use, with what the parent has filled its own."""
        binding = write.binding
        if binding is None or not write.replaces or not self.run_in_child(write.node):
            return False
        if binding.value is None:
            return True
        for node in walk(binding.value):
            if isinstance(node, ast.Name) and owner_of(node).parent is not None:
                found = values(self._entry, node)
                if not found.is_complete or len({ast.dump(origin) for origin in found.origins}) > 1:
                    return False
        return True

    def run_in_child(self, node: ast.AST) -> bool:
        return any(graph.runs(node) for graph in self._graphs)

    def is_missed(self, write: Write) -> bool:
        """Tells whether the parent alone makes the write, and can do so before the children start."""
        if self.run.at is None:
            return any(route.is_parent_only and route.is_evident for route in self._launch.routes_before(write.node))
        for route in routes(self._entry, write.node):
            if route.is_main_only:
                for run in self._launch.sends[0].runs:
                    if any(precedes(route, starting) for starting in run.start_routes):
                        return True
        return False

    # Changes to the objects that they hold

    def _changes(self, name: str) -> list[Write]:
        """Returns the changes to those parts of a variable that the children read, and do not set themselves."""
        own = writes_to(self._entry, name)
        theirs = [write.keys for write in own if write.replaces and not write.binding and self._make(write)]
        reads = self.reads.get(name, [])
        parts = [keys_read(read) for read in reads if self._has_alias(name) or not _is_only_added_to(read, own)]
        found: list[Write] = []
        for write in own:
            if write.binding:
                if parts:
                    found += self._changes_to_shared_objects(write.binding)
                continue
            for each in _by_attribute(self._entry, write, parts):
                is_set_again = any(each.keys[: len(keys)] == keys for keys in theirs)
                is_read = any(overlap(each.keys, keys) for keys in parts) or self._is_read_indirectly(each)
                if is_read and not is_set_again:
                    found.append(each)
        return [write for write in found if not self._make(write)]

    def _has_alias(self, name: str) -> bool:
        """Tells whether the children read this object under a second name too. Both must then be sent, or neither."""
        for other in self.reads:
            for binding in self._entry.main.index.globals.all(other):
                for target, _ in referred_to(binding):
                    if target != other and name in (target, other) and target in self.reads:
                        return True
        return False

    def changes_made_by_both(self, name: str) -> list[Write]:
        """Returns the changes that the parent has made by code which the children run too, such as a counter's.

        Children that surely set one named part for themselves lose nothing by them.
        """
        own = writes_to(self._entry, name)
        if all(_is_only_added_to(read, own) for read in self.reads.get(name, ())):
            return []
        shared = [write for write in own if write.binding is None and self._make(write) and self.is_missed(write)]
        return [write for write in shared if not (write.replaces and write.keys and self._evidently_make(write))]

    def _evidently_make(self, write: Write) -> bool:
        return any(route.is_evident for graph in self._graphs for route in routes_in(self._entry, graph, write.node))

    def _changes_to_shared_objects(self, binding: Binding) -> Iterator[Write]:
        """Yields the changes to `config` that show in `train`, after `train = config["train"]`."""
        for other, keys in referred_to(binding):
            for write in writes_to(self._entry, other):
                if write.binding is None and other != binding.name and overlap(write.keys, keys):
                    yield write

    def _make(self, write: Write) -> bool:
        """Tells whether the children make the write. A decorator's body runs where the definition stands."""
        if not self.run_in_child(write.node):
            return False
        return not any(is_decorator(route.first) for route in evident_routes(self._entry, write.node))

    def _is_read_indirectly(self, write: Write) -> bool:
        """Tells whether the children read what is changed without naming the variable, as in `self.rate`."""
        if write.binding:
            return False
        if self._is_held(write):
            return True
        bindings = self._entry.main.index.globals.all(write.name)
        for graph in self._graphs:
            if any(binding.node in graph.classes for binding in bindings):
                return any(isinstance(key, Attribute) and key.name in graph.words for key in write.keys[:1])
        for binding in self._changed_elsewhere(write, bindings):
            keys = write.keys
            if keys[:1] == (Attribute(binding.name),):
                keys = keys[1:]
            if any(overlap(keys, keys_read(read)) for read in self._reads_in_module(binding)):
                return True
        return False

    # The globals of the user's other modules

    def _changed_elsewhere(self, write: Write, bindings: list[Binding]) -> list[Binding]:
        """Returns the variables of other modules that a write changes through an import."""
        found = []
        for binding in bindings:
            if binding.kind == "import":
                found += imported_bindings(self._entry, binding)
                if isinstance(write.node, ast.Attribute):
                    found += resolve_across_imports(self._entry, write.node)
        return found

    def _reads_in_module(self, binding: Binding) -> list[ast.Name]:
        reads = [read for read in self._reads_elsewhere if read.id == binding.name]
        return [read for read in reads if binding in bindings_behind(self._entry, read)]

    def _module_gaps(self) -> Iterator[Gap]:
        """Yields the globals of the user's other modules that only a call in the parent rebinds, as `lib.set(7)`."""
        for read in self._reads_elsewhere:
            setters = [each for each in owner_of(read).outer_writes.get(read.id, ()) if each.kind == "assign"]
            if any(self._come_to(setter.node) for setter in setters):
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
        for other in writes_to(self._entry, name):
            if other.keys == write.keys and self._come_to(other.node):
                return None
        if not self.is_missed(write):
            return None
        return Gap(Lack.STALE, name, self.run, call, (write,), elsewhere=(setter,))

    def _come_to(self, node: ast.AST) -> bool:
        """Tells whether the children run the node, as they import the script or afterwards."""
        return self.run_in_child(node) or runs_at_import(self._entry, node)


@fact
def children_of(entry: Entry, launch: Launch) -> Children | None:
    """Returns None unless the parent makes the launch. What a grandchild lacks is a gap of the parent's launch."""
    by_parent = [run for run in launch.runs if run.within is None and (run.at or launch.serves_unseen_caller)]
    return Children(by_parent[0]) if by_parent else None


def _outlasts(write: Write, later: Write) -> bool:
    """Tells whether these are `import a.b` and then `import a.c`, which binds `a` again and leaves `a.b` loaded."""
    submodule = submodule_loaded(write.node)
    if not submodule or not isinstance(later.node, ast.alias) or later.node.name == submodule:
        return False
    return start(write.node) < start(later.node) and is_same_write(write.node, later.node)


def _joins_processes(entry: Entry, binding: Binding) -> bool:
    """Tells whether the variable holds a queue, a lock or memory that a child would make anew as it imports."""
    if is_shared(entry, binding.value):
        return True
    if not entry.may_reach("Array", "mmap", "SharedMemory", "share_memory"):
        return False
    view = shared_view(entry, binding.value, contents_of_variable(entry, binding))
    return view is not None and view.is_anonymous


def _reads_global(name: ast.Name) -> bool:
    """Tells whether a function takes the value of a global here."""
    if not isinstance(name.ctx, ast.Load) and not isinstance(parent(name), ast.AugAssign):
        return False
    return not is_annotation(name) and owner_of(name).parent is None and function_of(name) is not None


def _is_ahead(one: Route, other: Route) -> bool:
    """Tells whether a child that takes the other route has come to the end of this one before."""
    calls = one.steps[:-1]
    is_on_the_way = one.is_evident or other.steps[: len(calls)] == calls
    if not is_on_the_way or function_of(one.first) is not function_of(other.first):
        return False
    return one.position < other.position and precedes(one, other)


def _is_probed(read: ast.Name) -> bool:
    """Tells whether the code allows for the name to be missing: by `except NameError`, or by asking `globals()`."""
    function = function_of(read)
    if function is None:
        return False
    for name in module_of(read).index.reads_in[function]:
        if name.id == "NameError":
            if any(isinstance(outer, ast.Try) and inside(name, outer) for outer in ancestors(read)):
                return True
        elif name.id == "globals":
            for outer in ancestors(name):
                match outer:
                    case ast.Compare(left=ast.Constant(value=asked)) if asked == read.id:
                        return True
    return False


def _by_attribute(entry: Entry, write: Write, parts: list[Keys]) -> list[Write]:
    """Counts a `setattr` on a class of plain settings as a change to each one that the children name."""
    if write.keys or not isinstance(write.node, ast.Call) or called_name(write.node) != "setattr":
        return [write]
    match [binding.node for binding in entry.main.index.globals.all(write.name)]:
        case [ast.ClassDef() as class_] if not any(isinstance(statement, Definition) for statement in class_.body):
            members = entry.main.index.inner[class_].bindings
            settings = {(Attribute(name),) for name in members if members[name][-1].value}
            named = {keys[:1] for keys in parts}
            if named and named <= settings:
                return [replace(write, keys=keys, replaces=False) for keys in sorted(named, key=str)]
    return [write]


def _is_only_added_to(read: ast.Name, writes: list[Write]) -> bool:
    """Tells whether the mention is that of `results.append(x)`."""
    for write in writes:
        if isinstance(write.node, ast.Call) and inside(read, write.node.func):
            return last_word(write.node.func) in COLLECTORS and isinstance(parent(write.node), ast.Expr)
    return False
