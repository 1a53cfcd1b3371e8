"""The shell commands that start Python code: which launcher each is, with its options and the name of its script."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from spawnfix.documents.bash import wrappers
from spawnfix.documents.bash.tracing import Call
from spawnfix.documents.bash.values import HOLE, Value
from spawnfix.libraries.commands import COMMAND_LAUNCHERS, DEEPSPEED, NAMES_LAUNCHER, PYTHON, CommandLauncher
from spawnfix.processes.command_words import names_launcher
from spawnfix.processes.shell_calls import ShellText, calls_in, shell_texts, texts_in_strings
from spawnfix.project.entry import Entry
from spawnfix.syntax.excerpts import Excerpt
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import source_of, span

_NAMES_SCRIPT = re.compile(r"\.py\b|python|executable|^run ")
_ONLY_ASKS = frozenset({"-h", "--help", "--version"})
_SHORTEST_ABBREVIATION = 4


@dataclass(frozen=True)
class Option:
    name: str
    """This has no dashes in front, and underscores within."""
    flag: Value
    value: Value | None


@dataclass(frozen=True)
class Invocation:
    """The words of one command, sorted into the launcher's options, the script, and the script's arguments."""

    call: Call
    options: tuple[Option, ...]
    script: Value | None
    arguments: tuple[Value, ...]
    has_unknown_options: bool

    def option(self, name: str) -> Option | None:
        """Returns the option that counts, which is the last. The launchers take the start of a name for the whole."""
        for option in reversed(self.options):
            if option.name == name or (len(option.name) >= _SHORTEST_ABBREVIATION and name.startswith(option.name)):
                return option
        return None

    def value(self, name: str) -> Value | None:
        option = self.option(name)
        return option.value if option else None

    def text(self, name: str, default: str = "") -> str:
        value = self.value(name)
        return value.text if value else default


@dataclass(frozen=True, eq=False)
class CommandLaunch:
    launcher: CommandLauncher
    shell: ShellText
    node: Excerpt
    """This is the launcher's name where it is written, which may be in the value of a variable."""
    invocations: tuple[Invocation, ...]
    """A loop or a function may run it with different words."""

    @property
    def is_in_strings(self) -> bool:
        return self.shell.statement is not None

    def holds(self, node: ast.AST) -> bool:
        """Tells whether a node is the launcher's name, or is written in the value of one of its options."""
        if not isinstance(node, Excerpt) or source_of(node) is not self.shell.source:
            return False
        if span(node) == span(self.node):
            return True
        values = [option.value for each in self.invocations for option in each.options if option.value]
        pieces = [piece for value in values for piece in value.pieces]
        first = span(node)[0]
        return any(each.start is not None and each.start <= first < each.start + len(each.text) for each in pieces)


@fact
def command_launches(entry: Entry) -> list[CommandLaunch]:
    """Returns the commands that start ranks in the entry's shell code, in reading order."""
    return _ranks_in(entry, shell_texts(entry)) if names_launcher(entry) else []


@fact
def launches_in_strings(entry: Entry) -> list[CommandLaunch]:
    """Returns those that Python puts together. Some of their words may be out of sight."""
    return _ranks_in(entry, texts_in_strings(entry)) if names_launcher(entry) else []


def python_commands(entry: Entry) -> list[CommandLaunch]:
    """Returns the commands in the entry's shell code that start one plain Python process."""
    found = []
    for text in shell_texts(entry):
        if text.may_hold(_NAMES_SCRIPT):
            found += [launch for launch in _launches_in(entry, text) if launch.launcher is PYTHON]
    return found


def unread_launches(entry: Entry) -> Iterator[tuple[CommandLauncher, Excerpt]]:
    """Yields the launchers that are named in a shell cell or line which does not parse."""
    for text in shell_texts(entry) if names_launcher(entry) else ():
        if text.may_hold(NAMES_LAUNCHER) and calls_in(entry, text) is None:
            for found in NAMES_LAUNCHER.finditer(text.source.text, text.start, text.end):
                name = " ".join(found[0].replace("\\", " ").split())
                launcher = next(row for row in COMMAND_LAUNCHERS if name in (*row.programs, *row.modules))
                yield launcher, Excerpt(text.source, *found.span())
                break


