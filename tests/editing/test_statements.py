import pytest

from spawnfix.editing.blank_lines import room_above
from spawnfix.editing.lines import block_end, indent_of, stands_alone
from spawnfix.editing.statements import define_before, insert_after, insert_at_top, insert_before, lifted, remove
from tests.editing.sample import Sample


@pytest.mark.parametrize(
    ("code", "indent", "alone"),
    [
        ("if a:\n\tx  # b", "\t", True),
        ("if a:\n \f  x;", "  ", True),
        ("if a:\n  \\\n      x", "  ", True),
        ("# a \\\nx", "", True),
        ("if a:\n  b; \\\n      x", "  ", False),
        ("if a:\n  b = (1,\n      2); x", "  ", False),
        ("if a: x", "", False),
        ("x; \\\nb", "", False),
    ],
)
def test_the_line_of_a_statement(code, indent, alone):
    statement = Sample(code).find("x")
    assert (indent_of(statement), stands_alone(statement)) == (indent, alone)


@pytest.mark.parametrize("block", ["def f():\n    a", "match a:\n    case 1: b"])
def test_a_block_ends_after_its_own_comments(block):
    own = f"{block}\n\n    # closing"
    assert block_end(Sample(f"{own}\n# next\nc").find(block)) == len(own)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\n# about x\nx", "a\nnew\n# about x\nx"),
        ("# about the file\nx", "# about the file\nnew\nx"),
        ("a\n# %%\nx", "a\n# %%\nnew\nx"),
        ("if a:\n\tx", "if a:\n\tnew\n\tx"),
        ("if a: x", "if a:\n    new\n    x"),
        ("if (a or\n  b): \\\n  x", "if (a or\n  b):\n    new\n    x"),
        ("if a:\n  b; x", "if a:\n  b\n  new\n  x"),
        ("if a:\n\f  x", "if a:\n  new\n\f  x"),
    ],
)
def test_insert_before(before, after):
    sample = Sample(before)
    assert sample.after(insert_before(sample.find("x"), "new")) == after


def test_nothing_is_inserted_between_if_and_elif():
    sample = Sample("if a:\n  b\nelif c:\n  d")
    assert sample.after(insert_before(sample.find("elif"), "new")) == "new\nif a:\n  b\nelif c:\n  d"


def test_inserted_strings_keep_their_value():
    sample = Sample("if a:\n  x")
    assert sample.after(insert_before(sample.find("x"), "s = '''1\n2'''")) == "if a:\n  s = '''1\n2'''\n  x"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("x  # about x\nb", "x  # about x\nnew\nb"),
        ("x; b", "x\nnew\nb"),
        ("x; \\\n b", "x\nnew\nb"),
        ("x \\\n\nb", "x \\\n\nnew\nb"),
        ("if a: x", "if a:\n    x\n    new"),
    ],
)
def test_insert_after(before, after):
    sample = Sample(before)
    assert sample.after(insert_after(sample.find("x"), "new")) == after


@pytest.mark.parametrize("rest", ["", "\n  a = 1"])
def test_insert_at_top_follows_the_docstring_and_declarations(rest):
    opening = "def f():\n  'Doc.'\n  global a"
    sample = Sample(opening + rest)
    assert sample.after(insert_at_top(sample.find("def"), "new")) == f"{opening}\n  new{rest}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\n# about x\nx", "a\n\n\ndef f():\n    pass\n\n\n# about x\nx"),
        ("a\n\n\nx", "a\n\n\ndef f():\n    pass\n\n\nx"),
        ("#!python\nx", "#!python\n\n\ndef f():\n    pass\n\n\nx"),
        ("x", "def f():\n    pass\n\n\nx"),
    ],
)
def test_define_before(before, after):
    sample = Sample(before)
    assert sample.after(define_before(sample.find("x"), "def f():\n    pass")) == after


@pytest.mark.parametrize(
    ("code", "room"), [("x", ""), ("a\nx", "\n\n"), ("a\n\n# b\nx", "\n"), ("if a:\n  b\n  x", "\n")]
)
def test_room_above(code, room):
    assert room_above(Sample(code).find("x")) == room


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a\n\nx1  # gone\n\nx2\n\nb", "a\n\nb"),
        ("x1\nx2\n\na", "a"),
        ("a\n\nx1\nx2\n", "a\n"),
        ("if a:\n  x1\n  x2\nb", "if a:\n  pass\nb"),
        ("x1; a; x2", "a"),
        ("if a:\n  x1\n  x2; b", "if a:\n  b"),
        ("a \\\n\nx1\nx2\n", "a \\\n\n"),
    ],
)
def test_remove(before, after):
    sample = Sample(before)
    assert sample.after(remove([sample.find("x1"), sample.find("x2")])) == after


def test_remove_takes_the_comment_above_only_if_asked():
    sample = Sample("a\n# about x\nx\nb")
    assert sample.after(remove([sample.find("x")])) == "a\n# about x\nb"
    assert sample.after(remove([sample.find("x")], comments=True)) == "a\nb"


def test_a_cell_magic_keeps_a_body():
    sample = Sample("%%time\nx", notebook=True)
    assert sample.after(remove([sample.find("x")])) == "%%time\npass"


def test_lifted_code_has_its_comments_magics_and_strings():
    sample = Sample("if a:\n  # above\n  def f():\n    !ls\n    return '''\n  s'''\n    # below\n  b", notebook=True)
    assert lifted(sample.find("def")) == "# above\ndef f():\n  !ls\n  return '''\n  s'''\n  # below"
