"""What the output of a failed run says about its child processes. The text is data, and may be about any file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property, lru_cache

from spawnfix.documents.frames import TOP_LEVEL, Frame, Stack, file_name, read_stacks
from spawnfix.documents.model import Document
from spawnfix.documents.tracebacks import without_colour

_LONGEST_LINE = 1_000
_MOST_LINES = 4_000
_MOST_FAILURES = 20

_MISSING = re.compile(
    r"Can't get attribute '(?P<name>[\w.]+)'(?: on <module '(?P<module>[\w.]+)'(?P<origin>[^>]*)>)?"
    r"|module '(?P<main>__main__|__mp_main__)' has no attribute '(?P<attribute>\w+)'"
)
_UNDEFINED = re.compile(r"NameError: name '(\w+)' is not defined")
_UNPICKLABLE = re.compile(r"Can't (?:pickle|get) (?:local object '|(?:local object )?<(?:function |class '))([\w.<>]+)")
_BOOTSTRAP = re.compile(r"attempt has been made to start a new process|finished its bootstrapping phase")
_DIED = re.compile(
    r"(?:process in the process pool was|child process) terminated abruptly"
    r"|DataLoader worker .{0,80}exited unexpectedly|process \d+ terminated with exit code 1\b"
)
_WAITED = re.compile(r"(?m)^[\w.]*(?:KeyboardInterrupt|TimeoutError)\b")
_FORKED = re.compile(r"Process Fork(?:PoolWorker|Process)-")
_SPAWNED = re.compile(r"Process (?:Spawn|ForkServer)(?:PoolWorker|Process)-")
_QUOTED_CELL = re.compile(r"executing the following cell:\n-{5,}\n(.*?)\n-{5,}\n", re.DOTALL)

_MACHINERY = ("multiprocessing/", "concurrent/futures/process.py", "torch/utils/data/_utils/worker.py")
_FRESH_STARTS = tuple(f"multiprocessing/{name}" for name in ("popen_spawn_", "popen_forkserver.py"))
_SIGNS = (b"multiprocessing", b"(built-in)", b"BuiltinImporter", b"terminated abruptly", b"bootstrapping phase")


class Kind(Enum):
    BOOTSTRAP = auto()
    """A child came to a launch as it imported the script."""
    MISSING = auto()
    """A child did not find a function or a class in `__main__`."""
    UNDEFINED = auto()
    """A child's code did not find a global."""
    UNPICKLABLE = auto()
    """The parent could not pickle a lambda or a local definition."""
    LOST = auto()
    """The parent lost its children, or waited for them in vain. What they printed may have gone elsewhere."""


@dataclass(frozen=True, slots=True)
class Failure:
    kind: Kind
    name: str = ""
    """This is a global, or for local code its qualified name, such as `main.<locals>.work`."""
    in_kernel: bool | None = None
    """The message says whether `__main__` was a notebook. It is None if it does not."""
    script: str | None = None
    """The message names this file as `__main__`."""


@dataclass(frozen=True)
class Evidence:
    failures: tuple[Failure, ...] = ()
    stacks: tuple[Stack, ...] = ()
    quoted_cell: frozenset[str] = frozenset()
    """nbclient says that the cell with these lines has failed."""
    shows_spawned_worker: bool = False

    def passes_through(self, *endings: str) -> bool:
        return any(frame.is_in(*endings) for stack in self.stacks for frame in stack)

    @property
    def fails_at_start(self) -> bool:
        """Whether the parent was starting a child afresh when it failed."""
        return self.passes_through(*_FRESH_STARTS)

    @cached_property
    def starting_frames(self) -> frozenset[Frame]:
        """These quote the top level of a script or a cell, and so tell which program has failed."""
        frames = [frame for stack in self.stacks for frame in stack if frame.function == TOP_LEVEL and frame.text]
        own = [frame for frame in frames if not frame.is_standard and not frame.is_in("site-packages/")]
        return frozenset(frame for frame in own if not frame.text.startswith("get_ipython().run_"))

    @property
    def shows_launching_line(self) -> bool:
        """Whether it quotes a script, or a cell that has failed in a library and not merely for want of a result."""
        for stack in self.stacks:
            if first := next(filter(self.starting_frames.__contains__, stack), None):
                below = [frame for frame in stack[stack.index(first) :] if frame.file and not frame.is_in("IPython/")]
                if any(not frame.is_standard or frame.is_in(*_MACHINERY) for frame in below):
                    return True
        return False

    def may_be_about(self, document: Document) -> bool:
        """Tells by the text alone whether this may come from a run of the document."""
        code = "\n".join(cell.source for cell in document.cells if cell.is_python)
        named = [each for each in self.starting_frames if document.is_notebook or each.file_name == document.path.name]
        if any(frame.text in code for frame in named):
            return True
        if self.shows_launching_line:
            return False
        for failure in self.failures:
            is_its_kind = failure.in_kernel in (None, document.is_notebook)
            name = failure.name.rpartition(".")[2].strip("<>")
            is_its_file = failure.script in (None, document.path.name)
            if name and is_its_kind and is_its_file and re.search(rf"\b{re.escape(name)}\b", code):
                return True
        return False


