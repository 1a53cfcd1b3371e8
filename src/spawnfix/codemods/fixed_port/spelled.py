"""The text that an expression in a worker spells, when it is built from literals alone."""

import ast
import re
from dataclasses import dataclass, replace
from itertools import product

from spawnfix.old import callers, constant, given, origins, program_of, qualified_name, resolve_across_imports
from spawnfix.processes.launches import Launch
from spawnfix.syntax.flow import live
from spawnfix.syntax.nodes import Function, argument, arguments, called_name, has_unpacking, parent
from spawnfix.syntax.scopes import Binding, defaults

_MAX_DEPTH = 12
_MAX_CHOICES = 32


@dataclass(frozen=True)
class Spelled:
    value: str | None
    """None if it is not known."""
    nodes: tuple[ast.AST, ...]
    """The literals that it is made of, in order; or what could not be followed."""
    is_sent: bool = False
    """Its end comes through the launch's arguments."""
    variable: str | None = None
    """The environment variable that takes the place of its end, if it is set."""


def spelled(node: ast.AST, launch: Launch, depth: int = 0) -> list[Spelled]:
    """One entry for each value that the expression can have, in the parent or in a child of this launch."""
    unknown = [Spelled(None, (node,))]
    if depth > _MAX_DEPTH:
        return unknown

    def follow(*nodes: ast.AST) -> list[Spelled]:
        found = [choice for other in nodes for choice in spelled(other, launch, depth + 1)]
        return list(dict.fromkeys(found)) or unknown

    match node:
        case ast.Constant(value=str() | int() as value):
            return [Spelled(str(value), (node,))]
        case ast.FormattedValue():
            return follow(node.value)
        case ast.Call(args=[value]) if qualified_name(node.func) in ("str", "int"):
            return follow(value)
        case ast.Call(args=[key, default]) if qualified_name(node.func) in ("os.environ.get", "os.getenv"):
            return [replace(choice, variable=str(constant(key))) for choice in follow(default)]
        case ast.Call() if qualified_name(node.func) == "socket.gethostname":
            return [Spelled("localhost", (node,))]
        case ast.Name() if bindings := _bindings(node, launch):
            return [choice for binding in bindings for choice in _held(binding, launch, depth) or unknown]
        case ast.Subscript(value=ast.Name() as table, slice=ast.Constant(value=key)) if origins(node) == [node]:
            tables = [o for b in _bindings(table, launch) for v in _sent(b, launch) or () for o in origins(v)]
            pairs = [pair for t in tables if isinstance(t, ast.Dict) for pair in zip(t.keys, t.values, strict=True)]
            return follow(*(value for name, value in pairs if constant(name) == key))
        case ast.Attribute(value=ast.Name() as owner) if origins(node) == [node]:
            fields = [_field(made, node) for made in _objects(owner, launch, depth)]
            return follow(*filter(None, fields)) if all(fields) else unknown
    if parts := pieces(node):
        return _joined([[Spelled(p, ())] if isinstance(p, str) else follow(p) for p in parts], node) or unknown
    earlier = origins(node)
    return unknown if node in earlier or any(map(_is_field_default, earlier)) else follow(*earlier)


def _bindings(name: ast.Name, launch: Launch) -> list[Binding]:
    times = dict.fromkeys(run.at for run in launch.runs)
    found = [binding for at in times for binding in resolve_across_imports(name, at)]
    # Code that was moved out of a notebook is handed the notebook's variables.
    found = found or [b for at in times for b in live(program_of(launch.call).index.globals, name.id, at)]
    return list(dict.fromkeys(found))


def _held(binding: Binding, launch: Launch, depth: int) -> list[Spelled]:
    if (sent := _sent(binding, launch)) is not None:
        is_default = isinstance(parent(sent[0]), ast.arguments) if sent else False
        return [replace(choice, is_sent=not is_default) for v in sent for choice in spelled(v, launch, depth + 1)]
    values: list[ast.AST] = []
    if binding.kind == "assign" and binding.value:
        values = [binding.value]
    elif binding.kind == "loop" and isinstance(binding.value, ast.List | ast.Tuple):
        values = [*binding.value.elts]
    elif binding.kind == "parameter" and isinstance(function := binding.scope.node, Function):
        # Fire, click and typer fill the parameters of a function that nothing here calls from the command line.
        calls = callers(function)
        is_unpacked = any(keyword.arg is None for call in calls for keyword in call.keywords)
        is_command = any("command" in ast.unparse(decorator) for decorator in function.decorator_list)
        values = given(binding) if calls and not is_unpacked and not is_command else []
    return [choice for value in values for choice in spelled(value, launch, depth + 1)]


