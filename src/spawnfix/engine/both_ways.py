"""A script in percent format is judged as a script and as cells. A fault has one finding, and a launch one verdict."""

from spawnfix import findings
from spawnfix.codemods.rule import Problem
from spawnfix.engine.places import Place, place_of
from spawnfix.program import Program
from spawnfix.project.entry import Form

CELLS_RULE = "worker-in-main"
"""This rule alone judges the cells. What the others find in a script, they would find there again."""
_ABOUT_GAPS = (CELLS_RULE, "parent-only-global")
_WORST_FIRST = ("faulty", "not judged", "sound")


def is_cured_with_cells(rule: str, problem: Problem, of_cells: tuple[Problem, ...]) -> bool:
    """Tells whether a script's problem needs no finding: a cure for a kernel's children closes all their gaps."""
    if rule not in _ABOUT_GAPS or problem in of_cells or not problem.launches:
        return False
    cured = [each for each in of_cells if _worth(each) >= _worth(problem)]
    return _places([problem]) <= _places(cured)


def _worth(problem: Problem) -> int:
    return 0 if problem.fix is None else 1 + problem.fix.safe


def _places(problems: list[Problem]) -> set[Place]:
    return {place_of(launch.call) for problem in problems for launch in problem.launches}


def worse_verdicts(
    script: Program, as_script: list[findings.Launch], as_cells: list[findings.Launch]
) -> list[findings.Launch]:
    """Returns each launch once. If the script holds magics, only a kernel can run it."""
    first, second = (as_cells, as_script) if script.form is Form.EXPORTED_CELLS else (as_script, as_cells)
    found = {(each.path, each.line, each.column): each for each in first}
    for each in second:
        known = found.setdefault((each.path, each.line, each.column), each)
        if first is as_script and _WORST_FIRST.index(each.verdict) < _WORST_FIRST.index(known.verdict):
            found[each.path, each.line, each.column] = each
    return list(found.values())
