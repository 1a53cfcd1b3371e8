"""The findings in a notebook's cells, and what they say."""

from collections.abc import Iterator

from spawnfix.codemods.rule import Problem
from spawnfix.codemods.worker_in_main.choice import choose, listing
from spawnfix.codemods.worker_in_main.stranded import Stranded, stranded_launches
from spawnfix.old import program_of
from spawnfix.program import Program


def check(program: Program) -> Iterator[Problem]:
    if stranded := stranded_launches(program):
        for each, verdict in choose(program, stranded).items():
            yield Problem(each.call, f"{_failure(program, each)} {verdict.sentence}", verdict.fix)


def _failure(notebook: Program, stranded: Stranded) -> str:
    launch, names = stranded.launch, stranded.names
    subject = f"{listing(names)} {'exists' if len(names) == 1 else 'exist'} only in the notebook"
    if stranded.is_moved:
        for read in stranded.lent:
            if read.name.id in names and read.name.id in program_of(read.code).index.globals.bindings:
                return f"The notebook binds `{read.name.id}` again, but the worker's module goes on using its own."
        return f"{subject}, so the worker's module will fail with `NameError: name '{names[0]}' is not defined`."
    why = f" (the default on {notebook.target.name})" if launch.start_method.is_default else ""
    return (
        f"{subject}, and {launch.launcher.label} starts its children by {launch.method}{why}: they fail with "
        f"`Can't get attribute '{names[0]}'`, and you see {launch.launcher.symptom}."
    )
