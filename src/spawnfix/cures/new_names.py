"""How a definition that a fix adds to a file is named there."""

import keyword
import re

from spawnfix.program import Program
from spawnfix.semantics.testing import is_among_tests
from spawnfix.syntax.module import Module


def fit_for(program: Program, module: Module, name: str) -> str:
    """A test runner must not take the definition for a test, and a package must not gain a public name."""
    if module.path is None:
        return name
    if is_among_tests(module.path):
        name = re.sub(r"^(test_|Test)(?=[A-Za-z])", "", name)
        return f"_{name}" if name.lower().startswith("test") or keyword.iskeyword(name) else name
    is_in_package = "__init__.py" in program.project.files.names(module.path.parent)
    return f"_{name}" if is_in_package and not name.startswith("_") else name
