"""What changes a function or a class after it is made."""

import pytest

from spawnfix.syntax.nodes import text
from tests.model.sample import program_of

CLASS = """
class Net:
    size = 1
    table = {"seen": []}
    def __init__(self):
        self.own = []
"""


def changes(code, name="Net"):
    program = program_of([code])
    (binding,) = program.index.globals.all(name)
    return {text(change.node) for change in program.changes_to_definition(binding.node)}


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("Net.size = 2", "Net.size"),
        ("for each in (Net, int):\n    each.size = 2", "each.size"),
        ("nets = {'a': Net}\nnets['a'].size = 2", "nets['a'].size"),
        ("def get():\n    return Net\nget().size = 2", "get().size"),
        ("def tune(net):\n    setattr(net, 'size', 2)\ntune(Net)", "setattr(net, 'size', 2)"),
        ("net = Net()\nnet.table['seen'].append(1)", "net.table['seen'].append(1)"),
        ("class Small(Net): pass\nSmall.table.clear()", "Small.table.clear()"),
        ("    def count(self):\n        type(self).size += 1", "type(self).size"),
        ("    @classmethod\n    def grow(cls):\n        cls.size += 1", "cls.size"),
        ("@patch\ndef fit(self: Net): pass", "Net"),
        ("@d2l.add_to_class(Net)\ndef fit(self): pass", "d2l.add_to_class(Net)"),
    ],
)
def test_a_class_is_changed(code, expected):
    assert changes(CLASS + code) == {expected}


@pytest.mark.parametrize(
    "code",
    [
        "net = Net()\nnet.size = 2\nnet.own.append(1)",
        "class Small(Net):\n    def __init__(self):\n        Net.__init__(self)\nSmall()",
        "print(Net.size)\nlibrary.show(Net)",
    ],
)
def test_a_class_is_left_as_it_is(code):
    assert changes(CLASS + code) == set()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("@show.register\ndef _(x: int): pass", "show.register"),
        ("@show.register(int)\ndef _(x): pass", "show.register(int)"),
        ("show.register(int)(str)", "show.register(int)"),
        ("show.calls = 0", "show.calls"),
    ],
)
def test_a_function_is_changed(code, expected):
    assert changes("@singledispatch\ndef show(x): pass\n" + code, "show") == {expected}


def test_a_default_is_changed_only_if_a_call_leaves_it_out():
    function = "def note(seen=[]):\n    seen.append(1)\n"
    assert changes(function + "note()", "note") == {"seen.append(1)"}
    assert changes(function + "note([])", "note") == set()