def _ranks_in(entry: Entry, texts: Iterable[ShellText]) -> list[CommandLaunch]:
    found = []
    for text in texts:
        if text.may_hold(NAMES_LAUNCHER):
            found += [launch for launch in _launches_in(entry, text) if launch.launcher is not PYTHON]
    return found


@fact
def _launches_in(entry: Entry, text: ShellText) -> list[CommandLaunch]:
    places: dict[tuple[int, int], tuple[CommandLauncher, list[Invocation]]] = {}
    for call in dict.fromkeys(calls_in(entry, text) or ()):
        if recognised := _recognised(call):
            launcher, name, rest = recognised
            invocation = _sorted(launcher, call, rest)
            if _starts_something(launcher, invocation):
                place = name.span or (text.start, text.end)
                places.setdefault(place, (launcher, []))[1].append(invocation)
    found = []
    for place, (launcher, invocations) in sorted(places.items()):
        run = [each for each in invocations if not each.call.is_stored]
        found.append(CommandLaunch(launcher, text, Excerpt(text.source, *place), tuple(run or invocations[:1])))
    return found


def _recognised(call: Call) -> tuple[CommandLauncher, Value, tuple[Value, ...]] | None:
    """Returns the launcher, the text that names it, and the words after that."""
    words = call.words
    name = wrappers.program_name(words[0])
    for launcher in COMMAND_LAUNCHERS:
        for program, *verb in map(str.split, launcher.programs):
            if name == program and [word.text for word in words[1 : 1 + len(verb)]] == verb:
                return launcher, _tail(words[0], name), words[1 + len(verb) :]
    if name in ("echo", "printf", "pkill", "pgrep", "grep"):
        return None
    # The interpreter goes by many names, and a debugger or a profiler may stand in for it.
    for position, word in enumerate(words):
        follows_flag = position > 0 and words[position - 1].text in ("-m", "-um")
        for launcher in COMMAND_LAUNCHERS:
            for module in launcher.modules:
                if word.text == f"-m{module}" or (word.text == module and follows_flag):
                    return launcher, _tail(word, module), words[position + 1 :]
    if wrappers.PYTHON.fullmatch(name) or (name == HOLE and len(words) > 1 and words[1].text.endswith(".py")):
        return PYTHON, words[0], words[1:]
    return None


def _tail(word: Value, name: str) -> Value:
    return word.part(len(word.text) - len(name))


def _sorted(launcher: CommandLauncher, call: Call, words: tuple[Value, ...]) -> Invocation:
    options = []
    has_unknown = False
    rest = list(words)
    while rest and (rest[0].text.startswith("-") or not rest[0].text.strip(HOLE)):
        word = rest.pop(0)
        flag, equals, _ = word.text.partition("=")
        name = flag.lstrip("-").replace("-", "_")
        if HOLE in name or not name:
            has_unknown = has_unknown or HOLE in name
        elif equals:
            options.append(Option(name, word.part(0, len(flag)), word.part(len(flag) + 1)))
        elif name in launcher.switches or not rest or rest[0].text.startswith("--") or rest[0].text.endswith(".py"):
            options.append(Option(name, word, None))
        else:
            options.append(Option(name, word, rest.pop(0)))
    return Invocation(call, tuple(options), rest[0] if rest else None, tuple(rest[1:]), has_unknown)


def _starts_something(launcher: CommandLauncher, invocation: Invocation) -> bool:
    if any(option.flag.text in _ONLY_ASKS for option in invocation.options):
        return False
    if launcher is PYTHON:
        return not invocation.call.is_stored and not invocation.option("c")
    if launcher is DEEPSPEED and invocation.call.is_stored:  # It is also the name of a package, a folder and a mode.
        is_script = invocation.script is not None and invocation.script.text.endswith(".py")
        return is_script or bool(invocation.options)
    return True
