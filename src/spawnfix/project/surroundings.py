"""A superset of the modules that an entry can lead to, found without parsing any. It only spares work."""

import re
from collections.abc import Callable

from spawnfix.syntax.module import Module

MOST_MODULES = 40
_IMPORT = re.compile(r"import\b[ \t\f]*(\([^)]*\)|.*)")
_FROM = re.compile(r"from[ \t\f]+([.\w]+)[ \t\f]*$")
"""This is searched for only in the lines that import something, because `re` is quick only after a fixed start."""


def surrounding_modules(main: Module, find: Callable[[Module, str], Module | None]) -> list[Module]:
    """Returns the module and all that may be imported from it, the nearest first. It stops past `MOST_MODULES`."""
    found = [main]
    for module in found:
        for name in imported_names(module.text):
            imported = find(module, name)
            if imported and imported not in found:
                found.append(imported)
            if len(found) > MOST_MODULES and module is not main:
                return found
    return found


def imported_names(text: str) -> list[str]:
    """Returns the dotted names that the imports in a text may stand for, and those of their outermost packages."""
    found = []
    text = text.replace("\\\n", " ")
    for match in _IMPORT.finditer(text):
        source = _FROM.search(text, text.rfind("\n", 0, match.start()) + 1, match.start())
        package, listed = source[1] if source else "", match[1]
        if package:
            found.append(package)
        prefix = f"{package}." if package.strip(".") else package
        names = re.findall(r"\w[\w.]*", listed)
        found += [prefix + name for name in names]
        if not package:
            found += [name.partition(".")[0] for name in names]
    return list(dict.fromkeys(found))
