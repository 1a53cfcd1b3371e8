"""The program's own classes: their bases, their members, and which of them an expression names outright."""

import ast

from spawnfix.libraries.callbacks import CONSTRUCTORS
from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.references import references
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import class_of_method, class_of_self
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Definition, Function, ancestors, last_word, parent, walk
from spawnfix.syntax.scopes import Binding, binding_at


@fact
def lineage(entry: Entry, class_: ast.ClassDef) -> list[ast.ClassDef]:
    """Returns the class and those of its bases that the program defines, the nearest first."""
    found = [class_]
    for current in found:
        for base in current.bases:
            found += [each for each in _classes_named(entry, _unsubscripted(base)) if each not in found]
    return found


@fact
def library_bases(entry: Entry, class_: ast.ClassDef) -> list[ast.expr]:
    """Returns the bases, at any remove, that the program does not define. `object` is not among them."""
    found = []
    for current in lineage(entry, class_):
        for base in map(_unsubscripted, current.bases):
            if last_word(base) != "object" and not _classes_named(entry, base):
                found.append(base)
    return found


def _unsubscripted(base: ast.expr) -> ast.expr:
    return base.value if isinstance(base, ast.Subscript) else base


def _classes_named(entry: Entry, node: ast.AST) -> list[ast.ClassDef]:
    nodes = [binding.node for binding in resolve_across_imports(entry, node)]
    return [each for each in nodes if isinstance(each, ast.ClassDef)]


@fact
def subclasses(entry: Entry, class_: ast.ClassDef) -> list[ast.ClassDef]:
    """Returns the classes that derive from this one, at any remove."""
    found = [class_]
    for current in found:
        binding = binding_at(current)
        if binding is None:
            continue
        for use in references(entry, binding):
            base = parent(use) if isinstance(parent(use), ast.Subscript) else use
            heir = parent(base)
            if isinstance(heir, ast.ClassDef) and base in heir.bases and heir not in found:
                found.append(heir)
    return found[1:]


def members(entry: Entry, class_: ast.ClassDef, name: str, *, inherited: bool = False) -> list[Binding]:
    """Returns the bindings of a name in the nearest class body that has any. With `inherited`, only bases count."""
    classes = lineage(entry, class_)
    for current in classes[1:] if inherited else classes:
        if found := module_of(current).index.inner[current].bindings.get(name):
            return found
    return []


def methods(entry: Entry, class_: ast.ClassDef, name: str) -> list[Function]:
    """Returns the definitions of a method that the class has or inherits, also by way of `__del__ = close`."""
    found = members(entry, class_, name)
    aliased = [each for member in found if isinstance(member.value, ast.Name) for each in resolve(member.value)]
    own = [each for each in aliased if isinstance(each.scope.node, ast.ClassDef)]
    return [member.node for member in (*found, *own) if isinstance(member.node, Function)]


@fact
def all_methods(entry: Entry, class_: ast.ClassDef) -> list[Function]:
    """Returns the methods that the class has or inherits, without those that it overrides."""
    names: dict[str, object] = {}
    for current in lineage(entry, class_):
        names |= module_of(current).index.inner[current].bindings
    found = []
    for name in names:
        found += methods(entry, class_, name)
    return found


def constructors(entry: Entry, class_: ast.ClassDef) -> list[Function]:
    """Returns the methods that a call of the class runs."""
    found = []
    for name in CONSTRUCTORS:
        found += methods(entry, class_, name)
    return found


@fact
def fields(entry: Entry, class_: ast.ClassDef) -> list[str]:
    """Returns the parameters of a class that makes its `__init__` from annotations, as a dataclass does."""
    found: list[str] = []
    if methods(entry, class_, "__init__"):
        return found
    for current in reversed(lineage(entry, class_)):
        for statement in current.body:
            match statement:
                case ast.AnnAssign(target=ast.Name(id=name)) if name not in found:
                    if not any(last_word(node) == "ClassVar" for node in walk(statement.annotation)):
                        found.append(name)
    return found


def class_of_super(node: ast.AST) -> ast.ClassDef | None:
    """Returns the class in which this `super()` stands, if the node is such a call."""
    match node:
        case ast.Call(func=ast.Name(id="super")):
            return next(filter(None, map(class_of_method, ancestors(node))), None)
    return None


def own_code(entry: Entry, callee: ast.AST) -> list[Definition]:
    """Returns the user's functions and classes that an expression names."""
    return [binding.node for binding in resolve_across_imports(entry, callee) if isinstance(binding.node, Definition)]


@fact
def named_code(entry: Entry, node: ast.AST) -> list[Code]:
    """Returns the code that an expression names outright, as `work`, `tasks.work` and `self.work` do.

    The value analysis is built on this, and sees further. Everything above it asks `values.code_behind`.
    """
    bindings = resolve_across_imports(entry, node)
    if not bindings and isinstance(node, ast.Attribute):
        if class_ := class_of_super(node.value):
            bindings = members(entry, class_, node.attr, inherited=True)
        for class_ in _evident_classes(entry, node.value):
            bindings = [*bindings, *members(entry, class_, node.attr)]
    return [binding.node for binding in bindings if isinstance(binding.node, Code)]


def _evident_classes(entry: Entry, node: ast.AST) -> list[ast.ClassDef]:
    """Returns the classes that a variable is, or that it is assigned an instance of."""
    if isinstance(node, ast.Call):
        return _classes_named(entry, node.func)
    found = []
    for binding in resolve_across_imports(entry, node):
        if isinstance(binding.node, ast.ClassDef):
            found.append(binding.node)
        elif class_ := class_of_self(binding):
            found.append(class_)
        elif isinstance(binding.value, ast.Call) and binding.kind in ("assign", "with"):
            found += _classes_named(entry, binding.value.func)
    return found
