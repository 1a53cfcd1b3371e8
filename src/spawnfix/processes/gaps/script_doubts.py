"""The ways in which a script's children may differ from forked ones, where a finding could be a false alarm."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from spawnfix.libraries import effects as table
from spawnfix.processes.folders import file_makers
from spawnfix.processes.gaps.doubled import also_an_argument, is_changed_across
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.held_globals import changes_to_parts
from spawnfix.processes.gaps.implicit_calls import implicit_changes
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.neighbour_use import variables_read
from spawnfix.processes.gaps.reflection import doubts_about_reflection
from spawnfix.processes.gaps.replaying import doubts_about_replaying
from spawnfix.processes.gaps.script_globals import Children, children_of
from spawnfix.processes.gaps.surroundings import changed_surroundings
from spawnfix.processes.gaps.unclear_changes import (
    changes_to_defaults,
    changes_to_held_objects,
    closure_changes,
    numbering_look_ups,
    possible_changes,
)
from spawnfix.processes.gaps.unseen_reads import reads_out_of_sight
from spawnfix.processes.handed import is_handed_over
from spawnfix.processes.launches import Launch
from spawnfix.processes.repeated_set_up import prints_of_definitions, repeated_set_up
from spawnfix.processes.varying import draws_weights, varies, varying_source
from spawnfix.project.entry import Entry
from spawnfix.semantics.command_line import command_line_shifts
from spawnfix.semantics.contents import contents_of_variable
from spawnfix.semantics.defining import run_when_defined
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.routes import evident_routes
from spawnfix.semantics.unseen_calls import may_run_unseen
from spawnfix.semantics.values import callers, origins
from spawnfix.semantics.writes import Write, writes_to
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    arguments,
    called_name,
    function_of,
    last_word,
    statement_of,
    walk,
    where,
)
from spawnfix.syntax.scopes import Binding


def script_doubts(launch: Launch) -> Iterator[str]:
    """Yields each reason to think that the children differ, as a clause."""
    children = children_of(launch.entry, launch)
    if children is None:
        yield from _when_launched_unseen(launch)
        return
    for gap, clause in _about_variables(launch.entry, children):
        if not is_handed_over(gap):
            yield clause


def _when_launched_unseen(launch: Launch) -> Iterator[str]:
    """A launch of which no call is in sight, as that in a test, may come after any change that the parent can make."""
    if not launch.runs or launch.runs[0].within is not None:
        return
    entry, children = launch.entry, Children(launch.runs[0])
    for name in _variables_read(entry, children):
        for write in writes_to(entry, name):
            if not children.run_in_child(write.node) and not runs_at_import(entry, write.node):
                yield f"it is not known whether the parent changes `{name}` at {where(write.node)} before it starts"


def possible_gaps(children: Children) -> list[Gap]:
    """Returns the globals of which the children may have another value than the parent."""
    return [gap for gap, _ in _about_variables(children.run.entry, children)]


@fact
def _about_variables(entry: Entry, children: Children) -> list[tuple[Gap, str]]:
    found = []
    # An author who has asked for spawn has seen the program run with these differences.
    is_by_default = children.run.launch.start_method.is_default
    for name in _variables_read(entry, children):
        gap = Gap(Lack.STALE, name, children.run, children.reads[name][0], read=children.reads[name][0])
        for lack, node, clause in _about_variable(entry, children, name):
            found.append((replace(gap, lack=lack, node=node, is_lesser=lack is Lack.STALE), clause))
        for lack, node, clause in _evident_differences(entry, children, name):
            is_felt = lack is Lack.DOUBLED and is_changed_across(children, name)
            found.append((replace(gap, lack=lack, node=node, is_lesser=not (is_by_default or is_felt)), clause))
    return sorted(found, key=lambda pair: pair[0].is_lesser)


def _evident_differences(entry: Entry, children: Children, name: str) -> Iterator[tuple[Lack, ast.AST, str]]:
    for write in _lost_on_the_way(entry, children, name):
        yield Lack.STALE, write.node, f"the children change `{name}` ({where(write.node)}) before they start their own"
    for write in children.changes_made_by_both(name):
        if not write.replaces:
            yield (
                Lack.STALE,
                write.node,
                f"the children lack what was added to `{name}` at {where(write.node)}",
            )
    for write in children.bindings_seen(name):
        binding = write.binding
        if binding is None or binding.value is None or not runs_at_import(entry, binding.node):
            continue
        if _is_generator(entry, binding.value):
            for draw in _draws_from(entry, binding):
                if children.is_missed(Write(name, draw)):
                    yield (
                        Lack.STALE,
                        draw,
                        f"the children repeat the draw from `{name}` at {where(draw)}",
                    )
        if given := also_an_argument(children, binding.value):
            yield Lack.DOUBLED, given, f"each child makes its own `{name}`, and is sent a second at {where(given)}"


def _lost_on_the_way(entry: Entry, children: Children, name: str) -> list[Write]:
    """Returns the children's writes to a global that their own children, who start afresh, go on to read."""
    launch = children.run.launch
    inner = [each for each in launch.with_descendants[1:] if each.imports_main]
    if not any(each.children_run(read) for each in inner for read in children.reads[name]):
        return []
    return [write for write in writes_to(entry, name) if launch.children_run(write.node)]


