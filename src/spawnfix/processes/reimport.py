"""The launches whose children import the script again, and the ways in which that import leads to a launch."""

import ast

from spawnfix.libraries.effects import CHILD_FLAGS, PLATFORM_QUESTIONS
from spawnfix.libraries.launchers import Pickler
from spawnfix.processes.counts import option_default
from spawnfix.processes.launches import Launch, every_launch
from spawnfix.project.entry import Entry, Form
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.order import Route
from spawnfix.semantics.routes import evident_routes
from spawnfix.semantics.target_tests import outcome_on_target
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import walk


def imports_script(launch: Launch) -> bool:
    """Tells whether the launch's children surely exist, and run the entry's script again."""
    entry = launch.entry
    if entry.form is not Form.SCRIPT or not launch.imports_main:
        return False
    if not launch.launcher.loads_data or launch.count is None:
        return True
    # As with `0 if debugging else 4`, or a flag whose default is 0, a loader may have no workers.
    for count in origins(entry, launch.count):
        if 0 in (constant(entry, count), option_default(entry, count)):
            return False
    return True


@fact
def importing_launches(entry: Entry) -> list[Launch]:
    """Returns the launches that import the script again, of those launchers whose rows say when processes start."""
    found = []
    for launch in every_launch(entry):
        row = launch.launcher
        is_described = row.pickler is not Pickler.UNSEEN or row.sends_all_arguments
        if is_described and imports_script(launch):
            found.append(launch)
    return found


def unguarded_routes(launch: Launch) -> list[Route]:
    """Returns the routes to the start of the launch's processes that have no `__main__` guard on them."""
    found = []
    for site in launch.start_sites:
        found += [route for route in evident_routes(launch.entry, site) if not route.is_main_only]
    return found


def possible_guard(entry: Entry, route: Route) -> ast.expr | None:
    """Returns a test on the route that may do a guard's work: one of the environment, or of the platform.

    A test of the platform counts only if it cannot be worked out for the target.
    """
    for test in route.tests:
        if outcome_on_target(entry, test) is not None:
            continue
        for node in walk(test):
            if qualified_name(entry, node).startswith((*CHILD_FLAGS, *PLATFORM_QUESTIONS)):
                return test
    return None
