import ast

import pytest

from spawnfix.editing.indentation import indented, reindented

BLOCKS = {
    "strings": 'a = """x\n  y\nz"""\nb = "p\\\n q"\nc = f"""{a}\n {b}"""',
    "brackets": "a = [\n1,\n      2]\nb = 1 + \\\n2",
    "form feeds": "\fif a:\n  \f    b\n\f\n    c\n   \fd",
    "lone backslashes": "\\\nif a:\n    \\\n b\n\\\n    c",
    "a tab before a backslash": "if a:\n\t\\\n b\n        c",
    "tabs that do not nest": "if a:\n        b\n       \tc",
    "tabs below spaces": "if a:\n  if b:\n\t\t\tc",
    "Unicode line separators": "a = 'x\u2028y\x85z'  # \x1c\x0b\nb",
}


@pytest.mark.parametrize("indent", ["    ", " ", "\t"])
@pytest.mark.parametrize("code", BLOCKS.values(), ids=BLOCKS)
def test_moved_code_means_the_same(code, indent):
    moved = indented(code, indent)
    block = ast.parse(f"if True:\n{moved}").body[0].body
    assert ast.dump(ast.Module(block, [])) == ast.dump(ast.parse(code))
    assert ast.dump(ast.parse(reindented(moved, indent, ""))) == ast.dump(ast.parse(code))


def test_comments_and_continued_lines_move_but_blank_lines_stay_empty():
    assert indented("# a\nf(1,\n  2)\n\ng()", "  ") == "  # a\n  f(1,\n    2)\n\n  g()"


def test_a_line_left_of_the_block_stays():
    assert reindented("    a = [\n1]\n# b\n    c", "    ", "") == "a = [\n1]\n# b\nc"


def test_a_quote_in_a_magic_opens_no_string():
    assert indented('!echo """ it\'s (\nb', "  ") == '  !echo """ it\'s (\n  b'


def test_a_page_break_is_kept():
    assert indented("\fa", "  ") == "\f  a"
