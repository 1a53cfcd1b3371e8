"""One line under the traceback of a known error."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from spawnfix.config import Configs
from spawnfix.magic.history import CellRun, History
from spawnfix.magic.kernel import snapshot

# These mostly have other causes, so they get a hint only if the cells have the fault.
_EVERYDAY = re.compile(r"NameError|closed file|^OSError", re.MULTILINE)
# Workers that cannot start may raise nothing in the parent, which waits until it is interrupted or gives up.
WAITED = re.compile(r"[\w.]*(KeyboardInterrupt|TimeoutError|queue\.Empty)")


def hint_for(run: CellRun, shell: Any, history: History) -> str | None:
    from spawnfix import engine
    from spawnfix.codemods.registry import RULES, rules_for_error
    from spawnfix.disk.files import DiskFiles
    from spawnfix.disk.patterns import Exclusions

    error = run.error or ""
    waited = WAITED.match(error)
    rules = [RULES["worker-in-main"]] if waited else rules_for_error(error)
    if not rules:
        return None
    configs = Configs()
    settings = configs.of(Path.cwd()).settings
    if not (rules := [rule for rule in rules if settings.enables(rule.name)]):
        return None
    now = snapshot(shell, history, replace(settings, select=frozenset(rule.name for rule in rules)))
    findings = engine.check(now.document, now.settings, DiskFiles(Exclusions(configs))).findings
    for finding in (finding for rule in rules for finding in findings if finding.rule == rule.name):
        cell = now.cells[(finding.cell or 1) - 1]
        if cell.last_run == run.count or not waited:
            advice = "`%spawnfix --fix` for corrected cells" if finding.fix == "safe" else "`%spawnfix` for the details"
            return f"spawnfix: this looks like {finding.rule} ({cell.name}, line {finding.line}). Run {advice}."
    if waited or _EVERYDAY.search(error):
        return None
    return f"spawnfix: this error can come from {rules[0].name}, which `!spawnfix --explain {rules[0].name}` describes."
