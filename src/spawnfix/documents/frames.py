"""Reads the frames of tracebacks, as Python and IPython print them."""

import re
from dataclasses import dataclass, replace

TOP_LEVEL = "<module>"

_HEADING = "Traceback (most recent call last)"
_PLAIN = re.compile(r'File "(?P<file>[^"]+)", line (?P<line>\d{1,9})(?:, in (?P<function>[\w<>.]+))?')
_FUNCTION = r"(?P<function><[^>]*>|[\w.<>]+)"
_OF_IPYTHON = tuple(
    re.compile(pattern)
    for pattern in (
        rf"(?:Cell|Input) In ?\[[\d ]*\](?:, line \d+)?(?:, in {_FUNCTION})?",
        rf"\S.*\.ipynb Cell \d+'?(?: line \d+)?(?: in {_FUNCTION})?",
        rf"File (?P<file>.+?):\d+(?:, in {_FUNCTION}|$)",
        rf"(?P<file><[^>]+>|\S.*?\.py) in {_FUNCTION}",
    )
)
_QUOTED = re.compile(r"(?P<arrow>-*>)? *(?P<line>\d{1,9})(?: (?P<text>.*))?")
_LINK = re.compile(r"<a href=[^>]*>|</a>")
_CELL_FILE = re.compile(r"ipython-input-|ipykernel_\d+[/\\]\d+\.py")
_STANDARD_FOLDER = re.compile(r"[/\\](?:lib(?:64)?[/\\]python3[.\dt]*|Lib|lib)[/\\]")


@dataclass(frozen=True, slots=True)
class Frame:
    file: str | None
    """This is None for a cell. Its number is left out, since that counts runs and not cells."""
    function: str
    text: str = ""
    """This is the line that was running, without its indentation."""
    below: tuple[str, ...] = ()
    """IPython also quotes these lines after it."""

    @property
    def file_name(self) -> str | None:
        return self.file and file_name(self.file)

    @property
    def is_standard(self) -> bool:
        """Whether it is in Python's own library, or in code that has no file."""
        if self.file is None or "-packages" in self.file:
            return False
        return self.file.startswith("<") or bool(_STANDARD_FOLDER.search(self.file))

    def is_in(self, *endings: str) -> bool:
        """Tells whether its path holds one of these pieces, which are written with forward slashes."""
        path = "/" + (self.file or "").replace("\\", "/")
        return any(f"/{ending}" in path for ending in endings)


Stack = tuple[Frame, ...]
"""These are the frames of one traceback, from the outermost on."""


def file_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def read_stacks(lines: list[str]) -> list[Stack]:
    """Returns each traceback once. Where several children have printed at the same time, each frame counts once."""
    stacks: list[list[Frame]] = [[]]
    for number, line in enumerate(lines):
        if _HEADING in line:
            stacks.append([])
        if plain := _PLAIN.search(line):
            stacks[-1].append(_plain_frame(plain, "".join(lines[number + 1 : number + 2])))
        elif header := _ipython_header(line):
            stacks[-1].append(_ipython_frame(header, lines, number + 1))
    return list(dict.fromkeys(tuple(dict.fromkeys(stack)) for stack in stacks if stack))


def _frame(file: str | None, function: str | None) -> Frame:
    if file is not None and _CELL_FILE.search(file):
        file = None
    if function is None or function.startswith("<cell line"):
        return Frame(file, TOP_LEVEL)
    return Frame(file, function.rpartition(".")[2])


def _plain_frame(header: re.Match[str], following: str) -> Frame:
    """A launcher or a log may put the same prefix before each line, as torchrun does with `[rank0]:`."""
    frame, margin = _frame(header["file"], header["function"]), header.start()
    is_quoted = following[margin:].startswith("  ") and not _PLAIN.search(following)
    return replace(frame, text=following[margin:].strip()) if is_quoted else frame


def _ipython_header(line: str) -> re.Match[str] | None:
    line = line.strip()
    if _QUOTED.fullmatch(line):
        return None
    return next(filter(None, (pattern.match(line) for pattern in _OF_IPYTHON)), None)


def _ipython_frame(header: re.Match[str], lines: list[str], first: int) -> Frame:
    from_arrow: list[str] = []
    for number in range(first, len(lines)):
        line = _LINK.sub("", lines[number]).strip()
        if quoted := _QUOTED.fullmatch(line):
            if quoted["arrow"] or from_arrow:
                from_arrow.append((quoted["text"] or "").strip())
        elif from_arrow or not line.startswith("(...)"):
            break
    frame = _frame(header.groupdict().get("file"), header["function"])
    return replace(frame, text=from_arrow[0], below=tuple(from_arrow[1:])) if from_arrow else frame
