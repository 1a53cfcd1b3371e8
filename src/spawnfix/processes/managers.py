"""What a manager's server is sent: all that was registered with the manager's class, and the arguments of `start`."""

import ast

from spawnfix.processes.start_sites import is_called_on, start_sites
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import written_argument
from spawnfix.semantics.classes import library_bases, lineage
from spawnfix.semantics.launch_sites import Site
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.references import imported_modules
from spawnfix.semantics.values import code_behind
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import arguments


def sent_to_server(site: Site) -> list[ast.expr]:
    """Returns these values as they are written. There is none if the launcher is not a manager."""
    if not site.launcher.registered:
        return []
    found: list[ast.expr] = []
    for call in registrations(site.entry, site):
        found += filter(None, (written_argument(call, parameter) for parameter in site.launcher.registered))
    for start in start_sites(site):
        if isinstance(start, ast.Call) and start is not site.call:
            found += arguments(start)
    return found


@fact
def registrations(entry: Entry, site: Site) -> list[ast.Call]:
    """Returns the calls of `register` that add to what this manager serves."""
    if not site.launcher.registered:
        return []
    found = []
    for module in dict.fromkeys([entry.main, *imported_modules(entry)]):
        if module.mentions("register"):
            found += [call for call in module.index.calls["register"] if _registers_with(site, call)]
    return found


def _registers_with(site: Site, call: ast.Call) -> bool:
    if not isinstance(call.func, ast.Attribute):
        return False
    entry, owner = site.entry, call.func.value
    if is_called_on(site, call):
        return True
    if site.subclass is None:
        return qualified_name(entry, owner) == (site.launcher.made_class or qualified_name(entry, site.call.func))
    if any(class_ in lineage(entry, site.subclass) for class_ in code_behind(entry, owner)):
        return True
    return qualified_name(entry, owner) in [qualified_name(entry, base) for base in library_bases(entry, site.subclass)]
