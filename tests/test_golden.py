"""Every case in tests/golden gives its expected result, and keeps the promises that hold for any fix."""

from pathlib import Path

import pytest

from spawnfix.codemods.registry import RULES
from tests.harness.command import Tree, findings_of, read_tree, run_cleanly
from tests.harness.diffs import apply_diff, deleted_cells, lines_of
from tests.harness.golden import GoldenCase, golden_cases
from tests.harness.invariants import assert_untouched_bytes_stay, assert_valid


@pytest.mark.parametrize("case", golden_cases(), ids=lambda case: case.name)
def test_golden(case: GoldenCase, tmp_path: Path, renew: bool) -> None:
    case.write(tmp_path)
    arguments = [*case.flags, f"./{case.filename}" if case.filename.startswith("-") else case.filename]
    before = read_tree(tmp_path)
    found = findings_of(tmp_path, *arguments)
    diff = run_cleanly(tmp_path, "--diff", *arguments)
    assert read_tree(tmp_path) == before, "files changed without --fix"

    fixing = run_cleanly(tmp_path, "--fix", *arguments)
    after = read_tree(tmp_path)
    changed = {name: data for name, data in after.items() if before.get(name) != data}
    left = findings_of(tmp_path, *arguments)

    record = case.record(before, after, found, left)
    if renew:
        case.renew(record)
    assert_same_files(record, case.expected())

    if found and case.rule in RULES:
        assert case.rule in {finding["rule"] for finding in found}, "only other rules report: add --select to its flags"
    assert found or not changed, "files changed without a finding"
    assert (diff.status, fixing.status) == (bool(found), bool(left))
    assert before.keys() <= after.keys(), "a file was deleted"
    for name, data in changed.items():
        assert_valid(name, before.get(name), data)
        if name in before:
            assert_untouched_bytes_stay(name, before[name], data, deleted_cells(diff.stdout, name))
    assert apply_diff(diff.stdout, before) == lines_of(changed), "--diff and --fix disagree"

    run_cleanly(tmp_path, "--fix", *arguments)
    assert_same_files(read_tree(tmp_path), after, "a second --fix changed it again")


def assert_same_files(actual: Tree, expected: Tree, problem: str = "if this is meant, run with --renew-golden") -> None:
    for name in sorted(actual.keys() | expected.keys()):
        got, wanted = (
            tree.get(name, b"(no such file)").decode(errors="surrogateescape") for tree in (actual, expected)
        )
        assert got == wanted, f"{name}: {problem}"
