import ast
import sys
import warnings

import pytest

from spawnfix.documents.syntax import MagicCall, parse


def cell(source):
    parsed = parse(source, ipython=True)
    assert parsed.error is None
    assert [len(line) for line in parsed.python.split("\n")] == [len(line) for line in source.split("\n")]
    return parsed


def text_of(source, parsed, node):
    lines = parsed.python.split("\n")

    def offset(line, column):
        return sum(len(above) + 1 for above in lines[: line - 1]) + len(lines[line - 1].encode()[:column].decode())

    return source[offset(node.lineno, node.col_offset) : offset(node.end_lineno, node.end_col_offset)]


@pytest.mark.parametrize(
    ("source", "text", "name", "argument", "reads"),
    [
        ("!ls", "!ls", "!", "ls", []),
        ("!!echo it's (", "!!echo it's (", "!", "echo it's (", []),
        ("é = !ls {folder} é $name $$HOME", None, "!", "ls {folder} é $name $$HOME", ["folder", "name"]),
        ("!cp {a.b['c']} {n:03d} {{d}}", None, "!", "cp {a.b['c']} {n:03d} {{d}}", ["a", "n"]),
        ("for f in x:\n\t!rm \\\n  {f}\ny = 1", "!rm \\\n  {f}", "!", "rm    {f}", ["f"]),
        ("a, b = %env X", "%env X", "env", "X", []),
        ("x: list = !ls", "!ls", "!", "ls", []),
        ("f.g??", "f.g??", "?", "f.g", ["f"]),
        ("?f", "?f", "?", "f", ["f"]),
        ("%%time?", "%%time?", "?", "%%time", []),
        ("pip install -U torch>=2", "pip install -U torch>=2", "pip", "install -U torch>=2", []),
        ("pip -q install x", "pip -q install x", "pip", "-q install x", []),
        ("cd ..", "cd ..", "cd", "..", []),
        ("cd /content/data\n", "cd /content/data", "cd", "/content/data", []),
        ("%time !ls $x", "%time !ls $x", "time", "!ls $x", ["x"]),
        ("try:\n  1\nexcept E:\n  %cd x", "%cd x", "cd", "x", []),
    ],
)
def test_a_magic_is_a_call_that_spans_its_text(source, text, name, argument, reads):
    parsed = cell(source)
    (call,) = (node for node in ast.walk(parsed.tree) if isinstance(node, MagicCall))
    assert parsed.magics == (call.magic,)
    expected = text or source[source.index("!") :]
    assert text_of(source, parsed, call) == source[call.magic.start : call.magic.end] == expected
    assert (call.magic.name, call.magic.argument, [arg.id for arg in call.args]) == (name, argument, reads)
    assert "get_ipython(" in ast.unparse(parsed.tree)
    compile(parsed.tree, "cell", "exec")


@pytest.mark.parametrize(
    "code",
    [
        "cat = 1",
        "cat -x",
        "time .sleep(1)",
        "env if a else b",
        "run -= (1 +\n 2)",
        "cat - f(1,\n 2)",
        "x = (1\n% 2)",
        "x = 1 \\\n% 2",
        "x = (a\n!= b)",
        "s = '''\n!ls\n%cd x\n'''",
        "f()  # why?",
        "await f()",
    ],
)
def test_python_is_never_taken_for_a_magic(code):
    assert cell(code).magics == ()
    assert [magic.name for magic in cell(f"%pwd\n{code}\n!ls").magics] == ["pwd", "!"]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        ("%time y = f('é', x)", "y = f('é', x)"),
        ("if a:\n    %timeit -n 10 -r3 -o f(x)", "if a:\n    f(x)"),
        ("é = %time f(x)", "é = f(x)"),
        ("%prun -s cumulative f(x)", "f(x)"),
        ("%time for i in a: f(x)", "for i in a: f(x)"),
        ("%time f(a, \\\n x)", "f(a, x)"),
        ("%%time\nf(x)", "f(x)"),
        ("\n# train\n%%time\n%time f(x)", "f(x)"),
        ("%%capture out\n%%time\nf(x)", "f(x)"),
        ("  a = 1\n  if a:\n    f(x)", "a = 1\nif a:\n    f(x)"),
        ("  %%time\n  %time f(x)", "f(x)"),
        (" import a\nf(x)", "import a\nf(x)"),
        (">>> if a:\n...     f(x)", "if a:\n    f(x)"),
        ("In [1]: if a:\n   ...:     f(x)", "if a:\n    f(x)"),
    ],
)
def test_wrapped_code_keeps_its_nodes_and_positions(source, code):
    parsed = cell(source)
    assert ast.dump(parsed.tree) == ast.dump(ast.parse(code))
    names = [node for node in ast.walk(parsed.tree) if isinstance(node, ast.Name)]
    assert [text_of(source, parsed, name) for name in names] == [name.id for name in names]


