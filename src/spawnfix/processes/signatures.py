"""How many arguments a launcher gives its worker, and how many the worker takes."""

import ast
from dataclasses import dataclass

from spawnfix.old import origins, qualified_name, resolve_across_imports
from spawnfix.processes.launches import Send
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.functions import is_generator, returned
from spawnfix.syntax.nodes import Function, argument, called_name, has_unpacking, parent
from spawnfix.syntax.scopes import defaults

_Data = ast.Constant | ast.JoinedStr | ast.BinOp | ast.Compare | ast.Tuple | ast.List | ast.Dict | ast.ListComp
_SINGLE_RESULTS = frozenset(
    {"int", "float", "len", "dict", "parse_args", "device_count", "cpu_count", "from_pretrained", "read_csv"}
    | {"Queue", "SimpleQueue", "JoinableQueue", "Lock", "Event", "Value"}
)
_SAME_SIGNATURE = ("torch.no_grad", "torch.inference_mode", "torch.distributed.elastic.multiprocessing.errors.record")


@dataclass(frozen=True)
class Signature:
    """What is left for the launcher to fill by position."""

    function: Function | ast.Lambda
    names: tuple[str, ...]
    required: int
    is_open: bool
    """It has `*args`."""

    def accepts(self, count: int) -> bool:
        return self.required <= count and (self.is_open or count <= len(self.names))


def signature_of(worker: ast.AST, at: Moment, bound: int = 0, named: frozenset[str] = frozenset()) -> Signature | None:
    """None unless the worker is one function of the program, perhaps as a method or in a partial."""
    match origins(worker, at):
        case [ast.Call(args=[inner, *values]) as call] if qualified_name(call.func) == "functools.partial":
            keywords = {keyword.arg or "" for keyword in call.keywords}
            is_opaque = has_unpacking(call) or bound > 20 or call in origins(inner, at)
            return None if is_opaque else signature_of(inner, at, bound + len(values), named | keywords)
        case [ast.FunctionDef() | ast.Lambda() as function]:
            decorators = getattr(function, "decorator_list", [])
            if any(qualified_name(getattr(d, "func", d)) not in _SAME_SIGNATURE for d in decorators):
                return None
            if isinstance(parent(function), ast.ClassDef):
                if not _is_on_instance(worker, at):
                    return None
                bound += 1
            positional = [*function.args.posonlyargs, *function.args.args]
            optional = {parameter.arg for parameter, _ in defaults(function)}
            left = [parameter.arg for parameter in positional[bound:]]
            free = next((index for index, name in enumerate(left) if name in named), len(left))
            required = [name for name in left if name not in optional | named]
            return Signature(function, tuple(left[:free]), len(required), function.args.vararg is not None)
    return None


def _is_on_instance(method: ast.AST, at: Moment) -> bool:
    owners = origins(method.value, at) if isinstance(method, ast.Attribute) else [method]
    return bool(owners) and all(isinstance(o, ast.Call) or (isinstance(o, ast.arg) and o.arg == "self") for o in owners)


def called_too_soon(worker: ast.expr, at: Moment) -> bool:
    """Whether this is the call of one of the program's functions, whose result cannot be a worker."""
    found = origins(worker.func, at) if isinstance(worker, ast.Call) else []
    return bool(found) and all(
        isinstance(function, ast.FunctionDef)
        and not function.decorator_list
        and not is_generator(function)
        and not any(isinstance(statement, ast.Raise) for statement in function.body)
        and all(isinstance(o, _Data) for value in returned(function) for o in origins(value, at) or [value])
        for function in found
    )


def length_of(value: ast.AST, at: Moment) -> int | None:
    """The length of a tuple or list that is written out, here or where a variable got it and kept it."""
    lengths = {
        len(origin.elts)
        if isinstance(origin, ast.Tuple | ast.List)
        and (origin is value or isinstance(origin, ast.Tuple))
        and not any(isinstance(element, ast.Starred) for element in origin.elts)
        else None
        for origin in origins(value, at)
    }
    return lengths.pop() if len(lengths) == 1 else None


def is_single_value(value: ast.AST, at: Moment) -> bool:
    """Whether the value is surely not a sequence of arguments."""
    found = origins(value, at)
    return bool(found) and all(_is_single(origin, at) for origin in found)


def _is_single(origin: ast.AST, at: Moment) -> bool:
    match origin:
        case ast.Constant(value=str(word)):
            return len(word) > 1
        case ast.Constant(value=value):
            return value is not None
        case ast.Call():
            classes = [b.node for b in resolve_across_imports(origin.func, at) if isinstance(b.node, ast.ClassDef)]
            if any(
                "tuple" in ast.unparse(base).lower() or ast.unparse(base) == "list" for c in classes for base in c.bases
            ):
                return False
            word = called_name(origin)
            is_library_class = word[:1].isupper() and bool(qualified_name(origin.func, at))
            return bool(classes) or is_library_class or word in _SINGLE_RESULTS
        case ast.Name(ctx=ast.Store()):
            match getattr(parent(origin), "iter", None):
                case ast.Call(func=ast.Name(id="range")):
                    return True
    return isinstance(origin, ast.Dict | ast.JoinedStr | ast.FunctionDef | ast.ClassDef | ast.Lambda)


def worker_arguments(send: Send) -> ast.expr | None:
    """The `args` of a launch or of a pool's `apply`, or the `initargs` of a pool."""
    launch = send.launch
    if send.call is not launch.call:
        return argument(send.call, "args", 1) if called_name(send.call) in ("apply", "apply_async") else None
    return None if launch.launcher.family in ("loader", "map") else launch.argument(launch.launcher.data[0])


def passes_index(send: Send) -> bool:
    return send.launch.launcher.passes_rank


def passed_count(send: Send, at: Moment) -> int | None:
    """The number of positional arguments with which the worker is called, where the call shows it."""
    call, word, family = send.call, called_name(send.call), send.launch.launcher.family
    if has_unpacking(call) or send.launch.subclass or "starmap" in word or word == "run_in_executor":
        return None
    if family == "loader" or (family == "pool" and "map" in word):
        return 1
    if word in ("submit", "map") or family == "map":
        return len(call.args) - 1
    given = worker_arguments(send)
    if given is None:
        return int(passes_index(send))
    length = length_of(given, at)
    return None if length is None else passes_index(send) + length
