"""Whether what a lambda looks up at each call, in a child, can be looked up once, in the parent, and sent."""

import ast

from spawnfix.codemods.unpicklable_worker.forwarding import maker_of_empty
from spawnfix.codemods.unpicklable_worker.plan import Plan, has_own_child
from spawnfix.libraries.pickling import PICKLABLE_PACKAGES
from spawnfix.libraries.workers import (
    KEEP_THEIR_NAME,
    NAMESPACE_MAKERS,
    STATELESS_MAKERS,
    is_pickled_by_name,
)
from spawnfix.processes.launches import Run
from spawnfix.processes.pickling import is_known_to_pickle, local_code, obstacle, private_methods
from spawnfix.processes.primitives import lock_made
from spawnfix.processes.signatures import decorator_name
from spawnfix.processes.tensors import is_torch_state, may_hold_tensors
from spawnfix.program import Program
from spawnfix.semantics.classes import lineage, members
from spawnfix.semantics.values import classes_behind
from spawnfix.syntax.closures import is_literal, is_local, runs_when_defined
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.flow import Moment, always_bound, loops_around, resolve
from spawnfix.syntax.functions import class_of_self
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    called_name,
    function_of,
    inside,
    moment_of,
    root_name,
    start,
)
from spawnfix.syntax.scopes import Binding, imported_name, owner_of


def can_send_callee(plan: Plan, callee: ast.expr) -> bool:
    """Tells whether pickle finds the very function that the lambda would call."""
    if not _is_lookup(callee):
        return False
    if _is_global_code(plan, callee):
        return True
    if isinstance(callee, ast.Attribute):
        return _is_plain_method(plan.program, callee) and can_send_value(plan, callee.value)
    return isinstance(callee, ast.Name) and callee.id in plan.root.captures and _pickles(plan, callee)


def can_send_value(plan: Plan, value: ast.expr) -> bool:
    """Tells whether the call gets the same from the parent's copy of the value. Rebinding is not looked at here."""
    if is_literal(value) or maker_of_empty(value):
        return True
    root = root_name(value)
    if root is None or not _is_lookup(value):
        return False
    if _is_global_code(plan, value):
        return True
    if not _pickles(plan, value):
        return False
    if runs_when_defined(value, plan.root.code):
        return True  # A default is computed early as it is.
    if not _attributes_stay(plan, value):
        return False
    # A lift would send a capture too, but leave any other global to the children.
    return root.id in plan.root.captures or _can_send_global(plan, value, root)


def _is_lookup(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_lookup(node.value))


def _pickles(plan: Plan, value: ast.expr) -> bool:
    program = plan.program
    if isinstance(value, ast.Name) and any(_is_module(binding) for binding in resolve(value)):
        return False
    for run in plan.runs:
        held = program.contents([value], run.at).certain
        if local_code(program, held) or any(obstacle(item, run) for item in held):
            return False
    return True


def _is_module(binding: Binding) -> bool:
    return binding.kind == "import" and isinstance(binding.statement, ast.Import)


# Functions and classes.


def _is_global_code(plan: Plan, value: ast.expr) -> bool:
    """Tells whether this names a function or class, of a library or of the program, that goes by its name."""
    program, root = plan.program, root_name(value)
    if root is None or any(binding.kind not in ("import", "function", "class") for binding in resolve(root)):
        return False
    if not _is_bound_in_time(plan, root) or _is_patched(value):
        return False
    found = program.values(value)
    own = [origin for origin in found.origins if isinstance(origin, Definition)]
    if not own:
        return is_pickled_by_name(program.qualified_name(value))
    return len(own) == len(found.origins) and all(_keeps_its_name(program, each) for each in own)


def _is_patched(value: ast.expr) -> bool:
    return isinstance(value, ast.Attribute) and bool(_stores(module_of(value), value.attr))


def _keeps_its_name(program: Program, definition: Definition) -> bool:
    if is_local(definition) or private_methods([definition]):
        return False
    return all(decorator_name(program, decorator) in KEEP_THEIR_NAME for decorator in definition.decorator_list)


def _is_plain_method(program: Program, method: ast.Attribute) -> bool:
    """Pickle sends a bound method as its object and its name, so the two must lead to it again."""
    if _is_patched(method):
        return False
    if classes := _own_classes(program, method.value):
        for class_ in classes:
            found = [member.node for member in members(program, class_, method.attr)]
            if not found or not all(isinstance(each, Function) and _keeps_its_name(program, each) for each in found):
                return False
        return True
    owners = program.values(method.value)
    return owners.is_complete and all(_is_standard_object(program, origin) for origin in owners.origins)


def _is_standard_object(program: Program, origin: ast.AST) -> bool:
    if not isinstance(origin, ast.Call):
        return isinstance(origin, ast.Constant | ast.Dict | ast.DictComp | ast.List | ast.ListComp | ast.Set)
    name = program.qualified_name(origin.func)
    return name in ("dict", "list", "set", "str") or name.partition(".")[0] in PICKLABLE_PACKAGES


