"""All rules, in the order in which their fixes are applied."""

import re

from spawnfix.codemods import (
    argparse_in_kernel,
    device_before_fork,
    fixed_port,
    launch_arguments,
    legacy_launcher,
    lightning_strategy,
    missing_main_guard,
    notebook_tqdm,
    parent_only_global,
    start_method_twice,
    stdout_clobber,
    unpicklable_worker,
    worker_in_main,
    xla_nprocs,
    xla_removed_api,
    xla_xrt_setup,
)
from spawnfix.codemods.rule import Rule

# Code is mended where it stands before workers move, and ports are picked once the way of launching is settled.
RULES: dict[str, Rule] = {
    module.RULE.name: module.RULE
    for module in (
        launch_arguments,
        argparse_in_kernel,
        lightning_strategy,
        legacy_launcher,
        xla_xrt_setup,
        xla_nprocs,
        xla_removed_api,
        start_method_twice,
        stdout_clobber,
        notebook_tqdm,
        unpicklable_worker,
        missing_main_guard,
        worker_in_main,
        parent_only_global,
        device_before_fork,
        fixed_port,
    )
}


def rules_for_error(text: str) -> list[Rule]:
    """The rules that explain an error message or a traceback, the most telling match first."""
    text = _plain(text)
    scores = {
        name: max((len(symptom) for symptom in rule.symptoms if _matches(_plain(symptom), text)), default=0)
        for name, rule in RULES.items()
    }
    return [RULES[name] for name in sorted(scores, key=lambda name: -scores[name]) if scores[name]]


def _plain(text: str) -> str:
    return re.sub('[\u2018\u2019\u201c\u201d"`]', "'", " ".join(text.lower().split()))


def _matches(symptom: str, text: str) -> bool:
    return re.search(".{0,120}?".join(map(re.escape, symptom.split("…"))), text) is not None
