"""Environment variables that XRT needed, and those that Kaggle sets and PJRT must not see."""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.expressions import substitute
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import insert_before, remove
from spawnfix.editing.style import styled
from spawnfix.old import conditions, constant, launches, program_of, qualified_name
from spawnfix.processes.xla_usage import xla_imports
from spawnfix.program import Program
from spawnfix.syntax.nodes import ancestors, function_of, inside, parent, start, statement_of, text, top_statement

XRT_VARIABLES = ("COLAB_TPU_ADDR", "XRT_TPU_CONFIG")
_ADDRESSES = "TPU_PROCESS_ADDRESSES"


def xrt_variables(program: Program) -> Iterator[Problem]:
    mentions = {use: name for use, name in _mentions(program) if name in XRT_VARIABLES}
    obsolete = {s: name for use, name in mentions.items() if (s := _obsolete_statement(use))}
    fix = Fix("Remove XRT's checks and settings", partial(remove, obsolete))
    for statement, name in obsolete.items():
        if isinstance(statement, ast.Assign):
            yield Problem(statement, f"PJRT ignores `{name}`. The fix removes the line.", fix)
        else:
            yield Problem(
                statement, f"`{name}` is no longer set, so this fails even on a TPU. The fix removes it.", fix
            )
    for use, name in mentions.items():
        if any(inside(use, statement) for statement in obsolete):
            continue
        if isinstance(use, ast.Subscript):
            if isinstance(use.ctx, ast.Load) and not _is_guarded(use):
                yield Problem(use, f"This raises `KeyError: '{name}'`. The TPU is now local: delete what needs it.")
        elif _is_test(use) and not _knows_pjrt(use):
            message = f"`{name}` is no longer set, so this finds no TPU. The fix asks for `PJRT_DEVICE`"
            is_set = any(b.position < start(use) for b in xla_imports(program))
            note = "." if is_set else ", which may be unset until torch_xla is imported."
            yield Problem(use, message + note, Fix("Test PJRT_DEVICE", partial(_test_pjrt, use), safe=is_set))


def _mentions(program: Program) -> Iterator[tuple[ast.expr, object]]:
    """Each lookup in the environment, with the variable's name."""
    if not program.mentions(*XRT_VARIABLES):
        return
    for node in (n for source in program.sources if source.parsed.tree for n in ast.walk(source.parsed.tree)):
        match node:
            case (
                ast.Subscript(value=table, slice=key)
                | ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[table])
                | ast.Call(func=ast.Attribute(value=table, attr="get"), args=[key, *_])
            ) if qualified_name(table) == "os.environ":
                yield node, constant(key)
            case ast.Call(args=[key, *_]) if qualified_name(node.func) == "os.getenv":
                yield node, constant(key)


def _obsolete_statement(use: ast.expr) -> ast.stmt | None:
    statement = statement_of(use)
    match statement:
        case ast.Assert(test=test) | ast.If(test=test, body=[ast.Raise()], orelse=[]) if inside(use, test):
            is_alone = not isinstance(test, ast.BoolOp) and not text(statement).startswith("elif")
            demands_it = _says_missing(use) == isinstance(statement, ast.If)
            return statement if is_alone and demands_it else None
        case ast.Assign(targets=[target]) if target is use:
            return statement
        case ast.Expr(value=shown) if isinstance(use, ast.Subscript) and not _is_guarded(use):
            calls = [qualified_name(node.func) for node in ast.walk(shown) if isinstance(node, ast.Call)]
            return statement if calls in ([], ["print"]) else None
    return None


def _says_missing(use: ast.expr) -> bool:
    """Whether the test around this lookup is true when the variable is missing."""
    flips = 0
    for node in (use, *ancestors(use)):
        match node:
            case ast.UnaryOp(op=ast.Not()) | ast.Compare(ops=[ast.NotIn() | ast.Is() | ast.Eq()]):
                flips += 1
    return flips % 2 == 1


def _is_guarded(use: ast.expr) -> bool:
    is_tested = any(name in text(condition.test) for condition in conditions(use) for name in XRT_VARIABLES)
    return is_tested or any(isinstance(outer, ast.Try) for outer in ancestors(use))


def _is_test(use: ast.expr) -> bool:
    """Whether only the variable's presence matters, and nothing under the test goes on to read it."""
    outer = parent(use)
    holder = outer if isinstance(outer, ast.IfExp) else statement_of(use)
    if sum(text(holder).count(name) for name in XRT_VARIABLES) > 1:
        return False
    return isinstance(use, ast.Compare) or isinstance(outer, ast.UnaryOp) or getattr(outer, "test", None) is use


def _knows_pjrt(use: ast.expr) -> bool:
    return any(word in text(statement_of(use)) for word in ("PJRT", "device_type"))


def _test_pjrt(use: ast.expr) -> list[Edit]:
    environ, imports = refer_to("os.environ", use)
    is_negated = isinstance(use, ast.Compare) and isinstance(use.ops[0], ast.NotIn)
    test = styled(program_of(use), f'.get("PJRT_DEVICE") {"!=" if is_negated else "=="} "TPU"')
    return [*imports, substitute(use, environ + test)]


def kaggle_variables(program: Program) -> Iterator[Problem]:
    for call in program.calls_to("os.environ.pop") if program.mentions(_ADDRESSES, "CLOUD_TPU_TASK_ID") else ():
        name = constant(call.args[0]) if len(call.args) == 1 and not call.keywords else None
        is_guarded = any(conditions(call)) or any(isinstance(outer, ast.Try) for outer in ancestors(call))
        if name in (_ADDRESSES, "CLOUD_TPU_TASK_ID") and not is_guarded:
            fix = Fix("Give pop a default", partial(add_argument, call, "None"))
            yield Problem(call, f"This raises `KeyError: '{name}'` where it is unset. The fix adds a default.", fix)
    if not _is_on_kaggle(program) or any(
        p.mentions(_ADDRESSES, "TPU_PROCESS_BOUNDS") for p in program.project.programs
    ):
        return
    families = ("xla", "accelerate") if xla_imports(program) else ("xla",)
    if launch := next((own for own in launches(program) if own.launcher.family in families), None):
        yield Problem(
            launch.call,
            f"Kaggle sets `{_ADDRESSES}` for one process, so this fails with `Expected 4 worker addresses, got 1`. "
            "The fix unsets it.",
            Fix(f"Unset {_ADDRESSES}", partial(_unset_addresses, launch.call)),
        )


def _is_on_kaggle(program: Program) -> bool:
    host = program.target.host
    return host == "kaggle" or (host is None and program.in_kernel and program.mentions("/kaggle/input"))


def _unset_addresses(launch: ast.Call) -> list[Edit]:
    """Once, and outside any function, so that it also serves the later launches."""
    top = top_statement(launch)
    environ, imports = refer_to("os.environ", top)
    line = environ + styled(program_of(launch), f'.pop("{_ADDRESSES}", None)  # Kaggle sets it for one process')
    return [*imports, *insert_before(top, line + ("\n" if function_of(launch) else ""))]
