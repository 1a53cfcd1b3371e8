"""Which expressions give the same value, with no other effect, when a fresh process evaluates them again."""

import ast
import re
from collections.abc import Iterator

from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.old import methods, origins, program_of, qualified_name, resolve_across_imports
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import (
    Code,
    Function,
    arguments,
    called_name,
    children,
    function_of,
    inside,
    parent,
    statement_of,
)
from spawnfix.syntax.scopes import Binding

_PURE = CLASS_FACTORIES | {
    *("int", "float", "str", "bool", "len", "min", "max", "sum", "abs", "round", "range", "tuple", "frozenset"),
    *("pathlib.Path", "os.path.join", "os.cpu_count", "multiprocessing.cpu_count", "re.compile", "logging.getLogger"),
    *("torch.device", "torch.cuda.is_available", "torch.cuda.device_count", "torch.backends.mps.is_available"),
    *("functools.partial", "typing.TypeVar", "multiprocessing.get_context", "torch.multiprocessing.get_context"),
}
# Fine in a class body or a default, where each process may have its own.
_REPEATABLE = {
    *(
        "list",
        "dict",
        "set",
        "sorted",
        "zip",
        "enumerate",
        "object",
        "type",
        "isinstance",
        "getattr",
        "hasattr",
        "super",
    ),
    *("property", "staticmethod", "classmethod", "os.getenv", "os.environ.get", "numpy.array", "torch.tensor"),
}
_REPEATABLE_LIBRARIES = (
    "functools.",
    "dataclasses.",
    "typing.",
    "enum.",
    "collections.",
    "attr.",
    "attrs.",
    "os.path.",
)
# Constructors that only note their arguments. Any other may draw weights, open a file or start a process.
_INERT_LIBRARIES = (
    *("pathlib.", "decimal.", "fractions.", "torchvision.transforms.", "albumentations.", "kornia.augmentation."),
    *("torchaudio.transforms.", "monai.transforms.", "audiomentations.", "sklearn.model_selection."),
    *("monai.losses.", "timm.loss.", "segmentation_models_pytorch.losses."),
)
_INERT_CLASSES = frozenset(
    {"types.SimpleNamespace", "types.MappingProxyType", "argparse.Namespace", "easydict.EasyDict", "string.Template"}
    | {"pydantic.Field", "pydantic.ConfigDict", "pydantic.PrivateAttr", "logging.Formatter", "torch.Size"}
)
_WITHOUT_WEIGHTS = re.compile(
    r"(?!AdaptiveLog)\w+Loss|\w*Pool\dd|\w*Pad\dd|\w*Dropout\w*|(Log)?Soft(max|plus|sign)|(Leaky)?ReLU6?|[GSC]?ELU|SiLU"
    r"|Mish|(Log)?Sigmoid|Tanh|Hard\w+|Identity|Flatten|Unflatten|Upsample|PixelShuffle|CosineSimilarity|Sequential"
)
_TENSOR_TYPES = re.compile(r"torch\.\w*Tensor")
_STATEFUL_LIBRARIES = (
    "multiprocessing.",
    "torch.multiprocessing.",
    "threading.",
    "tempfile.",
    "random.",
    "numpy.random.",
)
_READERS = frozenset(
    {"len", "print", "sum", "min", "max", "sorted", "enumerate", "zip", "list", "tuple", "str", "range"}
)
_READ_METHODS = frozenset({"get", "items", "keys", "values", "index", "count", "copy"})


def is_immutable(node: ast.AST) -> bool:
    """Whether the expression makes an unchangeable value out of nothing but the names that it reads."""
    match node:
        case ast.Constant() | ast.Name() | ast.Lambda():
            return True
        case ast.Attribute():
            name = qualified_name(node)
            return bool(name) and not name.startswith(("sys.", "os.environ")) and not resolve_across_imports(node)
        case ast.Call():
            name = qualified_name(node.func)
            is_pure = name in _PURE or name.startswith("math.")
            return is_pure and all(
                is_immutable(a) or (name != "functools.partial" and _is_flat(a)) for a in arguments(node)
            )
        case ast.Tuple() | ast.BinOp() | ast.UnaryOp() | ast.BoolOp() | ast.Compare() | ast.IfExp() | ast.Subscript():
            return all(is_immutable(child) for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr))
        case ast.JoinedStr() | ast.FormattedValue():
            return all(is_immutable(child) for child in ast.iter_child_nodes(node))
    return False