def _sent(parameter: Binding, launch: Launch) -> list[ast.expr] | None:
    """What the launch gives for a parameter of its worker: nothing if it is unclear, None if it is no such thing."""
    worker = parameter.scope.node
    if parameter.kind != "parameter" or not isinstance(worker, Function) or worker not in launch.workers:
        return None
    row, send = launch.launcher, launch.sends[0]
    partials = [o for function in send.functions for o in origins(function) if isinstance(o, ast.Call)]
    named = [k.value for call in partials for k in call.keywords if k.arg == parameter.name]
    match launch.argument(("kwargs", 4)) if row.family == "process" else None:
        case ast.Dict(keys=keys, values=values):
            named += [value for key, value in zip(keys, values, strict=True) if constant(key) == parameter.name]
        case ast.expr():
            return []
    if named or launch.tasks or any(len(call.args) > 1 for call in partials):
        return named
    names = [*worker.args.posonlyargs, *worker.args.args]
    default = next((value for own, value in defaults(worker) if own is parameter.node), None)
    names = names[isinstance(parent(worker), ast.ClassDef) + row.passes_rank :]
    passed = launch.argument(row.data[0])
    found = []
    for group in origins(passed) if passed else [ast.Tuple([])]:
        if not isinstance(group, ast.Tuple | ast.List) or any(isinstance(e, ast.Starred) for e in group.elts):
            return []
        pairs: dict[ast.AST, ast.expr] = dict(zip(names, group.elts, strict=False))
        found.append(pairs.get(parameter.node) or default)
    return [value for value in found if value]


def _objects(name: ast.Name, launch: Launch, depth: int) -> list[ast.AST]:
    """What a parameter holds, if the launch gives it to the worker, which may pass it on."""
    found: list[ast.AST] = []
    for binding in _bindings(name, launch) if depth < _MAX_DEPTH else ():
        if (sent := _sent(binding, launch)) is not None:
            found += [origin for value in sent for origin in origins(value)] or [name]
            continue
        for value in (given(binding) if binding.kind == "parameter" else []) or [binding.node]:
            is_passed = binding.kind == "parameter" and isinstance(value, ast.Name)
            found += (_objects(value, launch, depth + 1) if is_passed and isinstance(value, ast.Name) else []) or [name]
    return found


def _field(made: ast.AST, read: ast.Attribute) -> ast.expr | None:
    """The value of a field in a plain class of settings or its instance, if nothing can change it afterwards."""
    for program in {program_of(made), program_of(read)}:
        is_stored = any(isinstance(use.ctx, ast.Store) for use in program.index.attributes.get(read.attr, ()))
        if is_stored or program.mentions("setattr", "__dict__"):
            return None
    if isinstance(made, ast.Call):
        if made.args or has_unpacking(made):
            return None
        if value := argument(made, read.attr):
            return value
        made = next((binding.node for binding in resolve_across_imports(made.func)), made)
    if not isinstance(made, ast.ClassDef) or made.bases:
        return None
    bindings = program_of(made).index.inner[made].bindings.get(read.attr, [])
    return bindings[0].value if len(bindings) == 1 and bindings[0].kind == "assign" else None


def pieces(node: ast.AST) -> list[str | ast.expr]:
    """What an f-string, `+`, `%` or `.format` puts together."""
    match node:
        case ast.JoinedStr():
            return [str(part.value) if isinstance(part, ast.Constant) else part for part in node.values]
        case ast.BinOp(op=ast.Add()):
            return [node.left, node.right]
        case ast.BinOp(left=ast.Constant(value=str(template)), op=ast.Mod(), right=right):
            texts, values = re.split(r"%[sdi]", template), right.elts if isinstance(right, ast.Tuple) else [right]
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(template)), attr="format")):
            texts, values = re.split(r"\{\w*\}", template), arguments(node)
        case _:
            return []
    if len(texts) != len(values) + 1:
        return []
    pairs = zip(texts, values, strict=False)
    return [piece for piece in (*(p for pair in pairs for p in pair), texts[-1]) if piece != ""]


def _joined(parts: list[list[Spelled]], node: ast.AST) -> list[Spelled]:
    found: list[Spelled] = []
    for choices in product(*parts):
        if len(found) == _MAX_CHOICES or any(choice.value is None for choice in choices):
            return []
        value = "".join(choice.value or "" for choice in choices)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add) and value.isdigit():
            return []  # arithmetic
        nodes = (*(n for choice in choices for n in choice.nodes), *(() if choices[-1].nodes else (node,)))
        found.append(replace(choices[-1], value=value, nodes=nodes))
    return found


def _is_field_default(node: ast.AST) -> bool:
    """Whether this is the default of a class's field, which a call of the class may replace."""
    statement = parent(node)
    if not isinstance(statement, ast.AnnAssign) or not isinstance(class_ := parent(statement), ast.ClassDef):
        return False
    index = program_of(node).index
    for use in index.reads.get(class_.name, ()):
        call = parent(use)
        if isinstance(call, ast.Call) and (called_name(call) != class_.name or call.args):
            return True
        if isinstance(call, ast.Call) and any(k.arg is None for k in call.keywords):
            return True
        if isinstance(call, ast.Call) and argument(call, ast.unparse(statement.target)):
            return True
    return False
