"""Takes back an import that one fix added and a later one made needless, by moving the code that used it."""

from spawnfix.cures.remedy import Fix
from spawnfix.editing.imports import remove_imports
from spawnfix.program import Program


def unused_new_imports(original: Program, fixed: Program) -> Fix | None:
    if not (fixed.cells or fixed).worker_modules():
        return None
    index, before = fixed.main.index, original.main.index.globals
    unused = [
        binding
        for binding in index.imports
        if binding.is_global and binding.name not in index.reads and not before.all(binding.name)
    ]
    unused = [binding for binding in unused if not fixed.imported_bindings(binding)]
    return Fix("Remove unused imports", lambda: remove_imports(unused)) if unused else None
