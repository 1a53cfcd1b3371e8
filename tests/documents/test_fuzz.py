"""The splicer against `json`, and the masker against IPython. SPAWNFIX_FUZZ sets the number of examples."""

import ast
import contextlib
import json
import os
import random
import warnings
from dataclasses import replace
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from spawnfix.documents import notebooks
from spawnfix.documents.model import Cell, UnreadableError
from spawnfix.documents.storage import file_lines, read, write
from spawnfix.documents.syntax import MagicCall, parse

SEEDS = range(int(os.environ.get("SPAWNFIX_FUZZ", "1000")))
PATH = Path("a.ipynb")
PIECES = [*'ab \n\n\n\r"\\/,[]{}é😀\t\x0c\u2028\ud800', "\r\n", "\\n", '", "', '"source": [', "\\u000a"]


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.randrange(12)))


def source(rng):
    whole = text(rng)
    cuts = sorted(rng.choices(range(len(whole) + 1), k=rng.randrange(5)))
    chopped = [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return rng.choice([whole, whole.splitlines(keepends=True), chopped])


def dump(value, rng):
    """JSON with any spacing, order and escaping that the standard allows."""

    def space():
        return rng.choice(["", "", " ", "\n  ", "\r\n\t"])

    def spell(character):
        spellings = [json.dumps(character)[1:-1]]
        if character != "\ud800":
            spellings += [json.dumps(character, ensure_ascii=False)[1:-1]] * 3
        if ord(character) < 0x10000:
            spellings.append(f"\\u{ord(character):04X}")
        return rng.choice(spellings)

    if isinstance(value, str):
        return '"' + "".join(map(spell, value)) + '"'
    if isinstance(value, list):
        return "[" + space() + ",".join(space() + dump(item, rng) + space() for item in value) + "]"
    if isinstance(value, dict):
        keys = rng.sample(list(value), len(value))
        members = (f"{space()}{dump(key, rng)}{space()}:{space()}{dump(value[key], rng)}{space()}" for key in keys)
        return "{" + ",".join(members) + "}"
    return json.dumps(value)


def notebook(rng):
    cells = [
        {"cell_type": "code", "source": source(rng), "outputs": [[[[[[{"source": source(rng)}]]]]]], "id": str(index)}
        for index in range(rng.randrange(4))
    ]
    for cell in cells:
        if rng.random() < 0.1:
            del cell[rng.choice(list(cell))]
    return {"cells": cells, "metadata": {"cells": text(rng)}, "nbformat": 4, "nbformat_minor": rng.choice([0, 5])}


def line_feeds(value):
    return "".join(value).replace("\r\n", "\n").replace("\r", "\n")


def change(old, rng):
    start, end = sorted(rng.choices(range(len(old) + 1), k=2))
    return rng.choice([old, old[:start] + line_feeds(text(rng)) + old[end:]])


def test_the_splicer_agrees_with_json(monkeypatch):
    for seed in SEEDS:
        rng = random.Random(seed)
        monkeypatch.setattr(notebooks, "LOAD_AT_ONCE", rng.choice([0, 10**6]))
        before = notebook(rng)
        data = dump(before, rng).encode()
        document = read(PATH, data)
        assert [c.source for c in document.cells] == [line_feeds(c.get("source", "")) for c in before["cells"]], seed
        assert write(document) == data, seed
        line_of = file_lines(document)
        assert all(1 <= line_of(cell.origin, 2) <= data.count(b"\n") + 1 for cell in document.cells), seed

        cells = [replace(cell, source=change(cell.source, rng)) for cell in document.cells]
        for _ in range(rng.randrange(3)):
            cells.insert(rng.randint(0, len(cells)), Cell(line_feeds(text(rng))))
        after = json.loads(write(replace(document, cells=tuple(cells))))
        assert [line_feeds(cell.pop("source", "")) for cell in after["cells"]] == [c.source for c in cells], seed
        after["cells"] = [new for new, cell in zip(after["cells"], cells, strict=True) if cell.origin is not None]
        for cell in before["cells"]:
            cell.pop("source", None)
        assert after == before, seed


def test_a_damaged_notebook_is_refused_or_can_be_written(monkeypatch):
    for seed in SEEDS:
        rng = random.Random(seed)
        monkeypatch.setattr(notebooks, "LOAD_AT_ONCE", rng.choice([0, 10**6]))
        data = bytearray(json.dumps(notebook(rng)).encode())
        start = rng.randrange(len(data))
        data[start : start + rng.randrange(4)] = rng.choices(b'"\\[]{},:1 \xff', k=rng.randrange(3))
        with contextlib.suppress(UnreadableError):
            document = read(PATH, bytes(data))
            cells = (*(replace(cell, source="a\nb") for cell in document.cells), Cell("c"))
            result = read(PATH, write(replace(document, cells=cells)))
            assert [cell.source for cell in result.cells] == [cell.source for cell in cells], seed


def test_a_script_reads_back_as_it_was_changed():
    for seed in SEEDS:
        rng = random.Random(seed)
        document = read(Path("a.py"), (text(rng) + text(rng)).encode(errors="ignore"))
        cells = (Cell(change(document.cells[0].source, rng).replace("\ud800", ""), origin=0),)
        assert read(document.path, write(replace(document, cells=cells))).cells == cells, seed


STATEMENTS = [
    *("x = 1", "f(é, k=2)  # what?", "y = a % b", "y = a != b", "cat = system", "", "# !ls '", "z = d[a==1]; w = 2"),
    *(
        "x = (1\n% 2)",
        "x = [\n1,\n]",
        "x = 1 \\\n% 2",
        "s = '''\n!ls\n'''",
        "s = 'a\\\n%b'",
        's = "# = !"',
        "await f()",
    ),
    *("!ls", "!", "!!ls -l", "!echo it's", '!echo """', "!echo ( {x} é", "!a \\\n  b \\\n c", "!ls # c", "%cd ~/é"),
    *("%env A=1", "x = !ls", "a, b = %env", "d['=']=!ls $x", "é = %sx a \\\n b", "if x: y = !ls", "if x: !ls"),
    *("f?", "a.b??", "?f", "??", "%cd?", "np.*load*?", "/f 1", ",f a", "x = y = !ls", "x += !ls", "x = 1 +", "f(!ls)"),
]
BLOCKS = ["if x:", "for i in x:", "def f(a=1):", "class A:", "with f() as g:"]


def program(rng, margin, depth=0):
    lines = []
    for _ in range(rng.randint(1, 4)):
        if depth < 2 and rng.random() < 0.25:
            lines += margin + rng.choice(BLOCKS), program(rng, margin + rng.choice(["  ", "\t"]), depth + 1)
        else:
            lines.append(margin + rng.choice(STATEMENTS))
    return "\n".join(lines)


def shape(tree):
    """The tree with each magic, in whichever spelling, reduced to one mark."""
    for node in ast.walk(tree):
        value = getattr(node, "value", None)
        if isinstance(value, ast.Call) and ast.unparse(value).startswith(("get_ipython(", "f(1)", "f('a')")):
            node.value = ast.Constant("magic")
    return ast.dump(tree)


def test_the_masker_agrees_with_ipython():
    transformer, compared = TransformerManager(), 0
    for seed in SEEDS:
        # After an open bracket in a shell line, IPython takes all up to a final `?` for one request for help.
        cell = program(random.Random(seed), "") + "\npass"
        parsed = parse(cell, ipython=True)
        try:
            with warnings.catch_warnings(action="ignore"):
                expected = ast.parse(transformer.transform_cell(cell))
        except IndentationError:
            continue  # also raised by IPython's tokenizer for a valid cell with stray quotes in its shell lines
        except SyntaxError:
            assert parsed.tree is None, cell
            continue
        assert parsed.tree, cell
        calls = [node.magic for node in ast.walk(parsed.tree) if isinstance(node, MagicCall)]
        assert sorted(calls, key=lambda magic: magic.start) == list(parsed.magics), cell
        assert shape(parsed.tree) == shape(expected), cell
        compared += 1
    assert compared > len(SEEDS) // 3


def test_any_text_is_masked_without_moving_a_position():
    pieces = [*"!%?=\\\n\n\n  ()'\"#xé;,/\t\x0c\r", "%time ", "%%time", "%%bash", "cd ", "# %%\n", ">>> ", "if x:"]
    for seed in range(5 * len(SEEDS)):
        rng = random.Random(seed)
        cell = "".join(rng.choices(pieces, k=rng.randrange(10)))
        parsed = parse(cell, ipython=rng.random() < 0.8)
        assert list(map(len, parsed.python.split("\n"))) == list(map(len, cell.split("\n"))), repr(cell)
        assert (parsed.tree is None) != (parsed.error is None), repr(cell)
