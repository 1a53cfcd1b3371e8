"""Whether the arguments that a launch or a task gives fit its worker."""

import ast
from functools import partial

from spawnfix.codemods.launch_arguments.called_worker import called_worker
from spawnfix.codemods.launch_arguments.faults import Fault
from spawnfix.codemods.launch_arguments.missing_comma import missing_comma
from spawnfix.codemods.launch_arguments.wrong_count import wrong_count
from spawnfix.codemods.rule import Problem
from spawnfix.cures.remedy import Blocker, Fix, Remedy
from spawnfix.documents.edits import Step
from spawnfix.editing.statements import replace
from spawnfix.processes.launches import Run, Send
from spawnfix.processes.signatures import argument_count, arity_of, returns_plain_data
from spawnfix.program import Program
from spawnfix.syntax.nodes import has_unpacking, text

_SEVERAL_USES = Blocker("This call is also made with other values", advice="change the place that gives it these")


def calling_problem(program: Program, send: Send) -> Problem | None:
    """Returns one finding for a send, whose fix mends all the faults of the call."""
    if has_unpacking(send.call):
        return None
    by_run = [_faults(program, run) for run in send.runs]
    faults = next(filter(None, by_run), None)
    if faults is None:
        return None
    fixes = [fault.remedy.fix for fault in faults if fault.remedy.fix]
    # A wrapper can be given different workers, and a fix has to suit them all.
    suits_all = all(_sentences(other) == _sentences(faults) for other in by_run)
    if suits_all and len(fixes) == len(faults):
        fix = Fix(fixes[0].title, partial(_steps_of, fixes), all(each.safe for each in fixes))
        return Problem(faults[0].node, " ".join(_sentences(faults)), fix, (send.launch,))
    sentences = []
    for fault in faults:
        sentences.append(fault.sentence)
        if fault.remedy.fix is None:
            sentences.append(fault.remedy.sentence)
    if len(fixes) == len(faults):
        sentences.append(_SEVERAL_USES.sentence)
    return Problem(faults[0].node, " ".join(sentences), None, (send.launch,))


def _sentences(faults: list[Fault]) -> list[str]:
    return [f"{fault.sentence} {fault.remedy.sentence}" for fault in faults]


def _steps_of(fixes: list[Fix]) -> list[Step]:
    steps: list[Step] = []
    for fix in fixes:
        steps += fix.steps()
    return steps


def _faults(program: Program, run: Run) -> list[Fault]:
    send = run.send
    if send.invocation is None:
        return _worker_as_group(program, run)
    worker = send.functions[0]
    if isinstance(worker, ast.Call) and returns_plain_data(program, worker, run.at):
        return [called_worker(program, run, worker)]
    arity = arity_of(program, send.invocation, run.at)
    count = argument_count(program, send.invocation, run.at)
    faults = []
    if comma := missing_comma(program, run, arity):
        faults.append(comma)
        count = send.handover.passes_rank + 1
    if arity and count is not None and not arity.accepts(count):
        faults.append(wrong_count(program, run, arity, count))
    return faults


def _worker_as_group(program: Program, run: Run) -> list[Fault]:
    call = run.send.call
    if not run.launch.launcher.is_one_process or len(call.args) != 1:
        return []
    group = call.args[0]
    if not program.code_behind(group, run.at):
        return []
    sentence = "The first parameter of `Process` is not the worker: `group argument must be None for now`."
    fix = Fix("Pass it as target", lambda: [replace(group, f"target={text(group)}")])
    return [Fault(group, sentence, Remedy("The fix passes it as `target`.", fix))]
