"""The globals that a script's children may read in code of which no call is written."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.effects import PICKLE_FORMATS
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.script_globals import Children
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import contents
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.references import references
from spawnfix.semantics.set_up import registers_arguments
from spawnfix.semantics.unseen_calls import may_run_unseen
from spawnfix.semantics.writes import writes_to
from spawnfix.syntax.functions import class_of_method
from spawnfix.syntax.nodes import Function, function_of, parent
from spawnfix.syntax.scopes import binding_at, owner_of


def reads_out_of_sight(entry: Entry, children: Children) -> Iterator[tuple[ast.Name, ast.AST]]:
    """Yields each read in code that a library or Python may run in a child, with a write to it that they miss."""
    for name, reads in list(entry.main.index.reads.items()):
        if name in children.reads or not entry.main.index.globals.all(name):
            continue
        for read in reads:
            function = function_of(read)
            if function and owner_of(read).parent is None and _may_run_in_child(entry, children, function):
                missed = [write for write in writes_to(entry, name) if children.is_missed(write)]
                yield from ((read, write.node) for write in missed[:1])


def _may_run_in_child(entry: Entry, children: Children, function: ast.AST) -> bool:
    class_ = class_of_method(function)
    if class_ is None or not isinstance(function, Function):
        binding = binding_at(function)
        mentions = references(entry, binding) if binding else [function]
        return any(_is_registered(entry, mention) for mention in mentions)
    launch = children.run.launch
    decorators = [each.func if isinstance(each, ast.Call) else each for each in class_.decorator_list]
    if any("register" in qualified_name(entry, each) for each in decorators):
        return True
    loads = [call for call in calls_to(entry, *PICKLE_FORMATS) if launch.children_run(call)]
    if class_ in contents(entry, loads).possible:
        return True
    return class_ in launch.child_classes and may_run_unseen(entry, function)


def _is_registered(entry: Entry, mention: ast.AST) -> bool:
    holder = parent(mention)
    call = parent(holder) if isinstance(holder, ast.keyword) else holder
    is_given = isinstance(call, ast.Call) and call.func is not mention and registers_arguments(entry, call)
    return is_given and runs_at_import(entry, call)
