import pytest

from spawnfix.editing.imports import (
    add_import,
    add_import_after,
    add_local_import,
    as_one_block,
    refer_to,
    remove_imports,
)
from tests.editing.sample import Sample


@pytest.mark.parametrize(
    ("before", "spelled", "after"),
    [
        ("import os as o\nx", "o.environ", None),
        ("import os\nfrom os import environ\nx", "environ", None),
        ("x\nimport os", "os.environ", "import os\n\nx\nimport os"),
        ("if a:\n  import os\nx", "os.environ", "import os\n\nif a:\n  import os\nx"),
        ("def f(os):\n  x", "_os.environ", "import os as _os\n\ndef f(os):\n  x"),
    ],
)
def test_refer_to(before, spelled, after):
    sample = Sample(before)
    name, edits = refer_to("os.environ", sample.find("x"))
    assert (name, sample.after(edits)) == (spelled, after or before)


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("import ast\nimport sys\nx", "import os", "import ast\nimport os\nimport sys\nx"),
        ("import \\\n  ast\nx", "import os", "import \\\n  ast\nimport os\nx"),
        ("import torch\nx", "import os", "import os\n\nimport torch\nx"),
        ("import torch\nimport tqdm\nx", "import torch.nn", "import torch\nimport torch.nn\nimport tqdm\nx"),
        ("'Doc.'\nfrom __future__ import annotations\nx", "import os", None),
    ],
)
def test_add_import(before, new, after):
    sample = Sample(before)
    assert sample.after(add_import(new, sample.find("x"))) == (after or before.replace("\nx", f"\n{new}\n\nx"))


def test_an_import_follows_the_magic_that_may_install_it():
    sample = Sample("!pip install a\nx", notebook=True)
    assert sample.after(add_import("import a", sample.find("x"))) == "!pip install a\nimport a\n\nx"


@pytest.mark.parametrize("present", ["", "\n  import a.b as b"])
def test_an_import_stays_under_the_condition_of_its_anchor(present):
    sample = Sample(f"if c:\n  import a{present}\nx")
    edits = add_import_after("import a.b as b", sample.find("import a"), sample.find("x"))
    assert sample.after(edits) == "if c:\n  import a\n  import a.b as b\nx"


def test_a_local_import_follows_the_docstring():
    sample = Sample("def f():\n  'Doc.'\n  b\n  x")
    assert sample.after(add_local_import("import a", sample.find("x"))) == "def f():\n  'Doc.'\n  import a\n  b\n  x"


def test_new_imports_at_one_place_make_one_block():
    sample = Sample("x")
    edits = add_import("import sys", sample.find("x")) + add_import("import os", sample.find("x"))
    assert sample.after(as_one_block(edits)) == "import os\nimport sys\n\nx"


@pytest.mark.parametrize(
    ("names", "after"),
    [("a", "from m import b, c\nx"), ("b", "from m import a, c\nx"), ("bc", "from m import a\nx"), ("abc", "x")],
)
def test_remove_imports(names, after):
    sample = Sample("from m import a, b, c\nx")
    assert sample.after(remove_imports([binding for binding in sample.index.imports if binding.name in names])) == after
