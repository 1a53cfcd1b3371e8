import ast

import pytest

from spawnfix.editing.style import definition_gap, free_name, literal, styled
from tests.editing.sample import Sample


def test_a_template_takes_the_programs_indent_and_quotes():
    program = Sample("if a: b\nif 'c':\n\td").program
    template = 'def f():\n    """Doc."""\n    g("a", "it\'s")  # "b"'
    assert styled(program, template) == 'def f():\n\t"""Doc."""\n\tg(\'a\', "it\'s")  # "b"'


@pytest.mark.parametrize("code", ["'a'", '"a"'])
@pytest.mark.parametrize("value", ["plain", "it's", '"', "'\"", "a\\\n\f\u2028"])
def test_any_text_stays_text(code, value):
    assert ast.literal_eval(literal(Sample(code).program, value)) == value


def test_the_gap_between_definitions_is_the_programs_own():
    assert definition_gap(Sample("a\n\ndef f(): pass").program) == "\n\n"
    assert definition_gap(Sample("a").program) == "\n\n\n"
    assert definition_gap(Sample("a", notebook=True).program) == "\n\n"


@pytest.mark.parametrize(
    ("wanted", "name"),
    [("new", "new"), ("local", "local_2"), ("read", "read_2"), ("id", "id_2"), ("if", "if_2"), ("broken", "broken_2")],
)
def test_a_free_name_hides_nothing(wanted, name):
    sample = Sample("def f(local): read", "broken = (", "%%writefile b.py\nnew = 1", notebook=True)
    assert free_name(sample.program, wanted) == name
