"""The deprecated `torch.distributed.launch` is used, or a script does not receive its local rank.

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

That works with both launchers, and without one. In [shell scripts, cells and lines](../shell-scripts.md), and in
`subprocess` or `os.system` calls, `-m torch.distributed.launch` becomes `-m torch.distributed.run`, and `--use_env`
goes. That module is torchrun, run by the same interpreter whether or not the command is on PATH. If the script relies
on the option, the same fix updates its parser, even one in an imported module. Where the option's default cannot be
changed, as with `**settings`, the command stays and the option only gets the second spelling.

Changing the command is unsafe if it has no `--use_env` and its script cannot be found, leaves its parser to a library
that may rely on the option, or takes the rank some other way.

## Left alone

- Parsers in scripts that read `LOCAL_RANK` themselves, assign the rank, start their own processes, or never use the
  option. If such a script's own text tells users to run the old launcher, it only gets the second spelling.
- Scripts for DeepSpeed, whose launcher passes `--local_rank`.
- Commands for several nodes or an unknown number of them, with options that are not known, or under a scheduler.
- Commands in comments, docstrings and Markdown.
"""

import re
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.legacy_launcher.command import LEGACY, legacy_commands
from spawnfix.codemods.legacy_launcher.rank_options import deaf_options, options_without_dash
from spawnfix.codemods.legacy_launcher.rewrite import accept_both_spellings, take_rank_from_either
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.program import Program


def check(program: Program) -> Iterator[Problem]:
    deaf = deaf_options(program)
    for option in deaf:
        yield Problem(
            option,
            "torchrun passes no `--local_rank`, so every process keeps the default, and `torch.distributed.launch` "
            "spells it `--local-rank`. The fix accepts both, and defaults to `LOCAL_RANK`.",
            Fix("Take the local rank from either launcher", partial(take_rank_from_either, program, option)),
        )
    if not deaf and _recommends_old_launcher(program):
        for option in options_without_dash(program):
            yield Problem(
                option,
                "This script names `torch.distributed.launch`, under which it exits with `unrecognized arguments: "
                "--local-rank`. The fix accepts that spelling too.",
                Fix("Accept --local-rank", partial(accept_both_spellings, option)),
            )
    yield from legacy_commands(program)


def _recommends_old_launcher(program: Program) -> bool:
    """Tells whether a script gives its users a command that passes the rank. That is prose, so it is read as text."""
    prose = program.main.text
    if program.in_kernel or not re.search(rf"-m {re.escape(LEGACY)}\b", prose):
        return False
    return not re.search("--use[_-]env", prose)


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
