"""`torch.distributed.launch` is used, or a script's parser misses the local rank that launchers give it.

## What fails

`torch.distributed.launch` is deprecated. Since torch 2.0 it passes `--local-rank`, with a dash, and a parser that only
knows `--local_rank` exits with `unrecognized arguments: --local-rank=0`. Its successor torchrun passes neither, and
sets `LOCAL_RANK` instead: the option silently keeps its default, so every process believes it has the same rank.

## The fix

```python
parser.add_argument("--local_rank", type=int, default=0)
```

```python
parser.add_argument("--local_rank", "--local-rank", type=int, default=int(os.environ.get("LOCAL_RANK", 0)))
```

That works with both launchers, and alone. In shell lines, `%%bash` cells, `%%writefile` shell scripts and `subprocess`
or `os.system` calls, `-m torch.distributed.launch` becomes `-m torch.distributed.run`, and `--use_env` goes. That
module is torchrun, run by the same interpreter whether or not the command is on PATH. The script's parser is mended in
the same fix.

Changing the command is unsafe if it has no `--use_env` and its script cannot be found or takes the rank some other way.
The script is looked for beside the document, following each `%cd` or `cd` to a relative folder that is written out.

## Left alone

- Parsers in scripts that read `LOCAL_RANK` themselves, assign the rank, start their own processes, or never use the
  option. If such a script's own text tells users to run the old launcher, it only gets the second spelling.
- Scripts for DeepSpeed, whose launcher passes `--local_rank`.
- Commands in comments, docstrings and Markdown, and `.sh` files on disk.

Both launchers were run with two CPU processes. What happens on GPUs and with DeepSpeed was not run.
"""

import ast
import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import set_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.lines import line_end, line_start
from spawnfix.editing.statements import edit, replace
from spawnfix.editing.style import literal
from spawnfix.old import constant, imported_modules, launches, program_of
from spawnfix.processes.commands import Command, module_commands, script_of
from spawnfix.program import Program
from spawnfix.semantics.parsers import flags_of, options
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import argument, has_unpacking, source_of, span, text

_LEGACY = "torch.distributed.launch"
_LONG_LINE = 110
_FLAGS = ("--local_rank", "--local-rank")
# As an item of a list, alone on a continued line, or among other words.
_USE_ENV = re.compile(r""",\s*["']--use[_-]env["']|(?<=\n)[ \t]*--use[_-]env[ \t]*\\\n|[ \t]*--use[_-]env\b(?!["'],)""")
_LONE_USE_ENV = re.compile(r"""["'] ?--use[_-]env ?["']""")


def check(program: Program) -> Iterator[Problem]:
    for option in _deaf_options(program):
        yield Problem(
            option,
            "torchrun passes no `--local_rank`, so every process keeps the default, and `torch.distributed.launch` "
            "spells it `--local-rank`. The fix accepts both, and defaults to `LOCAL_RANK`.",
            Fix("Take the local rank from either launcher", partial(_listen, option)),
        )
    for option in _underscore_only(program):
        yield Problem(
            option,
            "This script names `torch.distributed.launch`, under which it exits with `unrecognized arguments: "
            "--local-rank`. The fix accepts that spelling too.",
            Fix("Accept --local-rank", partial(_both_spellings, option)),
        )
    if any(_LEGACY in cell.source for cell in program.document.cells):
        commands = list(module_commands(program, _LEGACY))
        yield from (_legacy_command(program, command, commands) for command in commands)


@fact
def _deaf_options(program: Program, is_launched: bool = False) -> list[ast.Call]:
    """The local rank options that torchrun leaves at their default, in a script that relies on them."""
    if program.in_kernel or not program.mentions(*_FLAGS):
        return []
    code = _with_neighbours(program)
    is_distributed = is_launched or re.search(r"init_process_group|DistributedDataParallel", code)
    has_own_source = re.search(r"LOCAL_RANK|SLURM_LOCALID|(?i:deepspeed)|\.local_rank\s*=[^=]", code)
    if (
        not is_distributed
        or has_own_source
        or any(s.launcher.family in ("torch", "process") for s in launches(program))
    ):
        return []
    return [
        option
        for option in options(program)
        if set(flags_of(option)) & set(_FLAGS) and not has_unpacking(option) and _is_read(option, code)
    ]


def _underscore_only(program: Program) -> list[ast.Call]:
    """The options that serve torchrun, in a script that tells its users to run the old launcher."""
    if (
        program.in_kernel
        or not re.search(rf"-m {_LEGACY}\b", program.text)
        or program.mentions("--use_env", "--use-env")
    ):
        return []
    if program.mentions(_FLAGS[1], "parse_known_args") or _deaf_options(program):
        return []
    return [option for option in options(program) if _FLAGS[0] in flags_of(option)]


