"""Why the pickled copy of a value may not be the same as the value. Only a fork is then exact."""

import ast
from collections.abc import Iterable, Iterator

from spawnfix.libraries.pickling import (
    ATTRIBUTES_THAT_PICKLE,
    DESCRIPTOR_MAKERS,
    MODULE_LOADERS,
    NOT_A_NUMBER,
    PICKLE_ONLY_ITEMS,
    TENSOR_HOOKS,
)
from spawnfix.processes.copies import Sent
from spawnfix.processes.pickling import is_misbuilt_error
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.classes import library_bases, methods, own_code
from spawnfix.semantics.names import qualified_name
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    called_name,
    function_of,
    inside,
    last_word,
    reading_order,
    walk,
    where,
)
from spawnfix.syntax.parts import Attribute
from spawnfix.syntax.scopes import binding_at


def doubt_about_copies(values: Iterable[Sent]) -> str | None:
    """Returns, as a clause, how the pickled copy of one of these values may not be the same."""
    for sent in values:
        for search in (_in_classes, _lost_attributes, _lost_from_tensors, _lost_from_modules, _lost_meaning):
            if trouble := next(search(sent), None):
                return f"`{sent.name}` ({where(sent.node, sent.run.launch.call)}) {trouble}"
    return None


def _lost_from_tensors(sent: Sent) -> Iterator[str]:
    """torch pickles neither the gradient of a parameter nor the hooks of a tensor."""
    launch, calls = sent.run.launch, sent.run.entry.main.index.calls
    words = {word for graph in launch.offspring for word in graph.words}
    if words.isdisjoint(("backward", "grad")) or not any(name.startswith("torch.") for name in sent.makers):
        return
    for word in TENSOR_HOOKS:
        if any(launch.first_steps(call, parent_only=False) for call in calls[word]):
            yield "may hold a tensor with a hook, which torch does not pickle"
    if "zero_grad" not in words and any(launch.first_steps(call, parent_only=False) for call in calls["backward"]):
        yield "may hold the parent's gradients, which torch does not pickle"


def _lost_from_modules(sent: Sent) -> Iterator[str]:
    """A module is sent as its name."""
    entry, binding = sent.run.entry, binding_at(sent.node)
    if binding is None or not isinstance(sent.value, ast.Call):
        return
    if qualified_name(entry, sent.value.func) in MODULE_LOADERS and changes_to(entry, binding, False):
        yield "is a module that the parent may have changed, and a child imports it as it was"


def _lost_meaning(sent: Sent) -> Iterator[str]:
    entry = sent.run.entry
    if DESCRIPTOR_MAKERS.intersection(sent.makers):
        yield "holds a file descriptor, which only a forked child has open"
    for node in sent.run.launch.child_nodes:
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn):
            operands = [inner for inner in walk(node) if isinstance(inner, ast.Name | ast.Attribute)]
            if any(qualified_name(entry, each) in NOT_A_NUMBER for each in operands):
                yield f"may hold a NaN, whose copy fails the test at {where(node, sent.run.launch.call)}"


def _in_classes(sent: Sent) -> Iterator[str]:
    entry = sent.run.entry
    made = [item for item in sent.held.possible if isinstance(item, ast.Call)]
    named = [call.func for call in sorted(made, key=reading_order)]
    if isinstance(sent.value, ast.Call) and called_name(sent.value) == "view":
        named += sent.value.args
    for class_ in dict.fromkeys(code for name in named for code in own_code(entry, name)):
        if not isinstance(class_, ast.ClassDef):
            continue
        if is_misbuilt_error(entry, class_):
            yield f"holds a `{class_.name}`, which cannot be unpickled"
        if methods(entry, class_, "__hash__") and any(map(_makes_set_attribute, walk(class_))):
            yield f"holds a `{class_.name}`, which may be hashed before it is unpickled"
        if _rewrites_its_message(entry, class_):
            yield f"holds a `{class_.name}`, whose `__init__` runs again on its message as it is unpickled"
        if _loses_attributes(sent, class_):
            yield f"holds a `{class_.name}`, whose base does not pickle attributes"
        for word in _dropped_by_getstate(entry, class_):
            uses = [
                node for node in sent.run.launch.child_nodes if isinstance(node, ast.Attribute) and node.attr == word
            ]
            uses = [node for node in uses if getattr(function_of(node), "name", "") not in ("__init__", "__getstate__")]
            if uses and all(isinstance(node.ctx, ast.Load) for node in uses):
                yield f"holds a `{class_.name}`, whose `__getstate__` may leave `{word}` behind"


def _rewrites_its_message(entry: Entry, class_: ast.ClassDef) -> bool:
    is_error = any(last_word(base).endswith(("Error", "Exception")) for base in library_bases(entry, class_))
    if not is_error or methods(entry, class_, "__reduce__"):
        return False
    for method in methods(entry, class_, "__init__"):
        for node in walk(method):
            if isinstance(node, ast.Call) and called_name(node) == "__init__":
                return any(isinstance(given, ast.JoinedStr | ast.BinOp | ast.Call) for given in node.args)
    return False


def _loses_attributes(sent: Sent, class_: ast.ClassDef) -> bool:
    entry, binding = sent.run.entry, binding_at(sent.node)
    bases = [qualified_name(entry, base) for base in library_bases(entry, class_)]
    if PICKLE_ONLY_ITEMS.isdisjoint(bases) or methods(entry, class_, "__reduce__"):
        return False
    if any(isinstance(store, ast.Attribute) and inside(store, class_) for store in module_of(class_).index.stores):
        return True
    return binding is not None and any(isinstance(each.node, ast.Attribute) for each in changes_to(entry, binding))


def _makes_set_attribute(node: ast.AST) -> bool:
    match node:
        case ast.Assign(targets=[ast.Attribute()], value=ast.Call(func=ast.Name(id="set")) | ast.Dict(keys=[])):
            return True
    return False


def _dropped_by_getstate(entry: Entry, class_: ast.ClassDef) -> list[str]:
    if methods(entry, class_, "__setstate__"):
        return []
    found = []
    for method in methods(entry, class_, "__getstate__"):
        for node in walk(method):
            match node:
                case ast.Subscript(slice=ast.Constant(value=str(word)), ctx=ast.Store() | ast.Del()):
                    found.append(word)
                case ast.Call(func=ast.Attribute(attr="pop"), args=[ast.Constant(value=str(word)), *_]):
                    found.append(word)
                case ast.Compare(comparators=[ast.Constant(value=str(word))]):
                    found.append(word)
                case ast.Return(value=ast.Dict(values=values)):
                    kept = {value.attr for value in values if isinstance(value, ast.Attribute)}
                    stores = [store for store in module_of(class_).index.stores if inside(store, class_)]
                    found += [each.attr for each in stores if isinstance(each, ast.Attribute) and each.attr not in kept]
    return found


def _lost_attributes(sent: Sent) -> Iterator[str]:
    """pandas pickles a table's data, and not what has been set on the object."""
    entry, binding = sent.run.entry, binding_at(sent.node)
    if binding is None or not any(name.startswith("pandas.") for name in sent.makers) or sent.held.code:
        return
    for change in changes_to(entry, binding, False):
        match change.keys:
            case (Attribute(name=word),) if (
                isinstance(change.node, ast.Attribute) and word not in ATTRIBUTES_THAT_PICKLE
            ):
                yield f"has been given the attribute `{word}`, which pandas does not pickle"
