"""The text of a worker module."""

import ast
import re
import sys
from dataclasses import dataclass, field

from spawnfix.codemods.worker_in_main.layout import WorkerModule
from spawnfix.codemods.worker_in_main.name_resolution import Imported, Unbound, only_imports
from spawnfix.codemods.worker_in_main.units import definitions_in
from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import import_line
from spawnfix.editing.indentation import indented
from spawnfix.editing.statements import lifted
from spawnfix.editing.style import definition_gap, indent_unit
from spawnfix.libraries.exports import OFTEN_REPLACED_BUILTINS, is_lazy_submodule
from spawnfix.program import Program
from spawnfix.syntax.flow import always_bound
from spawnfix.syntax.nodes import function_of, source_of, span, start, top_statement, walk
from spawnfix.syntax.scopes import BUILTINS, Binding, imported_name

_CODING_LINE = re.compile(r"\s*#.*coding[:=]\s*[-\w.]")
_IMPORTED_BY_MOVE = ("os", "sys")
"""A move may import these into the notebook. Code that reads one without an import then finds it, moved or not."""


@dataclass(frozen=True)
class Extras:
    """What a module holds besides the user's code."""

    imports: list[str] = field(default_factory=list)
    opening: str = ""
    """This stands between the imports and the user's code."""
    ending: str = ""


def module_parts(program: Program, module: WorkerModule, extras: Extras, edits: list[Edit]) -> tuple[list[str], str]:
    """Returns the import statements that the module needs, and the code that follows them."""
    imports = [*_user_imports(program, module), *_submodule_imports(program, module), *extras.imports]
    parts = [extras.opening, _moved_code(program, module, edits), extras.ending]
    return list(dict.fromkeys(imports)), definition_gap(program.main).join(filter(None, parts))


def without_coding_line(text: str) -> str:
    """Keeps Python from taking a comment such as `# one-hot encoding: ...` in the first lines for the file's coding."""
    if any(_CODING_LINE.match(line) for line in text.split("\n")[:2]):
        return f"# -*- coding: utf-8 -*-\n{text}"
    return text


def _submodule_imports(program: Program, module: WorkerModule) -> list[str]:
    """Returns the imports of submodules that the code reaches as attributes. In the notebook, a library loaded them."""
    imported = {
        binding.node.name for binding in _imports_wanted(program, module) if isinstance(binding.node, ast.alias)
    }
    loaded = {statement.module for statement in program.index.statements if isinstance(statement, ast.ImportFrom)}
    found = set()
    for unit in module.statements:
        for node in walk(unit):
            name = program.qualified_name(node) if isinstance(node, ast.Attribute) else ""
            package = name.partition(".")[0]
            is_free = module.meanings.get(package) in (None, Imported(package))
            is_submodule = is_lazy_submodule(name) or (name in loaded and package in sys.stdlib_module_names - {"os"})
            if is_submodule and is_free and not any(f"{each}.".startswith(f"{name}.") for each in imported):
                found.add(name)
    return [f"import {name}" for name in sorted(found) if not any(other.startswith(f"{name}.") for other in found)]


def _moved_code(program: Program, module: WorkerModule, edits: list[Edit]) -> str:
    code = ""
    above = None
    for unit in sorted(module.statements, key=start):
        if above is not None:
            code += _gap_between(program, above, unit)
        code += lifted(unit, edits=edits)
        above = unit
    return code


def _gap_between(program: Program, above: ast.stmt, below: ast.stmt) -> str:
    """Returns the line breaks between two moved statements. Constants that stood together stay together."""
    if definitions_in(above) or definitions_in(below):
        return definition_gap(program.main)
    source = source_of(above)
    if source is source_of(below) and "\n\n" not in source.text[span(above)[1] : span(below)[0]]:
        return "\n"
    return "\n\n"


