"""Which of a module's top-level names lead to a launch, found by its text alone."""

import re
from collections.abc import Iterator

from spawnfix.project.surroundings import imported_names

_PROSE = re.compile(r'''""".*?"""|\'\'\'.*?\'\'\'|#[^\n]*|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')''', re.DOTALL)
_BLOCK_START = re.compile(r"\n(?=@|(?:async|def|class|import|from|if|try|with|for|while)\b|\w[\w, ]*(?::.*)?=)")
_DEFINED = re.compile(r"(?:async +)?(?:def|class) +(\w+)")
_BOUND = re.compile(r"\b(?:def|class|as) +(\w+)|^[ \t]*(\w[\w, ]*)(?::[^=\n]*)?=", re.MULTILINE)
_ALIAS = re.compile(r"(\w+) +as +(\w+)")
WORD = re.compile(r"\w+")

Leads = dict[str, frozenset[str]]
"""These names lead to a launch. Each comes with the other such names that its definition uses."""


def leads_in(text: str, imported: set[str], launchers: set[str]) -> Leads:
    """Returns the names whose definitions use a launcher, or one of these imported names, at any remove."""
    found: Leads = {}
    uses: dict[str, set[str]] = {}
    for block in _blocks(text):
        words = set(WORD.findall(block))
        found |= dict.fromkeys(imported.intersection(words).difference(found), frozenset())
        for name in _names_bound(block, words):
            if block.startswith(("import", "from")):
                words = {name, *(original for original, alias in _ALIAS.findall(block) if alias == name)}
            uses.setdefault(name, set()).update(words)
            if not launchers.isdisjoint(words):
                found[name] = frozenset()
    while new := [name for name in uses if name not in found and not uses[name].isdisjoint(found)]:
        found |= dict.fromkeys(new, frozenset())
    return {name: frozenset(uses.get(name, set()).intersection(found)) for name in found}


def _blocks(text: str) -> Iterator[str]:
    """Yields the top-level statements without docstrings and comments. A definition's decorators come last in it."""
    decorators = ""
    for block in _BLOCK_START.split(_PROSE.sub(r"\1", text)):
        if block.startswith("@"):
            decorators += f"\n{block}"
        elif not block.startswith("if __name__"):
            yield block + decorators
            decorators = ""


def _names_bound(block: str, words: set[str]) -> set[str]:
    if defined := _DEFINED.match(block):
        return {defined[1]}
    found = {name for pair in _BOUND.findall(block) for name in WORD.findall(" ".join(pair))}
    for name in imported_names(block):
        found.add(name.rpartition(".")[2])
    return found & words
