"""How a program uses torch_xla: what it imports, and where it launches."""

import ast

from spawnfix.processes.launches import Launch, launches
from spawnfix.project.entry import Entry
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.scopes import Binding, imported_name


@fact
def xla_imports(module: Module) -> list[Binding]:
    """Returns the names that a module imports from torch_xla, in reading order."""
    return [binding for binding in module.index.imports if imported_name(binding).partition(".")[0] == "torch_xla"]


def loaded_name(binding: Binding) -> str:
    """Returns the whole dotted name that an import loads: `a.b` for both `import a.b` and `from a import b`."""
    alias = binding.node
    assert isinstance(alias, ast.alias)
    return alias.name if isinstance(binding.statement, ast.Import) else imported_name(binding)


def xla_launches(entry: Entry) -> list[Launch]:
    """Returns the launches of torch_xla's own launchers."""
    return [launch for launch in launches(entry) if launch.runtime == "XLA"]
