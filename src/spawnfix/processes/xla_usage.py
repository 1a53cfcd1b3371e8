"""How a program uses torch_xla: its imports, its launches, and the code that both parent and workers run."""

from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.scopes import Binding, imported_name


@fact
def xla_imports(program: Program) -> list[Binding]:
    """Returns the names that the program imports from torch_xla, in reading order."""
    return [binding for binding in program.index.imports if imported_name(binding).partition(".")[0] == "torch_xla"]
