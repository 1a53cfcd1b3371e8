"""The real command over a toy engine, whose fixes depend on each other as much as any can.

Usage: toy_engine.py CORES ARGUMENT...; a script's last line is `# sign NAME`, `# create`, `# stuck`, `# raise`,
`# unverified` or `# die`.
"""

import itertools
import os
import sys
from dataclasses import replace

import spawnfix
from spawnfix.documents.model import Cell, Document
from spawnfix.findings import Change, Finding, Outcome, Report


def check(document, settings, files, **_):
    lines = document.cells[0].source.splitlines()
    if lines[-1] == "# raise":
        raise KeyError("oops")
    if lines[-1] == "# die":
        os._exit(9)
    found = [
        Finding(document.path, None, number, 1, number, 2, "toy", line, None if line == "# stuck" else "safe")
        for number, line in enumerate(lines, 1)
        if line.startswith("# ")
    ]
    return Report(tuple(found))


def fix(document, settings, files, **_):
    found = check(document, settings, files)
    *kept, order = document.cells[0].source.splitlines(True)
    if order == "# unverified\n":
        return Outcome(found, found, internal_errors=("the result does not compile",))
    if order == "# create\n":
        taken = files.names(document.path.parent)
        name = next(name for number in itertools.count() if (name := f"made{number}.py") not in taken)
        other = Change(None, Document(document.path.with_name(name), (Cell(f"by = {document.path.name!r}\n"),), False))
    elif order.startswith("# sign") and (helper := files.script(document.path.with_name(order.split()[-1]))):
        other = Change(helper, rewritten(helper, f"by = {document.path.name!r}\n" + helper.cells[0].source))
    else:
        return Outcome(found, found)
    after = rewritten(document, "".join(kept) + f"used = {other.after.path.name!r}\n")
    return Outcome(found, check(after, settings, files), (other, Change(document, after)))


def rewritten(document, source):
    return replace(document, cells=(replace(document.cells[0], source=source),))


spawnfix.engine = sys.modules["spawnfix.engine"] = sys.modules[__name__]

if __name__ == "__main__":
    from spawnfix.cli import command, main

    cores = int(sys.argv.pop(1))
    command.available_cores = lambda: cores
    main()
