"""What the calls of the helper's `inherit` give to children."""

import ast
from pathlib import Path

from spawnfix import support
from spawnfix.processes.launches import Run
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import contents_of_variable
from spawnfix.semantics.moved_code import worker_modules
from spawnfix.semantics.needs import needs
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import live
from spawnfix.syntax.guards import tells_processes_apart
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Code, parent, start
from spawnfix.syntax.quoted_names import is_quoted
from spawnfix.syntax.scopes import Binding


def helper_folder(entry: Entry) -> Path:
    return (entry.main.path or entry.project.document.path).parent


@fact
def helper_source(entry: Entry) -> str | None:
    """Returns the text of the file that the program finds under the helper's name, if there is one."""
    project = entry.project
    folder = helper_folder(entry)
    if project.helper_cell and folder == project.document.path.parent:
        return project.helper_cell.text
    document = project.files.script(folder / support.FILE) if support.FILE in project.files.names(folder) else None
    return document.cells[0].source if document else None


def helper_imports(module: Module, function: str) -> list[Binding]:
    """Returns the imports of one of the helper's functions."""
    found = []
    if module.mentions(support.MODULE):
        for binding in module.index.imports:
            match binding.node, parent(binding.node):
                case ast.alias(name=name), ast.ImportFrom(module=support.MODULE) if name == function:
                    found.append(binding)
    return found


@fact
def inherit_calls(module: Module) -> list[ast.Call]:
    """Returns a module's calls of the helper's `inherit`, in reading order."""
    found = []
    for binding in helper_imports(module, "inherit"):
        found += [call for call in module.index.calls[binding.name] if isinstance(call.func, ast.Name)]
    return sorted(set(found), key=start)


def listed(call: ast.Call) -> set[str]:
    """Returns the names that a call of `inherit` gives, or a line of the machinery that it replaces."""
    names = set()
    for value in call.args:
        if isinstance(value, ast.Constant) and isinstance(value.value, str):
            names.add(value.value)
    return names


def listed_in_module(entry: Entry, module: Module) -> set[str]:
    """Returns the notebook's names that a worker module has asked for."""
    calls = inherit_calls(module)
    return listed(calls[-1]) if calls and helper_source(entry) else set()


def call_in_effect(run: Run) -> ast.Call | None:
    """Returns the last call of `inherit` that the entry's own module surely makes before the run's processes start."""
    calls = inherit_calls(run.entry.main)
    if not calls or not helper_source(run.entry):
        return None
    while run.within:
        run = run.within
    if run.at is None:
        return calls[-1]
    made = [each for each in run.launch.sends[0].runs if start(each.at) <= start(run.at)]
    first = run if not run.send.is_task else (made or run.launch.sends[0].runs)[-1]
    tests = [set(route.tests) for route in first.start_routes]
    earlier = []
    for call in calls:
        ways = [{test for test in way.tests if not tells_processes_apart(test)} for way in first.routes_before(call)]
        if all(any(way <= own for way in ways) for own in tests):
            earlier.append(call)
    return earlier[-1] if earlier else None


def goes_by_value(run: Run) -> bool:
    """Tells whether the helper sends the code that the run gives its children. It has no part in a queue."""
    return call_in_effect(run) is not None and not run.send.is_queued


@fact
def inherited_by(entry: Entry, run: Run) -> set[str]:
    """Returns the names that the run's children get in `__main__`, also along with the code that is listed."""
    call = call_in_effect(run)
    names = listed(call) if call else set()
    if not entry.in_kernel:
        return names
    roots = names.union(*(listed_in_module(entry, module) for module in worker_modules(entry).values()))
    if call or roots:
        by_value = run.sent.code if goes_by_value(run) else []
        for at in run.starts:
            code: list[Code] = [*by_value]
            for name in sorted(roots):
                for binding in live(entry.main.index.globals, name, at):
                    code += contents_of_variable(entry, binding, at).code
            found = needs(entry, at, code)
            names |= {read.name.id for read in found.reads if not is_quoted(read.name)}
            # A function named `_` travels inside what it is registered with.
            names |= {"_", *(each.name for each in found.code if not isinstance(each, ast.Lambda))}
    return names
