"""The processes (ranks) of a distributed run on one machine connect through a hard-coded port.

## What fails

The launch works until something else holds the port: a second job, or the ranks of a run that was interrupted. Then
rank 0 raises `EADDRINUSE` (`address already in use`), and the other ranks wait for it.

The ranks also hang if each picks a random or free port for itself, or if a script that torchrun starts
assigns `MASTER_PORT`. That includes 29500: on one node, torchrun takes a free port unless it is given one.

The rule follows `MASTER_PORT` (assigned, or set by `setdefault`, `update`, `putenv` or `%env`), a `tcp://` URL and
`notebook_launcher`'s `use_port`, through constants, parameters, the launch's arguments, classes of settings and the
modules beside the file.

## The fix

The parent asks the system for a free port right before each launch, or before a loop that starts one `Process` for
each rank. Workers keep the old number for when they are started in some other way.

```diff
 def setup(rank, size):
-    os.environ["MASTER_PORT"] = "12355"
+    os.environ.setdefault("MASTER_PORT", "12355")

+with socket.create_server(("", 0)) as sock:  # pick a free port for the ranks
+    os.environ["MASTER_PORT"] = str(sock.getsockname()[1])
 mp.spawn(train, args=(2,), nprocs=2)
```

- Several launches share a `free_port()` function; a port in the launch's arguments, or `use_port`, calls it too.
- A `tcp://` URL takes its port from the same variable.
- A script keeps a `MASTER_PORT` that was set from outside, unless its own launches need different ports or a module
  that it imports sets the variable.
- A fork server keeps the environment of its first start. If one may be running already, the fix adds
  `inherit("os.environ")`, so that [the helper](../helper.md) gives each child the current environment.

The fix is unsafe, for all launches of the file, if something else may rely on the old number:

- The port also goes into a file name, a socket or a command, or a script that the program starts connects to it.
- Some ranks may be started elsewhere, and there is a sign of that: the port is printed, the parent joins a process
  group itself, the program starts a script that may join, or a script or shell file beside it uses the port.

There is no fix if the ranks use two different ports, if ranks that are started elsewhere run the same line, or if a
comprehension starts launches with `join=False`.

### In shell code

A one-node `torchrun`, `torch.distributed.launch` or `deepspeed` in [a shell script, cell or line](../shell-scripts.md)
is reported where its port's number is written.

```diff
-torchrun --nproc_per_node=2 --master_port=29501 train.py
+torchrun --nproc_per_node=2 --standalone --local_addr=127.0.0.1 train.py

-PORT=29502
+PORT=$(python3 -c 'import socket; print(socket.create_server(("", 0)).getsockname()[1])')
 deepspeed --master_port $PORT train.py
```

`--local_addr` keeps the ranks on loopback, where they were. A c10d `--rdzv_endpoint` gets port 0, which picks a free
one. `--master_port 0` does not, and is reported: the ranks are told to connect to port 0. The fix is unsafe if the
script is not found, or if it or another argument has the same number.

## Left alone

- Other hosts, ranks computed from a node's number, and XLA launches in scripts, which may span a TPU pod.
- A group whose world size is larger than the launch, as with `world_size=trainers + 1` and `nprocs=trainers`.
- Ranks that are started separately: by hand, or one `Process` in each cell.
- `multiprocess` in a script or with a URL.
- Commands for several nodes, for an unknown or overridable number of nodes, or under a scheduler.
- A command's port that can be set from outside, as in `${PORT:-29500}`, and one that is not written at all.
- `accelerate launch`, which picks a free port by itself when its own is taken.
- Ports from a flag, a configuration file, SLURM, another variable or a computation.
- Ranks that call `init_process_group` before the program has set the address or the port.
- `file://`, a store of your own, Lightning, and `notebook_launcher` without a port in the code.
"""

import ast
from collections.abc import Iterator
from functools import partial

from spawnfix.codemods.fixed_port.groups import NAME, Group, fixed_groups
from spawnfix.codemods.fixed_port.picking import pick_ports
from spawnfix.codemods.rule import Problem, Rule
from spawnfix.cures.remedy import Blocker, Fix
from spawnfix.processes.command_words import names_launcher
from spawnfix.program import Program
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import where


def check(program: Program) -> Iterator[Problem]:
    if names_launcher(program):
        from spawnfix.codemods.fixed_port.commands import fixed_command_ports
        from spawnfix.codemods.fixed_port.torchrun import overridden_torchrun

        yield from overridden_torchrun(program)
        yield from fixed_command_ports(program)
    if not _may_have_port(program):
        return
    groups = fixed_groups(program)
    curable = [group for group in groups if not group.blocker and not group.ignored_at]
    # Launches share their workers, the variable and the function that picks, so one fix serves them all.
    doubts = [group.doubt for group in curable if group.doubt]
    fix = Fix("Pick a free port for each launch", partial(pick_ports, program, curable), safe=not doubts)
    alike: dict[tuple[ast.AST, str], list[Group]] = {}
    for group in groups:
        alike.setdefault((_place(program, group), group.blocker.sentence if group.blocker else ""), []).append(group)
    for (node, _), (first, *others) in alike.items():
        launches = [*first.launches]
        for other in others:
            launches += other.launches
        yield Problem(node, _message(first, node, doubts), fix if first in curable else None, tuple(launches))


def _may_have_port(program: Program) -> bool:
    launches = program.every_launch()
    if not any(launch.launcher.forms_group for launch in launches):
        return False
    if program.may_reach("MASTER_PORT", "tcp:"):
        return True
    return any(launch.launcher.port for launch in launches)


def _place(program: Program, group: Group) -> ast.AST:
    if group.ignored_at:
        return group.ignored_at
    if module_of(group.culprit) is program.main:
        return group.culprit
    return group.launch.call


def _message(group: Group, node: ast.AST, doubts: list[Blocker]) -> str:
    place = "" if node is group.culprit else f" ({where(group.culprit)})"
    if group.ports:
        fault = (
            f"The ranks meet on a fixed port, {' or '.join(sorted(group.ports))}{place}. While another job or an "
            "earlier run holds it, the launch fails with `address already in use`."
        )
        cure = "The fix picks a free port before each launch."
    else:
        fault = (
            f"Each rank draws a port of its own{place}, so they wait for each other until `The client socket has "
            "timed out`."
        )
        cure = "The fix lets the parent choose for all."
    if group.blocker:
        return f"{fault} {group.blocker.sentence}"
    if group.doubt:
        cure += f" {group.doubt.clause}, so check that nothing else needs the old number."
    elif doubts:
        cure += " It does so for another launch too, whose port may be needed outside it."
    return f"{fault} {cure}"


RULE = Rule(
    NAME,
    __doc__,
    check,
    symptoms=(
        "EADDRINUSE",
        "address already in use",
        "The server socket has failed to listen",
        "WinError 10048",
        "Only one usage of each socket address",
        "The client socket has timed out",
    ),
)