def _with_neighbours(program: Program) -> str:
    return "\n".join(module.text for module in (program, *imported_modules(program)))


def _is_read(option: ast.Call, code: str) -> bool:
    given = constant(argument(option, "dest"))
    first = next(flag for flag in flags_of(option) if flag.startswith("--"))
    name = re.escape(given if isinstance(given, str) else first[2:].replace("-", "_"))
    return re.search(rf"""\.{name}\b|\[["']{name}["']\]|\*\*vars\(""", code) is not None


def _both_spellings(option: ast.Call) -> list[Edit]:
    written = next(value for value in option.args if isinstance(value, ast.Constant) and value.value in _FLAGS)
    others = [re.sub("--local.rank", flag, text(written)) for flag in _FLAGS if flag not in flags_of(option)]
    return [edit(source_of(option), span(written)[1], span(written)[1], f", {other}") for other in others]


def _listen(option: ast.Call) -> list[Edit]:
    program = program_of(option)
    environ, edits = refer_to("os.environ", option)
    edits += _both_spellings(option)
    variable, default = literal(program, "LOCAL_RANK"), argument(option, "default")
    if default is None or constant(default) is None:
        value = f"{environ}.get({variable})"  # argparse gives a default that is text to `type`
    else:
        value = f"{environ}.get({variable}, {text(default)})"
        value = f"int({value})" if re.fullmatch(r"-?\d+", text(default)) else value
    if (required := argument(option, "required")) and constant(required) is True:
        edits.append(replace(required, f"{variable} not in {environ}"))
    added = set_argument(option, "default", None, value)
    return [*edits, *(_default_on_next_line(option, value, [*edits, *added]) or added)]


def _default_on_next_line(option: ast.Call, value: str, edits: list[Edit]) -> list[Edit]:
    """Nothing unless the edits would make a call on one line too long."""
    source, first, last = source_of(option), line_start(option), line_end(option)
    growth = sum(len(e.text) - (e.end - e.start) for e in edits if e.cell == source.cell and first < e.start <= last)
    if "\n" in text(option) or not last - first <= _LONG_LINE < last - first + growth:
        return []
    gap = ",\n" + " " * (span(option.args[0])[0] - first)
    given: list[ast.AST] = sorted([*option.args, *option.keywords], key=span)
    keyword = next((k for k in option.keywords if k.arg == "default"), None)
    after = span(given[given.index(keyword) - 1] if keyword else given[-1])[1]
    return [edit(source, after, span(keyword)[1] if keyword else after, f"{gap}default={value}")]


def _legacy_command(program: Program, command: Command, commands: list[Command]) -> Problem:
    fault = "`torch.distributed.launch` is deprecated"
    own = re.split(r"\.py\b", command.arguments)[0]
    flag = _USE_ENV.search(own)
    if len(_LONE_USE_ENV.findall(program.text)) > sum(len(_LONE_USE_ENV.findall(c.arguments)) for c in commands):
        advice = "Use `torch.distributed.run`, and remove the `--use_env` that is added elsewhere."
        return Problem(command.node, f"{fault}. {advice}")
    script = None if flag else script_of(program, command)
    deaf = _deaf_options(script, True) if script else []
    if deaf and all(_FLAGS[1] not in flags_of(option) for option in deaf):
        fault += ", and its script will exit with `unrecognized arguments: --local-rank`"
    code = _with_neighbours(script) if script else ""
    needs_flag = "LOCAL_RANK" not in code and re.search(r"local.rank|\bargv\b", code)
    is_safe = bool(flag or deaf or (script and not needs_flag))

    def steps() -> list[Edit]:
        first = span(command.node)[1]
        edits = [replace(command.node, "torch.distributed.run")]
        edits += [edit(command.source, first + flag.start(), first + flag.end(), "")] if flag else []
        return edits + [change for option in deaf for change in _listen(option)]

    outcome = "" if is_safe else ", which passes no `--local-rank`: check that the script reads `LOCAL_RANK`"
    return Problem(command.node, f"{fault}. The fix runs torchrun{outcome}.", Fix("Use torchrun", steps, is_safe))


RULE = Rule(
    "legacy-launcher",
    __doc__,
    check,
    symptoms=(
        "unrecognized arguments: --local-rank",
        "unrecognized arguments: --local_rank",
        "torch.distributed.launch is deprecated",
    ),
)
