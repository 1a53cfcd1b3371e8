"""The parent never joins its children, and frees a lock or a queue before they have opened it.

## What fails

```python
if __name__ == "__main__":
    lock = Lock()
    for number in range(10):
        Process(target=report, args=(lock, number)).start()
```

A spawned child opens each lock by its system-wide name, after it has imported the script. By then the parent has ended,
or left the function that made the lock, and the name is gone. The child dies with `FileNotFoundError`, and the script
exits with 0. Queues, events and shared values hold locks too. A Manager's objects are lost in the same way under every
start method, since its server ends with the parent.

## The fix

```python
    for child in multiprocessing.active_children():
        child.join()
```

It goes at the end of the block. If the processes are in a variable or a list, it joins those. Python waits for them as
it exits anyway, so the program ends when it would have with a fork.

If a function starts a process and returns to a caller that goes on, the fix instead stores the locks on the process
object (`process.keep_alive = lock`), so that they live as long as it does. The same goes for a lock that each turn of a
loop replaces.

| The children | Then |
|---|---|
| take from a queue in an endless loop | There is no fix: the join would hang. |
| put into a queue in a loop, and nobody takes from it | The fix is unsafe: a full pipe would hang the join. |

## Left alone

- A parent that goes on to wait, or to do anything else that takes time.
- Daemon processes, which are meant to end with their parent.
- Windows, where a child is given its locks as it starts. Under fork it has them already.
- A notebook's globals, which live as long as the kernel.
"""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.codemods.unjoined_children.joining import remedy_for
from spawnfix.processes.lifetimes import early_release
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import called_name, where


def check(program: Program) -> Iterator[Problem]:
    releases = [found for launch in program.launches() if (found := early_release(launch))]
    for release in releases:
        remedy, maker = remedy_for(program, release, releases), release.held[0]
        when = "the script ends" if release.function is None else f"`{release.function.name}` returns"
        message = (
            f"Nothing joins this child before {when}, so its {called_name(maker)} ({where(maker)}) is gone as it "
            f"starts: it dies with `FileNotFoundError`, and the parent goes on as if all were well. {remedy.sentence}"
        )
        launch = release.launch
        place = release.last if release.last and module_of(release.last) is not module_of(launch.call) else launch.call
        yield Problem(place, message, remedy.fix, (launch,))


RULE = Rule(
    "unjoined-children",
    __doc__,
    check,
    symptoms=(
        "SemLock._rebuild…FileNotFoundError",
        "SemLock._rebuild(*state)",
        "'ForkAwareLocal' object has no attribute",
    ),
)
