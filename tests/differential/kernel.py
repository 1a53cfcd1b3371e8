"""A stand-in for a kernel that starts in milliseconds: `python -c "<this file>" CELLS.json MACHINE`.

As in IPython, the cells run in a `__main__` that has no file. They arrive with their magics already turned into calls.
MACHINE is `oracle` (every child is forked, whatever the code asks for), `linux`, or `macos` (spawn, and no fork).
"""

from __future__ import annotations

import builtins
import json
import multiprocessing
import os
import sys
import traceback
import types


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
    default = multiprocessing.get_context("spawn" if machine == "macos" else "fork")
    multiprocessing.context._default_context._default_context = default
    if machine == "oracle":
        multiprocessing.get_context = lambda method=None: default
        multiprocessing.set_start_method = lambda method, force=False: None


def main(path: str, machine: str) -> None:
    become(machine)
    with open(path, encoding="utf-8") as file:
        cells = json.load(file)
    notebook = sys.modules["__main__"] = types.ModuleType("__main__")
    builtins.get_ipython = lambda: Shell(vars(notebook))
    for number, source in cells:
        try:
            exec(compile(source, f"<cell {number}>", "exec", dont_inherit=True), vars(notebook))
        except Exception as error:
            sys.stderr.write(f"The notebook raised {error!r}\n{traceback.format_exc()}")
            sys.exit(1)
    print("names:", *(name for name in vars(notebook) if not name.startswith("_")))


if __name__ == "__main__":
    main(*sys.argv[1:])
