import pytest

from spawnfix.live.own_lines import without_own_lines


@pytest.mark.parametrize(
    ("source", "rest"),
    [
        ("%pip install -q ./spawnfix-0.1.0.whl  # once\n%load_ext spawnfix\nimport os\n%spawnfix --fix", "import os\n"),
        ("!pip install 'spawnfix @ file:///a' timm", "!pip install timm"),
        ("%pip install timm  # for spawnfix", None),
        ("text = '''\n%load_ext spawnfix\n'''", None),
        ("if x:\n    %spawnfix", None),
        ("%load_ext autoreload", None),
    ],
)
def test_only_spawnfixs_own_lines_go(source, rest):
    assert without_own_lines(source) == (source if rest is None else rest)
