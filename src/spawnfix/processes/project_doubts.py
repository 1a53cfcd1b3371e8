"""What other files of a project may do to a launch, by ways that are not followed."""

import ast
from collections.abc import Iterator

from spawnfix.processes.gaps.neighbour_use import variables_read
from spawnfix.processes.implicit_set_up import changes_by_fixtures
from spawnfix.processes.launches import Launch
from spawnfix.semantics.changes import changes_to
from spawnfix.semantics.entry_points import entry_points_to
from spawnfix.semantics.names import calls_to
from spawnfix.semantics.testing import is_test
from spawnfix.syntax.nodes import function_of, where
from spawnfix.syntax.scopes import parameters


def project_doubts(launch: Launch) -> Iterator[str]:
    """Yields each as a clause."""
    entry = launch.entry
    if not launch.is_own and launch.launcher.forms_group and entry.main.mentions("MASTER_PORT", "tcp:"):
        yield "its ranks' port may be set in the file that calls it"
    if not launch.imports_main:
        return
    if launch.serves_unseen_caller:
        tests = [each for each in entry_points_to(entry, launch.call) if is_test(each)]
        wanted = {parameter.arg for test in tests for parameter in parameters(test)}
        for change in changes_by_fixtures(entry, wanted) if tests else ():
            yield f"a fixture may change what its children use, at {where(change)}"
    for call in _imports_by_name(launch):
        if any(route.is_parent_only for route in launch.routes_before(call)) and (name := _filled_by_calls(launch)):
            yield f"only the parent imports what is named at {where(call)}, which may add to `{name}`"


def _imports_by_name(launch: Launch) -> Iterator[ast.Call]:
    for module in launch.modules:
        yield from calls_to(launch.entry, "importlib.import_module", "__import__", module=module)


def _filled_by_calls(launch: Launch) -> str | None:
    """Returns a neighbour's global that the children read, and that a function changes, as a registry's does."""
    for binding in variables_read(launch):
        if any(function_of(change.node) for change in changes_to(launch.entry, binding)):
            return binding.name
    return None