def _is_generator(entry: Entry, value: ast.expr) -> bool:
    """Tells whether this makes a random generator from a seed."""
    return any(
        isinstance(each, ast.Call) and called_name(each) in table.GENERATORS and arguments(each)
        for each in origins(entry, value)
    )


def _draws_from(entry: Entry, binding: Binding) -> list[ast.Name]:
    return [read for read in entry.main.index.reads[binding.name] if binding in resolve(read)]


def _about_variable(entry: Entry, children: Children, name: str) -> Iterator[tuple[Lack, ast.AST, str]]:
    for write in children.changes_made_by_both(name):
        if write.replaces:
            yield (
                Lack.STALE,
                write.node,
                f"the children may lack what was put into `{name}` at {where(write.node)}",
            )
    if children.only_probe(name):
        for write in filter(children.is_missed, children.bindings_seen(name)):
            yield Lack.STALE, write.node, f"the children make do without `{name}` ({where(write.node)})"
    for write in writes_to(entry, name):
        if _may_be_parents_unseen(entry, children, write.node):
            yield Lack.STALE, write.node, f"the parent may run {where(write.node)} unseen, which changes `{name}`"
    for read in numbering_look_ups(entry, name):
        if children.is_missed(Write("", read)):
            yield Lack.STALE, read, f"the children lack the keys that the parent adds to `{name}` at {where(read)}"
    for node in possible_changes(entry, children, name):
        if _is_parents_alone(children, node):
            clause = f"only the parent runs {where(node)}, which may change `{name}`, and its children read that"
            yield Lack.STALE, node, clause
    for write in children.bindings_seen(name):
        binding = write.binding
        if binding is None or not runs_at_import(entry, binding.node):
            continue
        anew = f"each child computes `{name}` anew"
        if source := varying_source(entry, binding):
            yield Lack.RECOMPUTED, binding.node, f"{anew}, and may get another value at {where(source)}"
        if draws_weights(entry, binding):
            yield Lack.STALE, binding.node, f"{anew}, and may draw other weights at {where(binding.node)}"
        if _is_sent_marker(children.run.launch, binding):
            clause = f"each child makes its own `{name}` at {where(write.node)}, and is sent a copy of the parent's"
            yield Lack.STALE, binding.node, clause
        if change := changed_surroundings(entry, children, binding):
            yield Lack.STALE, change, f"{anew}, after {where(change)} has changed what it is made from"
        for node in _changes_to_parts(entry, children, binding):
            yield Lack.STALE, node, f"only the parent runs {where(node)}, which changes what `{name}` may hold"


def _is_parents_alone(children: Children, node: ast.AST) -> bool:
    return children.is_missed(Write("", node)) and not children.run_in_child(node)


def _may_be_parents_unseen(entry: Entry, children: Children, node: ast.AST) -> bool:
    function = function_of(node)
    if not isinstance(function, Function) or children.run_in_child(node) or evident_routes(entry, node):
        return False
    return may_run_unseen(entry, function)


def _changes_to_parts(entry: Entry, children: Children, binding: Binding) -> Iterator[ast.AST]:
    """Yields the parent's changes to what a value was made around: an object that it was given, or its closure."""
    held = contents_of_variable(entry, binding)
    for read in children.enclosed_reads:
        if function_of(read) in held.possible:
            yield from (node for node in closure_changes(entry, read) if children.is_missed(Write("", node)))
    if binding.value:
        own = {write.node for write in writes_to(entry, binding.name)}
        changes = [node for node in changes_to_parts(entry, binding.value) if node not in own]
        yield from (node for node in changes if _is_parents_alone(children, node))


