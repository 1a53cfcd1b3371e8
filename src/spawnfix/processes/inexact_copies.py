"""Why the pickled copy of a value may not be the same as the value. Only a fork is then exact."""

import ast
from collections.abc import Iterable, Iterator
from functools import partial

from spawnfix.libraries import lossy
from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.libraries.pickling import (
    ATTRIBUTES_THAT_PICKLE,
    DESCRIPTOR_MAKERS,
    MODULE_LOADERS,
    NOT_A_NUMBER,
    STANDARD_BASES,
    TENSOR_HOOKS,
    WITHOUT_ATTRIBUTES,
)
from spawnfix.processes.class_copies import classes_made, drops_only_handles
from spawnfix.processes.copies import Sent
from spawnfix.processes.gaps.companions import makes_identity
from spawnfix.processes.gaps.imported_state import runs_at_import
from spawnfix.processes.gaps.neighbour_use import is_neighbour, variables_read
from spawnfix.processes.launches import Launch
from spawnfix.processes.pickling import own_pickling
from spawnfix.processes.shared_views import shared_view
from spawnfix.processes.tensors import is_torch_state
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import library_bases, members, own_code
from spawnfix.semantics.contents import contents_of_variable
from spawnfix.semantics.imports import imported_bindings, resolve_across_imports
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    argument,
    call_of,
    called_name,
    function_of,
    inside,
    last_word,
    parent,
    walk,
    where,
)
from spawnfix.syntax.parts import Attribute
from spawnfix.syntax.scopes import binding_at, defaults


def doubt_about_copies(values: Iterable[Sent]) -> str | None:
    """Returns, as a clause, how the pickled copy of one of these values may not be the same."""
    values = list(values)
    for sent in values:
        for search in (
            _only_for_a_fork,
            partial(_views_of_others, values),
            _held_by_neighbours,
            _made_by_neighbours,
            _in_classes,
            _lost_by_libraries,
            _lost_attributes,
            _lost_from_tensors,
            _lost_from_modules,
            _lost_meaning,
            _named_otherwise,
        ):
            if trouble := next(search(sent), None):
                return f"`{sent.name}` ({where(sent.node)}) {trouble}"
    return None


def _only_for_a_fork(sent: Sent) -> Iterator[str]:
    view = shared_view(sent.run.entry, sent.value, sent.held)
    if view and view.needs_fork:
        yield f"holds {view.words}, which only a forked child can have"


def _held_by_neighbours(sent: Sent) -> Iterator[str]:
    """A copy takes the place of a variable's object. A default that was made from that object keeps the old one."""
    entry = sent.run.entry
    imports = [binding for binding in entry.main.index.globals.all(sent.name) if binding.node is sent.node]
    own = {behind for binding in imports for behind in imported_bindings(entry, binding)}
    if not own:
        return
    for function in (function for graph in sent.run.launch.children for function in graph.functions):
        for _, default in defaults(function) if module_of(function) is not entry.main else ():
            if own.intersection(resolve_across_imports(entry, default)):
                yield f"is also the default at {where(default)}, which would keep the old object"


def _made_by_neighbours(sent: Sent) -> Iterator[str]:
    """A child makes its own of each object at a neighbour's top level, and a copy of the parent's is not that one."""
    entry = sent.run.entry
    made = {item for item in sent.held.possible if is_neighbour(entry, module_of(item)) and not function_of(item)}
    made = {item for item in made if makes_identity(entry, item) and not _is_equal_to_copy(entry, item)}
    own = imported_bindings(entry, sent.binding) if sent.binding and sent.binding.kind == "import" else []
    for binding in variables_read(sent.run.launch) if made and not own else ():
        if binding is not sent.binding and not made.isdisjoint(contents_of_variable(entry, binding).possible):
            yield f"may hold an object that is also in `{binding.name}` of another module, and would become two"


def _is_equal_to_copy(entry: Entry, call: ast.AST) -> bool:
    classes = own_code(entry, call.func) if isinstance(call, ast.Call) else []
    return any(
        isinstance(class_, ast.ClassDef) and (class_.decorator_list or members(entry, class_, "__eq__"))
        for class_ in classes
    )


def _views_of_others(values: list[Sent], sent: Sent) -> Iterator[str]:
    """A library may make one value around another without a copy. That shows if the children change either."""
    entry = sent.run.entry
    match sent.value:
        case ast.Call(func=callee) if (qualified_name(entry, callee)).startswith(lossy.MADE_AROUND):
            given = {node.id for node in walk(sent.value) if isinstance(node, ast.Name)}
        case ast.Attribute(value=ast.Name(id=owner), attr=word) if word in lossy.LIVE_ATTRIBUTES:
            given = {owner}
        case _:
            return
    for other in values:
        if other.name in given and other.name != sent.name and any(map(_may_be_changed_by_children, (sent, other))):
            yield f"may be a view of `{other.name}`, unlike its copy"


