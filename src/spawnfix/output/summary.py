"""The last line of the output, which counts the problems and the launches."""

from collections import Counter
from collections.abc import Sequence

from spawnfix.findings import Finding, Launch, Notice, Verdict

# The words for one launch, and for several.
_VERDICT_WORDS: dict[Verdict, tuple[str, str]] = {
    "sound": ("is sound", "are sound"),
    "faulty": ("is faulty", "are faulty"),
    "not judged": ("was not judged", "were not judged"),
}
_WAYS_TO_FIX = {"safe": "fixable with --fix", "unsafe": "fixable with --fix --unsafe-fixes", None: "to fix by hand"}


def without_problems(
    where: str, launches: Sequence[Launch], notices: Sequence[Notice], *, gives_reasons: bool = False
) -> str:
    """Says that nothing is wrong in `where`, such as "3 files", and how much that rests on."""
    if notices:
        where = f"the checked parts of {where}"
    return f"No problems found in {where}: {verdicts(launches, gives_reasons=gives_reasons) or 'no launch was seen.'}"


def with_findings(findings: Sequence[Finding], launches: Sequence[Launch]) -> str:
    files = len({finding.path for finding in findings})
    found = f"Found {count(len(findings), 'problem')} in {count(files, 'file')}: {_ways_to_fix(findings)}."
    return sentences(found, verdicts(launches))


def with_failures(failed: int, launches: Sequence[Launch]) -> str:
    return sentences(
        f"{count(failed, 'path')} could not be checked. No problems found in the rest.", verdicts(launches)
    )


def after_fixes(left: Sequence[Finding], launches: Sequence[Launch], *, fixed: int, changed: int, written: bool) -> str:
    """Says that `fixed` findings were cured by changing `changed` files, and what is left in the fixed code."""
    verb = "Fixed" if written else "Would fix"
    parts = [f"{verb} {count(fixed, 'problem')}, changing {count(changed, 'file')}."]
    if left:
        parts.append(f"{len(left)} left: {_ways_to_fix(left)}.")
    return sentences(*parts, verdicts_after_fixes(launches))


def verdicts(launches: Sequence[Launch], *, gives_reasons: bool = False) -> str:
    """Counts the launches by verdict, as in "5 launches are sound, 1 is faulty." Without launches, it is empty.

    Unless the caller gives the reasons why launches were not judged, it says where to find those.
    """
    numbers = Counter(launch.verdict for launch in launches)
    clauses: list[str] = []
    for verdict, (singular, plural) in _VERDICT_WORDS.items():
        if number := numbers[verdict]:
            subject = str(number) if clauses else count(number, "launch", "launches")
            clauses.append(f"{subject} {singular if number == 1 else plural}")
    if not clauses:
        return ""
    ending = " (see --launches)" if numbers["not judged"] and not gives_reasons else "."
    return ", ".join(clauses) + ending


def verdicts_after_fixes(launches: Sequence[Launch], *, gives_reasons: bool = False) -> str:
    return f"In the fixed code, {verdicts(launches, gives_reasons=gives_reasons)}" if launches else ""


def sentences(*parts: str) -> str:
    """Joins the parts that are not empty."""
    return " ".join(part for part in parts if part)


def count(number: int, noun: str, plural: str | None = None) -> str:
    if number == 1:
        return f"1 {noun}"
    return f"{number} {plural or noun + 's'}"


def _ways_to_fix(findings: Sequence[Finding]) -> str:
    numbers: Counter[str | None] = Counter(finding.fix for finding in findings)
    return ", ".join(f"{numbers[safety]} {words}" for safety, words in _WAYS_TO_FIX.items() if numbers[safety])