def may_hold_evidence(notebook: bytes) -> bool:
    """Returns False for a stored notebook that has no saved error of a child process."""
    return (b"Traceback (most" in notebook or b'"ename"' in notebook) and any(sign in notebook for sign in _SIGNS)


def saved_evidence(document: Document) -> dict[int, Evidence]:
    """Returns what the errors that are saved in a notebook say, by the index of their cell."""
    found = {index: read_evidence("\n".join(cell.errors)) for index, cell in enumerate(document.cells) if cell.errors}
    return {index: evidence for index, evidence in found.items() if evidence.failures}


@lru_cache(maxsize=64)
def read_evidence(text: str) -> Evidence:
    lines = _lines_that_count(text)
    plain, stacks = "\n".join(lines), read_stacks(lines)
    failures = tuple(dict.fromkeys(_failures(plain, [frame for stack in stacks for frame in stack])))
    cell = _QUOTED_CELL.search(plain)
    quoted = frozenset(line.strip() for line in cell[1].split("\n")) if cell else frozenset()
    return Evidence(failures[:_MOST_FAILURES], tuple(stacks), quoted, bool(_SPAWNED.search(plain)))


def _lines_that_count(text: str) -> list[str]:
    """Of a long text, keeps the first tracebacks, which are the children's, and the end, where the parent's is."""
    lines = text.splitlines()
    if len(lines) > _MOST_LINES:
        first = next((number for number, line in enumerate(lines) if "Traceback (most" in line), 0)
        lines = lines[max(first - 1, 0) :]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = []
    return [without_colour(line[: 8 * _LONGEST_LINE])[:_LONGEST_LINE] for line in lines]


def _failures(text: str, frames: list[Frame]) -> Iterator[Failure]:
    """Plain pickle fails with the same words, so a traceback counts only if it goes through multiprocessing."""
    is_about_children = not frames or any(frame.is_in(*_MACHINERY) for frame in frames)
    if _BOOTSTRAP.search(text):
        yield Failure(Kind.BOOTSTRAP, in_kernel=False)
    if is_about_children:
        for match in _UNPICKLABLE.finditer(text):
            name = match[1].removeprefix("__main__.")
            if "<" in name:
                yield Failure(Kind.UNPICKLABLE, name[:-1] if name.count(">") > name.count("<") else name)
    if _FORKED.search(text):
        return
    if is_about_children:
        yield from filter(None, map(_missing, _MISSING.finditer(text)))
    if (is_about_children and frames) or "RemoteTraceback" in text:
        yield from (Failure(Kind.UNDEFINED, name, in_kernel=False) for name in _UNDEFINED.findall(text))
    waits_for_pool = _WAITED.search(text) and any(frame.is_in("multiprocessing/pool.py") for frame in frames)
    if waits_for_pool or _DIED.search(text):
        yield Failure(Kind.LOST, in_kernel=True)


def _missing(match: re.Match[str]) -> Failure | None:
    name = (match["name"] or match["attribute"]).partition(".")[0]
    module, origin = match["module"] or match["main"], match["origin"]
    path = re.fullmatch(r" from '(.+)'", origin or "")
    if not name.isidentifier() or name.startswith("__"):
        return None
    if module == "__mp_main__":
        return Failure(Kind.MISSING, name, False, path and file_name(path[1]))
    if module is None:
        return Failure(Kind.MISSING, name)
    # A kernel's own `__main__` has no origin, and a script's has its file. Those are the parent, or a fork of it.
    is_empty_main = module == "__main__" and origin != "" and not path
    return Failure(Kind.MISSING, name, True) if is_empty_main else None
