"""Splits shell text into lines, pipelines, commands and words, each with its place in the text.

Nothing is expanded, and blocks are not matched: `then python a.py` is one command, whose name is `python`. That
serves for installs and `%cd`, and needs no parser to be loaded. Code that may hold a launch is read by `bash.tracing`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from spawnfix.documents.magics import Magic

SHELL_MAGICS = frozenset({"!", "system", "sx", "sc"})
"""These line magics give their argument to a shell."""
BLOCK_WORDS = frozenset({"if", "elif", "while", "until", "then", "else", "do"})

_QUOTED = r""""((?:[^"\\\n]|\\.|\\\n)*+)"|'([^'\n]*+)'"""
_TOKEN = re.compile(
    rf"""\\\n|\#.*
    |(?P<word>(?:{_QUOTED}|\\.|[<>]&|&>|[^\s;&|\\])++)
    |(?P<pipe>\|(?!\|)&?)
    |(?P<end>&&|\|\||[;&])
    |(?P<newline>\n)""",
    re.VERBOSE,
)
_QUOTING = re.compile(rf"{_QUOTED}|\\(.)")
_REDIRECTION = re.compile(r"[\d&]?[<>]+&?")
_ASSIGNMENT = re.compile(r"\w+=")
_WRAPPERS = BLOCK_WORDS | {"sudo", "env", "time", "nohup", "exec", "{", ""}


@dataclass(frozen=True, slots=True)
class Word:
    value: str
    """This is the word without its quotes and escapes."""
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Command:
    """One program with its arguments. Its redirections lie within its span, but are not among its words."""

    words: tuple[Word, ...]
    start: int
    end: int

    @property
    def invocation(self) -> tuple[Word, ...]:
        """These are the words from the program's name on, without variables and wrappers such as `sudo`."""
        for position, word in enumerate(self.words):
            if word.value.lstrip("(") not in _WRAPPERS and not _ASSIGNMENT.match(word.value):
                return self.words[position:]
        return ()

    @property
    def name(self) -> str:
        """This is the program's name without its folder, or "" if the command only sets variables."""
        if not self.invocation:
            return ""
        return self.invocation[0].value.lstrip("(").rpartition("/")[2]


Pipeline = tuple[Command, ...]


@dataclass(frozen=True, slots=True)
class ShellLine:
    """A line with its continuations. It starts at its first word, and ends after any comment."""

    pipelines: tuple[Pipeline, ...]
    start: int
    end: int

    @property
    def commands(self) -> list[Command]:
        found: list[Command] = []
        for pipeline in self.pipelines:
            found += pipeline
        return found


def parse_lines(text: str, start: int = 0, end: int | None = None) -> list[ShellLine]:
    """Returns those lines of `text[start:end]` that hold a command."""
    rows: list[list[re.Match[str]]] = [[]]
    for token in _TOKEN.finditer(text, start, len(text) if end is None else end):
        if token["newline"]:
            rows.append([])
        else:
            rows[-1].append(token)
    return list(filter(None, map(_line, rows)))


def parse_commands(text: str) -> list[Command]:
    """Returns all the commands of a text, such as a magic's argument."""
    found = []
    for line in parse_lines(text):
        found += line.commands
    return found


def parse_pieces(text: str, pieces: Iterable[tuple[int, int]]) -> ShellLine | None:
    """Reads several stretches of a text as one line, as the strings that Python joins into a command are."""
    tokens: list[re.Match[str]] = []
    for start, end in pieces:
        tokens += _TOKEN.finditer(text, start, end)
    return _line(tokens)


def parse_magic(text: str, magic: Magic) -> ShellLine | None:
    """Reads a line magic as a shell line. For `%pip install x` the command is `pip install x`."""
    return parse_pieces(text, [(command_start(text, magic), magic.end)])


def command_start(text: str, magic: Magic) -> int:
    """Returns the offset of the command in a line magic."""
    rest = text[magic.start : magic.end].lstrip("!%")
    if magic.name != "!" and magic.name in SHELL_MAGICS:
        rest = rest.removeprefix(magic.name)
    return magic.end - len(rest)


def _line(tokens: list[re.Match[str]]) -> ShellLine | None:
    groups: list[list[list[re.Match[str]]]] = [[[]]]
    for token in tokens:
        if token["word"]:
            groups[-1][-1].append(token)
        elif token["pipe"]:
            groups[-1].append([])
        elif token["end"]:
            groups.append([[]])
    pipelines = []
    for group in groups:
        if pipeline := tuple(_command(words) for words in group if words):
            pipelines.append(pipeline)
    if not pipelines:
        return None
    return ShellLine(tuple(pipelines), pipelines[0][0].start, tokens[-1].end())


def _command(tokens: list[re.Match[str]]) -> Command:
    words = []
    is_target = False
    for token in tokens:
        redirection = _REDIRECTION.match(token[0])
        if not redirection and not is_target:
            words.append(Word(_QUOTING.sub(_unquoted, token[0]), *token.span()))
        is_target = redirection is not None and redirection[0] == token[0]
    return Command(tuple(words), tokens[0].start(), tokens[-1].end())


def _unquoted(quoting: re.Match[str]) -> str:
    return "".join(filter(None, quoting.groups()))
