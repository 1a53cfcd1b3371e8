"""Launches and their verdicts, for people."""

from collections.abc import Sequence

from spawnfix.findings import Launch, Verdict
from spawnfix.output.terminal import Style, paint, printable
from spawnfix.output.text import indented_paragraph, location

_STYLES: dict[Verdict, Style] = {"sound": Style.GREEN, "faulty": Style.RED, "not judged": Style.YELLOW}
_LONGEST_EXPRESSION = 60


def render_launches(launches: Sequence[Launch], *, colour: bool = False, width: int | None = None) -> str:
    """Gives each launch one line, for grep and editors; or, given a terminal's width, a short paragraph."""
    lines = []
    for launch in launches:
        head = f"{paint(location(launch), Style.BOLD, colour)}: {printable(launch.launcher)}"
        verdict = paint(verdict_sentence(launch), _STYLES[launch.verdict], colour)
        if width is None:
            lines.append(f"{head}: {verdict} {printable(' '.join(details(launch)))}")
            continue
        lines.append(head)
        for line in indented_paragraph(verdict_sentence(launch), width):
            lines.append(paint(line, _STYLES[launch.verdict], colour))
        for sentence in details(launch):
            lines += indented_paragraph(sentence, width)
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def verdict_sentence(launch: Launch) -> str:
    """Returns the verdict with its reason or its rules. It is not yet escaped."""
    verdict = launch.verdict.capitalize()
    if cause := launch.reason or ", ".join(launch.rules):
        return f"{verdict}: {cause}."
    return f"{verdict}."


def details(launch: Launch) -> list[str]:
    """Returns sentences on how the processes start and what they get. They are not yet escaped."""
    why = f" ({launch.start_method_reason})" if launch.start_method_reason else ""
    sentences = [f"Start method: {launch.start_method}{why}."]
    if launch.sends:
        expressions = ", ".join(f"`{_shortened(expression)}`" for expression in launch.sends)
        sentences.append(f"Sends {expressions}.")
    return sentences


def _shortened(expression: str) -> str:
    one_line = " ".join(line.strip() for line in expression.split("\n"))
    if len(one_line) > _LONGEST_EXPRESSION:
        return one_line[: _LONGEST_EXPRESSION - 3] + "..."
    return one_line
