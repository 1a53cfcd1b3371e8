"""Calls of functions that torch_xla still has, with arguments that it no longer takes."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import remove_arguments
from spawnfix.editing.imports import add_import
from spawnfix.editing.statements import replace
from spawnfix.libraries.xla import REMOVED_STARTERS, XM
from spawnfix.libraries.xla_removed import DROPPED_KEYWORDS, PJRT, SUCCESSORS
from spawnfix.old import constant, launches, origins, program_of, qualified_name
from spawnfix.program import Program
from spawnfix.syntax.nodes import argument, called_name, text

_SCALARS = {f"numpy.{name}" for name in ("mean", "sum", "median", "max", "min", "std", "float32", "float64")}
_ARRAYS = {f"numpy.{name}" for name in ("array", "asarray", "concatenate", "stack", "vstack", "hstack")}
_BACKEND = "torch_xla.distributed.xla_backend"


def changed_arguments(program: Program) -> Iterator[Problem]:
    for call in program.calls_to(*DROPPED_KEYWORDS, *REMOVED_STARTERS):
        name = qualified_name(call.func)
        if name in DROPPED_KEYWORDS or isinstance(call.func, ast.Name):  # a renamed attribute drops its own
            yield from _dropped(call, SUCCESSORS.get(name, name))
    for call in program.calls_to(f"{XM}.xla_device"):
        yield from _device_number(call)
    for call in program.calls_to(f"{XM}.mesh_reduce"):
        yield from _numpy_payload(call)
    if program.mentions("pjrt://") and not program.mentions(f"{PJRT}_backend", "import pjrt_backend"):
        for call in program.calls_to("torch.distributed.init_process_group"):
            yield from _init_method(call)


def _dropped(call: ast.Call, name: str) -> Iterator[Problem]:
    keyword = DROPPED_KEYWORDS[name]
    value = argument(call, keyword, 0 if keyword == "defval" else None)
    if keyword == "devkind" and call.args and isinstance(constant(call.args[0]), str):
        value = call.args[0]
    if value is not None:
        fix = Fix(f"Drop {keyword}", partial(remove_arguments, call, [value]))
        message = f"`{called_name(call)}` no longer takes `{keyword}`, and raises `TypeError`. The fix drops it."
        yield Problem(value, message, fix)


def _device_number(call: ast.Call) -> Iterator[Problem]:
    number, program = argument(call, "n", 0), program_of(call)
    if number is None or all(constant(origin) in (None, 0) for origin in origins(number)):
        return
    if program.in_kernel or any(own.launcher.family == "xla" and own.reaches(call) for own in launches(program)):
        yield Problem(
            number,
            "Devices now count from 0 within each process, so this picks another or raises `IndexError`. "
            "In a worker call `xla_device()` with no number; elsewhere count from 0.",
        )


def _numpy_payload(call: ast.Call) -> Iterator[Problem]:
    data = argument(call, "data", 1)
    kind = _numpy_kind(data) if data else None
    failure = "`mesh_reduce` of a NumPy value raises `Weights only load failed`."
    if data and kind == "scalar":
        fix = Fix("Send a float", lambda: [replace(data, f"float({text(data)})")])
        yield Problem(data, f"{failure} The fix sends a float.", fix)
    elif data and kind == "array":
        yield Problem(data, f"{failure} Send a list or a tensor, and have the reducing function expect that.")


def _numpy_kind(value: ast.AST, depth: int = 0) -> str | None:
    """What the value is in every case: NumPy's "scalar" or "array", or a plain "number"."""
    kinds = {_kind_of_origin(origin, depth + 1) for origin in origins(value)} if depth < 6 else set()
    return kinds.pop() if len(kinds) == 1 else None


def _kind_of_origin(origin: ast.AST, depth: int) -> str | None:
    match origin:
        case ast.Constant(value=int() | float()) | ast.Call(func=ast.Name(id="len")):
            return "number"
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            sides = {_numpy_kind(left, depth), _numpy_kind(right, depth)}
            if None in sides or (isinstance(origin, ast.Compare) and "array" not in sides):
                return None
            return next(kind for kind in ("array", "scalar", "number") if kind in sides)
        case ast.Call(args=[_], keywords=[]) if qualified_name(origin.func) in _SCALARS:
            return "scalar"
        case ast.Call() if qualified_name(origin.func) in _ARRAYS or called_name(origin) == "numpy":
            return "array"
        case ast.Call(func=ast.Attribute(value=owner, attr=word), args=[], keywords=[]) if f"numpy.{word}" in _SCALARS:
            return "scalar" if _numpy_kind(owner, depth) == "array" else None
    return None


def _init_method(call: ast.Call) -> Iterator[Problem]:
    method = argument(call, "init_method", 1)

    def steps(literal: ast.AST) -> list[Edit]:
        is_registered = program_of(call).mentions("xla_backend")
        imports = [] if is_registered else add_import(f"import {_BACKEND}", call)
        return [*imports, replace(literal, text(literal).replace("pjrt://", "xla://"))]

    for origin in origins(method) if method else ():
        if constant(origin) == "pjrt://" and program_of(origin) is program_of(call):
            fix = Fix("Use xla://", partial(steps, origin))
            yield Problem(origin, "This raises `No rendezvous handler for pjrt://`. The fix uses `xla://`.", fix)
