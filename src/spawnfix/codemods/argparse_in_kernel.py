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

There is no fix if the parser has a required argument, since only the author knows its value.

## Left alone

- Scripts, also in `%%writefile` cells, and functions that the notebook never calls.
- Notebooks that set `sys.argv`, give the parser a `-f` option, catch the exit, or first test whether they are in a
  kernel.
"""

import ast
import re
from collections.abc import Iterator

from spawnfix.analysis.flow import may_precede
from spawnfix.analysis.moments import moments
from spawnfix.analysis.names import qualified
from spawnfix.analysis.parsers import flags_of, options_of, parsers_behind
from spawnfix.analysis.program import Program
from spawnfix.analysis.tree import ancestors, argument, has_unpacking, parent, text, where
from spawnfix.analysis.values import constant, origins
from spawnfix.codemods.rule import Fix, Problem, Rule
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.statements import replace

_METHODS = ("parse_args", "parse_intermixed_args", "parse_args_into_dataclasses")
_ASKS_WHERE = re.compile(r"(?i)ipy|kernel|notebook|jupyter|colab|kaggle|interactive|__file__|argv|\bps1")
_FAULT = "In a notebook this reads the kernel's own arguments, and exits with `unrecognized arguments: -f`."


def check(program: Program) -> Iterator[Problem]:
    if not program.in_kernel or not program.mentions(*_METHODS):
        return
    for call in (call for word in _METHODS for call in program.index.calls.get(word, ())):
        parsers = parsers_behind(call.func.value) if isinstance(call.func, ast.Attribute) else None
        if not parsers or not _meets_the_kernel(program, call):
            continue
        options = options_of(program, parsers)
        if any(flag.startswith("-f") for option in options for flag in flags_of(option)):
            continue
        if required := next(filter(_is_required, options), None):
            flag = (flags_of(required) or ["an argument"])[-1]
            advice = f"`{flag}` is required ({where(required)}), so write the arguments in a list: `parse_args([...])`."
            yield Problem(call, f"{_FAULT} {advice}")
        else:
            yield Problem(
                call, f"{_FAULT} The fix parses no arguments, which gives the defaults.", _parse_nothing(call)
            )


def _meets_the_kernel(program: Program, call: ast.Call) -> bool:
    given = argument(call, "args", 0)
    if has_unpacking(call) or argument(call, "return_remaining_strings") or any(map(_is_prepared, ancestors(call))):
        return False
    changes = [use for use in _mentions_of_argv(program) if _changes_it(use)]
    return any(
        at is not None
        and not any(map(_is_prepared, ancestors(at)))
        and not any(may_precede(change, at) for change in changes)
        and (given is None or all(map(_is_command_line, origins(given, at) or [given])))
        for at in moments(call)
    )


def _is_command_line(value: ast.AST) -> bool:
    if isinstance(value, ast.Subscript):
        return qualified(value.value) == "sys.argv" and ast.unparse(value.slice) == "1:"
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
