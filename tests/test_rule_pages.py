"""Each rule has its page, its place in the index and the README, and its tests."""

from pathlib import Path

import pytest

from spawnfix.codemods.registry import RULES
from tests.harness.command import ROOT, spawnfix
from tests.harness.executed import executed_cases
from tests.harness.golden import golden_cases

PAGES = ROOT / "docs" / "rules"
each_rule = pytest.mark.parametrize("rule", sorted(RULES))
INDEX_HEAD = """\
# Rules

Each page says what fails, what the fix does, and what the rule leaves alone. `spawnfix --explain RULE` prints the same
text. The README [defines the terms](../../README.md#what-a-fix-does) and
[leads from an error message to its rule](../../README.md#from-your-error-to-its-rule).
[Known limits](../limits.md#what-was-run-and-what-was-read) says on what the fixes were run.

| Rule | Finds |
|---|---|
"""


@each_rule
def test_page_is_what_explain_prints(rule: str, renew: bool, tmp_path: Path) -> None:
    page = PAGES / f"{rule}.md"
    if renew:
        PAGES.mkdir(parents=True, exist_ok=True)
        page.write_bytes(RULES[rule].page.encode())
    assert page.read_text("utf-8") == RULES[rule].page, "if this is meant, run with --renew-golden"
    assert spawnfix(tmp_path, "--explain", rule).stdout.strip() == RULES[rule].page.strip()


def test_index_lists_every_rule(renew: bool) -> None:
    index = INDEX_HEAD + "".join(f"| [{rule}]({rule}.md) | {RULES[rule].summary} |\n" for rule in sorted(RULES))
    page = PAGES / "README.md"
    if renew:
        page.write_bytes(index.encode())
    assert page.read_text("utf-8") == index, "if this is meant, run this file with --renew-golden"


def test_every_other_page_is_about_a_rule() -> None:
    assert {path.name for path in PAGES.iterdir()} - {f"{rule}.md" for rule in RULES} == {"README.md"}


@each_rule
def test_readme_names_the_rule(rule: str) -> None:
    assert rule in (ROOT / "README.md").read_text("utf-8")


@each_rule
def test_golden_cases_show_a_fix_and_restraint(rule: str) -> None:
    assert {case.expects_changes for case in golden_cases() if case.rule == rule} == {True, False}


@each_rule
def test_a_fix_is_really_run(rule: str) -> None:
    assert rule in {path.parent.name for path in executed_cases()}
