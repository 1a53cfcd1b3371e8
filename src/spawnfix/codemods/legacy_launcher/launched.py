"""What a script that the old launcher starts needs in order to have the same rank under torchrun."""

import ast
import sys
from dataclasses import dataclass

from spawnfix.codemods.legacy_launcher.rank_options import FLAGS, WITH_DASH, destination, is_read, may_need_flag
from spawnfix.program import Program
from spawnfix.semantics.parsers import flags_of
from spawnfix.syntax.conditions import conditions
from spawnfix.syntax.facts import fact
from spawnfix.syntax.literals import string_literals
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import argument, function_of, has_unpacking, last_word, parent, text
from spawnfix.syntax.scopes import imported_name

_VARIABLE = "LOCAL_RANK"
_OWN_TRAINING = ("init_process_group", "Accelerator(", "Trainer(", "Fabric(")


@dataclass(frozen=True)
class RankIntake:
    options: tuple[ast.Call, ...] = ()
    """The script accepts the rank by these."""
    to_mend: tuple[ast.Call, ...] = ()
    """These have to default to the variable, once no launcher passes them."""
    refuses_dash: bool = False
    is_understood: bool = True
    """The script takes the rank in no other way than those."""


@fact
def rank_intake(script: Program) -> RankIntake:
    modules = [each for each in script.surroundings if each.mentions("local_rank", "local-rank", _VARIABLE)]
    modules = [each for each in modules if each.sources]
    has_variable = any(map(_reads_variable, modules))
    options = _nearest_options(script, modules)
    if not options and _leaves_rank_to_transformers(script):
        return RankIntake()
    if not options:
        return RankIntake(is_understood=not may_need_flag(script) and (has_variable or _parser_is_in_sight(script)))
    to_mend = [option for option in options if _relies_on(script, option, modules, has_variable=has_variable)]
    return RankIntake(
        tuple(options),
        tuple(to_mend),
        refuses_dash=_is_strict(script, options[0]) and not any(WITH_DASH in flags_of(option) for option in options),
        is_understood=not any(map(has_unpacking, to_mend)),
    )


def _is_strict(script: Program, option: ast.Call) -> bool:
    """Tells whether the option's parser surely refuses others. A module can hold parsers of both kinds."""
    calls = module_of(option).index.calls
    strict = [call for call in calls["parse_args"] if isinstance(call.func, ast.Attribute)]
    if any(function_of(call) is function_of(option) for call in strict):
        return True
    return not (calls["parse_known_args"] or (script.index.calls["parse_known_args"] and not strict))


def _nearest_options(script: Program, modules: list[Module]) -> list[ast.Call]:
    for module in modules:
        if found := [option for option in script.options(module) if set(flags_of(option)) & set(FLAGS)]:
            return found
    return []


def _leaves_rank_to_transformers(script: Program) -> bool:
    """Its `TrainingArguments` accept the option, and prefer the variable."""
    has_parser = bool(script.index.calls["HfArgumentParser"])
    return has_parser and any(module.mentions("TrainingArguments") for module in script.surroundings)


def _parser_is_in_sight(script: Program) -> bool:
    """A parser that a library builds may have the option, and rely on it."""
    calls = script.index.calls
    if not script.main.mentions("parse_args", "parse_known_args", "_parser("):
        # A script that only calls a library's `main` leaves the command line to it.
        return script.main.mentions(*_OWN_TRAINING) or not _imports_library(script)
    return bool(calls["ArgumentParser"] or calls["HfArgumentParser"]) or any(
        module.mentions("ArgumentParser(") for module in script.project.imports_of(script.main)
    )


def _imports_library(script: Program) -> bool:
    packages = {imported_name(binding).partition(".")[0] for binding in script.index.imports}
    return bool(packages - sys.stdlib_module_names - {"torch", "numpy"})


def _reads_variable(module: Module) -> bool:
    for string, value in string_literals(module).items():
        if value == _VARIABLE and not isinstance(getattr(parent(string), "ctx", None), ast.Store):
            return True
    return False


def _relies_on(script: Program, option: ast.Call, modules: list[Module], *, has_variable: bool) -> bool:
    if script.constant(argument(option, "required")) is True:
        return True
    if _VARIABLE in text(option):
        return False
    if not has_variable:
        return True
    name = destination(script, option)
    uses = [use for module in modules for use in module.index.attributes[name] if last_word(use.value) != "self"]
    if any(isinstance(use.ctx, ast.Store) and _reads_variable(module_of(use)) for use in uses):
        return False
    return not all(map(_is_fallback, uses)) if uses else is_read(script, option)


def _is_fallback(use: ast.Attribute) -> bool:
    """Tells whether the option counts here only if the variable is not set."""
    if any(f"{_VARIABLE} not in" in text(each.test).replace("'", "").replace('"', "") for each in conditions(use)):
        return True
    call = parent(use)
    return isinstance(call, ast.Call) and use in call.args[1:] and _VARIABLE in text(call.args[0])
