"""`--explain`: a rule's page, found by its name or by the error that it cures."""

import re
import sys

from spawnfix.cli import console
from spawnfix.cli.request import UsageError
from spawnfix.codemods.registry import RULES, rules_for_error
from spawnfix.config import unknown

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")


def explain_topic(topic: str) -> None:
    piped = sys.stdin is not None and not sys.stdin.isatty()
    if topic == "-" or (not topic and piped):
        topic = console.read_stdin().decode(errors="replace")
    topic = _COLOUR_CODE.sub("", topic).strip()
    if not topic:
        width = max(map(len, RULES))
        console.out("".join(f"{name:<{width}}  {rule.summary}\n" for name, rule in RULES.items()))
    elif topic in RULES:
        console.out(RULES[topic].page.rstrip("\n") + "\n")
    elif rules := rules_for_error(topic):
        best, *others = rules
        console.out(best.page.rstrip("\n") + "\n")
        console.out(f"\nThis error points to {best.name}. To see the cure for your code: spawnfix PATH --diff\n")
        for rule in others:
            console.out(f"It can also come from {rule.name}: {rule.summary}\n")
    elif re.fullmatch(r"[\w-]{1,60}", topic):
        raise UsageError(unknown("rule", topic, RULES))
    else:
        raise UsageError("no rule is known for this error. Run spawnfix on the file, or --explain alone for the rules.")
