"""Describes IPython's own syntax as values."""

import ast
import keyword
import re
from dataclasses import dataclass

PYTHON_CELL_MAGICS = frozenset(
    {"capture", "debug", "memit", "prun", "pyinstrument", "scalene", "snakeviz", "time", "timeit", "wandb"}
)
FILE_CELL_MAGICS = frozenset({"file", "writefile"})
_OUTSIDE_THE_KERNEL = frozenset(
    {"bash", "cmd", "perl", "powershell", "pypy", "python", "python2", "python3", "ruby", "script", "sh", "shell"}
    | {"sx", "system", "html", "HTML", "javascript", "js", "latex", "markdown", "md", "svg", "SVG"}
)

# Databricks spells the language of a cell with one percent sign.
_HEADER = re.compile(r"(?:[ \t\f]*+(?:#.*+)?\n)*+[ \t]*+((?:%%(\w[\w.]*+)(?!\?)|%(md|r|scala|sh|sql)(?=[ \t]*\n))(.*))")
_WORD = re.compile(r""""([^"]*)"|'([^']*)'|((?:\\ |\S)+)""")
_EXPANSION = re.compile(r"\$\$|\{\{|\$([^\W\d]\w*)|\{([^{}]*)\}")
_VARIABLE = re.compile(r"""'[^']*'|"[^"]*"|[.!]\s*\w+|\d\w*|(\w+)(?![\w'"]|=[^=])""")
_HELP_TARGET = re.compile(r"([^\W\d]\w*)(?![\w*])")


@dataclass(frozen=True, slots=True)
class Magic:
    """`source[start:end]` is IPython's syntax, from its escape to the end of its continued line."""

    start: int
    end: int
    name: str
    """This is `!` for a shell line, `?` for help, `/`, `,` or `;` for an autocall, else the name without `%`."""
    argument: str


@dataclass(frozen=True, slots=True)
class CellMagic:
    name: str
    argument: str
    body_start: int
    target: str | None = None
    """This is the path that `%%writefile` writes, without quotes."""
    append: bool = False

    @property
    def may_touch_variables(self) -> bool:
        """Whether it is not known what the magic does to the kernel's variables, as it is for `%%time` and `%%bash`."""
        if self.name in _OUTSIDE_THE_KERNEL:
            return any(word.startswith(("--out", "--err", "--proc")) for word in self.argument.split())
        return self.name not in PYTHON_CELL_MAGICS | FILE_CELL_MAGICS


class MagicCall(ast.Call):
    """Stands in the tree for a magic: `get_ipython(...)`, with the names that the magic reads as arguments."""

    magic: Magic


# Visitors and `ast.unparse` dispatch on the name of the class, and must take this one for a call.
MagicCall.__name__ = "Call"


def cell_header(source: str, start: int) -> tuple[int, CellMagic] | None:
    """Returns the cell magic that opens `source[start:]`, after its offset. Colab allows comments above it."""
    match = _HEADER.match(source, start)
    if match is None:
        return None
    name, argument = match[2] or match[3], match[4].strip()
    body_start = min(match.end() + 1, len(source))
    if name not in FILE_CELL_MAGICS:
        return match.start(1), CellMagic(name, argument, body_start)
    target = None
    append = False
    for in_double_quotes, in_single_quotes, bare in _WORD.findall(argument):
        word = in_double_quotes or in_single_quotes or bare.replace("\\ ", " ")
        if word == "-a" or (len(word) > 2 and "--append".startswith(word)):
            append = True
        elif target is None and not word.startswith("-"):
            target = word
    return match.start(1), CellMagic(name, argument, body_start, target, append)


def names_read(magic: Magic) -> list[str]:
    """Returns the Python variables that a magic looks up. In `$HOME` IPython tries Python first, and then the shell."""
    words = []
    if magic.name == "?":
        if target := _HELP_TARGET.match(magic.argument):
            words.append(target[1])
    elif magic.name in PYTHON_CELL_MAGICS:
        without_options = re.sub(r"(?<!\S)--?\w+", "", magic.argument)
        words += _VARIABLE.findall(without_options)
    else:
        for variable, expression in _EXPANSION.findall(magic.argument):
            without_format = re.sub(r":[^\])]*$", "", expression)
            words += [variable, *_VARIABLE.findall(without_format)]
    return [word for word in dict.fromkeys(words) if word.isidentifier() and not keyword.iskeyword(word)]