def _is_flat(node: ast.AST) -> bool:
    parts = [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]
    return isinstance(node, ast.List | ast.Set | ast.Dict) and all(map(is_immutable, parts))


def is_constant(binding: Binding) -> bool:
    """Whether `name = value` gives a value that nothing changes, if the same holds for the names that it reads."""
    statement = binding.statement
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    if binding.kind != "assign" or binding.value is None or targets != [binding.node]:
        return False
    uses = binding.program.index.reads.get(binding.name, ())
    return is_immutable(binding.value) or (_is_flat(binding.value) and all(map(_only_looks, uses)))


def _only_looks(name: ast.Name) -> bool:
    match parent(name):
        case (
            ast.Subscript(ctx=ast.Load()) | ast.Compare() | ast.FormattedValue() | ast.Starred() | ast.keyword(arg=None)
        ):
            return True
        case ast.For() | ast.comprehension():
            return True
        case ast.Attribute(attr=method):
            return method in _READ_METHODS
        case ast.Call() as call:
            return qualified_name(call.func) in _READERS
    return False


def run_when_defined(code: Code) -> list[ast.AST]:
    """The nodes that run as a definition does: its head, a class's body, and the user's functions that those call."""
    return _run_when_defined(program_of(code), code)


@fact
def _run_when_defined(program: Program, code: Code) -> list[ast.AST]:
    return list(_run_directly(code, function_of(code), {code}))


def _run_directly(root: ast.AST, function: ast.AST | None, seen: set[ast.AST]) -> Iterator[ast.AST]:
    nodes = [root]
    for node in nodes:
        if isinstance(node, ast.stmt) and function_of(node) is not function:
            continue
        nodes += children(node)
        if not isinstance(node, ast.expr) or function_of(node) is not function:
            continue
        yield node
        holder = parent(node)
        is_base = node in getattr(holder, "bases", ()) or (
            isinstance(holder, ast.keyword) and holder.arg == "metaclass"
        )
        if getattr(holder, "func", None) is node or node in getattr(holder, "decorator_list", ()) or is_base:
            for callee in _callees(node, is_base):
                if callee not in seen:
                    seen.add(callee)
                    for statement in callee.body:
                        yield from _run_directly(statement, callee, seen)


def _callees(node: ast.AST, is_base: bool) -> list[Function]:
    if isinstance(node, ast.Call):  # a decorator that a call makes
        return [origin for origin in origins(node) if isinstance(origin, Function)]
    found: list[Function] = []
    for code in (binding.node for binding in resolve_across_imports(node)):
        if isinstance(code, ast.ClassDef):
            is_metaclass = isinstance(parent(node), ast.keyword)
            hooks = ("__init_subclass__",) if is_base and not is_metaclass else ("__new__", "__init__")
            found += [method for hook in hooks for method in methods(code, hook)]
        elif isinstance(code, Function):
            found.append(code)
    return found


def may_run_at_import(call: ast.Call) -> bool:
    """Whether a call that runs as a definition does may run again in each process."""
    name, word = qualified_name(call.func), called_name(call)
    if any(isinstance(binding.node, Code) for binding in resolve_across_imports(call.func)):
        return True  # its body is looked at by itself
    if name in _PURE or name in _REPEATABLE or name.startswith((*_REPEATABLE_LIBRARIES, "math.")):
        return True
    if any(inside(call, decorator) for decorator in getattr(statement_of(call), "decorator_list", ())):
        return not name.startswith((*_STATEFUL_LIBRARIES, "time."))
    if not name:
        return word in _READ_METHODS or word in (
            "format",
            "join",
            "split",
            "lower",
            "upper",
            "__init_subclass__",
            "__new__",
        )
    return _is_inert(call, name)


def _is_inert(call: ast.Call, name: str) -> bool:
    module, _, word = name.rpartition(".")
    if not word[:1].isupper():
        return False
    if module.startswith("torch.nn"):
        return _WITHOUT_WEIGHTS.fullmatch(word) is not None
    if _TENSOR_TYPES.fullmatch(name):  # given sizes, it holds whatever was in memory
        return len(call.args) == 1 and isinstance(call.args[0], ast.List | ast.Tuple)
    is_config = word.endswith("Config") and module.partition(".")[0] in ("transformers", "peft")
    is_exception = not module and word.endswith(("Error", "Exception", "Warning"))
    return is_config or is_exception or name in _INERT_CLASSES or name.startswith(_INERT_LIBRARIES)
