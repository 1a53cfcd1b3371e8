"""The tables of pieces, and what fills them in and reads the result."""

import ast
import re
import symtable
import textwrap
import tomllib
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import Any

Piece = dict[str, Any]
Table = dict[str, Piece]


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


STATE = _load("state")
LIBRARIES = _load("libraries")
SETTINGS = _load("settings")
NEIGHBOURS = _load("neighbours")
TENSORS = _load("tensors")
ALL_STATE = STATE | LIBRARIES | SETTINGS | NEIGHBOURS | TENSORS
LAUNCHES = _load("launches")

# `choice` is a statement that only the main program makes.
CONTEXTS: Table = {
    "default-context": {"cells": "import multiprocessing as mp", "name": "mp", "weight": 3},
    "plain-import": {"cells": "import multiprocessing", "name": "multiprocessing"},
    "spawn-context": {
        "cells": 'import multiprocessing as mp\nctx = mp.get_context("spawn")',
        "name": "ctx",
        "weight": 2,
    },
    "forkserver-context": {
        "cells": 'from multiprocessing import get_context\nctx = get_context("forkserver")',
        "name": "ctx",
    },
    "set-start-method": {
        "cells": "import multiprocessing as mp",
        "choice": 'mp.set_start_method("spawn", force=True)',
        "name": "mp",
    },
}
TORCH_IMPORTS = "import torch\nimport torch.multiprocessing as mp"
TORCH_CONTEXTS: Table = {
    "torch-default-context": {"cells": TORCH_IMPORTS, "name": "mp", "weight": 4},
    "torch-spawn-context": {"cells": f'{TORCH_IMPORTS}\nctx = mp.get_context("spawn")', "name": "ctx"},
    "torch-set-start-method": {
        "cells": TORCH_IMPORTS,
        "choice": 'mp.set_start_method("spawn", force=True)',
        "name": "mp",
    },
}

USUAL_LENGTH = 256
EDITED_LENGTH = 384
EDITS = {
    "x * 101": "x * 1009",
    f"MAX_LENGTH = {EDITED_LENGTH}": "MAX_LENGTH = 1536",
    f'"max_length": {EDITED_LENGTH}': '"max_length": 1536',
}
"""A notebook that holds one of these keys is run, edited to hold its value, and run again."""


def fill(template: str, **values: object) -> str:
    """Substitutes the names given. A value that stands alone on its line is indented as a block."""

    def block(match: re.Match[str]) -> str:
        return textwrap.indent(str(values[match[2]]), match[1]) if match[2] in values else match[0]

    return Template(re.sub(r"^( +)\$(\w+)$", block, template, flags=re.MULTILINE)).safe_substitute(values)


def cells_of(text: str) -> list[str]:
    return text.split("\n---\n") if text else []


def bound_names(sources: Iterable[str]) -> set[str]:
    names = set()
    for symbol in symtable.symtable("\n".join(sources), "script", "exec").get_symbols():
        if symbol.is_assigned() or symbol.is_imported():
            names.add(symbol.get_name())
    return names


def mentioned_names(sources: Iterable[str]) -> set[str]:
    return {node.id for node in ast.walk(ast.parse("\n".join(sources))) if isinstance(node, ast.Name)}
