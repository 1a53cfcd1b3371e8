"""A child process is sent a function or class that it cannot import, because it exists only in the notebook.

## What fails

A spawned child (start method spawn or forkserver) is a new interpreter, and imports its worker function by name. A cell
cannot be imported, so the child prints `Can't get attribute 'worker' on <module '__main__' (built-in)>`, and the
notebook sees this:

| Launcher | The notebook sees | Spawns |
|---|---|---|
| `torch.multiprocessing.spawn`, `start_processes` | `process 0 terminated with exit code 1` | by default |
| `xmp.spawn`, `torch_xla.launch` | `BrokenProcessPool` | by default |
| `Process` and its subclasses | an `exitcode` of 1 | see below |
| `Pool` | a hang | see below |
| `ProcessPoolExecutor`, tqdm's `process_map` | `BrokenProcessPool` | see below |
| `DataLoader(num_workers=2)` | `DataLoader worker exited unexpectedly` | see below |

The last four spawn on macOS, on Windows, on Linux from Python 3.14, and wherever the code asks for it. The same
goes for a class whose instance is sent, such as a dataset, and for [libraries that start processes](../libraries.md).
Those that use dill, such as `multiprocess` and `datasets`, send the code without its globals: that is a `NameError`.

The rule also reports an importable worker that silently lacks what the notebook has set: a variable in one of your
modules, the `logging` set-up, or a seed.

## The fix

The fixed notebook computes what the original would if every child were forked. The default strategy, `auto`, takes the
first row below that applies. If it does not move the code, the finding says why. A `--strategy` that you name is used,
or refused with the reason.

| Fix | Strategy | When `auto` takes it |
|---|---|---|
| torchrun starts the ranks. | `torchrun` | The worker needs `RANK`, `LOCAL_RANK` or `WORLD_SIZE`, and nothing sets them. |
| The launch forks. | `fork` | It is a torch_xla launch. |
| The code moves to a module, and values are passed. | `module` | The move is simple, and pickling does not change how the values behave (see below). |
| The launch forks. A worker that uses torch is limited to one thread, or it would hang. | `fork` | On Linux, if the notebook has not started CUDA. If the code says `"spawn"`, the next row is tried first. |
| Nothing moves. [The helper](../helper.md) sends the code, with cloudpickle. | `by-value` | Otherwise. |

### Moving the code

```python
sales = load()

def total(region):
    return sum(amount for where, amount in sales if where == region)

with Pool(2) as pool:
```

becomes a `%%writefile` cell (a file, with `--module-style file`) and an import:

```python
%%writefile total_workers.py
def set_sales(value):
    global sales
    sales = value

def total(region):
    return sum(amount for where, amount in sales if where == region)
```
```python
sales = load()

sys.modules.pop("total_workers", None)  # pick up edits to the cell above
from total_workers import set_sales, total

with Pool(2, initializer=set_sales, initargs=(sales,)) as pool:
```

- **Values** are passed as arguments of the worker, through a pool's initializer, or through a DataLoader's
  `worker_init_fn`. If the notebook itself calls the moved code, one more line calls the initializer.
- **Settings such as `BATCH = 32` stay in their cell.** A constant moves only if it is defined next to the moved code,
  and nothing else reads it.
- **Definitions stay in their section.** Markdown cells divide the notebook into sections, and each gets its own module,
  named after its content. A cell whose code has all moved into an earlier one is deleted.
- **After editing the module,** run its cell, the import below it, and any cell that made an object of a moved class.
- **After adding code,** run spawnfix again. It also reports an assignment that the moved code would not see: one
  without a new call of the initializer, one after the DataLoader was made, or one to a name that the module defines
  itself.
- **Checkpoints.** A saved object of a moved class needs the module to load. A `state_dict` does not.

`auto` prefers another fix if:

- the move needs more than four modules, or more than two when values are passed as well;
- a default argument or a class body needs a setting, which would have to leave its cell;
- a decorator's wrapper or a class holds state that the notebook has changed;
- the launch offers no way to pass the values;
- passing them by pickle would behave differently from a fork:

| The children need | What would differ |
|---|---|
| a tensor or a model that they change | torch would share it between them |
| a view of shared memory, or a writable `memmap` | they would write to a copy |
| an object with `__del__`, or with a `__getattr__` that forwards | it would clean up in each child, or fail to unpickle |
| objects that refer to each other, or a subclass of a container or an exception | pickle may fail on the cycle, or run their methods again |
| a seed, logging, or a variable that the notebook has set in another module | they would import that module unchanged |
| a value that their own children need too | an argument does not reach grandchildren |

`--strategy module` moves the code anyway, and one call of the helper sends what cannot be passed. `auto` uses that call
for an array of 16 million items or more, of which an initializer would make two more copies in the notebook.

### torchrun

The worker becomes a script with an entry point, and one `!` line starts it and stops the notebook if it fails. The
worker uses torchrun's address and port instead of its own. If the ranks need more from the notebook than constants and
a few numbers, the helper's `torchrun` function takes the place of `mp.spawn`. For scripts, see
[spawn-to-torchrun](spawn-to-torchrun.md).

### In a script

A spawned child skips `if __name__ == "__main__":`, so a function or class defined there fails with the same error. The
fix moves it above the guard with what it needs. It cannot move if a default argument needs a run-time value, `main()`
defines it as a `global`, or its name is reused. Then the launch forks or the helper sends it, as for
[parent-only-global](parent-only-global.md).

### In a script with `# %%` cells

VS Code, Spyder, PyCharm and jupytext run such a script's cells in a kernel, where it is a notebook. It gets a
notebook's fix, with the module as a file beside it, and then [a guard in each cell](missing-main-guard.md). The result
runs both as a script and cell by cell. A launch is checked both ways, and gets the worse verdict. The other rules for
notebooks do not apply.

Tests, a package's modules and sphinx-gallery examples count only as scripts. If you never run some other script cell by
cell, put `# spawnfix: ignore[worker-in-main]` on the launch.

A child does not import a package's `__main__.py` at all. If that defines the worker, the launch forks where it can.

### When the fix is unsafe

Where a result could change silently, `auto` forks if it can. Otherwise the fix is unsafe, and says why:

- The worker calls `eval`, `exec` or `globals`.
- A cell does not parse, or is under an unknown magic, and so may set or change any name. A fix with the helper is still
  safe if the cell's text shows that it only computes plain data, since the helper sends each variable's value at the
  launch.
- The children depend on [state that only a forked child inherits](../limits.md#fork-only-state).

## What rules out a fix

| A name that the worker needs | Then |
|---|---|
| holds an open file, a connection, a thread lock, a generator, a pointer, or a view of an `mmap` or a `SharedMemory` | only a fork works, unless [the worker can make its own](unpicklable-worker.md#handles) |
| uses IPython syntax | only a fork works |
| is defined after its pool has started | there is no fix |
| has several definitions that the same code can use, or is defined in a loop | no move |
| has a definition that needs a run-time value or has a side effect | no move |
| is rebound by `global` while the notebook runs that code | no move |
| is changed after its definition, as in `CFG.size = 8`, or by a `@show.register` that cannot move with it | no move |
| holds a lambda, a nested function or a module | no move |
| depends on `%run`, `exec`, its `__name__` or its `__module__` | no move |
| can only be imported below code that needs it, for instance after `!pip install` | no move |
| also goes to joblib or a library like it, or to the `map` of `datasets`, whose cache would miss later edits | no move |
| is read by a lambda that dill sends | no move |
| has pebble's `@concurrent.process` | only a move |

## Left alone

Forked children, threads, and loky, dask and joblib's default backend, which send code with its globals.
"""  # noqa: E501

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.program import Program


def check(program: Program) -> Iterator[Problem]:
    if not any(launch.imports_main for launch in program.launches()):
        return
    # The strategies are most of spawnfix's code, and most files need none of it.
    if program.in_kernel:
        from spawnfix.codemods.worker_in_main.in_notebook import check as check_there
    elif program.main.path and program.main.path.name == "__main__.py":
        from spawnfix.codemods.worker_in_main.package_main import check as check_there
    else:
        from spawnfix.codemods.worker_in_main.under_guard import check as check_there
    yield from check_there(program)


RULE = Rule(
    "worker-in-main",
    __doc__,
    check,
    symptoms=(
        "Can't get attribute '…'",
        "module '__main__' has no attribute",
        "process … terminated with exit code 1",
        "BrokenProcessPool",
        "DataLoader worker … exited unexpectedly",
    ),
)
