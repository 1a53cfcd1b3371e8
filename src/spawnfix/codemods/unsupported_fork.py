"""The program asks for a fork on Windows, which has none, or on macOS, where its children would abort.

## What fails

| On | The program has | Then |
|---|---|---|
| Windows | `"fork"` or `"forkserver"` for `get_context`, `set_start_method` or a launch | `cannot find context for 'fork'` |
| Windows | `notebook_launcher` with several processes | The same |
| Windows | Lightning's `ddp_notebook` or `ddp_fork`, or several `devices` in a notebook | `process forking is not supported on this platform` |
| Windows | `os.fork()` | `module 'os' has no attribute 'fork'` |
| macOS | Forked children that use the network, a window, OpenCV or the GPU | `may have been in progress in another thread when fork() was called`, and the child aborts or hangs |

## The fix

```python
context = multiprocessing.get_context("fork")
```
```python
context = multiprocessing.get_context("spawn")
```

The same `--fix` then adds what spawned children need: a `__main__` guard, an importable worker, and the parent's
values. In a script, Lightning gets `ddp_spawn`. The fix is unsafe if the children depend on
[state that only a forked child inherits](../limits.md#fork-only-state). On macOS the fork may
well work today, so it is also unsafe if what they are sent may not pickle.

`notebook_launcher`, `os.fork`, and Lightning in a notebook can only fork. The finding says that they cannot run there.

## Left alone

- A fork that depends on a test of the platform, or that is in a `try` or a skipped test because it may be missing.
- On Windows, a module that imports `fcntl` or the like, and so is not for Windows at all.
- On macOS, children that use none of the libraries in `libraries/platforms.py`, and a program that sets
  `OBJC_DISABLE_INITIALIZE_FORK_SAFETY` or `no_proxy`.
- On macOS, a `notebook_launcher` whose count is computed, or whose notebook is from Colab or Kaggle.
- Code that needs a TPU or NCCL, which is [judged for Linux](../command-line.md#the-target).

[Neither platform was run](../limits.md#what-was-run-and-what-was-read).
"""  # noqa: E501

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Remedy
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.processes.fork_requests import Request, framework_used, is_for_other_platforms, refused_requests
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.settings import Platform
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import text, where

_ELSEWHERE = "Use one process here, or run it on Linux"


def check(program: Program) -> Iterator[Problem]:
    if program.target.platform is Platform.WINDOWS:
        yield from _on_windows(program)
    elif program.target.platform is Platform.MACOS:
        yield from _on_macos(program)


def _on_windows(program: Program) -> Iterator[Problem]:
    forking = [launch for launch in program.every_launch() if program.target.lacks_method(launch.method)]
    requests = refused_requests(program)
    for request in requests:
        remedy = _spawn_instead(request, forking)
        message = f"Windows has no {request.method}, so this raises `{request.error}`. {remedy.sentence}"
        yield Problem(request.node, message, remedy.fix, tuple(request.among(forking)))
    for launch in forking:
        row = launch.launcher
        is_named = any(request.among([launch]) for request in requests)
        only_forks = row.method == "fork" or (program.in_kernel and row.kernel_method == "fork")
        is_sure = launch.surely_starts_processes or not row.idle_counts
        if only_forks and is_sure and not is_named and not is_for_other_platforms(program, launch.call):
            when = "With several devices, " if row.device_argument else ""
            message = f"{when}`{row.label}` forks its processes, which Windows cannot. {_ELSEWHERE}, as in WSL."
            yield Problem(launch.call, message, None, (launch,))
    for call in program.calls_to("os.fork"):
        if not is_for_other_platforms(program, call):
            message = "Windows has no `os.fork`. Start the child with `multiprocessing.Process`."
            yield Problem(call, message)


def _spawn_instead(request: Request, forking: list[Launch]) -> Remedy:
    if request.twin is None:
        return Remedy(f"In a notebook, Lightning can only fork. {_ELSEWHERE}, as in WSL.")
    from spawnfix.cures.spawning import remedy_by_spawning

    edits = [replace(word, literal(module_of(word), request.twin)) for word in request.words]
    return remedy_by_spawning(request.among(forking), lambda: edits, surely_fails=True)


def _on_macos(program: Program) -> Iterator[Problem]:
    told: set[ast.AST] = set()
    for launch in program.every_launch():
        use = framework_used(launch) if launch.method == "fork" and not launch.sends[0].expects_error else None
        place = launch.start_method.literal or launch.call
        if use is None or place in told or is_for_other_platforms(program, launch.call):
            continue
        from spawnfix.cures.spawning import can_spawn, spawn_remedy

        told.add(place)
        what = "the GPU" if use is launch.call else f"`{text(use.func)}` ({where(use)})"
        remedy = Remedy(f"{_ELSEWHERE}.")
        if can_spawn(program, launch):
            remedy = spawn_remedy(program, [launch], surely_fails=False)
        fault = f"The forked children of `{launch.launcher.label}` use {what}, for which macOS may abort them."
        yield Problem(place, f"{fault} {remedy.sentence}", remedy.fix, (launch,))


RULE = Rule(
    "unsupported-fork",
    __doc__,
    check,
    symptoms=(
        "cannot find context for 'fork",
        "process forking is not supported on this platform",
        "The start method 'fork' is not available on this platform",
        "module 'os' has no attribute 'fork'",
        "in progress in another thread when fork() was called",
        "The process has forked and you cannot use this CoreFoundation functionality safely",
        "crashed on child side of fork pre-exec",
    ),
)
