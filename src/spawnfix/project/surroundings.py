"""A superset of the modules that an entry can lead to, found without parsing any. It only spares work."""

import re

from spawnfix.project.project import Project
from spawnfix.syntax.module import Module

MOST_MODULES = 40
_IMPORT = re.compile(r"import\b[ \t\f]*(\([^)]*\)|.*)")
_FROM = re.compile(r"from[ \t\f]+([.\w]+)[ \t\f]*$")
"""This is searched for only in the lines that import something, because `re` is quick only after a fixed start."""


def surrounding_modules(project: Project, main: Module) -> list[Module]:
    """Returns the module and all that may be imported from it, the nearest first. It stops past `MOST_MODULES`."""
    found = [main]
    for module in found:
        for name in _imported_names(module):
            imported = project.imported(module, name)
            if imported and imported not in found:
                found.append(imported)
        if len(found) > MOST_MODULES:
            break
    return found


def _imported_names(module: Module) -> list[str]:
    found = []
    text = module.text.replace("\\\n", " ")
    for match in _IMPORT.finditer(text):
        source = _FROM.search(text, text.rfind("\n", 0, match.start()) + 1, match.start())
        package, listed = source[1] if source else "", match[1]
        if package:
            found.append(package)
        prefix = f"{package}." if package.strip(".") else package
        found += [prefix + name for name in re.findall(r"\w[\w.]*", listed)]
    return list(dict.fromkeys(found))