def _may_be_changed_by_children(sent: Sent) -> bool:
    changes = changes_to(sent.run.entry, sent.binding) if sent.binding else []
    return any(sent.run.launch.children_run(change.node) for change in changes)


def _lost_by_libraries(sent: Sent) -> Iterator[str]:
    entry, words = sent.run.entry, sent.run.launch.words
    calls = [
        item for item in (*sent.held.possible, *(walk(sent.value) if sent.value else ())) if isinstance(item, ast.Call)
    ]
    if binding := sent.binding:
        methods = [parent(read) for read in module_of(binding.node).index.reads[binding.name]]
        calls += [call for method in methods if last_word(method) in lossy.LOSSY_METHODS and (call := call_of(method))]
    for loss in lossy.LOSSES:
        if loss.noticed_by and words.isdisjoint(loss.noticed_by):
            continue
        for call in calls:
            is_maker = (qualified_name(entry, call.func) or called_name(call)).startswith(loss.makers)
            if is_maker and (not loss.keyword or argument(call, loss.keyword)):
                yield f"may hold {loss.what}"
    texts = (str(node.value) for call in calls for node in walk(call) if isinstance(node, ast.Constant))
    if "tobytes" in words and any(map(lossy.BIG_ENDIAN.fullmatch, texts)):
        yield "may hold an array whose copy has another byte order"
    if lost := lossy.LOST_FROM_ERRORS & words:
        yield f"may hold an error, whose copy has lost what `{min(lost)}` shows"


def _lost_from_tensors(sent: Sent) -> Iterator[str]:
    launch, calls = sent.run.launch, sent.run.entry.main.index.calls
    if isinstance(sent.value, ast.BinOp) and any(_needs_gradient(sent.run.entry, each) for each in walk(sent.value)):
        yield "is computed from a tensor that needs gradients, and torch does not pickle how"
    if launch.words.isdisjoint(("backward", "grad")) or not any(name.startswith("torch.") for name in sent.makers):
        return
    for word in TENSOR_HOOKS:
        if any(launch.first_steps(call, parent_only=False) for call in calls[word]):
            yield "may hold a tensor with a hook, which torch does not pickle"


def _needs_gradient(entry: Entry, node: ast.AST) -> bool:
    if isinstance(node, ast.Attribute):
        return node.attr == "weight" and any(is_torch_state(entry, each) for each in origins(entry, node.value))
    made = [each for each in origins(entry, node) if isinstance(each, ast.Call)] if isinstance(node, ast.Name) else []
    return any(constant(entry, argument(call, "requires_grad")) is True for call in made)


def _lost_from_modules(sent: Sent) -> Iterator[str]:
    """A module is sent as its name, and so is a class that a child makes as it imports the script."""
    entry, binding = sent.run.entry, sent.binding
    if binding is None or not isinstance(sent.value, ast.Call):
        return
    if qualified_name(entry, sent.value.func) in MODULE_LOADERS and changes_to(entry, binding, False):
        yield "is a module that the parent may have changed, and a child imports it as it was"
    is_named_class = qualified_name(entry, sent.value.func) in CLASS_FACTORIES and not entry.in_kernel
    if is_named_class and any(change.is_evident for change in changes_to(entry, binding, False)):
        yield "is a class that the parent has changed, and a child makes it as it was"


def _named_otherwise(sent: Sent) -> Iterator[str]:
    """A function is sent as its name. A child has run the whole script, and finds the last one that is called so."""
    entry = sent.run.entry
    for code in sent.held.code if not entry.in_kernel and sent.binding and sent.binding.kind == "assign" else ():
        own = binding_at(code)
        if own and own.is_global and module_of(code) is entry.main:
            later = [each for each in own.scope.all(own.name) if each.position > own.position]
            if any(each.kind == own.kind and runs_at_import(entry, each.node) for each in later):
                yield f"may hold an earlier `{own.name}` than the one that a child finds under that name"


def _lost_meaning(sent: Sent) -> Iterator[str]:
    entry = sent.run.entry
    if DESCRIPTOR_MAKERS.intersection(sent.makers):
        yield "holds a file descriptor, which only a forked child has open"
    if any(qualified_name(entry, given) in NOT_A_NUMBER for given in _searched_for(entry, sent.run.launch)):
        yield "may hold a NaN, whose copy `count` and `index` do not find"
    for node in _identity_tests(entry, sent.run.launch):
        fails = f"fails the test at {where(node)}"
        operands = [inner for inner in walk(node) if isinstance(inner, ast.Name | ast.Attribute)]
        if any(qualified_name(entry, each) in NOT_A_NUMBER for each in operands):
            yield f"may hold a NaN, whose copy {fails}"
        elif isinstance(node.ops[0], ast.In | ast.NotIn):
            continue
        elif last_word(node.left) == "dtype" and _is_array(sent):
            yield f"may hold an array, whose copy's type {fails}"
        elif any(_is_text_or_number(entry, origin) for origin in origins(entry, node.comparators[0])):
            yield f"may hold a text or a number, whose copy {fails}"
        elif _holds_marker(sent, node.comparators[0]):
            yield f"may hold a library's marker, whose copy {fails}"


