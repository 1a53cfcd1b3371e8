"""What changes a function or a class after it is made. Defining it afresh loses all of that."""

import ast
from collections.abc import Iterator

from spawnfix.libraries.callbacks import CONSTRUCTORS, PATCHING_DECORATORS
from spawnfix.libraries.containers import CHANGERS, KEEPERS
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import Change, How, changes_through, changes_to, self_reads
from spawnfix.semantics.classes import own_code
from spawnfix.semantics.constants import is_immutable
from spawnfix.semantics.references import references
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import (
    class_of_self,
    function_with,
    has_decorator,
    is_decorator,
    nodes_run_with,
    receives_class,
)
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    ancestors,
    call_of,
    called_name,
    function_of,
    inside,
    name_of,
    parent,
    root_name,
    walk,
)
from spawnfix.syntax.parts import Part
from spawnfix.syntax.scopes import binding_at, defaults, owner_of


@fact
def changes_to_definition(entry: Entry, definition: Definition) -> list[Change]:
    """Returns the changes to a function or a class, and to the defaults and class attributes that are made with it.

    A decorator that it offers, as in `@show.register`, is taken to keep what it decorates.
    """
    found = []
    if binding := binding_at(definition):
        found += changes_to(entry, binding)
        found += filter(None, map(_patch_through, references(entry, binding)))
    # The name alone does not lead to a change that is made through a table, an instance or a function's result.
    changed = _changed_expressions(entry, module_of(definition))
    mentions = list(changed.get(definition, ()))
    for value in _made_with(definition):
        if not is_immutable(entry, value):
            mentions += changed.get(value, ())
    if isinstance(definition, ast.ClassDef):
        mentions += _own_mentions(definition)
        for statement in definition.body:
            if isinstance(statement, Definition):
                found += changes_to_definition(entry, statement)
    for mention in mentions:
        found += changes_through(entry, mention)
    sites = [*_changes_in_wrappers(entry, definition), *_changes_by_instances(entry, definition)]
    found += [Change(site, site, (), How.ALTERS) for site in sites]
    return [change for change in dict.fromkeys(found) if change.is_evident or is_decorator(change.node)]


def changes_to_subclasses(module: Module) -> Iterator[ast.Attribute]:
    """Yields the attributes that a loop over `__subclasses__()` sets. Any class that has a base may get them."""
    for use in module.index.attributes["__subclasses__"]:
        for loop in ancestors(use):
            if isinstance(loop, ast.For) and inside(use, loop.iter):
                stores = [each for each in module.index.stores if isinstance(each, ast.Attribute)]
                yield from (store for store in stores if inside(store, loop))


def _changes_in_wrappers(entry: Entry, definition: Definition) -> Iterator[ast.AST]:
    """Yields where the wrapper that one of the program's decorators makes keeps something, such as a count."""
    for decorator in definition.decorator_list:
        for maker in own_code(entry, decorator.func if isinstance(decorator, ast.Call) else decorator):
            changes = [node for node in walk(maker) if _keeps_between_calls(maker, node)]
            yield from changes
            # No edge leads from a call of the definition to the `__call__` of an object that stands in for it.
            if changes and isinstance(maker, ast.ClassDef) and (binding := binding_at(definition)):
                yield from filter(None, map(call_of, references(entry, binding)))


def _keeps_between_calls(decorator: Definition, node: ast.AST) -> bool:
    wrapper = function_of(node)
    if wrapper is None or wrapper is decorator or name_of(wrapper) in CONSTRUCTORS:
        return False
    root = _changed_root(node)
    return isinstance(node, ast.Nonlocal) or (root is not None and _outlives_call(root))


def _changed_root(node: ast.AST) -> ast.Name | None:
    match node:
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return root_name(node)
        case ast.Call(func=ast.Attribute(value=owner, attr=word)) if word in CHANGERS:
            return root_name(owner)
    return None