def doubts_beyond_variables(launch: Launch) -> Iterator[str]:
    """Yields the differences that no variable stands for, so that sending one cannot make up for them."""
    entry = launch.entry
    children = children_of(entry, launch)
    if children is None:
        return
    for node in (*changes_to_held_objects(launch), *implicit_changes(entry, children)):
        if _is_parents_alone(children, node):
            yield f"only the parent runs {where(node)}, which changes an object that its children have too"
        elif _may_be_parents_unseen(entry, children, node):
            yield f"the parent may run {where(node)} unseen, which changes an object that its children have too"
        elif _counts_on(node) and children.is_missed(Write("", node)):
            yield f"the children count from the start again at {where(node)}"
    for function, node in changes_to_defaults(launch):
        if children.is_missed(Write("", node)):
            yield f"the children lack what the parent has put into a default of `{function.name}` at {where(node)}"
    covered = {gap.node for gap in possible_gaps(children)}
    for read in children.enclosed_reads:
        for node in closure_changes(entry, read):
            if children.is_missed(Write("", node)) and node not in covered:
                yield f"only the parent changes a closure's `{read.id}` at {where(node)}, and its children read that"
    for read, write in reads_out_of_sight(entry, children):
        yield f"the children may read `{read.id}` at {where(read)}, which only the parent sets at {where(write)}"
    for value in _values_elsewhere(launch):
        for node in changes_to_parts(entry, value):
            if _is_parents_alone(children, node):
                holder = where(value)
                yield f"only the parent runs {where(node)}, which changes what {holder} holds"
    yield from doubts_about_reflection(entry, children)
    yield from doubts_about_replaying(launch)
    for listing in _listings_in_classes(launch):
        yield f"each child looks at the files again at {where(listing)}, and the parent may have changed them"
    for call in _objects_numbered_by_class(launch):
        if children.is_missed(Write("", call)):
            yield f"the children count from the start again, though the parent has made objects at {where(call)}"
    for call in _draws_in_classes(launch):
        yield f"each child gets another value at {where(call)}, as it imports the class"
    for shift in command_line_shifts(entry):
        if runs_at_import(entry, shift):
            yield f"each child changes `sys.argv` once more at {where(shift)}, as it imports the script"
    for call in prints_of_definitions(entry):
        yield f"each child prints again at {where(call)}, as it imports the script"
    for node, act in repeated_set_up(entry):
        yield f"each child {act} as it imports the script, at {where(node)}"


def _values_elsewhere(launch: Launch) -> list[ast.expr]:
    """Returns what the children's classes and the neighbours' variables that they read are made from."""
    bindings = [*variables_read(launch)]
    for class_ in launch.child_classes:
        members = module_of(class_).index.inner[class_].bindings
        bindings += [members[word][-1] for word in members if word in launch.words]
    return [binding.value for binding in bindings if binding.value and binding.kind == "assign"]


def _counts_on(change: ast.AST) -> bool:
    """Tells whether the change builds on those that were made before it."""
    is_next = isinstance(change, ast.Call) and called_name(change) == "next"
    return is_next or isinstance(statement_of(change), ast.AugAssign)


def _listings_in_classes(launch: Launch) -> Iterator[ast.Call]:
    """Yields where the body of one of the children's classes asks which files there are, if the script makes some."""
    index = launch.entry.main.index
    if any(launch.first_steps(call, parent_only=False) for call in file_makers(launch.entry.main)):
        classes = set(launch.child_classes)
        for word in sorted(table.FILE_LISTERS):
            for call in index.calls[word]:
                if function_of(call) is None and classes.intersection(ancestors(call)):
                    yield call


def _objects_numbered_by_class(launch: Launch) -> Iterator[ast.Call]:
    """Yields the calls of the children's classes whose body holds a counter, as a field's factory may."""
    entry = launch.entry
    for class_ in launch.child_classes:
        if any(last_word(node) == "__next__" for node in run_when_defined(entry, class_)):
            yield from callers(entry, class_)


def _draws_in_classes(launch: Launch) -> Iterator[ast.Call]:
    """Yields what varies in the attributes that the children read of their classes."""
    entry = launch.entry
    for class_ in launch.child_classes:
        if module_of(class_) is not entry.main or runs_at_import(entry, class_):
            for word, members in module_of(class_).index.inner[class_].bindings.items():
                if word in launch.words and members[-1].value:
                    calls = [node for node in walk(members[-1].value) if isinstance(node, ast.Call)]
                    yield from (call for call in calls if not function_of(call) and varies(entry, call))


def _variables_read(entry: Entry, children: Children) -> list[str]:
    """Returns the globals that the children take from their own import of the script, other than code and modules."""
    found = []
    for name in children.reads:
        kinds = {binding.kind for binding in entry.main.index.globals.all(name)}
        is_changed_class = "class" in kinds and bool(children.changes_made_by_both(name))
        if (is_changed_class or kinds - {"import", "function", "class"}) and (
            not children.bind_before_reading(name) or _lost_on_the_way(entry, children, name)
        ):
            found.append(name)
    return found


def _is_sent_marker(launch: Launch, binding: Binding) -> bool:
    """Tells whether the variable is an `object()`, whose copy is equal to nothing, and the children are sent it."""
    marker = binding.value
    if not isinstance(marker, ast.Call) or qualified_name(launch.entry, marker.func) != "object":
        return False
    return any(marker in run.sent.possible for run in launch.runs)
