"""One thing that is wrong in how a launch calls its worker. A call can have several, and gets one finding."""

import ast
from dataclasses import dataclass

from spawnfix.cures.remedy import Remedy


@dataclass(frozen=True)
class Fault:
    node: ast.AST
    sentence: str
    """This says what goes wrong."""
    remedy: Remedy
