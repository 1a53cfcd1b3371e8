"""Where a variable or a definition is used, in its own module and in those that import it."""

import ast

from spawnfix.project.entry import Entry
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.names import aliases
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import Code
from spawnfix.syntax.scopes import Binding


@fact
def references(entry: Entry, binding: Binding) -> list[ast.expr]:
    """Returns the names that can mean this binding, and for a global also each `module.name` that can."""
    home = module_of(binding.node)
    holder = binding.scope.node if isinstance(binding.scope.node, Code) else None
    found: list[ast.expr] = [*_reads_by_binding(home, holder, binding.name).get(binding, ())]
    if not binding.is_global or binding.kind == "import":
        return found
    for module in modules_using(entry, home, binding.name):
        if module is not home:
            found += _imported_uses_by_binding(entry, module, binding.name).get(binding, ())
    return found


@fact
def _imported_uses_by_binding(entry: Entry, module: Module, word: str) -> dict[Binding, list[ast.expr]]:
    uses: list[ast.expr] = [*module.index.attributes[word]]
    for name in sorted({word} | aliases(module, [word])):
        uses += module.index.reads[name]
    entry.spend(len(uses))
    found: dict[Binding, list[ast.expr]] = {}
    for use in uses:
        for binding in dict.fromkeys(resolve_across_imports(entry, use)):
            found.setdefault(binding, []).append(use)
    return found


@fact
def _reads_by_binding(module: Module, holder: Code | None, name: str) -> dict[Binding, list[ast.Name]]:
    reads = module.index.reads[name] if holder is None else module.index.reads_in[holder]
    found: dict[Binding, list[ast.Name]] = {}
    for read in reads:
        if read.id == name:
            for binding in resolve(read):
                found.setdefault(binding, []).append(read)
    return found


@fact
def modules_using(entry: Entry, home: Module, word: str) -> list[Module]:
    """Returns the modules in which something that `home` defines under this word is looked for."""
    candidates = [home, entry.main, *entry.on_the_way]
    if home is not entry.main:
        candidates += [*entry.project.own_modules, *imported_modules(entry)]
    elif entry.notebook:
        candidates.append(entry.notebook.main)
    found = [module for module in dict.fromkeys(candidates) if module.mentions(word)]
    for module in found:
        entry.visit(module)
    return found


@fact
def imported_modules(entry: Entry) -> list[Module]:
    """Returns the user's own modules that the entry's module imports directly. None of them is parsed for this."""
    return entry.project.imports_of(entry.main)


def modules_naming(entry: Entry, *words: str) -> list[Module]:
    """Returns those of the entry's module and its direct imports in which it is worth looking for these words."""
    found = [module for module in (entry.main, *imported_modules(entry)) if module.mentions(*words)]
    for module in found:
        entry.visit(module)
    return found