def _outlives_call(name: ast.Name) -> bool:
    """Tells whether this is a variable of a function around its own, or the wrapper's own instance."""
    is_enclosed = owner_of(name).function not in (None, function_of(name))
    return is_enclosed or any(map(class_of_self, resolve(name)))


def _changes_by_instances(entry: Entry, class_: Definition) -> Iterator[ast.AST]:
    """Yields where an instance changes a class attribute that it seems to replace, or lets it go to be changed."""
    if not isinstance(class_, ast.ClassDef):
        return
    index = module_of(class_).index
    for word, bindings in index.inner[class_].bindings.items():
        value = bindings[-1].value
        if isinstance(value, ast.List | ast.Set | ast.Dict):
            for use in (parent(each) for each in self_reads(entry, class_).get(word, ())):
                match parent(use):
                    case ast.AugAssign() | ast.Assign(targets=[ast.Attribute(attr="__dict__")]):
                        yield use
        elif isinstance(value, ast.Call) and any(map(_keeps_for_instances, own_code(entry, value.func))):
            yield from (use for use in index.attributes[word] if isinstance(use.ctx, ast.Store))


def _keeps_for_instances(descriptor: Definition) -> bool:
    setters = [each for each in descriptor.body if isinstance(each, Function) and each.name == "__set__"]
    roots = filter(None, (_changed_root(node) for setter in setters for node in walk(setter)))
    return any(map(_outlives_call, roots))


def _made_with(definition: Definition) -> list[ast.expr]:
    """Returns a function's defaults or the values of a class's attributes, with the expressions inside them."""
    if isinstance(definition, ast.ClassDef):
        values = []
        for bindings in module_of(definition).index.inner[definition].bindings.values():
            values += [binding.value for binding in bindings if binding.value]
    else:
        values = [default for _, default in defaults(definition)]
    return [node for node in nodes_run_with([*values]) if isinstance(node, ast.expr)]


@fact
def _changed_expressions(entry: Entry, module: Module) -> dict[ast.AST, list[ast.expr]]:
    """Returns the expressions in a module whose value or a part of it is changed, by where the value comes from."""
    index = module.index
    targets = [store.value for store in index.stores]
    for word in sorted(CHANGERS | KEEPERS):
        targets += [call.func.value for call in index.calls[word] if isinstance(call.func, ast.Attribute)]
    for call in (*index.calls["setattr"], *index.calls["next"]):
        targets += call.args[:1]
    found: dict[ast.AST, list[ast.expr]] = {}
    for target in targets:
        for origin in origins(entry, target):
            found.setdefault(origin, []).append(target)
        if isinstance(target, ast.Attribute | ast.Subscript):
            targets.append(target.value)
    return found


def _patch_through(mention: ast.expr) -> Change | None:
    """Returns the change, if the mention names the class in `@patch_to(Net)` or in `@patch def fit(self: Net)`."""
    match parent(mention):
        case ast.Call() as call if is_decorator(call) and called_name(call) in PATCHING_DECORATORS:
            return Change(call, call, (), How.KEEPS, (Part(parent(call)),))
        case ast.arg() as parameter:
            function = function_with(parameter)
            if function.args.args[:1] == [parameter] and has_decorator(function, *PATCHING_DECORATORS):
                return Change(mention, mention, (), How.KEEPS, (Part(function),))
    return None


def _own_mentions(class_: ast.ClassDef) -> list[ast.expr]:
    """Returns each `cls`, `type(self)` and `self.__class__` in a class's methods."""
    found: list[ast.expr] = []
    for name in module_of(class_).index.reads_in[class_]:
        for binding in resolve(name):
            if class_of_self(binding) is not class_:
                continue
            match parent(name):
                case _ if isinstance(binding.scope.node, Function) and receives_class(binding.scope.node):
                    found.append(name)
                case ast.Attribute(attr="__class__") | ast.Call(func=ast.Name(id="type"), args=[_]) as own_class:
                    found.append(own_class)
    return found