@fact
def _searched_for(_entry: Entry, launch: Launch) -> list[ast.expr]:
    calls = [node for node in launch.child_nodes if isinstance(node, ast.Call)]
    return [call.args[0] for call in calls if call.args and called_name(call) in ("count", "index", "remove")]


@fact
def _identity_tests(_entry: Entry, launch: Launch) -> list[ast.Compare]:
    """Returns the children's tests that may tell an object from its copy."""
    tests = [node for node in launch.child_nodes if isinstance(node, ast.Compare)]
    return [test for test in tests if isinstance(test.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn)]


def _is_text_or_number(entry: Entry, node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return qualified_name(entry, node.func) == "float"
    return isinstance(node, ast.Constant) and isinstance(node.value, str | float)


def _is_array(sent: Sent) -> bool:
    return any(name.startswith("numpy.") for name in sent.makers)


def _holds_marker(sent: Sent, compared: ast.expr) -> bool:
    entry = sent.run.entry
    name = qualified_name(entry, compared)
    if sent.value is None or "." not in name or name in lossy.SAME_WHEN_UNPICKLED or not last_word(compared).isupper():
        return False
    mentions = [node for node in walk(sent.value) if isinstance(node, ast.Name | ast.Attribute)]
    is_users = entry.project.imported(module_of(compared), name.partition(".")[0])
    return not is_users and any(qualified_name(entry, node) == name for node in mentions)


def _in_classes(sent: Sent) -> Iterator[str]:
    entry = sent.run.entry
    classes: list[ast.AST] = [*classes_made(entry, sent.held)]
    if isinstance(sent.value, ast.Call) and called_name(sent.value) == "view":
        classes += [code for given in sent.value.args for code in own_code(entry, given)]
    for class_ in dict.fromkeys(classes):
        if not isinstance(class_, ast.ClassDef):
            continue
        if hook := own_pickling(entry, class_):
            if not drops_only_handles(entry, class_):
                yield f"holds a `{class_.name}`, whose `{hook.name}` may not make an exact copy"
        elif any(map(_takes_over_a_dict, walk(class_))):
            yield f"holds a `{class_.name}`, whose copy has a `__dict__` of its own"
        elif _loses_attributes(sent, class_):
            yield f"holds a `{class_.name}`, whose base does not pickle attributes"


def _takes_over_a_dict(node: ast.AST) -> bool:
    match node:
        case ast.Assign(targets=[ast.Attribute(value=ast.Name(id=owner), attr="__dict__")], value=ast.Name() as table):
            return table.id != owner and any(each.kind == "parameter" for each in resolve(table)) and _is_in_init(node)
    return False


def _is_in_init(node: ast.AST) -> bool:
    """A `**` parameter is a new dict, and so is the state that `__setstate__` gets."""
    function = function_of(node)
    return isinstance(function, ast.FunctionDef) and function.name == "__init__" and function.args.kwarg is None


def _loses_attributes(sent: Sent, class_: ast.ClassDef) -> bool:
    entry, binding = sent.run.entry, sent.binding
    bases = {qualified_name(entry, base) for base in library_bases(entry, class_)}
    if bases.isdisjoint(WITHOUT_ATTRIBUTES - STANDARD_BASES) or members(entry, class_, "_metadata"):
        return False
    if any(isinstance(store, ast.Attribute) and inside(store, class_) for store in module_of(class_).index.stores):
        return True
    return binding is not None and any(isinstance(each.node, ast.Attribute) for each in changes_to(entry, binding))


def _lost_attributes(sent: Sent) -> Iterator[str]:
    """pandas pickles a table's data, and not what has been set on the object. Some other libraries do likewise."""
    entry, binding = sent.run.entry, sent.binding
    if binding is None or not any(name.startswith(lossy.DROP_ATTRIBUTES) for name in sent.makers) or sent.held.code:
        return
    for change in changes_to(entry, binding, False):
        match change.keys:
            case (Attribute(name=word),) if (
                isinstance(change.node, ast.Attribute) and word not in ATTRIBUTES_THAT_PICKLE
            ):
                yield f"has been given the attribute `{word}`, which its library does not pickle"
