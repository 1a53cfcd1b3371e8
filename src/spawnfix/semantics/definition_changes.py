"""What changes a function or a class after it is made. Defining it afresh loses all of that."""

import ast

from spawnfix.libraries.callbacks import PATCHING_DECORATORS
from spawnfix.libraries.containers import CHANGERS, KEEPERS
from spawnfix.project.entry import Entry
from spawnfix.semantics.changes import Change, How, changes_through, changes_to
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
from spawnfix.syntax.nodes import Definition, Function, called_name, parent
from spawnfix.syntax.parts import Part
from spawnfix.syntax.scopes import binding_at, defaults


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
    return [change for change in dict.fromkeys(found) if change.is_evident or is_decorator(change.node)]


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
