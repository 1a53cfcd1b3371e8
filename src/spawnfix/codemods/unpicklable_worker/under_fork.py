"""The cure for a forked child, which has the parent's closure already and only needs a global name to find it by."""

import ast
from functools import partial

from spawnfix.codemods.unpicklable_worker.naming import global_name, is_free_outside
from spawnfix.cures.fork_policy import is_cured_by_forking
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.documents.edits import Edit
from spawnfix.editing.blank_lines import room_above
from spawnfix.editing.definitions import as_definition, renamed
from spawnfix.editing.lines import indent_of, line_start, stands_alone
from spawnfix.editing.statements import edit, insert_before, replace
from spawnfix.processes.launches import Launch, Run
from spawnfix.program import Program
from spawnfix.syntax.closures import binding_of, computed_defaults
from spawnfix.syntax.flow import loops_around
from spawnfix.syntax.nodes import Code, Function, end, function_of, inside, source_of, start, statement_of
from spawnfix.syntax.scopes import Binding, scope_of


def will_fork(program: Program, launch: Launch) -> bool:
    return launch.method == "fork" or is_cured_by_forking(program, launch)


def prefers_global(code: Code, runs: list[Run]) -> bool:
    """Tells whether the code should keep its closure even if it could be lifted, as XLA's nested `def` does."""
    return not isinstance(code, ast.Lambda) and all(run.launch.launcher.runtime == "XLA" for run in runs)


def can_be_global(program: Program, code: Code, runs: list[Run]) -> bool:
    """Tells whether the children are forked from the function that defines the code, after it did."""
    function, binding, statement = function_of(code), binding_of(code), statement_of(code)
    launches = [run.launch for run in runs]
    if not isinstance(function, Function) or scope_of(code).node is not function:
        return False
    if not all(will_fork(program, launch) for launch in launches):
        return False
    if binding is None:
        is_plain = isinstance(statement, ast.Expr | ast.Assign | ast.Return) and not computed_defaults(code)
        return is_plain and all(inside(code, launch.call) for launch in launches)
    if len(binding.scope.all(binding.name)) > 1 or not stands_alone(statement):
        return False
    # Python refuses a `global` line that follows a use of the name.
    if any(start(name) < start(code) for name in program.references(binding)):
        return False
    return all(_follows_in_function(launch.call, code, function) for launch in launches)


def _follows_in_function(call: ast.Call, code: Code, function: Function) -> bool:
    """Tells whether the call stands below the code, in its function and in every loop that repeats it."""
    return end(code) < start(call) and all(inside(call, outer) for outer in (function, *loops_around(code)))


def make_global(program: Program, code: Code, taken: set[str]) -> Remedy:
    binding = binding_of(code)
    if binding and is_free_outside(code, binding.name):
        # Each function assigns the global just before its own launch, so several can use one name.
        name = binding.name
        taken.add(name)
    else:
        name = global_name(program, code, taken, may_keep=False)
    if binding:
        steps = partial(_declare_global, program, code, binding, name)
    else:
        assert isinstance(code, ast.Lambda)
        steps = partial(_define_as_global, code, name)
    fix = Fix(f"Declare `{name}` global", steps)
    return Remedy(f"The fix makes it the global `{name}`, which a forked child can find.", fix)


def _define_as_global(code: ast.Lambda, name: str) -> list[Edit]:
    statement = statement_of(code)
    definition = f"{room_above(statement)}global {name}\n{as_definition(code, name)}\n"
    return [*insert_before(statement, definition), replace(code, name)]


def _declare_global(program: Program, code: Code, binding: Binding, name: str) -> list[Edit]:
    statement = statement_of(code)
    place, indent = line_start(statement), indent_of(statement)
    edits = [edit(source_of(code), place, place, f"{indent}global {name}  # pickle finds it by name\n")]
    if isinstance(code, ast.Lambda):
        edits.append(replace(statement, as_definition(code, name, indent)))
    elif name != binding.name:
        edits.append(renamed(code, name))
    if name != binding.name:
        edits += [replace(reference, name) for reference in program.references(binding)]
    return edits
