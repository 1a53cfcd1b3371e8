"""The code that a launch's children really run, and whether the parent runs it too.

`Launch.nodes` takes every class whole, as a move must. A dataset's `__init__`, though, runs only in the parent.
"""

import ast
from collections import defaultdict

from spawnfix.analysis.in_parent import run_in_parent
from spawnfix.analysis.moments import may_call, moments
from spawnfix.analysis.program import Program, fact
from spawnfix.processes.launches import Launch
from spawnfix.processes.markers import worker_modules
from spawnfix.semantics.names import imported_name
from spawnfix.syntax.nodes import Function, function_of, parent, program_of, start, walk

_CONSTRUCTORS = ("__init__", "__post_init__", "__new__")


@fact
def imported_modules(program: Program) -> list[Program]:
    """The user's own modules that a program imports directly."""
    names = {imported_name(binding) for binding in program.index.imports}
    names |= {name.rpartition(".")[0] for name in names}
    names |= {"." * star.level + (star.module or "") for star in program.index.star_imports}
    return list(dict.fromkeys(module for name in sorted(names) if name and (module := program.neighbour(name))))


def may_reach(program: Program, *words: str) -> bool:
    """A quick test: False if no code that the program can run holds one of these words."""
    return program.mentions(*words) or bool(imported_modules(program))


def has_unseen_callers(node: ast.AST) -> bool:
    """Whether the node is in a neighbouring file, which other programs may import too."""
    module = program_of(node)
    main = module.project.main
    return module.document is not main.document and module not in worker_modules(main).values()


def child_nodes(launch: Launch) -> dict[ast.AST, None]:
    """Every node of the functions that the children can call."""
    return _child_nodes(program_of(launch.call), launch)


@fact
def _child_nodes(program: Program, launch: Launch) -> dict[ast.AST, None]:
    reached = list(launch.nodes())
    functions = [n for n in reached if isinstance(n, Function | ast.Lambda)]
    inner = {n for function in functions for n in walk(function) if n is not function}
    sent = {*launch.workers, *(item for run in launch.runs for item in run.sent.possible)}
    mentioned = {_word(node) for node in reached}
    waiting: defaultdict[str | None, list[ast.AST]] = defaultdict(list)
    pending: list[ast.AST] = []
    for function in (f for f in functions if f not in inner):
        if isinstance(function, ast.Lambda) or function in sent:
            pending.append(function)
        elif function.name in _CONSTRUCTORS and isinstance(owner := parent(function), ast.ClassDef):
            waiting[owner.name].append(function)
        elif _is_called_unseen(function, function.name in mentioned):
            pending.append(function)
        else:
            waiting[function.name].append(function)
    for class_ in (n for n in reached if isinstance(n, ast.ClassDef)):
        waiting[class_.name] += class_.bases
    found: dict[ast.AST, None] = {}
    while pending:
        for node in walk(pending.pop()):
            found[node] = None
            pending += waiting.pop(_word(node), ())
    return dict.fromkeys(node for node in reached if node in found)


def _word(node: ast.AST) -> str | None:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else None


def _is_called_unseen(function: Function, is_mentioned: bool) -> bool:
    """Whether it is called under another name, or by Python or a framework."""
    owner = parent(function)
    if not isinstance(owner, ast.ClassDef):
        return not is_mentioned
    is_hook = bool(owner.bases) and function.name not in program_of(function).index.attributes
    return is_hook or function.name == "forward" or function.name.endswith("__")


@fact
def parent_statements(program: Program, node: ast.AST) -> list[ast.stmt]:
    """The program's statements that can run a node, of its own or of a neighbour, in their own process."""
    if program_of(node) is program:
        candidates = [at for at in moments(node) if at is not None]
        if function_of(node) is None:
            return candidates
    else:
        candidates = program.index.statements
    return sorted((s for s in candidates if may_call(run_in_parent(program, s), s, node)), key=start)


def forks_kernel(launch: Launch) -> bool:
    """Whether the children are copies of a notebook's kernel, with its streams and its widgets."""
    program = program_of(launch.call)
    main = program.project.main
    is_called = program.in_kernel or (main.in_kernel and bool(parent_statements(main, launch.call)))
    return launch.method == "fork" and is_called
