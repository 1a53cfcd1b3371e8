"""A stand-in for a kernel that starts in milliseconds: `python -c "<this file>" CELLS.json MACHINE`.

As in IPython, the cells run in a `__main__` that has no file, and `linecache` holds their source under names that
no file has. They arrive with their magics already turned into calls.
Given a `.py` file in place of the cells, it runs that as Python runs a script.
MACHINE is `oracle` (every child is forked, whatever the code asks for), `linux`, `macos` (spawn, and no fork), or
`linux-3.14` (forkserver).
"""

from __future__ import annotations

import builtins
import json
import linecache
import multiprocessing
import os
import sys
import traceback
import types
from collections.abc import Iterator

DEFAULT_METHODS = {"oracle": "fork", "linux": "fork", "macos": "spawn", "linux-3.14": "forkserver"}


class Shell:
    def __init__(self, namespace: dict[str, object]) -> None:
        self.namespace = namespace

    def run_cell_magic(self, name: str, line: str, body: str) -> None:
        if name == "time":
            exec(body, self.namespace)
        elif name == "writefile":
            *flags, path = line.split()
            with open(path, "a" if flags else "w", encoding="utf-8") as file:
                file.write(body)
        else:
            raise NotImplementedError(f"%%{name}")

    def run_line_magic(self, name: str, line: str) -> None:
        if name != "cd":
            raise NotImplementedError(f"%{name}")
        os.chdir(line)


def become(machine: str) -> None:
    if machine == "macos":
        del os.fork
    default = multiprocessing.get_context(DEFAULT_METHODS[machine])
    multiprocessing.context._default_context._default_context = default
    if machine == "oracle":
        # torch is imported later, so its `spawn` and its loaders get these too.
        multiprocessing.get_context = lambda method=None: default
        multiprocessing.set_start_method = lambda method, force=False: None


def remember(cells: list[str]) -> Iterator[tuple[str, str]]:
    """Names each cell as ipykernel does, and caches its source just before it runs."""
    for count, source in enumerate(cells, 1):
        filename = os.path.join(os.environ["TMPDIR"], f"ipykernel_{os.getpid()}", f"{count}.py")
        # With no time of change, `linecache.checkcache` keeps the entry.
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        yield filename, source


def main(path: str, machine: str) -> None:
    become(machine)
    with open(path, encoding="utf-8") as file:
        text = file.read()
    program = sys.modules["__main__"] = types.ModuleType("__main__")
    if path.endswith(".py"):
        program.__file__ = os.path.abspath(path)
        sys.modules["__mp_main__"] = program  # Importing multiprocessing gave this name to the stand-in.
        sys.argv, sys.path[0] = [path], os.getcwd()
        cells = [(program.__file__, text)]
    else:
        builtins.get_ipython = lambda: Shell(vars(program))
        cells = remember(json.loads(text))
    for filename, source in cells:
        try:
            exec(compile(source, filename, "exec", dont_inherit=True), vars(program))
        except Exception as error:
            sys.stderr.write(f"The program raised {error!r}\n{traceback.format_exc()}")
            sys.exit(1)
    print("names:", *(name for name in vars(program) if not name.startswith("_")))


if __name__ == "__main__":
    main(*sys.argv[1:])
