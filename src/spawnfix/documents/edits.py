"""Changes to documents, as values."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Edit:
    """Replaces `source[start:end]` of one cell. Insertions at one place land in the order given."""

    path: Path
    cell: int
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class NewCell:
    path: Path
    before: int
    source: str


@dataclass(frozen=True, slots=True)
class NewFile:
    path: Path
    source: str


Step = Edit | NewCell | NewFile
