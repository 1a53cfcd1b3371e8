"""A worker draws a tqdm widget, which only the notebook's own process can show.

## What fails

| Bar | Forked worker | Spawned worker |
|---|---|---|
| `tqdm.notebook`, `tqdm_notebook`, `tnrange` | no bar | frozen at 0% |
| `tqdm.auto`, `tqdm.autonotebook` | picks the widget: no bar | a working text bar |

If a forked worker has also lost its `sys.stdout`, the widget crashes it (see `stdout-clobber`). This was run in
ipykernel on Linux; Colab and Kaggle were not tried.

## The fix

Code that the workers run gets a text bar, also in a module beside the notebook. Other bars stay widgets.

```diff
 from tqdm.auto import tqdm
+from tqdm import tqdm as text_tqdm

 def train(rank):
-    for batch in tqdm(loader, display=True):
+    for batch in text_tqdm(loader):
```

A helper that the parent calls too, or that other programs can import, chooses as it runs:
`(text_tqdm if multiprocessing.parent_process() else tqdm)(loader)`.

Options that a text bar rejects or is hidden by are dropped: `display`, `gui`, a string `ncols` and `disable=None`.
There is no fix if the code uses the bar's `.container` or `.disp`, or if the bar is a base class or a default of
something that the parent uses too.

## Left alone

- Bars in the parent and in threads, including a dataset's `__init__` when the parent builds the dataset.
- `tqdm.auto` in a spawned worker or in a script, `tqdm.write`, and bars with `disable=True`.
- Bars inside libraries, and `progress_apply` after a `tqdm.pandas()` in the parent: spawnfix does not see these.
"""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Fix
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import realign, remove_arguments
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import replace
from spawnfix.old import constant, has_unseen_callers, launches, parent_statements, program_of
from spawnfix.processes.bars import Bar, widget_attribute, widget_bars
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.nodes import Definition, function_of, inside, outermost_code, text, where


def check(program: Program) -> Iterator[Problem]:
    found: dict[ast.AST, tuple[Bar, Launch]] = {}
    for launch in launches(program):
        for bar in widget_bars(launch):
            if not is_ignored(bar.node, RULE.name):
                found.setdefault(bar.node, (bar, launch))
    only_in_workers = {node: bar for node, (bar, _) in found.items() if not _is_shared(program, node)}
    for bar, launch in found.values():
        is_here = program_of(bar.node) is program
        node = bar.node if is_here else launch.call
        place = "" if is_here else f" ({where(bar.node, launch.call)})"
        effect = "stays at `0%`" if launch.imports_main else "never appears"
        message = f"This launch's `{bar.dotted}` bar{place}" if place else f"This `{bar.dotted}` bar"
        message += f" is a notebook widget, which {effect} in a worker of `{launch.launcher.label}`."
        if part := widget_attribute(bar):
            advice = f"A text bar has no `.{part.attr}` ({where(part, node)}): drop that, and use `tqdm.tqdm`."
            yield Problem(node, f"{message} {advice}")
        elif function_of(bar.node) is None and bar.node not in only_in_workers:
            advice = "It is chosen once, for code that the notebook can run too: give the workers their own, on"
            yield Problem(node, f"{message} {advice} `tqdm.tqdm`.")
        else:
            fix = Fix("Use a text bar in the workers", partial(_use_text_bar, bar, only_in_workers))
            yield Problem(node, f"{message} The fix gives the workers a text bar.", fix)


def _is_shared(program: Program, node: ast.AST) -> bool:
    """Whether a kernel, where the widget works, can run this bar too."""
    main, owner = program.project.main_program, outermost_code(node)
    if function_of(node) is None and isinstance(owner, Definition) and not has_unseen_callers(node):
        # A base class or a default is looked up with the definition: what counts is who uses that.
        uses = [use for module in {program_of(node), main} for use in module.index.reads.get(owner.name, ())]
        uses = [use for use in uses if not inside(use, owner)]
        return main.in_kernel and any(parent_statements(main, use) for use in uses)
    return has_unseen_callers(node) or (main.in_kernel and bool(parent_statements(main, node)))


def _use_text_bar(bar: Bar, only_in_workers: dict[ast.AST, Bar]) -> list[Edit]:
    widget_options = [k.value for k in bar.call.keywords if _is_for_widgets(k)] if bar.call else []
    edits = remove_arguments(bar.call, widget_options) if bar.call else []
    if new_import := _swap_import(bar, only_in_workers):
        return [*edits, new_import]
    twin = bar.text_twin
    name, imports = refer_to(f"tqdm.{twin}", bar.node, statement=f"from tqdm import {twin} as text_{twin}")
    if bar.node not in only_in_workers:
        in_child, more = refer_to("multiprocessing.parent_process", bar.node)
        name, imports = f"({name} if {in_child}() else {text(bar.node)})", more + imports
    if bar.call and not widget_options:
        edits = realign(bar.call, len(name) - len(text(bar.node)))
    return [*imports, replace(bar.node, name), *edits]


def _is_for_widgets(option: ast.keyword) -> bool:
    if option.arg == "ncols":
        return isinstance(constant(option.value), str)
    return option.arg in ("display", "gui") or (option.arg == "disable" and constant(option.value) is None)


def _swap_import(bar: Bar, only_in_workers: dict[ast.AST, Bar]) -> Edit | None:
    """Changes the import itself, if nothing but workers can use it."""
    program = program_of(bar.node)
    bindings = resolve(bar.node) if isinstance(bar.node, ast.Name) else []
    if len(bindings) != 1:
        return None
    name, statement = bindings[0].name, bindings[0].statement
    if not isinstance(statement, ast.ImportFrom) or len(statement.names) > 1:
        return None
    if program.project.document.is_notebook and function_of(statement) is None:
        return None
    if any(use not in only_in_workers for use in program.index.reads[name] if bindings[0] in resolve(use)):
        return None
    return replace(statement, f"from tqdm import {bar.text_twin}" + ("" if name == bar.text_twin else f" as {name}"))


RULE = Rule("notebook-tqdm", __doc__, check, symptoms=("tqdm/notebook.py",))
