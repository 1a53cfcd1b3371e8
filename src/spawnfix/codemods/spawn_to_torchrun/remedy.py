"""The fix that lets torchrun start a script's ranks, and the words for it."""

from spawnfix.codemods.spawn_to_torchrun.command import UNKNOWN_COUNT, process_count, torchrun_command
from spawnfix.codemods.spawn_to_torchrun.doubts import doubt_about
from spawnfix.codemods.spawn_to_torchrun.rewrite import conversion
from spawnfix.cures.remedy import Fix, Remedy
from spawnfix.processes.launches import Launch
from spawnfix.program import Program


def conversion_remedy(program: Program, launch: Launch) -> Remedy:
    command = f"`{torchrun_command(program, launch)}`"
    if process_count(program, launch) == UNKNOWN_COUNT:
        command += f", where {UNKNOWN_COUNT} is the number of ranks"
    doubt = doubt_about(program, launch)
    fix = Fix(
        "Let torchrun start the ranks",
        lambda: conversion(program, launch),
        doubt is None,
        note=f"start it with {command}",
    )
    sentence = f"The fix calls the worker directly; then run {command}."
    if doubt:
        return Remedy(f"{sentence} It is unsafe, because {doubt.sentence}", fix)
    return Remedy(sentence, fix)
