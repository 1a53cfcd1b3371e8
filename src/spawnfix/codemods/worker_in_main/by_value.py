"""The by-value strategy: no code moves, and the helper sends it to each process as that starts."""

from collections.abc import Iterator

from spawnfix.codemods.worker_in_main import blockers
from spawnfix.codemods.worker_in_main.launch_gaps import LaunchGaps
from spawnfix.codemods.worker_in_main.picklability import worker_module_blocker
from spawnfix.codemods.worker_in_main.units import first_name
from spawnfix.cures.contexts import match_contexts
from spawnfix.cures.helper import CLOUDPICKLE_NOTE, helper_blocker, inherit_steps
from spawnfix.cures.remedy import Blocker, Fix
from spawnfix.documents.edits import Step
from spawnfix.processes.copies import Sent, Takes, worst_difference
from spawnfix.processes.gaps.notebook import definitions_needed, items_sent, notebook_definitions, variables_sent
from spawnfix.processes.launches import Run
from spawnfix.processes.unknown_sends import names_proven
from spawnfix.program import Program
from spawnfix.syntax.flow import live
from spawnfix.syntax.nodes import Code, start
from spawnfix.syntax.quoted_names import is_quoted, names_in_annotations


def by_value_fix(program: Program, group: list[LaunchGaps], *, safe: bool) -> Fix:
    def steps() -> Iterator[Step]:
        launches = [faulty.launch for faulty in group]
        yield from inherit_steps(program, launches, _names_to_send(program, group))
        for launch in launches:
            yield from match_contexts(program, launch, items_sent(launch))

    if not any(faulty.definitions for faulty in group):
        return Fix("Give the children what only the notebook has", steps, safe)
    # Colab and Kaggle come with cloudpickle.
    return Fix("Send the notebook's code by value", steps, safe, note="" if program.target.host else CLOUDPICKLE_NOTE)


def _names_to_send(program: Program, group: list[LaunchGaps]) -> set[str]:
    """Returns the code that is sent, and what no compiled code names. All else comes along with the code."""
    names: set[str] = set()
    for faulty in group:
        names.update(faulty.states, hidden_names(program, faulty), names_proven(program, faulty.launch.call))
        for run in faulty.launch.runs:
            names.update(map(first_name, notebook_definitions(program, run.sent.possible)))
            names.update(_unnamed_code(run))
        names.update(gap.name for gap in faulty.gaps if gap.read is None and gap.name not in faulty.states)
    # A function named `_` travels inside what it is registered with, and any cell may reuse that name.
    return names - {"_"}


def hidden_names(program: Program, faulty: LaunchGaps) -> set[str]:
    """Returns the notebook's names that the children's code has only in strings."""
    names = {read.name.id for read in faulty.reads if is_quoted(read.name) and read.bindings}
    if program.may_reach("get_type_hints", "pydantic"):
        for definition in faulty.definitions:
            names |= {name for name in names_in_annotations(definition) if program.index.globals.all(name)}
    return names


def _unnamed_code(run: Run) -> set[str]:
    """Returns the code that the children meet without naming or holding it, as a base class meets its subclasses."""
    named = {read.name.id for needs in run.needs for read in needs.reads}
    held = [item for _, contents in variables_sent(run, even_replaced=True) for item in contents.certain]
    unnamed = set(definitions_needed(run)) - set(notebook_definitions(run.entry, held))
    return {first_name(definition) for definition in unnamed} - named


def by_value_blocker(program: Program, faulty: LaunchGaps) -> Blocker | None:
    """Returns why the helper cannot serve. Each later process gets the code, with every global that it names."""
    if blocker := worker_module_blocker(faulty) or helper_blocker(program):
        return blocker
    if faulty.launch.launcher.is_decorator and faulty.definitions:
        cause = f"{faulty.launch.launcher.label} finds its function only by importing it"
        return Blocker(cause, advice="use another strategy")
    names = sorted(_names_to_send(program, [faulty]))
    first = min(start(run.at) for run in faulty.launch.runs)
    values = []
    for launch in program.launches():
        if launch.imports_main:
            for run in launch.sends[0].runs:
                if start(run.at) >= first:
                    for at in run.starts:
                        bindings = [binding for name in names for binding in live(program.index.globals, name, at)]
                        needs = program.needs(
                            at, [binding.node for binding in bindings if isinstance(binding.node, Code)]
                        )
                        own = [each for each in needs.variables if each.scope is program.index.globals]
                        own = [each for each in own if not each.is_outer_write or program.statements_running(each.node)]
                        values += [Sent.of_variable(binding, needs.variables[binding], run) for binding in own]
    difference = worst_difference(values)
    if difference and difference.takes is Takes.FORK:
        return blockers.unpicklable(difference.name, difference.node, difference.what)
    return None
