"""What it takes to send a script's children the values behind its gaps."""

import ast
from collections.abc import Iterable

from spawnfix.cures.gap_words import is_about_state
from spawnfix.cures.remedy import Blocker
from spawnfix.editing.style import literal
from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.processes.copies import Difference, Sent, Takes, worst_difference
from spawnfix.processes.gaps.gap import Gap, Lack
from spawnfix.processes.gaps.listing import names_to_list
from spawnfix.processes.gaps.script import guarded_definition
from spawnfix.processes.launches import Launch
from spawnfix.processes.pickling import is_dict_view, is_known_to_pickle
from spawnfix.processes.primitives import is_shared
from spawnfix.processes.tensors import uses_torch, writes_in_place
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import Code, Definition, is_definition, statement_of, walk
from spawnfix.syntax.parts import Attribute
from spawnfix.syntax.scopes import Binding


def is_about_code(program: Program, gap: Gap) -> bool:
    """Tells whether the children need a definition, an import or a `del`. None of these is a value to pass."""
    if gap.lack is Lack.ARGUMENT:
        return False
    if gap.is_sent_code:
        return True
    is_definition_now = any(isinstance(each.node, Definition) for each in program.index.globals.all(gap.name))
    if is_definition_now and gap.name in names_to_list(gap) and not any(write.binding for write in gap.writes):
        return True  # It has changed, and pickle would send only its name.
    for write in gap.writes or program.writes_to(gap.name):
        if isinstance(write.node, ast.alias) or (write.binding and is_definition(statement_of(write.node))):
            return True
        value = write.binding.value if write.binding else None
        if isinstance(value, ast.Call) and program.qualified_name(value.func) in CLASS_FACTORIES:
            return True
        if write.binding and write.binding.kind == "del" and gap.writes:
            return True
    return False


def bindings_behind(program: Program, gap: Gap) -> list[Binding]:
    if gap.lack in (Lack.LIBRARY_STATE, Lack.ARGUMENT):
        return []
    return [*program.index.globals.all(gap.name), *gap.elsewhere]


@fact
def values_behind(program: Program, gap: Gap) -> list[Sent]:
    """Returns what closing the gap sends. Code that goes by value brings along every global that it names."""
    found = []
    code = []
    for binding in bindings_behind(program, gap):
        held = program.contents_of_variable(binding)
        if not isinstance(binding.node, Definition):
            found.append(Sent.of_variable(binding, held, gap.run))
            code += [item for item in held.certain if isinstance(item, Code) and _goes_by_value(program, item)]
        elif gap.name in names_to_list(gap):
            code.append(binding.node)
    if code:
        for binding, held in program.needs(gap.run.at, code).variables.items():
            if binding.scope is program.index.globals:
                found.append(Sent.of_variable(binding, held, gap.run))
    return found


def _goes_by_value(program: Program, code: Code) -> bool:
    return isinstance(code, ast.Lambda) or guarded_definition(program, code) is not None


def guarded_code(program: Program, gap: Gap) -> list[str]:
    """Returns the names of the functions and classes that the gap's value holds, and that only the parent defines."""
    found = []
    for binding in bindings_behind(program, gap):
        held = program.contents_of_variable(binding)
        for item in held.possible:
            may_be_registered = isinstance(item, Definition) and bool(item.decorator_list)
            if (item in held.certain or may_be_registered) and (write := guarded_definition(program, item)):
                found.append(write.name)
    return sorted(found)


def difference_for(program: Program, gaps: list[Gap]) -> Difference | None:
    """Returns what plain pickle would get wrong about the values behind the gaps."""
    found = [worst_difference(sent for gap in gaps for sent in values_behind(program, gap))]
    for gap in gaps:
        if _may_hold_unseen_tensors(program, gap):
            found.append(Difference(gap.name, gap.node, "tensors, perhaps, which torch would share", Takes.HELPER))
        for binding in bindings_behind(program, gap):
            if binding.kind == "assign" and binding.value and is_dict_view(program, binding.value) is not False:
                found.append(Difference(gap.name, binding.node, "a view of a dict", Takes.CLOUDPICKLE))
    return max(filter(None, found), key=lambda difference: difference.takes, default=None)


def targets_to_pass(program: Program, gap: Gap) -> list[str] | None:
    """Returns what children have to assign, as code, or None if no assignment in the script closes the gap.

    What a neighbour has too must be changed in place, and so part by part.
    """
    names = names_to_list(gap)
    bindings = program.index.globals.all(gap.name)
    if is_about_state(gap) or not bindings or any(name.endswith("*") for name in names):
        return None
    is_own = any(write.binding for write in gap.writes) or all(binding.kind != "import" for binding in bindings)
    if is_own and gap.name in names:
        return names
    if not all(_is_made_before_each_launch(program, write.node, gap.launch) for write in gap.writes):
        return None  # The part may not exist yet.
    if gap.name not in names:
        return names
    if not gap.writes or not all(write.keys and write.name == gap.name for write in gap.writes):
        return None
    return list(dict.fromkeys(gap.name + _part(program, write.keys[0]) for write in gap.writes))


def _is_made_before_each_launch(program: Program, node: ast.AST, launch: Launch) -> bool:
    for route in program.routes(launch.call):
        earlier = [way for way in program.evident_routes(node) if way.position < route.position]
        if not any(set(way.tests) <= set(route.tests) for way in earlier):
            return False
    return True


def _part(program: Program, key: object) -> str:
    if isinstance(key, Attribute):
        return f".{key.name}"
    if isinstance(key, str):
        return f"[{literal(program.main, key)}]"
    return f"[{key!r}]"


def as_blocker(difference: Difference) -> Blocker:
    cause = f"`{difference.name}` ({{place}}) holds {difference.what}, which only a forked child can have"
    return Blocker(cause, difference.node, name=difference.name)


def may_not_pickle(program: Program, gap: Gap) -> bool:
    """Tells whether the script runs without the value, so that sending it could break a program that works."""
    if gap.lack in (Lack.CODE, Lack.MISSING, Lack.UNSHARED):
        return False
    variables = [binding for binding in bindings_behind(program, gap) if binding.kind != "import"]
    return not all(is_known_to_pickle(program, binding) for binding in variables)


def items_behind(program: Program, gaps: Iterable[Gap]) -> list[ast.AST]:
    found: list[ast.AST] = []
    for gap in gaps:
        for sent in values_behind(program, gap):
            found += [*sent.held.certain, *(walk(sent.value) if sent.value else ())]
    return found


def _may_hold_unseen_tensors(program: Program, gap: Gap) -> bool:
    """Tells whether children that write in place get a value which is not known to be plain data."""
    if not uses_torch(program) or not any(writes_in_place(program, node) for node in gap.launch.child_nodes):
        return False
    values: list[ast.AST] = [binding.value for binding in bindings_behind(program, gap) if binding.value]
    if any(is_shared(program, origin) for value in values for origin in program.origins(value)):
        return False
    for write in gap.writes:
        if write.binding is None:
            match statement_of(write.node):
                case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.Expr(value=value):
                    values.append(value)
                case statement:
                    values.append(statement)
    return not all(map(program.is_plain_data, values))