def test_a_timer_ends_where_its_statement_starts():
    parsed = cell("%timeit -n1 f()")
    assert (parsed.magics[0].name, parsed.magics[0].end, parsed.python) == ("timeit", 12, "0;          f()")


@pytest.mark.parametrize(
    ("header", "target", "append", "statements"),
    [
        ("%%writefile a.py", "a.py", False, 1),
        ('%%file -a "my dir/a.py"', "my dir/a.py", True, 1),
        ("%%writefile a.py --append", "a.py", True, 1),
        ("%%writefile a.txt", "a.txt", False, 0),
        ("%%writefile", None, False, 0),
        ("%%bash", None, False, 0),
        ("%sql", None, False, 0),
    ],
)
def test_cell_magics(header, target, append, statements):
    parsed = cell(f"{header}\nx = 1\n")
    magic = parsed.cell_magic
    assert (magic.target, magic.append, magic.body_start) == (target, append, len(header) + 1)
    assert [node.lineno for node in parsed.tree.body] == [2] * statements


@pytest.mark.parametrize("body", ["    return 1", "!ls"])
def test_a_written_file_is_plain_python(body):
    parsed = parse(f"%%writefile -a a.py\n{body}", ipython=True)
    assert (parsed.tree, parsed.error.line, parsed.cell_magic.append) == (None, 2, True)


def test_a_cell_magic_below_code_is_only_a_line():
    parsed = cell("x = 1\n%%time\ny = 2")
    assert (parsed.cell_magic, len(parsed.tree.body)) == (None, 3)


def test_only_scripts_with_cells_may_hold_magics():
    assert parse("!ls\n", ipython=False).error.line == 1
    for marker in ("# %%", "# Databricks notebook source"):
        parsed = parse(f"{marker}\n%%bash\nfor x in *; do\n\n# %%\n%%time\n%pip install a\nf()\n", ipython=False)
        assert [magic.name for magic in parsed.magics] == ["bash", "time", "pip"]
        assert parsed.tree.body[-1].lineno == 8


def test_nothing_warns():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        cell("%time a = '\\d'\nb = 1if a else 2")
    assert caught == []


@pytest.mark.parametrize("source", ["!ls\nx = (", "x = 1\n\0", "x = 1\n'\ud800'", "!ls\nprint 'a'", "x\nif a: !ls"])
def test_an_error_names_its_line(source):
    parsed = parse(source, ipython=True)
    assert (parsed.tree, parsed.error.line) == (None, 2)
    assert "newer" not in parsed.error.message


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="this interpreter reads template strings")
def test_newer_syntax_is_named():
    assert "may be newer than Python 3." in parse("x = t'{a}'", ipython=True).error.message


DEEP = {
    "sum": lambda n: "x = 1" + " + 1" * n,
    "calls": lambda n: "x = (a" + "\n.f()" * (n // 2) + ")",
    "or": lambda n: "x = a" + " or a" * n,
    "signs": lambda n: "x = " + "-" * n + "1",
    "brackets": lambda n: "x = " + "f(" * (n // 2) + ")" * (n // 2),
    "lambdas": lambda n: "x = " + "lambda: " * (n // 2) + "1",
    "choices": lambda n: "x = " + "a if b else " * n + "c",
    "loops": lambda n: "x = [a" + " for a in b" * n + "]",
    "dotted import": lambda n: "import a" + ".a" * n,
    "dotted module": lambda n: "from a" + ".a" * n + " import b",
}


@pytest.mark.parametrize("shape", DEEP)
def test_what_passes_the_depth_limit_can_be_walked(shape):
    import libcst

    source = DEEP[shape](190)
    ast.NodeVisitor().visit(cell(source).tree)
    assert libcst.parse_module(source).visit(libcst.CSTTransformer()).code == source
    for size in (210, 20_000):
        assert parse(DEEP[shape](size), ipython=True).tree is None


def test_long_but_flat_code_passes():
    cell("if a: pass\n" + "elif a: pass\n" * 900)
    cell("x = [" + "(1, 2), " * 20_000 + "]")
    assert "branches" in parse("if a: pass\n" + "elif a: pass\n" * 1001, ipython=True).error.message
