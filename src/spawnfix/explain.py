"""`--explain` gives a rule's page, found by the rule's name or by an error that it cures."""

import re
from dataclasses import dataclass

from spawnfix.codemods.registry import RULES, other_cause, rules_for_error
from spawnfix.config import unknown_name_message
from spawnfix.documents.tracebacks import without_colour
from spawnfix.flags import UsageError

_LOOKS_LIKE_A_NAME = re.compile(r"[\w-]{1,60}")
_IF_NOTHING_IS_FOUND = """
If that finds nothing, add one of these:
  --platform macos|windows  if the code ran on another machine; also --python-version X.Y
  --error FILE              all that the run printed, if a library starts the processes
  --send NAME               the function or class that the children need, if they printed nothing
"""


@dataclass(frozen=True)
class Explanation:
    page: str = ""
    """This is a rule's page, in Markdown."""
    remarks: str = ""
    """These lines of plain text follow it."""


def explain(topic: str, *, command: str) -> Explanation:
    """Without a topic, it lists the rules. `command` is the one that shows the cure for the user's own code."""
    topic = without_colour(topic).strip()
    if not topic:
        width = max(len(name) for name in RULES)
        return Explanation(remarks="".join(f"{name:<{width}}  {rule.summary}\n" for name, rule in RULES.items()))
    if topic in RULES:
        return Explanation(RULES[topic].page)
    if cause := other_cause(topic):
        return Explanation(remarks=f"The launch is not the cause. {cause.explanation}\n")
    if rules := rules_for_error(topic):
        best, *others = rules
        remarks = f"\nThis error points to {best.name}. To see the cure for your code: {command}\n"
        remarks += "".join(f"It can also come from {rule.name}: {rule.summary}\n" for rule in others)
        return Explanation(best.page, remarks + _IF_NOTHING_IS_FOUND)
    if _LOOKS_LIKE_A_NAME.fullmatch(topic):
        raise UsageError(unknown_name_message("rule", topic, RULES))
    raise UsageError("no rule is known for this error. Try spawnfix PATH --error FILE, or --explain for the rules.")
