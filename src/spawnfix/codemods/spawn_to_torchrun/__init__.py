"""A script uses `mp.spawn`, but its worker needs torchrun, or you asked for torchrun.

## What fails

torchrun gives each rank `RANK`, `LOCAL_RANK` and `WORLD_SIZE`. `mp.spawn` and `start_processes` do not, so a worker
that was written for torchrun fails with `KeyError: 'LOCAL_RANK'`, or with
`environment variable RANK expected, but not set`.

With `--strategy torchrun`, every such launch in a script is reported, whether or not it fails.

## The fix

The launch becomes a call of the worker, and torchrun starts the script once for each rank. From then on, run it with
the command that the finding and the new comment give, followed by the script's own arguments.

```diff
-import torch.multiprocessing as mp

 def train(rank, size):
-    os.environ["MASTER_PORT"] = "12355"
+    os.environ.setdefault("MASTER_PORT", "12355")
     dist.init_process_group("gloo", rank=rank, world_size=size)

 if __name__ == "__main__":
-    size = 2
-    mp.spawn(train, args=(size,), nprocs=size)
+    size = int(os.environ["WORLD_SIZE"])
+    # Run with: torchrun --standalone --nproc_per_node=2 train.py
+    train(int(os.environ["LOCAL_RANK"]), size)
```

In that command, `--nproc_per_node` is `gpu` if the script counted the CUDA devices, and `N`, for you to fill in, if the
count is unknown. A command-line option of the script no longer decides how many ranks start. A script without a
`__main__` guard gets one. One with relative imports is started with `-m`.

Ranks that overwrite torchrun's address would hang for half an hour. So code that sets `MASTER_ADDR`, `MASTER_PORT` or
one of the three variables above is changed to keep torchrun's value, and an `init_method` that may be `tcp://` becomes
`env://`.

The fix is unsafe, and names the line, where:

- Code before or after the launch does more than define things, compute plain values, parse and check arguments, count
  devices, seed or print. Every rank will run it, and none waits for the others.
- The ranks may span several machines: an address is another host's, or a rank or a world size is computed.
- The ranks use several `init_method` URLs, which would all become torchrun's.

There is no fix for:

- Several launches, one that runs more than once, or one that the script itself never reaches.
- `join=False`, or a queue or memory that the ranks share with their parent.
- An address that is set in another file or removed from the environment, or a `TCPStore` of the ranks' own.

## Left alone

- Notebooks, which `worker-in-main` converts to torchrun, and the scripts in their `%%writefile` cells.
- Without `--strategy torchrun`, a script that sets or tests the variables, reads them only under a condition, or
  reads them before the launch or in arithmetic, as a script for a cluster does.
"""

from collections.abc import Iterator
from dataclasses import replace

from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Blocker, Remedy
from spawnfix.cures.torchrun_fit import needs_torchrun, torchrun_blocker, unfit
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.project.entry import Form
from spawnfix.settings import Strategy
from spawnfix.syntax.nodes import argument, where

_ASKED = "This script starts its own ranks, and torchrun was asked for."
_NEEDED = "The worker needs `RANK`, `LOCAL_RANK` or `WORLD_SIZE`, which torchrun sets and this launch does not."


def check(program: Program) -> Iterator[Problem]:
    strategy = program.settings.strategy
    if program.form is not Form.SCRIPT or program.notebook or strategy not in (Strategy.AUTO, Strategy.TORCHRUN):
        return
    launches = [launch for launch in program.launches() if launch.launcher.torchrun_replaces]
    for launch in launches:
        # Whoever calls a library's function may have set the variables.
        is_needed = needs_torchrun(program, launch) and bool(program.routes(launch.call))
        if not is_needed and strategy is Strategy.AUTO:
            continue
        blocker = _blocker(program, launch, launches)
        if blocker is None:
            # Few scripts are converted, and the others need none of this code.
            from spawnfix.codemods.spawn_to_torchrun.remedy import conversion_remedy

            remedy = conversion_remedy(program, launch)
        elif is_needed:
            remedy = Remedy(replace(blocker, advice="set the variables in the worker").sentence)
        else:
            remedy = Remedy(blocker.sentence)
        if is_needed:
            yield Problem(launch.call, f"{_NEEDED} {remedy.sentence}", remedy.fix, (launch,))
        else:
            yield Problem(launch.call, f"{_ASKED} {remedy.sentence}", remedy.fix)


def _blocker(program: Program, launch: Launch, launches: list[Launch]) -> Blocker | None:
    call = launch.call
    for other in launches:
        if other is not launch:
            return unfit(call, f"is not the only one ({where(other.call)}), and torchrun starts one group of ranks")
    routes = program.routes(call)
    if not routes:
        return unfit(call, "is not reached when the file is run, so torchrun would start nothing")
    if len(routes) > 1 or routes[0].is_repeated:
        return unfit(call, "can run more than once, and torchrun starts its ranks once")
    if blocker := torchrun_blocker(program, launch):
        return blocker
    if argument(call, "fn", 0) is None:
        return unfit(call, "names no worker")
    return None


RULE = Rule(
    "spawn-to-torchrun",
    __doc__,
    check,
    symptoms=(
        "KeyError: 'LOCAL_RANK'",
        "KeyError: 'RANK'",
        "KeyError: 'WORLD_SIZE'",
        "environment variable … expected, but not set",
    ),
)
