"""A worker draws a tqdm widget, which only the notebook's own process can show.

## What fails

| Bar | Forked worker | Spawned worker |
|---|---|---|
| `tqdm.notebook`, `tqdm_notebook`, `tnrange` | no bar | frozen at 0% |
| `tqdm.auto`, `tqdm.autonotebook` | picks the widget: no bar | a working text bar |

If a forked worker has also lost its `sys.stdout`, the widget crashes it (see `stdout-clobber`).

## The fix

Code that the workers run gets a text bar, also in a module beside the notebook. Other bars stay widgets.

```diff
 from tqdm.auto import tqdm
+from tqdm import tqdm as text_tqdm

 def train(rank):
-    for batch in tqdm(loader, display=True):
+    for batch in text_tqdm(loader):
```

A function that the parent calls too, or that other programs can import, chooses at run time:
`(text_tqdm if multiprocessing.parent_process() else tqdm)(loader)`.

Options that would break or hide a text bar are dropped: `display`, `gui`, a string `ncols` and `disable=None`. There is
no fix if the code uses the bar's `.container` or `.disp`, or if the bar is a base class or a default argument of
something that the parent uses too.

## Left alone

- Bars in the parent and in threads, including a dataset's `__init__` when the parent builds the dataset, and bars
  behind a test for the main process.
- `tqdm.auto` in a spawned worker or in a script, `tqdm.write`, and bars with `disable=True`.
- Bars inside libraries, and `progress_apply` after a `tqdm.pandas()` in the parent: spawnfix does not see these.
"""

import ast
from collections.abc import Collection, Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Blocker, Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, remove_arguments
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.processes.bars import Bar, widget_bars
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import function_of, text, where


def check(program: Program) -> Iterator[Problem]:
    bars: dict[ast.AST, Bar] = {}
    launches: dict[ast.AST, list[Launch]] = {}
    for launch in program.launches():
        for bar in widget_bars(program, launch):
            bars.setdefault(bar.node, bar)
            launches.setdefault(bar.node, []).append(launch)
    wanted = [bar for bar in bars.values() if not is_ignored(bar.node, RULE.name)]
    only_in_workers = {bar.node for bar in wanted if not bar.is_shared}
    for bar in bars.values():
        # The engine sees the comments of the checked file only.
        if bar in wanted or module_of(bar.node) is program.main:
            yield _problem(program, bar, tuple(launches[bar.node]), only_in_workers)


def _problem(program: Program, bar: Bar, launches: tuple[Launch, ...], only_in_workers: Collection[ast.AST]) -> Problem:
    launch = launches[0]
    node: ast.AST = bar.node
    subject = f"This `{bar.dotted}` bar"
    if module_of(bar.node) is not program.main:
        node = launch.call
        subject = f"This launch's `{bar.dotted}` bar ({where(bar.node)})"
    effect = "stays at `0%`" if launch.imports_main else "never appears"
    fault = f"{subject} is a notebook widget, which {effect} in a worker of `{launch.launcher.label}`."
    if blocker := _blocker(bar):
        return Problem(node, f"{fault} {blocker.sentence}", launches=launches)
    fix = Fix("Use a text bar in the workers", partial(_use_text_bar, program, bar, only_in_workers))
    return Problem(node, f"{fault} The fix gives the workers a text bar.", fix, launches)


def _blocker(bar: Bar) -> Blocker | None:
    if part := bar.widget_attribute:
        cause = f"A text bar has no `.{part.attr}` ({where(part)})"
        return Blocker(cause, advice="drop that, and use `tqdm.tqdm`")
    if function_of(bar.node) is None and bar.is_shared:
        cause = "It is chosen once, for code that the notebook can run too"
        return Blocker(cause, advice="give the workers their own, on `tqdm.tqdm`")
    return None


def _use_text_bar(program: Program, bar: Bar, only_in_workers: Collection[ast.AST]) -> list[Edit]:
    edits = remove_arguments(bar.call, bar.widget_options) if bar.call else []
    if new_import := _swap_import(program, bar, only_in_workers):
        return [*edits, new_import]
    twin = bar.text_twin
    statement, reason = f"from tqdm import {twin} as text_{twin}", "  # widgets do not show from a worker"
    name, imports = refer_to(f"tqdm.{twin}", bar.node, statement=statement, comment=reason)
    if bar.node not in only_in_workers:
        parent_process, more_imports = refer_to("multiprocessing.parent_process", bar.node)
        name = f"({name} if {parent_process}() else {text(bar.node)})"
        imports = more_imports + imports
    if bar.call and not bar.widget_options:
        edits = realign(bar.call, len(name) - len(text(bar.node)))
    return [*imports, replace(bar.node, name), *edits]


def _swap_import(program: Program, bar: Bar, only_in_workers: Collection[ast.AST]) -> Edit | None:
    """Changes the import itself, if nothing but workers can use it."""
    bindings = resolve(bar.node) if isinstance(bar.node, ast.Name) else []
    if len(bindings) != 1:
        return None
    binding, statement = bindings[0], bindings[0].statement
    if not isinstance(statement, ast.ImportFrom) or len(statement.names) > 1:
        return None
    if program.document.is_notebook and function_of(statement) is None:
        return None  # The user's next cell may want the widget.
    if any(use not in only_in_workers for use in program.references(binding)):
        return None
    alias = "" if binding.name == bar.text_twin else f" as {binding.name}"
    return replace(statement, f"from tqdm import {bar.text_twin}{alias}")


RULE = Rule("notebook-tqdm", __doc__, check, symptoms=("tqdm/notebook.py",))
