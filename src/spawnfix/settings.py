"""What the user chose, however they said it: flags, pyproject.toml, an editor or the API."""

from dataclasses import dataclass, field
from enum import StrEnum


class Strategy(StrEnum):
    AUTO = "auto"
    MODULE = "module"
    FORK = "fork"
    TORCHRUN = "torchrun"
    BY_VALUE = "by-value"


class ModuleStyle(StrEnum):
    CELL = "cell"
    FILE = "file"


class Platform(StrEnum):
    AUTO = "auto"
    LINUX = "linux"
    MACOS = "macos"
    WINDOWS = "windows"


@dataclass(frozen=True)
class OwnLauncher:
    """A launcher as a project describes it. It compares by value, so equal settings share one table."""

    name: str
    parameters: tuple[str, ...] = ()
    """These can be given by position, in this order."""
    calls: tuple[str, ...] = ()
    sends: tuple[str, ...] = ()
    items: str | None = None
    count: str | None = None
    idle_counts: tuple[int, ...] = ()
    idle_by_default: bool = False
    pickler: str = "pickle"
    pickles_under_fork: bool = False
    start_method: str = "default"
    start_method_parameter: str | None = None


@dataclass(frozen=True)
class Settings:
    unsafe_fixes: bool = False
    strategy: Strategy = Strategy.AUTO
    module_style: ModuleStyle = ModuleStyle.CELL
    platform: Platform = Platform.AUTO
    python_version: tuple[int, int] | None = None
    select: frozenset[str] | None = None
    """None selects every rule."""
    ignore: frozenset[str] = frozenset()
    launchers: tuple[OwnLauncher, ...] = ()
    error: str | None = field(default=None, repr=False)
    """A failed run has printed this."""
    send: tuple[str, ...] = ()
    """The user says that some library's children need these globals."""
    travels_alone: bool = False
    """No file can be put beside the document, as when it comes from stdin."""
    keeps_cells: bool = False
    """A fix should touch few cells and move no code, since it is pasted by hand or its cells are costly to run."""
    is_in_editor: bool = False
    """The document is open in an editor or a notebook's front end, which shows findings only in it."""

    @property
    def shows_one_document(self) -> bool:
        """Whether a finding in another file has to be shown at the document's own step towards it."""
        return self.travels_alone or self.is_in_editor

    def enables(self, rule: str) -> bool:
        is_selected = self.select is None or rule in self.select
        return is_selected and rule not in self.ignore
