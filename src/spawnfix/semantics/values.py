"""Where a value comes from: through variables, parameters, attributes, dict entries and returns."""

import ast
from collections.abc import Iterator

from spawnfix.analysis.program import Program, fact
from spawnfix.semantics.names import qualified_name, resolve_across_imports
from spawnfix.syntax.flow import Moment, may_precede
from spawnfix.syntax.nodes import (
    Code,
    Function,
    argument,
    arguments,
    function_of,
    inside,
    parent,
    program_of,
    statement_of,
    text,
)
from spawnfix.syntax.scopes import Binding, defaults

UNKNOWN = object()


def origins(node: ast.AST, at: Moment = None) -> list[ast.AST]:
    """The expressions and definitions whose value this one can have. What cannot be followed stands for itself."""
    found: dict[ast.AST, None] = {}
    seen: set[ast.AST] = set()
    pending = [node]
    while pending and len(seen) < 200:
        current = pending.pop()
        if current not in seen:
            seen.add(current)
            earlier = _step(current, at)
            pending += reversed(earlier)
            if not earlier or current in earlier:
                found[current] = None
    return [*found, *(node for node in pending if node not in seen)]


def constant(node: ast.AST | None, at: Moment = None) -> object:
    """The one literal that an expression always is, else UNKNOWN."""
    values = [o.value if isinstance(o, ast.Constant) else UNKNOWN for o in origins(node, at)] if node else []
    return values[0] if values and all(value == values[0] for value in values) else UNKNOWN


def functions_behind(node: ast.AST, at: Moment = None, depth: int = 0) -> list[Code]:
    """The program's own code that calling this value runs: through `partial`, methods and callable instances."""
    found: list[Code] = []
    for origin in origins(node, at):
        if isinstance(origin, Code):
            found.append(origin)
        elif isinstance(origin, ast.Call) and depth < 3:
            if qualified_name(origin.func, at) == "functools.partial" and origin.args:
                found += functions_behind(origin.args[0], at, depth + 1)
            for made in origins(origin.func, at):
                found += methods(made, "__call__") if isinstance(made, ast.ClassDef) else []
    return found


def lineage(class_: ast.ClassDef) -> list[ast.ClassDef]:
    """The class and those of its bases that the program defines."""
    found = [class_]
    for current in found:
        for base in current.bases:
            found += [
                b.node for b in resolve_across_imports(base) if isinstance(b.node, ast.ClassDef) and b.node not in found
            ]
    return found


def subclasses(class_: ast.ClassDef) -> list[ast.ClassDef]:
    """The classes that derive from this one, in its own program and in the document."""
    program = program_of(class_)
    return [sub for own in dict.fromkeys([program, program.project.main]) for sub in _subclasses(own).get(class_, ())]


@fact
def _subclasses(program: Program) -> dict[ast.ClassDef, list[ast.ClassDef]]:
    found: dict[ast.ClassDef, list[ast.ClassDef]] = {}
    for class_ in (code for code in program.index.inner if isinstance(code, ast.ClassDef)):
        for base in lineage(class_)[1:]:
            found.setdefault(base, []).append(class_)
    return found


def methods(class_: ast.ClassDef, name: str) -> list[Function]:
    for current in lineage(class_):
        if found := [s for s in current.body if isinstance(s, Function) and s.name == name]:
            return found
    return []


def returned(function: Function | ast.Lambda) -> list[ast.expr]:
    if isinstance(function, ast.Lambda):
        return [function.body]
    return [s.value for s in _statements(function.body) if isinstance(s, ast.Return) and s.value]


def _statements(block: list[ast.stmt]) -> Iterator[ast.AST]:
    for statement in block:
        yield statement
        if not isinstance(statement, Code):
            for name in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _statements(getattr(statement, name, []))


