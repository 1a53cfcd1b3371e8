"""`sys.stdout` or `sys.stderr` is set to None, closed or rewrapped so that later output crashes.

## What fails

| Statement | What follows |
|---|---|
| `sys.stdout = None` | `'NoneType' object has no attribute 'flush'`, often from a library's progress bar |
| `sys.stdout.close()` | `I/O operation on closed file` at the next print |
| `sys.stdout.buffer`, `.reconfigure()` | `'OutStream' object has no attribute …`, in a kernel and its forks |
| `os.fdopen(sys.stdout.fileno(), "w", 0)` | `can't have unbuffered text I/O` |
| `open(os.devnull)` without a mode | `not writable` at the next print |
| An object without `flush` | A spawned worker ends with exit code 120, and widget bars crash a forked one |

## The fix

An unconditional None or `close()` is removed. Where the silence looks intended, the output goes to `os.devnull`
instead: if it applies to some ranks only, is undone later, or is in a function that does nothing else or a module that
other programs can import.

```diff
 if rank != 0:
-    sys.stdout = None
+    sys.stdout = open(os.devnull, "w")
```

Code that wraps the stream anew goes under `if hasattr(sys.stdout, "buffer"):`, so that it still works in a terminal. An
unbuffered stream becomes line-buffered, `os.devnull` is opened for writing, and a class gets a `flush` that flushes
what it writes to. A log file that is closed and then printed to is flushed instead. Writing bytes as text is an unsafe
fix.

## Left alone

- Redirections that work: a log file, `os.devnull`, `sys.__stdout__`, `StringIO`, a tee with `flush`,
  `contextlib.redirect_stdout`.
- Closing a log file that stood in for the stream, and closing the stream as a worker's last act.
- Wrapping in scripts and spawned workers, where it works; and where the error is caught, or a test of the stream, the
  kernel, the platform or the version skips it.
- `setattr(sys, "stdout", None)` and `redirect_stdout(None)`, which are not followed.
- The main process of a script, unless it sets the stream to None and starts workers.
"""

import ast
from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.stdout_clobber.faults import NAME, faults
from spawnfix.codemods.stdout_clobber.fixes import remedy_for
from spawnfix.program import Program
from spawnfix.syntax.ignores import is_ignored
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import where

_EFFECTS = {
    "none": "is set to None{place}, so the next flush raises `'NoneType' object has no attribute 'flush'`",
    "close": "is closed{place}, so the next print raises `I/O operation on closed file`",
    "rewrap": "is no real file in a notebook{place}, so this raises `'OutStream' object has no attribute '{needs}'`",
    "bytes": "takes no bytes in a notebook{place}, so this raises `'OutStream' object has no attribute 'buffer'`",
    "unbuffered": "is reopened without a buffer{place}, which raises `can't have unbuffered text I/O`",
    "read-only": "is opened for reading{place}, so the next print raises `not writable`",
    "no-flush": "becomes an object without `flush`{place}, so the worker ends in `object has no attribute 'flush'`",
}


def check(program: Program) -> Iterator[Problem]:
    found = faults(program)
    for fault in found:
        change = fault.change
        node: ast.AST = change.statement
        place = ""
        if module_of(change.stream) is not program.main:
            if is_ignored(change.stream, NAME):
                continue
            node = fault.launches[0].call
            place = f" ({where(change.stream)})"
        effect = _EFFECTS[change.kind].format(place=place, needs=change.needed_attribute)
        remedy = remedy_for(program, fault, found)
        yield Problem(node, f"`{change.name}` {effect}. {remedy.sentence}", remedy.fix, tuple(fault.launches))


RULE = Rule(
    NAME,
    __doc__,
    check,
    symptoms=(
        "'NoneType' object has no attribute 'flush'",
        "object has no attribute 'flush'",
        "'OutStream' object has no attribute",
        "I/O operation on closed file",
        "can't have unbuffered text I/O",
        "terminated with exit code 120",
    ),
)
