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
- Notebooks that first set `sys.argv` or test whether they are in a kernel, that give the parser a `-f` option, or
  that catch the exit.
"""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.argparse_in_kernel.readings import Reading, kernel_readings
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Blocker, Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import insert_before, replace
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.parsers import flags_of
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import argument, text, where

_METHODS = ("parse_args", "parse_intermixed_args", "parse_args_into_dataclasses")
_EFFECT = "reads the kernel's own arguments, and exits with `unrecognized arguments: -f`"


def check(program: Program) -> Iterator[Problem]:
    if not program.in_kernel:
        return
    for call, options in _parsing_calls(program):
        if any(_takes_kernel_file(option) for option in options):
            continue
        readings = kernel_readings(program, call)
        if not readings:
            continue
        required = next((option for option in options if _is_required(program, option)), None)
        if module_of(call) is program.main:
            yield _in_cell(program, call, readings, required)
        elif not is_ignored(call, RULE.name):
            yield _in_neighbour(call, readings, required)


def _parsing_calls(program: Program) -> Iterator[tuple[ast.Call, list[ast.Call]]]:
    """Yields each call that runs a parser, with the calls that give that parser its options."""
    for module in program.modules_naming(*_METHODS):
        for word in _METHODS:
            for call in module.index.calls[word]:
                if isinstance(call.func, ast.Attribute) and (parsers := program.parsers_behind(call.func.value)):
                    yield call, program.options_of(parsers, module)


def _takes_kernel_file(option: ast.Call) -> bool:
    return any(flag.startswith("-f") for flag in flags_of(option))


def _is_required(program: Program, option: ast.Call) -> bool:
    flags = flags_of(option)
    if flags and not flags[0].startswith("-"):
        return program.constant(argument(option, "nargs")) not in ("?", "*")
    return program.constant(argument(option, "required")) is True


def _label(option: ast.Call) -> str:
    flags = flags_of(option)
    return flags[-1] if flags else "an argument"


def _in_cell(program: Program, call: ast.Call, readings: list[Reading], required: ast.Call | None) -> Problem:
    fault = f"In a notebook this {_EFFECT}."
    if required:
        cause = f"`{_label(required)}` is required ({where(required)})"
        blocker = Blocker(cause, advice="write the arguments in a list, as in `parse_args([...])`")
        return Problem(call, f"{fault} {blocker.sentence}", launches=_launches(readings))
    fix = Fix("Parse no arguments", partial(_parse_nothing, program, call))
    return Problem(call, f"{fault} The fix parses no arguments, which gives the defaults.", fix, _launches(readings))


def _in_neighbour(call: ast.Call, readings: list[Reading], required: ast.Call | None) -> Problem:
    """The module may serve scripts too, so it is the notebook that changes."""
    at = readings[0].at
    fault = f"This runs a parser ({where(call)}) that {_EFFECT}."
    if required:
        advice = "first write the arguments in `sys.argv[1:] = [...]`"
        blocker = Blocker(f"`{_label(required)}` is required", advice=advice)
        return Problem(at, f"{fault} {blocker.sentence}", launches=_launches(readings))
    fix = Fix("Empty the command line", partial(_empty_command_line, at))
    return Problem(at, f"{fault} The fix empties them first.", fix, _launches(readings))


def _launches(readings: list[Reading]) -> tuple[Launch, ...]:
    return tuple(dict.fromkeys(reading.launch for reading in readings if reading.launch))


def _parse_nothing(program: Program, call: ast.Call) -> list[Edit]:
    given = argument(call, "args", 0)
    if given is None:
        return add_argument(call, "args=[]" if call.keywords else "[]")
    if isinstance(given, ast.Name) and any(program.constant(origin) is None for origin in program.origins(given)):
        # A parameter may still be given a list by other callers.
        return [replace(given, f"{text(given)} or []")]
    return [replace(given, "[]")]


def _empty_command_line(at: ast.stmt) -> list[Edit]:
    argv, imports = refer_to("sys.argv", at)
    return [*imports, *insert_before(at, f"{argv}[1:] = []  # the kernel's own arguments")]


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
