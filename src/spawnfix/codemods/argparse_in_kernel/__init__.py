"""`parse_args()` in a notebook reads the kernel's command line, and exits.

## What fails

A kernel is started as `ipykernel_launcher.py -f kernel.json`, and those words are still in `sys.argv`. A parser that
was pasted from a script stops at them, with `error: unrecognized arguments: -f` and `SystemExit: 2`.

A parser may also mistake them for its own arguments, and then exits or silently gets a wrong value, even with
`parse_known_args()`:

| The parser has | It takes |
|---|---|
| `-f` as a switch, a number or a value that the code reads; or an option such as `-file` | `-f kernel.json` |
| A positional argument or a subcommand | `kernel.json` |
| An option that starts with `--f`, such as `--folds` | `--f=kernel.json`, which VS Code passes, as an abbreviation |

## The fix

```python
args = parser.parse_args()
```

```python
args = parser.parse_args([])
```

Every option then has its default, and others can be written in the list. The same goes for optparse and for
`HfArgumentParser`.

If the parser is in a module beside the notebook, the module stays as it is, and the notebook sets `sys.argv[1:] = []`
first. Modules are only searched if the notebook starts processes, or names `parse_args`, `parse_known_args`,
`parse_opt` or `get_args`.

There is no fix if an argument, a group or a subcommand is required, since only the author knows its value. For
`HfArgumentParser`, that is a field without a default in one of your own dataclasses.

## Left alone

- Scripts, also in `%%writefile` cells, and functions that the notebook never calls.
- Notebooks that first set `sys.argv` or test whether they are in a kernel, or that catch the exit.
- A parser with a dummy `-f` option, which takes any text and is never read.
- `parse_known_args()` with nothing required and none of the above. On Colab and Kaggle, `--folds` does no harm either.
"""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.argparse_in_kernel.effects import LENIENT_METHODS, STRICT_METHODS, outcome_of
from spawnfix.codemods.argparse_in_kernel.options import Option, options_at
from spawnfix.codemods.argparse_in_kernel.readings import Reading, kernel_readings
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Blocker, Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import insert_before, replace
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import argument, text, where

_METHODS = (*STRICT_METHODS, *LENIENT_METHODS)


def check(program: Program) -> Iterator[Problem]:
    if not program.in_kernel:
        return
    for call, parsers in _parsing_calls(program):
        options = options_at(program, call, parsers)
        effect = outcome_of(program, call, parsers, options)
        if effect is None or not (readings := kernel_readings(program, call)):
            continue
        required = next((option for option in options if option.is_required), None)
        if module_of(call) is program.main:
            yield _in_cell(program, call, effect, readings, required)
        elif not is_ignored(call, RULE.name):
            yield _in_neighbour(call, effect, readings, required)


def _parsing_calls(program: Program) -> Iterator[tuple[ast.Call, set[ast.Call]]]:
    """Yields each call that runs a parser, with the calls that may have made that parser."""
    for module in program.modules_naming(*_METHODS):
        for word in _METHODS:
            for call in module.index.calls[word]:
                if isinstance(call.func, ast.Attribute) and (parsers := program.parsers_behind(call.func.value)):
                    yield call, parsers


def _in_cell(
    program: Program, call: ast.Call, effect: str, readings: list[Reading], required: Option | None
) -> Problem:
    fault = f"In a notebook this {effect}."
    if required:
        cause = f"{_requirement(required)} ({where(required.node)})"
        blocker = Blocker(cause, advice="write the arguments in a list, as in `parse_args([...])`")
        return Problem(call, f"{fault} {blocker.sentence}", launches=_launches(readings))
    fix = Fix("Parse no arguments", partial(_parse_nothing, program, call))
    return Problem(call, f"{fault} The fix parses no arguments, which gives the defaults.", fix, _launches(readings))


def _in_neighbour(call: ast.Call, effect: str, readings: list[Reading], required: Option | None) -> Problem:
    """The module may serve scripts too, so it is the notebook that changes."""
    at = readings[0].at
    fault = f"This runs a parser ({where(call)}) that {effect}."
    if required:
        advice = "first write the arguments in `sys.argv[1:] = [...]`"
        blocker = Blocker(_requirement(required), advice=advice)
        return Problem(at, f"{fault} {blocker.sentence}", launches=_launches(readings))
    fix = Fix("Empty the command line", partial(_empty_command_line, at))
    return Problem(at, f"{fault} The fix empties them first.", fix, _launches(readings))


def _requirement(option: Option) -> str:
    return f"{option.label[0].upper()}{option.label[1:]} is required"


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