def _own_classes(program: Program, value: ast.expr) -> list[ast.ClassDef]:
    """Returns the program's classes of which the value is an instance, or none if it can be something else."""
    found = classes_behind(program, value)
    if isinstance(value, ast.Name) and (own := list(filter(None, map(class_of_self, resolve(value))))):
        return [*own, *found]
    origins = program.values(value)
    is_sure = origins.is_complete and all(classes_behind(program, origin) for origin in origins.origins)
    return found if is_sure else []


# Attributes.


def _attributes_stay(plan: Plan, value: ast.expr) -> bool:
    """Tells whether each attribute on the way is stored data, which has its last value when the lambda is made."""
    if not isinstance(value, ast.Attribute):
        return True
    program = plan.program
    modules = [module_of(value), program.main]
    if classes := _own_classes(program, value.value):
        for class_ in classes:
            modules += map(module_of, lineage(program, class_))
            if any(isinstance(member.node, Function) for member in members(program, class_, value.attr)):
                return False
            if program.methods(class_, "__getattr__"):
                return False
    elif not _is_namespace(program, value.value):
        return False
    if isinstance(value.value, ast.Name):
        for binding in resolve(value.value):
            modules += [module_of(change.node) for change in program.changes_to(binding)]
    for module in dict.fromkeys(modules):
        if module.index.calls["setattr"] or module.index.attributes["__dict__"]:
            return False
        if not all(_is_set_before(program, store, plan.root.code) for store in _stores(module, value.attr)):
            return False
    return _attributes_stay(plan, value.value)


def _is_namespace(program: Program, value: ast.expr) -> bool:
    found = program.values(value)
    return found.is_complete and all(
        isinstance(origin, ast.Call) and called_name(origin) in NAMESPACE_MAKERS for origin in found.origins
    )


def _stores(module: Module, attribute: str) -> list[ast.Attribute]:
    """Returns where the module assigns or deletes an attribute of this name, on whatever object."""
    return [use for use in module.index.attributes[attribute] if not isinstance(use.ctx, ast.Load)]


def _is_set_before(program: Program, store: ast.Attribute, code: ast.AST) -> bool:
    """Tells whether the store is over when the lambda is made: it stands above it, or in its object's constructor."""
    function = function_of(store)
    in_constructor = isinstance(function, Function) and function.name in ("__init__", "__post_init__")
    if function is function_of(code) and module_of(store) is module_of(code):
        runs_once = (function is None or in_constructor) and not loops_around(store)
        return runs_once and start(store) < start(code)
    is_own = isinstance(store.value, ast.Name) and any(map(class_of_self, resolve(store.value)))
    if function is None or not in_constructor or not is_own:
        return False
    return not program.graph_from(function, True).runs(code)


# Globals.


def _is_bound_in_time(plan: Plan, read: ast.Name) -> bool:
    """Tells whether a global that a function reads has its only value by the time at which the lambda is made."""
    program, code, owner = plan.program, plan.root.code, owner_of(read)
    if owner.parent:
        return True
    bindings = owner.all(read.id)
    if not bindings:
        return not module_of(read).index.star_imports or bool(program.bindings_behind(read))
    if any(binding.is_outer_write for binding in bindings):
        return False
    if function_of(code) is None:
        return True
    meanings = {imported_name(binding) if binding.kind == "import" else binding for binding in bindings}
    moments = [moment_of(route.first) for route in program.routes(code) if function_of(route.first) is None]
    here: list[Moment] = [moment for moment in moments if module_of(moment) is module_of(code)]
    if len(meanings) > 1 or loops_around(bindings[0].node):
        return False
    return all(any(always_bound(binding, moment) for binding in bindings) for moment in here or [None])


def _can_send_global(plan: Plan, value: ast.expr, root: ast.Name) -> bool:
    """Tells whether a copy of a global does as well as the one that a forked child has."""
    program = plan.program
    bindings = resolve(root)
    if not bindings or not _is_bound_in_time(plan, root) or any(each.kind == "import" for each in bindings):
        return False
    if all(program.constant(value, run.at) is not UNKNOWN for run in plan.runs):
        return True
    is_option = isinstance(value, ast.Attribute) and _is_namespace(program, value.value)
    for binding in bindings:
        if not is_option and (not is_known_to_pickle(program, binding) or _is_read_by_others(plan, binding)):
            return False
        is_changed = any(function_of(change.node) for change in program.changes_to(binding))
        if is_changed and not all(map(has_own_child, plan.runs)):
            return False
    return all(_copies_alike(program, value, run) for run in plan.runs)


def _is_read_by_others(plan: Plan, binding: Binding) -> bool:
    """Tells whether a child could meet both its own object and the copy."""
    for read in plan.program.references(binding):
        if not inside(read, plan.root.code) and any(run.launch.children_run(read) for run in plan.runs):
            return True
    return False


def _copies_alike(program: Program, value: ast.expr, run: Run) -> bool:
    """Torch would share a tensor. And each task of a pool has a new copy, so a generator of numbers would repeat."""
    for item in program.contents([value], run.at).possible:
        if is_torch_state(program, item) or may_hold_tensors(program, item):
            return False
        if not isinstance(item, ast.Call) or classes_behind(program, item):
            continue
        if has_own_child(run) and lock_made(program, item):
            continue
        name = program.qualified_name(item.func)
        if not STATELESS_MAKERS.fullmatch(name) and called_name(item) not in NAMESPACE_MAKERS:
            return False
    return True
