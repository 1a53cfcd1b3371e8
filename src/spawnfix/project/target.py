"""Where the code will run, which decides how processes start unless the code says so."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass

from spawnfix.documents.evidence import read_evidence
from spawnfix.documents.model import Document
from spawnfix.settings import Platform, Settings

# Each path is a line. Its start counts most: WSL, Azure ML and Databricks are Linux, and have a `Users` further in.
_PLATFORM_PATHS = (
    (Platform.WINDOWS, r"(?m)\b[A-Za-z]:\\+\w|^[A-Za-z]:/|^~\\+\w|popen_spawn_win32"),
    (Platform.MACOS, r"(?m)^/(Users|opt/homebrew|(private/)?var/folders)/|^~?/Library/|/Python3?\.framework/"),
    (Platform.LINUX, r"(?m)^/(root|opt/conda|content|kaggle|mnt|Workspace|databricks)/|/dist-packages/"),
    # A cluster may keep its homes further in. So may a disk that a Mac has mounted.
    (Platform.LINUX, r"(?m)^(?!/Volumes/)(/[^/\n]+)*/home/"),
)
# An error's own text can name any path, such as that of a file on another machine.
_FRAME = re.compile(r'(?m)(?:\bFile "?|^)((?:[/~]|[A-Za-z]:[\\/])[^\n"]{0,400}?\.pyx?)(?:"|:\d| in |\s*$)')
_NAMES = {Platform.LINUX: "Linux", Platform.MACOS: "macOS", Platform.WINDOWS: "Windows"}
_PLATFORM_VALUES: dict[str, dict[Platform, object]] = {
    "sys.platform": {Platform.LINUX: "linux", Platform.MACOS: "darwin", Platform.WINDOWS: "win32"},
    "os.name": {Platform.LINUX: "posix", Platform.MACOS: "posix", Platform.WINDOWS: "nt"},
    "platform.system()": {Platform.LINUX: "Linux", Platform.MACOS: "Darwin", Platform.WINDOWS: "Windows"},
    "multiprocessing.get_all_start_methods()": {
        Platform.LINUX: ("fork", "spawn", "forkserver"),
        Platform.MACOS: ("spawn", "fork", "forkserver"),
        Platform.WINDOWS: ("spawn",),
    },
}


@dataclass(frozen=True)
class Target:
    platform: Platform
    python_version: tuple[int, int]
    host: str | None = None
    """This is "colab" or "kaggle", where the notebook says so."""

    @property
    def default_method(self) -> str:
        if self.platform is not Platform.LINUX:
            return "spawn"
        return "forkserver" if self.python_version >= (3, 14) else "fork"

    def lacks_method(self, name: str) -> bool:
        return self.platform is Platform.WINDOWS and name in ("fork", "forkserver")

    def value_of(self, name: str) -> object | None:
        """Returns what a dotted name of the standard library gives here, such as `sys.platform`."""
        major, minor = self.python_version
        if name.startswith("sys.version_info"):
            # The patch level is not known. Tests of it ask for a fix that the latest release has.
            return {"": (major, minor, 99), ".major": major, ".minor": minor}.get(name.removeprefix("sys.version_info"))
        return _PLATFORM_VALUES.get(name.removeprefix("torch."), {}).get(self.platform)

    @property
    def name(self) -> str:
        is_new = self.platform is Platform.LINUX and self.default_method != "fork"
        return "Linux from Python 3.14" if is_new else _NAMES[self.platform]


def this_platform() -> Platform:
    return {"darwin": Platform.MACOS, "win32": Platform.WINDOWS}.get(sys.platform, Platform.LINUX)


def target_of(document: Document, settings: Settings, needs_linux: Callable[[], bool] = lambda: False) -> Target:
    """Asks the flags first, then the frames of the notebook's saved tracebacks and its metadata, then this machine.

    Code that can run nowhere else is for Linux, whatever those say.
    """
    paths = []
    for cell in document.cells:
        paths += _FRAME.findall("\n".join(cell.errors))
    if settings.error and (given := read_evidence(settings.error)).may_be_about(document):
        paths += [frame.file for stack in given.stacks for frame in stack if frame.file]
    saved = "\n".join(paths)
    platform = settings.platform
    if platform is Platform.AUTO:
        here = this_platform()
        seen = [candidate for candidate, pattern in _PLATFORM_PATHS if re.search(pattern, saved)]
        if document.hints.host:
            here = Platform.LINUX
        platform = seen[0] if seen else here
    if platform is not Platform.LINUX and (document.hints.accelerator == "tpu" or needs_linux()):
        platform = Platform.LINUX
    # Colab and Kaggle record no version, or a stale one, and both still fork.
    fallback = min(sys.version_info[:2], (3, 13)) if document.hints.host else sys.version_info[:2]
    version = settings.python_version or _version_in(saved) or document.hints.python_version or fallback
    return Target(platform, version, document.hints.host)


def _version_in(saved: str) -> tuple[int, int] | None:
    found = re.search(r"[/\\][Pp]ython3\.?(\d{1,2})[/\\]", saved)
    return (3, int(found[1])) if found else None
