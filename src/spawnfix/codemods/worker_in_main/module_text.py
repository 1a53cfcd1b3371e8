"""The name and the text of a worker module."""

import ast
import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from spawnfix.codemods.worker_in_main.layout import Module
from spawnfix.codemods.worker_in_main.machinery import Snippet
from spawnfix.codemods.worker_in_main.meanings import Imported, Unbound, only_imports_things
from spawnfix.codemods.worker_in_main.units import definitions_in
from spawnfix.documents.edits import Edit
from spawnfix.editing.imports import import_line
from spawnfix.editing.indentation import indented
from spawnfix.editing.statements import lifted
from spawnfix.editing.style import definition_gap, indent_unit
from spawnfix.old import star_exports
from spawnfix.program import Program
from spawnfix.syntax.flow import always_bound
from spawnfix.syntax.nodes import function_of, source_of, span, start, top_statement
from spawnfix.syntax.scopes import BUILTINS, Binding, imported_name

# Builtins that `from numpy import *` and its like replace.
_OFTEN_REPLACED = frozenset({"pow", "sum", "min", "max", "abs", "round", "all", "any", "divmod", "open", "filter"})


@dataclass
class Extras:
    """What a module holds besides the user's code."""

    snippets: list[Snippet] = field(default_factory=list)
    renamed: dict[str, str] = field(default_factory=dict)
    borrowed: list[str] = field(default_factory=list)
    """Imports from other worker modules."""
    ending: str = ""


def module_names(notebook: Program) -> Iterator[str]:
    """Names after the notebook's that no file, no other notebook's module, no import and no variable has."""
    path = notebook.document.path
    siblings = notebook.project.files.names(path.parent)
    stem = _identifier(path.stem)
    rivals = sorted(n for n in siblings | {path.name} if n.endswith(".ipynb") and _identifier(Path(n).stem) == stem)
    rank = rivals.index(path.name) if path.name in rivals else 0
    stem = f"{stem}_workers" + (f"_v{rank + 1}" if rank else "")
    taken = {name.casefold().removesuffix(".py") for name in siblings}
    for number in range(1, 1 << 20):
        name = stem if number == 1 else f"{stem}_{number}"
        is_written = any(program.path and program.path.stem == name for program in notebook.project.written_programs)
        is_mentioned = name in notebook.text and re.search(rf"\b{name}\b", notebook.text)
        if name not in taken and not is_written and not is_mentioned:
            yield name


def _identifier(stem: str) -> str:
    plain = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode().lower()
    name = "_".join(re.findall(r"[a-z0-9]+", plain))[:60].rstrip("_") or "notebook"
    return f"nb_{name}" if name[0].isdigit() else name


def module_parts(notebook: Program, module: Module, extras: Extras, edits: list[Edit]) -> tuple[list[str], str]:
    """The import statements that the module lacks, and the code that follows them."""
    gap = definition_gap(notebook)
    imports = _imports(notebook, module)
    renamed = dict(extras.renamed)
    wanted = {name for snippet in extras.snippets for name in snippet.imports}
    for needed in sorted(wanted - {name.rpartition(".")[0] for name in wanted}):
        root = needed.partition(".")[0]
        if module.names.get(root, Imported(root, frozenset())) != Imported(root, frozenset()):
            renamed[root] = f"_{root}"
            imports.append(f"import {root} as _{root}")
            imports += [f"import {needed} as _"] if needed != root else []
        else:
            imports.append(f"import {needed}")
    body = ""
    previous: ast.stmt | None = None
    for statement in sorted(module.statements, key=start):
        if previous is not None:
            is_row = not definitions_in(previous) and not definitions_in(statement)
            body += gap if not is_row else "\n" if _are_close(previous, statement) else "\n\n"
        body += lifted(statement, edits=edits)
        previous = statement
    parts = [body, *(snippet.written(notebook, renamed) for snippet in extras.snippets), extras.ending]
    imports = [part for entry in imports for part in (entry.split("\n") if entry.startswith("import") else [entry])]
    return list(dict.fromkeys([*imports, *extras.borrowed])), gap.join(filter(None, parts))


def _are_close(one: ast.stmt, other: ast.stmt) -> bool:
    between = source_of(one).text[span(one)[1] : span(other)[0]]
    return source_of(one) is source_of(other) and "\n\n" not in between


def import_block(lines: list[str]) -> str:
    """Standard modules first, unless a star import makes the order matter."""
    future = [line for line in lines if "__future__" in line]
    rest = [line for line in lines if line not in future]
    standard = [line for line in rest if _is_standard(line) and not any("import *" in other for other in rest)]
    standard.sort(key=lambda line: (line.startswith("from"), line))
    groups = (future, standard, [line for line in rest if line not in standard])
    return "\n\n".join("\n".join(group) for group in groups if group)


def _is_standard(line: str) -> bool:
    return line.startswith(("import", "from")) and re.split(r"[\s.,]", line)[1] in sys.stdlib_module_names


def _imports(notebook: Program, module: Module) -> list[str]:
    index = notebook.index
    wanted = set(module.imports)
    # `import a.b` also makes `a.b` usable through a plain `import a`.
    last = max((binding.position for binding in wanted), default=(0, 0, 0))
    packages = {b.name for b in wanted if b.kind == "import" and imported_name(b) == b.name}
    plain = [b for b in index.imports if b.is_global and isinstance(b.statement, ast.Import) and b.position <= last]
    wanted |= {b for b in plain if b.name in packages and imported_name(b) == b.name}
    wanted |= {b for b in index.imports if imported_name(b) == "__future__.annotations" and not module.existing}
    by_statement: dict[ast.stmt, list[Binding]] = {}
    for binding in sorted(wanted, key=lambda binding: binding.position):
        by_statement.setdefault(binding.statement, []).append(binding)
    found = {statement: _import_text(statement, bindings) for statement, bindings in by_statement.items()}
    unbound = {name for name, meaning in module.names.items() if isinstance(meaning, Unbound)}
    unbound -= index.globals.outer_writes.keys()
    hides = any(star_exports(star, name) for star in index.star_imports for name in module.names)
    if hides or unbound - (BUILTINS - _OFTEN_REPLACED):
        found |= {
            star: _guarded(star, ast.unparse(star), notebook) for star in index.star_imports if not function_of(star)
        }
    lines = [found[statement] for statement in sorted(found, key=start)]
    if "display" in unbound:
        lines.append("from IPython.display import display")
    return lines


def _import_text(statement: ast.stmt, bindings: list[Binding]) -> str:
    block = top_statement(statement)
    if isinstance(block, ast.Try) and only_imports_things(block):
        return lifted(block, comments=False)
    notebook = bindings[0].program
    if isinstance(statement, ast.ImportFrom):
        if len(bindings) == len(statement.names) and block is statement:
            return lifted(statement, comments=False)
        line = import_line(bindings[0]) + "".join(f", {ast.unparse(b.node)}" for b in bindings[1:])
    else:
        line = "\n".join(map(import_line, bindings))
    return line if always_bound(bindings[0], None) else _guarded(statement, line, notebook)


def _guarded(statement: ast.stmt, line: str, notebook: Program) -> str:
    """An import that the notebook makes only sometimes may not be installed."""
    if top_statement(statement) is statement or _is_standard(line):
        return line
    unit = indent_unit(notebook)
    return f"try:\n{indented(line, unit)}\nexcept ImportError:\n{unit}pass"
