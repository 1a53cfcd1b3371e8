"""Whether a script in percent format is also run cell by cell, where its children cannot import it."""

import ast
import re

from spawnfix.processes.launches import launches
from spawnfix.project.entry import Entry, Form
from spawnfix.semantics.testing import holds_tests
from spawnfix.syntax.module import Module
from spawnfix.syntax.percent import markers

_UNDERLINED_TITLE = re.compile(r"(?m)^\w.*\n([=~^*#+-])\1{2,}[ \t]*$")


def launches_from_cells(script: Entry) -> bool:
    """Tells whether the script has cells that a kernel may run, and these start children afresh."""
    if script.form not in (Form.SCRIPT, Form.EXPORTED_CELLS) or not markers(script.main):
        return False
    if _is_imported_by_others(script) or _is_gallery_example(script.main):
        return False
    return any(launch.imports_main and not launch.serves_unseen_caller for launch in launches(script))


def _is_imported_by_others(script: Entry) -> bool:
    """A test or a package's module has markers only to set its sections apart."""
    path = script.main.document.path
    if holds_tests(path):
        return True
    if any(isinstance(each, ast.ImportFrom) and each.level for each in script.main.index.statements):
        return True
    return "__init__.py" in script.project.files.names(path.parent)


def _is_gallery_example(module: Module) -> bool:
    """Such a script opens with the title of its page, above any marker. sphinx-gallery runs it whole."""
    tree = module.sources[0].parsed.tree
    docstring = ast.get_docstring(tree) if tree else None
    if not tree or not docstring or not _UNDERLINED_TITLE.search(docstring):
        return False
    return module.text.count("\n", 0, markers(module)[0].start) >= tree.body[0].lineno
