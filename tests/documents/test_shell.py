"""Shell text is split into commands and words that know their place."""

import pytest

from spawnfix.documents.shell import parse_commands, parse_lines, parse_magic, parse_pieces
from spawnfix.documents.syntax import parse


def values(commands):
    return [[word.value for word in command.words] for command in commands]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 1 && b 2 || c; d & e", [["a", "1"], ["b", "2"], ["c"], ["d"], ["e"]]),
        ("a | b |& c", [["a"], ["b"], ["c"]]),
        ("""a "b; c" 'd # e' f\\ g""", [["a", "b; c", "d # e", "f g"]]),
        ("a b#c # d; e", [["a", "b#c"]]),
        ("a \\\n  b\nc", [["a", "b"], ["c"]]),
        ("a > log 2>&1 b &>/dev/null < in", [["a", "b"]]),
        ("echo it's\nb 'c'", [["echo", "it's"], ["b", "c"]]),
        ("# only a comment\n\n;", []),
    ],
)
def test_words(text, expected):
    assert values(parse_commands(text)) == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("A=1 sudo /usr/bin/python x.py", "python"),
        ("then env B='c d' torchrun", "torchrun"),
        ("(cd data", "cd"),
        ("A=1", ""),
    ],
)
def test_name(text, name):
    assert parse_commands(text)[0].name == name


def test_spans():
    text = "first\n  é 'x' > log | b; c  # why\n"
    line = parse_lines(text, len("first"))[0]
    assert text[line.start : line.end] == "é 'x' > log | b; c  # why"
    assert [len(pipeline) for pipeline in line.pipelines] == [2, 1]
    command = line.commands[0]
    assert text[command.start : command.end] == "é 'x' > log"
    assert [text[word.start : word.end] for word in command.words] == ["é", "'x'"]


def test_pieces_are_one_line():
    text = '"a\nb" + x + "c; d"'
    assert values(parse_pieces(text, [(1, 4), (13, 17)]).commands) == [["a", "b", "c"], ["d"]]


@pytest.mark.parametrize("cell", ["!pip list", "!! pip list", "found = !pip list", "%pip list", "%sx pip list"])
def test_magics(cell):
    magic = parse(cell, ipython=True).magics[0]
    assert values(parse_magic(cell, magic).commands) == [["pip", "list"]]
