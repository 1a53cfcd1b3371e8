import pytest

from spawnfix.editing.guards import lift_out, rearrange, top_level_lines
from tests.editing.sample import Sample

GUARD = 'if __name__ == "__main__":'


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('a\n# b\nb = """\n"""\nc', f'a\n\n{GUARD}\n    # b\n    b = """\n"""\n    c'),
        ("def a():\n  pass\n  # end\nb; \\\nc", f"def a():\n  pass\n  # end\n\n\n{GUARD}\n  b; \\\n  c"),
        (f"a\nb\n{GUARD}  # main\n  c", f"a\n\n{GUARD}\n  b\n  # main\n  c"),
        ("a\n\fwith b:\n    c", f"a\n\n{GUARD}\n\f    with b:\n        c"),
    ],
)
def test_all_but_the_first_line_go_under_a_guard(before, after):
    sample = Sample(before)
    layout = [(line, True) for line in top_level_lines(sample.program.sources[0])[1:]]
    assert sample.after(rearrange(sample.program, layout)) == after


def test_a_line_can_move_above_the_guard():
    sample = Sample("import a\nb\n# about c\nc = 1")
    _, launch, constant = top_level_lines(sample.program.sources[0])
    edit = rearrange(sample.program, [(constant, False), (launch, True)])
    assert sample.after(edit) == f"import a\n\n# about c\nc = 1\n\n{GUARD}\n    b"


def test_a_lifted_import_joins_the_others_unless_its_turn_matters():
    sample = Sample(f"import sys\n\n{GUARD}\n  import os\n  k = 1\n  go()")
    statements = [sample.find("import os"), sample.find("k")]
    assert sample.after(lift_out(statements)) == f"import os\nimport sys\n\nk = 1\n\n{GUARD}\n  go()"
    assert sample.after(lift_out(statements, statements[:1])) == f"import sys\n\nimport os\nk = 1\n\n{GUARD}\n  go()"
