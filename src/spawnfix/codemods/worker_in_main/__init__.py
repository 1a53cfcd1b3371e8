"""A child process is sent a function or class that it cannot import, because it exists only in the notebook.

## What fails

A child that is started by spawn or forkserver begins empty, and imports its worker by name. A cell is no module, so the
child prints `Can't get attribute 'worker' on <module '__main__' (built-in)>`, and the notebook sees this:

| Launcher | The notebook sees | Starts afresh |
|---|---|---|
| `torch.multiprocessing.spawn`, `start_processes` | `process 0 terminated with exit code 1` | by default |
| `xmp.spawn`, `torch_xla.launch` | `BrokenProcessPool` | by default |
| `Process` and its subclasses | an `exitcode` of 1 | see below |
| `Pool` | a hang | see below |
| `ProcessPoolExecutor`, tqdm's `process_map` | `BrokenProcessPool` | see below |
| `DataLoader(num_workers=2)` | `DataLoader worker exited unexpectedly` | see below |

The last four start afresh on macOS, on Windows, on Linux from Python 3.14, and wherever the code asks for it. The same
goes for a class whose instance is sent, such as a dataset.

## The fix

The fixed notebook computes what the original would if every child were forked. `--strategy` names one of four ways;
`auto` takes the first that fits:

| Strategy | When `auto` takes it | What changes |
|---|---|---|
| `torchrun` | The worker needs `RANK`, `LOCAL_RANK` or `WORLD_SIZE`, and nothing sets them. | The worker moves to a script, which torchrun starts. A failure stops the notebook. |
| `fork` | The launch is XLA's. | `start_method="fork"`. |
| `module` | Otherwise. | The worker moves to a module, with the functions, classes, imports and constants that it reaches. |
| `fork` | The move is blocked, on Linux, and the notebook has not started CUDA. | `start_processes(..., start_method="fork")` or a fork context; a worker that uses torch keeps to one thread, or it would hang. |
| `by-value` | The move is blocked. | Nothing moves. A new cell sends the code to each process with cloudpickle. |

A module move turns

```python
data = load()

def worker(rank):
    print(data[rank])

mp.spawn(worker, nprocs=2)
```

into a `%%writefile train_workers.py` cell that holds `worker` (a file, with `--module-style file`), and

```python
data = load()

sys.modules.pop("train_workers", None)  # pick up edits to the cell above
from train_workers import share, worker

share("data")
mp.spawn(worker, nprocs=2)
```

- **Values.** `share` appears only if the worker reads values that exist at run time. Each child gets its own copy, as
  they are when it starts; queues, locks and shared memory stay shared. One that cannot be pickled fails in the
  notebook, by name. Seeds and library settings that the worker depends on go along too.
- **Editing.** Run the module's cell, the import below it, and any cell that made an object of a moved class.
- **Adding code.** Run spawnfix again, and it extends its module.
- **Redefinitions.** A worker that is defined again gets a second module.
- **Checkpoints.** A saved object of a moved class needs the module to load. A `state_dict` does not.

In a script, a spawned child skips `if __name__ == "__main__":`, so a function or class defined there fails with the same
error. The fix moves it above the guard with what it needs, and hands run-time values over as `parent-only-global` does.
There is no fix if a default, base or decorator needs a run-time value, if `main()` defines it as a `global`, or if the
name is redefined between launches. A child imports the whole script, so it finds a later top-level definition.

A fix other than a fork is unsafe, and says why, where it could silently change the result:

- The worker calls `eval`, `exec` or `globals`.
- A cell does not parse, or stands under an unknown magic, and so may bind or change any name. Constants above such a
  cell are handed over, never moved.
- The children write to a value whose origin is out of sight, which may be shared memory.

## Blockers

| The finding says that a name | Then |
|---|---|
| holds an open file, a connection, a thread lock, a generator, or a NumPy view of shared memory | only fork fits |
| uses IPython syntax | only fork fits |
| is bound after its pool has started | nothing fits |
| has several definitions that the same code can use, or is defined in a loop | no move |
| needs a run-time value, or a call with an effect, as it is defined | no move |
| is rebound by `global` while the notebook runs that code | no move |
| is changed after its definition, as in `CFG.size = 8`, or by a `@show.register` that cannot move with it | no move |
| holds a lambda, a nested function or a module | no move |
| depends on `%run`, `exec`, or being in `__main__` | no move |
| can only be imported below code that needs it, for instance after `!pip install` | no move |
| also goes to joblib or a library like it | no move |

## Left alone

Forked children, threads, workers that are imported, and joblib, loky and `multiprocess`, which send code themselves.

All four strategies were run on Linux and the CPU, with gloo and with torch_xla's CPU devices. Forcing spawn stood in for
macOS and Windows. What poisons a fork on a GPU was read in torch's source, not run.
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