def callers(function: Function, at: Moment = None) -> list[ast.Call]:
    """The calls of a function that can be under way at this moment, or else those before it."""
    owner = parent(function)
    named = owner if isinstance(owner, ast.ClassDef) and function.name == "__init__" else function
    is_method = isinstance(parent(named), ast.ClassDef)
    own = program_of(function)
    programs = dict.fromkeys([own, own.project.main, *own.project.written])

    def is_caller(call: ast.Call) -> bool:
        return may_precede(call, at) and (
            (is_method and isinstance(call.func, ast.Attribute))
            or any(b.node is named for b in resolve_across_imports(call.func, at))
        )

    under_way = [call for p in programs for call in _under_way(p, named.name, at) if is_caller(call)] if at else []
    return under_way or [call for p in programs for call in p.index.calls.get(named.name, ()) if is_caller(call)]


def _under_way(program: Program, word: str, at: ast.stmt) -> list[ast.Call]:
    """The calls by this word in functions and in the statement itself, in the index's order."""
    calls = _calls_by_statement(program, word)
    return [call for _, call in sorted([*calls.get(None, ()), *calls.get(at, ())])]


@fact
def _calls_by_statement(program: Program, word: str) -> dict[ast.stmt | None, list[tuple[int, ast.Call]]]:
    found: dict[ast.stmt | None, list[tuple[int, ast.Call]]] = {}
    for number, call in enumerate(program.index.calls.get(word, ())):
        found.setdefault(None if function_of(call) else statement_of(call), []).append((number, call))
    return found


def given(parameter: Binding, at: Moment = None) -> list[ast.AST]:
    """What a parameter receives from callers, or by default. A decorator receives the definitions under it."""
    function = parameter.scope.node
    if not isinstance(function, Function):
        return []
    signature = function.args
    positional = [*signature.posonlyargs, *signature.args]
    default = next((value for own, value in defaults(function) if own is parameter.node), None)
    if isinstance(parent(function), ast.ClassDef) and "staticmethod" not in map(text, function.decorator_list):
        positional = positional[1:]
    position = next((i for i, p in enumerate(positional) if p is parameter.node), None)
    calls = callers(function, at)
    if parameter.node in (signature.vararg, signature.kwarg):
        return [value for call in calls for value in arguments(call)]
    values: list[ast.AST | None] = [argument(c, parameter.name, position) or default for c in calls]
    if position == 0:
        values += _decorated(program_of(function), function.name)
    return [value for value in values or [default] if value is not None]


@fact
def _decorated(program: Program, decorator: str) -> list[ast.AST]:
    uses = program.index.reads.get(decorator, ())
    return [parent(use) for use in uses if use in getattr(parent(use), "decorator_list", ())]


def class_of_self(binding: Binding) -> ast.ClassDef | None:
    """The class, if this is the first parameter of one of its methods."""
    function = binding.scope.node
    if binding.kind != "parameter" or not isinstance(function, Function):
        return None
    owner, first = parent(function), [*function.args.posonlyargs, *function.args.args][:1]
    is_static = "staticmethod" in map(text, function.decorator_list)
    return owner if isinstance(owner, ast.ClassDef) and first == [binding.node] and not is_static else None


def _step(node: ast.AST, at: Moment) -> list[ast.AST]:
    match node:
        case ast.Name(ctx=ast.Load()):
            return [value for binding in resolve_across_imports(node, at) for value in _bound(binding, at) or [node]]
        case ast.Attribute():
            behind = [value for binding in resolve_across_imports(node, at) for value in _bound(binding, at)]
            return behind or _attribute(node, at)
        case ast.Subscript(slice=ast.Constant(value=key)):
            return entries(node.value, key, at) if isinstance(node.value, ast.Name) else []
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.BoolOp():
            return [*node.values]
        case ast.NamedExpr():
            return [node.value]
        case ast.Call():
            called = [b.node for b in resolve_across_imports(node.func, at)]
            return [value for f in called if isinstance(f, Function) for value in returned(f) or _entered(f)]
    return []


