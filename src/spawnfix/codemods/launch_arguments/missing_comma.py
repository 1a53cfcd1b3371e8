"""A value that stands where a tuple of arguments belongs, as in `args=(config)`."""

import ast

from spawnfix.codemods.launch_arguments.faults import Fault
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.editing.calls import has_parentheses
from spawnfix.editing.statements import replace
from spawnfix.processes.launches import Run
from spawnfix.processes.signatures import Arity, is_packed_arguments, is_single_value, length_of
from spawnfix.program import Program
from spawnfix.syntax.nodes import text

_LONGEST_QUOTE = 40


def missing_comma(program: Program, run: Run, arity: Arity | None) -> Fault | None:
    send = run.send
    given = send.argument(send.handover.arguments)
    if given is None or _unpacks_as_meant(program, run, given):
        return None
    first = int(send.handover.passes_rank)
    is_bracketed = has_parentheses(send.call, given)
    length = length_of(program, given, run.at)
    if length is not None:
        if is_bracketed and arity and arity.accepts(first + 1) and not arity.accepts(first + length):
            return _fault(given, is_bracketed, safe=True)
        return None
    if is_single_value(program, given, run.at):
        return _fault(given, is_bracketed, safe=True)
    if is_bracketed and arity and not arity.is_open and arity.required == first + 1:
        # The value could be a tuple of one, but hardly if it is named as the parameter is.
        is_namesake = isinstance(given, ast.Name) and arity.names[first : first + 1] == (given.id,)
        return _fault(given, is_bracketed, safe=is_namesake)
    return None


def _unpacks_as_meant(program: Program, run: Run, given: ast.expr) -> bool:
    if isinstance(given, ast.Tuple | ast.GeneratorExp | ast.IfExp) or is_packed_arguments(program, given, run.at):
        return True
    # A string of one character unpacks to itself.
    words = [program.constant(origin) for origin in program.origins(given, run.at)]
    return all(isinstance(word, str) and len(word) == 1 for word in words)


def _fault(given: ast.expr, is_bracketed: bool, *, safe: bool) -> Fault:
    shown = text(given)
    if len(shown) >= _LONGEST_QUOTE or given.lineno != given.end_lineno:
        shown = "..."
    written = f"({text(given)},)"
    if is_bracketed:
        shown, written = f"({shown})", f"{text(given)},"
    sentence = (
        f"`{shown}` is not a tuple that holds the value, so the value itself is unpacked, and the call fails with a "
        "`TypeError`."
    )
    fix = Fix("Make it a tuple", lambda: [replace(given, written)], safe)
    return Fault(given, sentence, Remedy("The fix makes it a tuple of one.", fix))
