"""What runs before a module without being called by it: its packages' `__init__.py`, and pytest's `conftest.py`."""

import ast
from collections.abc import Iterator

from spawnfix.project.entry import Entry
from spawnfix.project.search_path import normal, package_root, project_root
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.testing import is_among_tests, is_fixture_for
from spawnfix.syntax.facts import fact
from spawnfix.syntax.functions import outer_functions
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Function, called_name, function_of, walk

_PYTEST_HOOKS = ("pytest_configure", "pytest_sessionstart")


@fact
def modules_run_first(entry: Entry) -> list[Module]:
    """Returns the packages around the entry's module and those that it launches through, and a test's conftests."""
    project, paths = entry.project, []
    for module in (entry.main, *entry.on_the_way):
        if module.path:
            path = normal(module.path)
            root = package_root(path.parent, project.files.names)
            paths += [folder / "__init__.py" for folder in path.parents if root in folder.parents]
    if entry.main.path and is_among_tests(entry.main.path):
        path = normal(entry.main.path)
        top = project_root(path.parent, project.files.names) or path.parent
        paths += [folder / "conftest.py" for folder in path.parents if folder == top or top in folder.parents]
    modules = [project.module_at(path) for path in dict.fromkeys(paths)]
    return [module for module in modules if module and module is not entry.main]


def runs_first(call: ast.Call) -> bool:
    """Tells whether a call in one of those modules is made by its import, or by pytest before any test."""
    function = function_of(call)
    if isinstance(function, Function):
        return function.name in _PYTEST_HOOKS or is_fixture_for(function, set())
    return function is None and not under_main_guard(call)


def changes_by_fixtures(entry: Entry, wanted: set[str]) -> Iterator[ast.AST]:
    """Yields where a conftest's automatic or wanted fixtures may change the user's other modules."""
    for module in modules_run_first(entry):
        fixtures = [each for each in outer_functions(module) if is_fixture_for(each, wanted)]
        for node in (node for fixture in fixtures for node in walk(fixture)):
            if not isinstance(node, ast.Expr) or not isinstance(node.value, ast.Call):
                continue
            callees = [binding.node for binding in resolve_across_imports(entry, node.value.func)]
            is_setter = any(isinstance(each, Function) and module_of(each) is not module for each in callees)
            if is_setter or called_name(node.value) in ("setattr", "setenv", "setitem"):
                yield node