def _entered(function: Function) -> list[ast.expr]:
    """What `with` gets from a function under `@contextmanager`."""
    if not any(text(decorator).endswith("contextmanager") for decorator in function.decorator_list):
        return []
    return [node.value for node in ast.walk(function) if isinstance(node, ast.Yield) and node.value]


def _bound(binding: Binding, at: Moment) -> list[ast.AST]:
    match binding.kind, binding.value:
        case "function" | "class", _:
            return [binding.node]
        case "assign" | "with", ast.expr() as value:
            return [value]
        case "parameter", _:
            return given(binding, at) or [binding.node]
        case "loop", ast.expr() as value if not isinstance(parent(binding.node), ast.Tuple | ast.List):
            groups = [value, *(b.value for b in resolve_across_imports(value, at) if b.kind == "assign")]
            return [e for g in groups if isinstance(g, ast.List | ast.Tuple) for e in g.elts] or [binding.node]
    return [] if binding.kind == "import" else [binding.node]


def _classes_of(name: ast.AST, at: Moment) -> list[ast.ClassDef]:
    """The classes that a variable is, or is an instance of."""
    found: list[ast.AST | None] = []
    if isinstance(name, ast.Call):
        found += [b.node for b in resolve_across_imports(name.func, at)]
    for binding in resolve_across_imports(name, at):
        found += [binding.node, class_of_self(binding)]
        if isinstance(binding.value, ast.Call):
            found += [b.node for b in resolve_across_imports(binding.value.func, at)]
    return [class_ for class_ in found if isinstance(class_, ast.ClassDef)]


def _attribute(node: ast.Attribute, at: Moment) -> list[ast.AST]:
    classes = [base for class_ in _classes_of(node.value, at) for base in lineage(class_)]
    found: list[ast.AST] = []
    for class_ in classes:
        scope = program_of(class_).index.inner[class_]
        found = found or [value for b in scope.bindings.get(node.attr, ()) for value in _bound(b, at)]
    for store in program_of(node).index.attributes.get(node.attr, ()):
        if isinstance(store.ctx, ast.Store) and (
            any(inside(store, class_) for class_ in classes) or _same_variable(store.value, node.value, at)
        ):
            found.append(_stored(store))
    return found


def entries(mapping: ast.expr, key: object, at: Moment = None) -> list[ast.AST]:
    """The values that a dict is given under a key: where it is made, by assignment, or by `update`."""
    found: list[ast.AST] = []
    tables = origins(mapping, at)
    index = program_of(mapping).index
    for store in index.stores if isinstance(mapping, ast.Name) else ():
        match store:
            case ast.Subscript(slice=ast.Constant(value=other)) if other == key:
                if _same_variable(store.value, mapping, at):
                    found.append(_stored(store))
    for call in index.calls.get("update", ()):
        if isinstance(call.func, ast.Attribute) and _same_variable(call.func.value, mapping, at):
            found += [keyword.value for keyword in call.keywords if keyword.arg == key]
            tables += [b.value or b.node for given in call.args for b in resolve_across_imports(given, at)] + call.args
    for table in tables:
        if isinstance(table, ast.Dict):
            pairs = zip(table.keys, table.values, strict=True)
            found += [value for k, value in pairs if isinstance(k, ast.Constant) and k.value == key]
        elif isinstance(table, ast.Call) and qualified_name(table.func) == "dict":
            found += [keyword.value for keyword in table.keywords if keyword.arg == key]
    return found


def _stored(target: ast.AST) -> ast.AST:
    statement = parent(target)
    return statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value else statement


def _same_variable(one: ast.AST, other: ast.AST, at: Moment) -> bool:
    if not (isinstance(one, ast.Name) and isinstance(other, ast.Name) and one.id == other.id):
        return False
    return not set(resolve_across_imports(one, at)).isdisjoint(resolve_across_imports(other, at))
