"""Where the code will run, which decides how processes start unless the code says so."""

import re
import sys
from dataclasses import dataclass

from spawnfix.documents.model import Document
from spawnfix.settings import Platform, Settings

_PLATFORM_PATHS = (
    (Platform.WINDOWS, r"\b[A-Za-z]:\\+\w|~\\+\w|popen_spawn_win32"),
    (Platform.MACOS, r"/Users/|/opt/homebrew/|/Library/Frameworks/|/var/folders/"),
    (Platform.LINUX, r"/home/|/root/|/opt/conda/|/content/|/kaggle/|/dist-packages/"),
)
# An error's own text can name any path, such as that of a file on another machine.
_FRAME = re.compile(r'(?m)(?:\bFile "?|^)((?:[/~]|[A-Za-z]:\\)[^\n"]{0,400}?\.pyx?)(?:"|:\d| in |\s*$)')
_NAMES = {Platform.LINUX: "Linux", Platform.MACOS: "macOS", Platform.WINDOWS: "Windows"}


@dataclass(frozen=True)
class Target:
    platform: Platform
    python_version: tuple[int, int]
    host: str | None = None
    """"colab" or "kaggle", where the notebook says so."""

    @property
    def default_method(self) -> str:
        if self.platform is not Platform.LINUX:
            return "spawn"
        return "forkserver" if self.python_version >= (3, 14) else "fork"

    @property
    def name(self) -> str:
        is_new = self.platform is Platform.LINUX and self.default_method != "fork"
        return "Linux from Python 3.14" if is_new else _NAMES[self.platform]


def target_of(document: Document, settings: Settings) -> Target:
    """Flags first, then the frames of the notebook's saved tracebacks and its metadata, then this machine."""
    saved = "\n".join(path for cell in document.cells for error in cell.errors for path in _FRAME.findall(error))
    platform = settings.platform
    if platform is Platform.AUTO:
        here = {"darwin": Platform.MACOS, "win32": Platform.WINDOWS}.get(sys.platform, Platform.LINUX)
        seen = [candidate for candidate, pattern in _PLATFORM_PATHS if re.search(pattern, saved)]
        platform = seen[0] if seen else Platform.LINUX if document.hints.host else here
    # Colab and Kaggle record no version, or a stale one, and both still fork.
    fallback = min(sys.version_info[:2], (3, 13)) if document.hints.host else sys.version_info[:2]
    version = settings.python_version or _version_in(saved) or document.hints.python_version or fallback
    return Target(platform, version, document.hints.host)


def _version_in(saved: str) -> tuple[int, int] | None:
    found = re.search(r"[/\\][Pp]ython3\.?(\d{1,2})[/\\]", saved)
    return (3, int(found[1])) if found else None
