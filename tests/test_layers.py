"""Imports point one way, as docs/architecture.md draws them, and no rule leans on another."""

import ast
from collections.abc import Iterator
from graphlib import TopologicalSorter

from spawnfix.codemods.registry import RULES
from tests.harness.command import ROOT

SOURCE = ROOT / "src" / "spawnfix"
# A part may import those in the rows above its own.
LAYERS = [
    ["__version__", "settings"],
    ["documents", "libraries", "support"],
    ["findings", "triggers", "syntax"],
    ["project", "config", "editing"],
    ["semantics"],
    ["processes"],
    ["program"],
    ["cures"],
    ["codemods"],
    ["engine"],
    ["disk", "flags", "output"],
    ["batch", "explain"],
    ["live"],
    ["api", "lab", "lsp", "magic"],
    ["cli", "__init__"],
    ["__main__"],
]
HEIGHTS = {part: height for height, parts in enumerate(LAYERS) for part in parts}


def imports() -> Iterator[tuple[list[str], list[str]]]:
    """Each import within the package, also inside functions: the two dotted names, split and without `spawnfix`."""
    for path in sorted(SOURCE.rglob("*.py")):
        importer = list(path.relative_to(SOURCE).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{path}: a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = (f"{prefix}{alias.name}".split(".") for alias in node.names)
                yield from ((importer, name[1:]) for name in names if name[0] == "spawnfix" and name[1:])


def test_every_part_has_a_layer() -> None:
    assert {path.relative_to(SOURCE).with_suffix("").parts[0] for path in SOURCE.rglob("*.py")} <= HEIGHTS.keys()


def test_imports_point_one_way() -> None:
    crossings = [(one, other) for one, other in imports() if one[0] != other[0]]
    assert crossings
    assert [(one, other) for one, other in crossings if HEIGHTS[other[0]] >= HEIGHTS[one[0]]] == []


def test_no_other_codemod_imports_a_rule() -> None:
    rules = {name.replace("-", "_") for name in RULES}
    within = [(one, other) for one, other in imports() if one[0] == other[0] == "codemods"]
    assert within
    assert [(one, other) for one, other in within if other[1] in rules and other[1] != one[1]] == []


def test_no_modules_import_each_other_in_a_circle() -> None:
    modules = {path.relative_to(SOURCE).with_suffix("").parts for path in SOURCE.rglob("*.py")}
    graph = TopologicalSorter()
    for importer, name in imports():
        while name and not {tuple(name), (*name, "__init__")} & modules:
            name = name[:-1]
        if name:
            graph.add(tuple(importer), tuple(name) if tuple(name) in modules else (*name, "__init__"))
    assert ("semantics", "values") in graph.static_order()
