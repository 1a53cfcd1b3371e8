from pathlib import Path

import pytest

from spawnfix.config import ConfigError, Configs, parse_options
from spawnfix.settings import Platform, Settings, Strategy
from tests.frontend.samples import lay_out


def test_the_nearest_table_wins_whole():
    lay_out(
        {
            "pyproject.toml": '[tool.spawnfix]\nplatform = "macos"\npython-version = "3.10"',
            "own/pyproject.toml": '[tool.spawnfix]\nstrategy = "fork"',
            "plain/pyproject.toml": '[project]\ndependencies = ["spawnfix"]',
            "template/pyproject.toml": "{% if x %}",
        }
    )
    configs = Configs()
    assert configs.of(Path("own/deep")).settings == Settings(strategy=Strategy.FORK)
    for folder in (".", "plain", "template"):
        assert configs.of(Path(folder)).settings == Settings(platform=Platform.MACOS, python_version=(3, 10))


def test_overrides_win_key_by_key():
    lay_out({"pyproject.toml": '[tool.spawnfix]\nunsafe-fixes = true\nignore = ["xla-nprocs"]'})
    overrides = parse_options({"unsafe-fixes": False, "ignore": None})
    assert Configs(overrides).of(Path()).settings == Settings(ignore=frozenset({"xla-nprocs"}))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('stratgy = "fork"', "unknown key 'stratgy'. Did you mean 'strategy'?"),
        ("unsafe_fixes = true", "Did you mean 'unsafe-fixes'?"),
        ('select = ["xla-nproc"]', "unknown rule 'xla-nproc'. Did you mean 'xla-nprocs'?"),
        ('platform = "beos"', "Choose from: auto, linux, macos, windows."),
        ("python-version = 3.10", 'such as "3.12", not 3.1'),
        ('unsafe-fixes = "no"', "expected true or false"),
        ("ignore = [1]", "expected a list of rule names"),
        ('exclude = "old"', "expected a list of strings"),
        ("select = []", "no rule is named"),
        ("select = [", "not valid TOML"),
    ],
)
def test_mistakes_are_named(folder, line, message):
    lay_out({"pyproject.toml": f"[tool.spawnfix]\n{line}\n"})
    with pytest.raises(ConfigError) as error:
        Configs().of(Path())
    assert message in str(error.value)
    assert "pyproject.toml" in str(error.value)