def import_block(imports: list[str]) -> str:
    """Returns import statements as paragraphs: standard modules first, unless a star import makes the order matter."""
    trees = {code: ast.parse(code).body[0] for code in imports}
    keeps_order = any(map(_has_star, trees.values()))
    future, standard, others = [], [], []
    for code, tree in trees.items():
        if _first_package(tree) == "__future__":
            future.append(code)
        elif _first_package(tree) in sys.stdlib_module_names and not keeps_order:
            standard.append(code)
        else:
            others.append(code)
    standard.sort(key=lambda code: (isinstance(trees[code], ast.ImportFrom), code))
    return "\n\n".join("\n".join(group) for group in (future, standard, others) if group)


def _has_star(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(statement))


def _first_package(statement: ast.stmt) -> str | None:
    match statement:
        case ast.Import(names=[ast.alias(name=name), *_]) | ast.ImportFrom(module=str(name), level=0):
            return name.partition(".")[0]
    return None


def _user_imports(program: Program, module: WorkerModule) -> list[str]:
    """Returns the notebook's imports that the moved code needs, in the notebook's order."""
    by_statement: dict[ast.stmt, list[Binding]] = {}
    for binding in sorted(_imports_wanted(program, module), key=lambda binding: binding.position):
        by_statement.setdefault(binding.statement, []).append(binding)
    written = {statement: _repeated(program, statement, bindings) for statement, bindings in by_statement.items()}
    unbound = {name for name, meaning in module.meanings.items() if isinstance(meaning, Unbound)}
    unbound -= program.index.globals.outer_writes.keys()
    if _needs_star_imports(program, module, unbound):
        for star in program.index.star_imports:
            if not function_of(star):
                written[star] = _if_installed(program, star, [ast.unparse(star)])
    lines = []
    for statement in sorted(written, key=start):
        lines += written[statement]
    lines += [f"import {name}" for name in _IMPORTED_BY_MOVE if name in unbound]
    if "display" in unbound:
        lines.append("from IPython.display import display")
    return lines


def _imports_wanted(program: Program, module: WorkerModule) -> set[Binding]:
    wanted = set(module.imports)
    last = max((binding.position for binding in wanted), default=(0, 0, 0))
    packages = {binding.name for binding in wanted if _binds_package(binding)}
    for binding in program.index.imports:
        # `import a.b` also makes `a.b` usable through a plain `import a`.
        if binding.name in packages and binding.is_global and binding.position <= last and _binds_package(binding):
            wanted.add(binding)
        if imported_name(binding) == "__future__.annotations" and not module.existing:
            wanted.add(binding)
    return wanted


def _binds_package(binding: Binding) -> bool:
    return binding.kind == "import" and imported_name(binding) == binding.name


def _needs_star_imports(program: Program, module: WorkerModule, unbound: set[str]) -> bool:
    exported = set()
    for star in program.index.star_imports:
        exported |= {name for name in module.meanings if program.star_exports(star, name)}
    return bool(exported or unbound - (BUILTINS - OFTEN_REPLACED_BUILTINS))


def _repeated(program: Program, statement: ast.stmt, bindings: list[Binding]) -> list[str]:
    """Returns the statements by which a module repeats these bindings of one import."""
    block = top_statement(statement)
    if isinstance(block, ast.Try) and only_imports(block):
        return [lifted(block, comments=False)]
    if not isinstance(statement, ast.ImportFrom):
        lines = [import_line(binding) for binding in bindings]
    elif block is statement and len(bindings) == len(statement.names):
        return [lifted(statement, comments=False)]
    else:
        further = [ast.unparse(binding.node) for binding in bindings[1:]]
        lines = [", ".join([import_line(bindings[0]), *further])]
    if always_bound(bindings[0], None):
        return lines
    return _if_installed(program, statement, lines)


def _if_installed(program: Program, statement: ast.stmt, lines: list[str]) -> list[str]:
    """Puts an import that the notebook makes only sometimes into a `try`, since its package may not be installed."""
    if top_statement(statement) is statement or _first_package(ast.parse(lines[0]).body[0]) in sys.stdlib_module_names:
        return lines
    unit = indent_unit(program.main)
    body = indented("\n".join(lines), unit)
    return [f"try:\n{body}\nexcept ImportError:\n{unit}pass"]
