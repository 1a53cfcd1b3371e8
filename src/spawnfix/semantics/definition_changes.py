"""What changes a function or a class after it is made. Defining it afresh loses all of that."""

import ast

from spawnfix.libraries.callbacks import PATCHING_DECORATORS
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
    parameter_binding,
    receives_class,
)
from spawnfix.syntax.module import module_of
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
    if isinstance(definition, ast.ClassDef):
        for mention in (*_own_mentions(definition), *_attribute_mentions(entry, definition)):
            found += changes_through(entry, mention)
        for statement in definition.body:
            if isinstance(statement, Definition):
                found += changes_to_definition(entry, statement)
    else:
        for parameter, default in defaults(definition):
            if not is_immutable(entry, default) and default in origins(entry, parameter):
                found += changes_to(entry, parameter_binding(parameter))
    return [change for change in found if change.is_evident or is_decorator(change.node)]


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


def _attribute_mentions(entry: Entry, class_: ast.ClassDef) -> list[ast.expr]:
    """Returns the expressions that reach a changeable class attribute through anything, such as an instance."""
    index = module_of(class_).index
    found: list[ast.expr] = []
    for name, bindings in index.inner[class_].bindings.items():
        made = {binding.value for binding in bindings if binding.value and not is_immutable(entry, binding.value)}
        if not made:
            continue
        for use in index.attributes[name]:
            if isinstance(use.ctx, ast.Load) and not made.isdisjoint(origins(entry, use)):
                found.append(use)
    return found
