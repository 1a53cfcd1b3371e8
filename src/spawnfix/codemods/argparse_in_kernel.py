"""`parse_args()` in a notebook reads the kernel's command line, and exits.

## What fails

A kernel is started as `ipykernel_launcher.py -f kernel.json`, and those words are still in `sys.argv`. A parser that
was pasted from a script stops at them, with `error: unrecognized arguments: -f` and `SystemExit: 2`.

## The fix

```python
args = parser.parse_args()
```

```python
args = parser.parse_args([])
```

Every option then has its default, and others can be written in the list. `parse_known_args()` would also run, but it
hides typos. The same goes for optparse and for `HfArgumentParser`.

A parser in a module beside the notebook stays as it is: the notebook gets `sys.argv[1:] = []` before it runs. Modules
are only searched if the notebook starts processes, or names `parse_args`, `parse_opt` or `get_args`.

There is no fix if the parser has a required argument, since only the author knows its value.

## Left alone

- Scripts, also in `%%writefile` cells, and functions that the notebook never calls.
- Notebooks that set `sys.argv`, give the parser a `-f` option, catch the exit, or first test whether they are in a
  kernel.
"""

import ast
import re
from collections.abc import Iterator, Sequence

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import insert_before, replace
from spawnfix.old import (
    constant,
    imported_modules,
    may_precede,
    moments,
    origins,
    parent_statements,
    program_of,
    qualified_name,
)
from spawnfix.processes.streams import is_unconditional
from spawnfix.program import Program
from spawnfix.semantics.parsers import flags_of, options_of, parsers_behind
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import ancestors, argument, function_of, has_unpacking, parent, statement_of, text, where
from spawnfix.syntax.scopes import imported_name

_METHODS = ("parse_args", "parse_intermixed_args", "parse_args_into_dataclasses")
_ASKS_WHERE = re.compile(r"(?i)ipy|kernel|notebook|jupyter|colab|kaggle|interactive|__file__|argv|\bps1")
_FAULT = "In a notebook this reads the kernel's own arguments, and exits with `unrecognized arguments: -f`."


def check(program: Program) -> Iterator[Problem]:
    if not program.in_kernel:
        return
    modules = [module for module in (program, *imported_modules(program)) if module.mentions(*_METHODS)]
    for call in (call for module in modules for word in _METHODS for call in module.index.calls.get(word, ())):
        parsers = parsers_behind(program, call.func.value) if isinstance(call.func, ast.Attribute) else None
        at = _meets_the_kernel(program, call) if parsers else None
        if not parsers or at is None or is_ignored(call, RULE.name):
            continue
        options = options_of(program_of(call), parsers)
        if any(flag.startswith("-f") for option in options for flag in flags_of(option)):
            continue
        required = next(filter(_is_required, options), None)
        if program_of(call) is not program:
            yield _in_neighbour(call, at, required)
        elif required:
            flag = (flags_of(required) or ["an argument"])[-1]
            advice = f"`{flag}` is required ({where(required)}), so write the arguments in a list: `parse_args([...])`."
            yield Problem(call, f"{_FAULT} {advice}")
        else:
            yield Problem(
                call, f"{_FAULT} The fix parses no arguments, which gives the defaults.", _parse_nothing(call)
            )


def _in_neighbour(call: ast.Call, at: ast.stmt, required: ast.Call | None) -> Problem:
    """The module may serve scripts too, so it is the notebook that changes."""
    fault = (
        f"This runs a parser ({where(call, at)}) that reads the kernel's own arguments, and exits with "
        "`unrecognized arguments: -f`."
    )
    if required:
        flag = (flags_of(required) or ["an argument"])[-1]
        return Problem(at, f"{fault} `{flag}` is required, so first write the arguments in `sys.argv[1:] = [...]`.")

    def steps() -> list[Edit]:
        argv, imports = refer_to("sys.argv", at)
        return [*imports, *insert_before(at, f"{argv}[1:] = []  # the kernel's own arguments")]

    return Problem(at, f"{fault} The fix empties them first.", Fix("Empty the command line", steps))


def _moments_in(program: Program, call: ast.Call) -> Sequence[ast.stmt | None]:
    module = program_of(call)
    if module is program:
        return moments(call)
    if not is_unconditional(statement_of(call)) or under_main_guard(call) or _mentions_of_argv(module):
        return []
    if function_of(call):
        return parent_statements(program, call)
    names = ((b, imported_name(b)) for b in program.index.imports if function_of(b.statement) is None)
    return [b.statement for b, n in names if module in map(program.neighbour, filter(None, (n, n.rpartition(".")[0])))]


def _meets_the_kernel(program: Program, call: ast.Call) -> ast.stmt | None:
    """The first statement of the notebook in which the call reads the kernel's arguments."""
    given = argument(call, "args", 0)
    if has_unpacking(call) or argument(call, "return_remaining_strings") or any(map(_is_prepared, ancestors(call))):
        return None
    changes = [use for use in _mentions_of_argv(program) if _changes_it(use)]
    found = (
        at
        for at in _moments_in(program, call)
        if at is not None
        and not any(map(_is_prepared, ancestors(at)))
        and not any(may_precede(change, at) for change in changes)
        and (given is None or all(map(_is_command_line, origins(given, at) or [given])))
    )
    return next(found, None)


def _is_command_line(value: ast.AST) -> bool:
    if isinstance(value, ast.Subscript):
        return qualified_name(value.value) == "sys.argv" and ast.unparse(value.slice) == "1:"
    return constant(value) is None


def _mentions_of_argv(program: Program) -> list[ast.expr]:
    patches = [
        call for word in ("patch", "object") for call in program.index.calls.get(word, ()) if "argv" in text(call)
    ]
    return [*program.index.attributes.get("argv", ()), *patches]


def _changes_it(use: ast.expr) -> bool:
    holder = parent(use)
    is_stored = any(isinstance(getattr(node, "ctx", None), ast.Store | ast.Del) for node in (use, holder))
    return is_stored or isinstance(use, ast.Call) or getattr(holder, "attr", None) in ("clear", "pop", "remove")


def _is_prepared(outer: ast.AST) -> bool:
    """Whether the code around the call already allows for a kernel."""
    if isinstance(outer, ast.Try):
        caught = [text(handler.type) if handler.type else "BaseException" for handler in outer.handlers]
        return any("SystemExit" in name or "BaseException" in name for name in caught) or "get_ipython" in text(outer)
    return isinstance(outer, ast.If | ast.IfExp) and _ASKS_WHERE.search(text(outer.test)) is not None


def _is_required(option: ast.Call) -> bool:
    flags = flags_of(option)
    if flags and not flags[0].startswith("-"):
        return constant(argument(option, "nargs")) not in ("?", "*")
    return constant(argument(option, "required")) is True


def _parse_nothing(call: ast.Call) -> Fix:
    def steps() -> list[Edit]:
        given = argument(call, "args", 0)
        if given is None:
            return add_argument(call, "args=[]" if call.keywords else "[]")
        # A parameter may still be given a list by other callers.
        is_parameter = isinstance(given, ast.Name) and any(constant(origin) is None for origin in origins(given))
        return [replace(given, f"{text(given)} or []" if is_parameter else "[]")]

    return Fix("Parse no arguments", steps)


RULE = Rule(
    "argparse-in-kernel",
    __doc__,
    check,
    symptoms=(
        "unrecognized arguments: -f",
        "unrecognized arguments: --f=",
        "kernel_launcher.py: error:",
        "SystemExit: 2",
    ),
)
