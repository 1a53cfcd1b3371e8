import codecs
import json
import tracemalloc
from dataclasses import replace
from pathlib import Path

import nbformat
import pytest

from spawnfix.documents import notebooks, splicing, storage
from spawnfix.documents.model import Cell, Document, Hints, UnreadableError
from spawnfix.documents.storage import file_lines, new_schema_errors, read, write
from spawnfix.documents.tracebacks import MAX_LENGTH

NOTEBOOK, SCRIPT = Path("a.ipynb"), Path("a.py")
TRACEBACK = "Traceback (most recent call last):\n"


@pytest.fixture(params=["at once", "piece by piece"])
def both_readers(request, monkeypatch):
    if request.param == "piece by piece":
        monkeypatch.setattr(notebooks, "LOAD_AT_ONCE", 60)


def code(source, **fields):
    return {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": source, **fields}


def notebook(*cells, minor=4, **metadata):
    return {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": minor}


def stored(value, **options):
    return json.dumps(value, **{"indent": 1, **options}).encode()


def edited(document, source, *added):
    return replace(document, cells=(replace(document.cells[0], source=source), *map(Cell, added), *document.cells[1:]))


@pytest.mark.parametrize(
    "form",
    [
        lambda value: stored(value, ensure_ascii=False) + b"\n",
        lambda value: stored(value, indent=2),
        lambda value: stored(value, indent="\t"),
        lambda value: stored(value, indent=None),
        lambda value: stored(value, indent=None, separators=(",", ":")),
        lambda value: codecs.BOM_UTF8 + stored(value).replace(b"\n", b"\r\n"),
        lambda value: stored(value).replace(b"/", b"\\/").replace(b"<", b"\\u003c"),
        lambda value: stored(value).replace(b"\\n", b"\\r\\n"),
    ],
)
@pytest.mark.parametrize("spell", [lambda text: text.splitlines(keepends=True), str])
def test_a_change_is_stored_as_the_files_own_writer_would(form, spell):
    def cell(text):
        return dict(reversed(code(spell(text)).items()))

    document = read(NOTEBOOK, form(notebook(cell("é < 1\na / b"), cell("last"))))
    changed = edited(document, "é < 1\nnew = 'ü</'\na / b\nend", "added\ntoo")
    assert write(changed) == form(notebook(cell(changed.cells[0].source), cell("added\ntoo"), cell("last")))
    assert new_schema_errors(changed) == []


def test_unchanged_lines_keep_odd_escapes_endings_and_items():
    template = b'{"cells":[{"cell_type":"code","source":[ "\\u0061\\r\\nb" ,"c\\u000A%s\\r", "\\ne", ""]}]}'
    document = read(NOTEBOOK, template % b"d")
    assert document.cells[0].source == "a\nbc\nd\ne"
    assert write(edited(document, "a\nbc\nD\ne")) == template % b"D"


@pytest.mark.parametrize("minor", [0, 4, 5])
def test_new_cells_have_ids_only_where_the_version_does(minor):
    first = code("a", id="first") if minor == 5 else code("a")
    document = edited(read(NOTEBOOK, stored(notebook(first, minor=minor))), "a", "same", "same")
    result = json.loads(write(document))
    assert len({cell["id"] for cell in result["cells"] if "id" in cell}) == (3 if minor == 5 else 0)
    assert write(document) == write(document)
    nbformat.validate(result)


def test_cells_can_be_added_to_an_empty_notebook():
    document = replace(read(NOTEBOOK, stored(notebook())), cells=(Cell("a"), Cell("")))
    assert json.loads(write(document)) == notebook(code(["a"]), code([]))


@pytest.mark.usefixtures("both_readers")
@pytest.mark.parametrize("lines", [["a\n", "b"], ["a", "b"]])
def test_nbformat_3(lines):
    error = {"output_type": "pyerr", "ename": "E", "evalue": "v", "traceback": []}
    cell = {"cell_type": "code", "input": lines, "language": "python", "metadata": {}, "outputs": [error]}
    sheets = [{"cells": [cell]}, {"cells": [{"cell_type": "heading", "level": 1, "source": "T"}]}]
    document = read(NOTEBOOK, stored({"metadata": {}, "nbformat": 3, "nbformat_minor": 0, "worksheets": sheets}))
    assert document.cells == (Cell("a\nb", origin=0, errors=("E: v\n",)), Cell("T", is_python=False, origin=1))
    changed = edited(document, "a\nc", "new")
    assert [cell.source for cell in nbformat.reads(write(changed).decode(), 4).cells] == ["a\nc", "new", "# T"]
    assert new_schema_errors(changed) == []


def test_only_new_schema_errors_count(monkeypatch):
    document = edited(read(NOTEBOOK, stored(notebook(code("a", id=None, stray=1), minor=9))), "b", "new")
    assert new_schema_errors(document) == []
    monkeypatch.setattr(splicing, "_new_id", lambda *_: "not an id")
    assert "not an id" in new_schema_errors(document)[0]


@pytest.mark.usefixtures("both_readers")
@pytest.mark.parametrize(
    ("metadata", "is_python", "hints"),
    [
        ({}, True, Hints()),
        ({"colab": {}, "language_info": {"version": "3.10.12"}}, True, Hints("colab", (3, 10), None, 0)),
        ({"colab": {}, "accelerator": "GPU"}, True, Hints("colab", None, "gpu", 1)),
        ({"colab": {}, "accelerator": "TPU"}, True, Hints("colab", None, "tpu", 0)),
        ({"accelerator": "GPU"}, True, Hints(None, None, "gpu", None)),
        ({"kaggle": {"accelerator": "nvidiaTeslaT4"}}, True, Hints("kaggle", None, "gpu", 2)),
        ({"kaggle": {"accelerator": "nvidiaOther"}}, True, Hints("kaggle", None, "gpu", None)),
        ({"kaggle": {"accelerator": "tpuV5e8"}}, True, Hints("kaggle", None, "tpu", 0)),
        ({"kaggle": {"accelerator": "none"}, "accelerator": "TPU"}, True, Hints("kaggle", None, None, 0)),
        ({"colab": {}, "kaggle": {}}, True, Hints("kaggle")),
        ({"kernelspec": {"language": "julia"}, "language_info": {"version": "1.9"}}, False, Hints()),
        ({"kernelspec": {"name": "ir"}}, False, Hints()),
        ({"kernelspec": None, "language_info": 3}, True, Hints()),
    ],
)
def test_metadata(metadata, is_python, hints):
    cells = code("a", metadata={"tags": ["t", 1]}), code("b", metadata={"vscode": {"languageId": "sql"}})
    document = read(NOTEBOOK, stored(notebook(*cells, **metadata)))
    assert document.cells == (Cell("a", is_python, 0, frozenset("t")), Cell("b", False, 1))
    assert document.hints == hints


@pytest.mark.usefixtures("both_readers")
def test_saved_errors():
    outputs = [
        {"output_type": "stream", "name": "stderr", "text": ["noise\n", TRACEBACK]},
        {"output_type": "stream", "name": "stdout", "text": "epoch 1\n"},
        {"output_type": "stream", "name": "stderr", "text": "AttributeError: x\n"},
        {"output_type": "error", "ename": "E", "evalue": "v", "traceback": ["\x1b[0;31mone\x1b[0m", "two"]},
    ]
    document = read(NOTEBOOK, stored(notebook(code("a", outputs=outputs))))
    assert document.cells[0].errors == (TRACEBACK + "AttributeError: x\n", "E: v\none\ntwo")


@pytest.mark.parametrize("text", ["😀 step\n" * 600_000, ["😀 step\n"] * 400_000], ids=["string", "list"])
def test_a_large_notebook_takes_little_memory(text):
    error = TRACEBACK + 'E: "é"\n'
    text = [*text, error, *text[:9999]] if isinstance(text, list) else text + error + text[:99_999]
    data = stored(notebook(code("a", outputs=[{"output_type": "stream", "name": "stderr", "text": text}])))
    tracemalloc.start()
    document = read(NOTEBOOK, data)
    written = write(edited(document, "b"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * len(data)
    assert written == data.replace(b'"a"', b'"b"')
    assert document.cells[0].errors[0].startswith(error)
    assert len(document.cells[0].errors[0]) <= MAX_LENGTH


def test_an_image_pasted_into_a_large_notebook_is_kept_but_not_loaded():
    data = stored(notebook(code("a"), {"cell_type": "markdown", "source": "![](data:" + "A" * 5_000_000}))
    document = read(NOTEBOOK, data)
    assert document.cells[1] == Cell("", is_python=False, origin=1)
    assert write(edited(document, "b")) == data.replace(b'"a"', b'"b"')


@pytest.mark.usefixtures("both_readers")
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (codecs.BOM_UTF8 + b"\r\n", "empty"),
        (b"{\n<<<<<<< HEAD\n=======\n>>>>>>> other\n}", "merge conflict markers at line 2"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\n\n<!DOCTYPE html>", "web page"),
        (b"404: Not Found", "not a notebook"),
        (b"[]", "not a notebook"),
        (b'{"cells": {}}', "not a notebook"),
        (stored(notebook(code("a"), 1)), "cell 2 is not"),
        (stored(notebook(code([1]))), "source of cell 1"),
        (stored(notebook(code("a"))) + b"}", "not valid JSON at line 14"),
        (stored(notebook(code("a"))).replace(b'"a"', b'"\xe9"'), "line 8 is not valid UTF-8"),
        (json.dumps(notebook()).encode("utf-16"), "UTF-16"),
        (json.dumps(notebook()).encode("utf-16-le"), "UTF-16"),
        pytest.param(b'{"cells":' + b"[" * 200_000 + b"]" * 200_000 + b"}", "too deeply", id="deep"),
    ],
)
def test_a_bad_notebook_gets_its_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(NOTEBOOK, data)


@pytest.mark.usefixtures("both_readers")
def test_a_notebook_cut_anywhere_is_called_cut_off():
    data = stored(notebook(code(["é\x01\n", '"'], execution_count=-1.5e-9), code("")), ensure_ascii=False)
    for size in range(1, len(data)):
        with pytest.raises(UnreadableError, match="cut off"):
            read(NOTEBOOK, data[:size])


def test_size_limits():
    storage.check_size(NOTEBOOK, storage.MAX_NOTEBOOK_BYTES)
    with pytest.raises(UnreadableError, match="too large"):
        read(SCRIPT, b"#" * (storage.MAX_SCRIPT_BYTES + 1))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"", b""),
        (b"a\r\nold\nb\rc", b"a\r\n\xc3\xa9\n\xc3\xa9\nb\rc"),
        (b"\xef\xbb\xbfold\r\n", b"\xef\xbb\xbf\xc3\xa9\r\n\xc3\xa9\r\n"),
        (b"a\r\nold", b"a\r\n\xc3\xa9\r\n\xc3\xa9"),
        (
            b"#!python\n# coding: latin-1\n'\xff\x0c\x85'\nold",
            b"#!python\n# coding: latin-1\n'\xff\x0c\x85'\n\xe9\n\xe9",
        ),
        (b"'''\n<<<<<<< a\n>>>>>>> b\n'''", b"'''\n<<<<<<< a\n>>>>>>> b\n'''"),
    ],
)
def test_a_script_keeps_its_form(before, after):
    document = read(SCRIPT, before)
    assert "\r" not in document.cells[0].source
    assert write(edited(document, document.cells[0].source.replace("old", "é\né"))) == after


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a\n'\xe9'", "line 2 is not valid UTF-8"),
        (b"# coding: nonsense\n", "nonsense"),
        (b"# coding: hex\n", "hex"),
        (b"<<<<<<< a\n=======\n>>>>>>> b\n", "merge conflict markers at line 1"),
        ("a = 1".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_script_gets_its_cause(data, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(SCRIPT, data)


@pytest.mark.parametrize("source", ["# coding: latin-1\n'→'", "import a\nimport b\n# coding: latin-1\n'é'"])
def test_a_change_that_the_coding_cannot_hold_is_refused(source):
    with pytest.raises(UnreadableError, match=r"latin-1|UTF-8"):
        write(edited(read(SCRIPT, b"# coding: latin-1\n"), source))


def test_a_new_script_is_utf8():
    assert write(Document(SCRIPT, (Cell("é\n"),), is_notebook=False)) == "é\n".encode()


def test_file_lines():
    data = stored(notebook(code([]), code(["one\n", "two\nthree\n", "four"]), code("five\nsix")))
    line_of, lines = file_lines(read(NOTEBOOK, data)), data.decode().split("\n")
    places = {(0, 1): "source", (1, 1): "one", (1, 3): "three", (1, 4): "four", (1, 9): "four", (2, 2): "six"}
    for place, word in places.items():
        assert word in lines[line_of(*place) - 1]
    assert file_lines(read(SCRIPT, b"a\nb"))(0, 2) == 2


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("added_at", [None, 0, 1])
@pytest.mark.parametrize("kept", [(0,), (1,), (3,), (0, 3), (1, 2), (0, 1, 2), (1, 2, 3)])
def test_dropped_cells_take_one_comma_each_and_no_other_byte(kept, added_at, indent):
    cells = [code(f"x = {number}") for number in range(4)]
    document = read(NOTEBOOK, stored(notebook(*cells), indent=indent))
    remaining, expected = [document.cells[number] for number in kept], [cells[number] for number in kept]
    if added_at is not None:
        remaining.insert(added_at, Cell("y = 1"))
        expected.insert(added_at, code("y = 1"))
    assert write(replace(document, cells=tuple(remaining))) == stored(notebook(*expected), indent=indent)
