"""What the command prints about the programs that it judged under one strategy."""

import re
from collections import Counter

from tests.differential.judge import FAILURES, Judgement, Verdict
from tests.differential.program import Kind, Program

Results = list[tuple[Program, Judgement]]

MOST_SHOWN = 8


def summarize(results: Results) -> str:
    lines = [f"{'':22}{'programs':>10}" + "".join(f"  {verdict:>8}" for verdict in Verdict)]
    for kind in Kind:
        if of_kind := [result for result in results if result[0].kind is kind]:
            lines.append(_row(kind, of_kind))
    lines.append(_row("all", results))
    for machine in sorted({program.machine for program, _ in results}):
        lines.append(_row(f"  on {machine}", [result for result in results if result[0].machine == machine]))
    for verdict in (Verdict.REPORTED, *FAILURES):
        reasons = Counter(_general(judgement.reason) for _, judgement in results if judgement.verdict is verdict)
        if reasons:
            lines += ["", f'The commonest reasons for "{verdict}":']
            lines += [f"{count:6}  {reason}" for reason, count in reasons.most_common(MOST_SHOWN)]
            lines.append(f"  Shapes: {_suspects(results, verdict)}")
    return "\n".join(lines)


def _row(title: str, results: Results) -> str:
    counts = Counter(judgement.verdict for _, judgement in results)
    row = f"{title:22}{len(results):10}"
    for verdict in Verdict:
        row += f"  {counts[verdict]:{max(len(verdict), 8)}}"
    return row


def _general(reason: str) -> str:
    """The reason without its names and numbers, so that like reasons count as one."""
    reason = re.sub(r"`[^`]*`|(?<!\w)'[^']*'", "X", reason)
    reason = re.sub(r"X(?:(?:,| and) X)+", "X", reason)
    return re.sub(r"\d+", "N", reason)[:200]


def _suspects(results: Results, verdict: Verdict) -> str:
    """The shapes that most often come with this verdict."""
    seen: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for program, judgement in results:
        seen.update(program.shapes)
        if judgement.verdict is verdict:
            hits.update(program.shapes)
    worst = sorted(hits, key=lambda shape: -hits[shape] / (seen[shape] + 1))
    return ", ".join(f"{shape} {hits[shape]}/{seen[shape]}" for shape in worst[:MOST_SHOWN])
