"""Why some local code cannot be lifted, or only on a guess."""

import ast
from collections.abc import Iterator

from spawnfix.codemods.unpicklable_worker.plan import Lift, Plan
from spawnfix.codemods.unpicklable_worker.rebinding import timing_blockers
from spawnfix.cures.remedy import Blocker
from spawnfix.editing.definitions import self_at
from spawnfix.libraries.workers import PASS_KEYWORDS_ON, PLAIN_BASES
from spawnfix.processes.pickling import inherited_only, is_wraps, obstacle
from spawnfix.processes.signatures import argument_count, decorator_name
from spawnfix.program import Program
from spawnfix.semantics.values import classes_behind
from spawnfix.syntax.closures import computed_defaults, nonlocal_writes, outer_reads, runs_when_defined
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Code,
    Function,
    ancestors,
    call_of,
    has_magic,
    inside,
    last_word,
    name_of,
    parent,
    start,
    text,
    walk,
    where,
)
from spawnfix.syntax.scopes import owner_of, parameters


def blocker_of(plan: Plan) -> Blocker | None:
    """Returns the first reason why there can be no lift, or else the first doubt about it."""
    looks = (_ties, _as_partial, _header, _class_captures, _defaults)
    found: list[Blocker] = []
    for lift in plan.lifts.values():
        for look in (*looks, timing_blockers, _unpicklable_captures):
            found += look(plan, lift)
    return min(found, key=lambda blocker: blocker.is_doubt, default=None)


def _ties(plan: Plan, lift: Lift) -> Iterator[Blocker]:
    """Finds what only works where the code stands."""
    code = lift.code
    for binding in nonlocal_writes(code):
        if binding.name not in lift.own_copies:
            cause = f"It assigns `{binding.name}` through `nonlocal` ({{place}}), which a top-level function cannot do"
            yield Blocker(cause, binding.node, "return the value instead")
    if has_magic(code):
        yield Blocker("It holds IPython syntax, which a child cannot run", advice="write that line in plain Python")
    if isinstance(code, ast.ClassDef) or not any(isinstance(outer, ast.ClassDef) for outer in ancestors(code)):
        return
    for node in walk(code):
        word = last_word(node)
        is_mangled = word.startswith("__") and not word.endswith("__")
        if is_mangled or word in ("super", "__class__"):
            yield Blocker(f"It uses `{word}` ({{place}}), which only works inside its class", node, "make it a method")


def _as_partial(plan: Plan, lift: Lift) -> Iterator[Blocker]:
    """Finds what a function can do, and a `partial` with more parameters cannot."""
    program, code = plan.program, lift.code
    if not lift.keywords:
        return
    if maker := _decorator_around(program, code):
        cause = f"`{maker.name}` also serves as a decorator, so it must return a function"
        yield Blocker(cause, advice="use it with `@` here")
    if isinstance(code, ast.ClassDef):
        return
    for mention in lift.references or ():
        if isinstance(parent(mention), ast.Compare | ast.Set) or _is_key(mention):
            cause = f"Each mention of `{mention.id}` would be another `partial`, and {{place}} tells them apart"
            yield Blocker(cause, mention, "define it at the top level")
    for look in _looks_at_parameters(program, code):
        yield Blocker("It would get more parameters, which {place} can see", look, "define it at the top level")
    for use in _name_uses(program, code):
        yield Blocker(f"It would become a `partial`, which has no `{use.attr}` ({{place}})", use, "do without that")
    for name in lift.captures:
        if name in module_of(code).index.inner[code].bindings:
            cause = f"`{name}` means two things in `{name_of(code)}` and the functions that it uses"
            yield Blocker(cause, advice="rename one")


def needs_function(program: Program, code: Code) -> bool:
    """Tells whether the program uses the code in a way that a `partial` does not allow."""
    return bool(_decorator_around(program, code) or _name_uses(program, code) or _looks_at_parameters(program, code))


def _is_key(mention: ast.Name) -> bool:
    holder = parent(mention)
    return isinstance(holder, ast.Dict) and mention in holder.keys


def _looks_at_parameters(program: Program, code: Code) -> list[ast.AST]:
    calls = program.calls_to("inspect.signature", "inspect.getfullargspec")
    looks = {call: call.args[0] for call in calls if call.args}
    attributes = module_of(code).index.attributes["__code__"]
    return [
        look
        for look, of in [*looks.items(), *((each, each.value) for each in attributes)]
        if code in program.origins(of)
    ]


def _name_uses(program: Program, code: Code) -> list[ast.Attribute]:
    index = module_of(code).index
    uses = [*index.attributes["__name__"], *index.attributes["__qualname__"]]
    return [use for use in uses if code in program.origins(use.value)]


def _decorator_around(program: Program, code: Code) -> Function | None:
    for outer in ancestors(code):
        if isinstance(outer, Function) and any(is_decorator(call.site) for call in program.invocations(outer).found):
            return outer
    return None


def _header(plan: Plan, lift: Lift) -> Iterator[Blocker]:
    """Looks at decorators, bases and class bodies, which will run earlier and only once."""
    code, name = lift.code, name_of(lift.code)
    if isinstance(code, ast.Lambda):
        return
    decorators = [decorator for decorator in code.decorator_list if not is_wraps(decorator)]
    for read in outer_reads(code):
        is_moved = isinstance(code, ast.ClassDef) or any(inside(read, decorator) for decorator in decorators)
        if is_moved and runs_when_defined(read, code) and not _exists_at_anchor(plan, lift, read):
            cause = (
                f"The definition of `{name}` needs `{read.id}` ({{place}}), which does not exist yet at the top level"
            )
            yield Blocker(cause, read, f"define it there, and pass `{read.id}` as an argument")
    for decorator in decorators:
        if lift.keywords and not decorator_name(plan.program, decorator).startswith(PASS_KEYWORDS_ON):
            cause = f"Its decorator `{text(decorator)}` may not pass `{lift.keywords[0]}` on"
            yield Blocker(cause, advice=f"define `{name}` at the top level, and give it that as an argument")


def _exists_at_anchor(plan: Plan, lift: Lift, read: ast.Name) -> bool:
    bindings = resolve(read)
    if owner_of(read).parent is None:
        return not any(each.position > start(plan.anchor) or under_main_guard(each.node) for each in bindings)
    if read.id in lift.captures or not isinstance(lift.code, ast.ClassDef):
        return False
    return all(binding.kind == "import" or binding.node in plan.lifts for binding in bindings)


def _class_captures(plan: Plan, lift: Lift) -> Iterator[Blocker]:
    class_ = lift.code
    if not isinstance(class_, ast.ClassDef) or not lift.captures:
        return
    if _can_take_captures(plan.program, lift, class_) and _can_read_captures_from_self(plan, lift, class_):
        return
    name, read = next(iter(lift.captures.items()))
    cause = f"`{class_.name}` reads `{name}` from the function around it ({{place}})"
    yield Blocker(cause, read, "pass that to its constructor, and define the class at the top level")


def _can_take_captures(program: Program, lift: Lift, class_: ast.ClassDef) -> bool:
    """Tells whether the class is only ever called, and its constructor can be given more parameters."""
    if lift.references is None or any(not call_of(name) or inside(name, class_) for name in lift.references):
        return False
    constructors = program.methods(class_, "__init__")
    for constructor in constructors:
        if any(parameter.arg in lift.captures for parameter in parameters(constructor)):
            return False
    if any(inside(constructor, class_) for constructor in constructors):
        return True
    return all(program.qualified_name(base) in PLAIN_BASES for base in class_.bases)


def _can_read_captures_from_self(plan: Plan, lift: Lift, class_: ast.ClassDef) -> bool:
    members = set(module_of(class_).index.inner[class_].bindings)
    members.update(node.attr for node in walk(class_) if isinstance(node, ast.Attribute))
    if members & {"__slots__", "__new__", "__setattr__", "__dict__", *lift.captures}:
        return False
    if any(
        call.args and class_ in classes_behind(plan.program, call.args[0]) for call in plan.program.calls_to("vars")
    ):
        return False
    if any(plan.lifts[used].captures for used in lift.uses if used is not class_):
        return False
    return all(self_at(read, class_) for read in outer_reads(class_) if read.id in lift.captures)


def _defaults(plan: Plan, lift: Lift) -> Iterator[Blocker]:
    """A computed default becomes a keyword of the `partial`, which clashes with a caller that gives it by position."""
    code = lift.code
    if isinstance(code, ast.ClassDef) or not computed_defaults(code):
        return
    counts = [argument_count(plan.program, call, None) for call in plan.program.invocations(code).found]
    for run in plan.runs:
        if code in run.workers and run.send.invocation:
            counts.append(argument_count(plan.program, run.send.invocation, run.at))
    most_given = max(filter(None, counts), default=0)
    by_position = [*code.args.posonlyargs, *code.args.args][: max(most_given, len(code.args.posonlyargs))]
    for parameter, _ in computed_defaults(code):
        if parameter in by_position:
            cause = (
                f"The default of `{parameter.arg}` is computed at {{place}}, and callers can also give it by position"
            )
            yield Blocker(cause, parameter, "always pass it, and drop the default")


def _unpicklable_captures(plan: Plan, lift: Lift) -> Iterator[Blocker]:
    for name, read in lift.captures.items():
        for binding in resolve(read):
            if binding.kind == "import" and isinstance(binding.statement, ast.Import):
                cause = f"`{name}` can be a module ({{place}}), which cannot be pickled"
                yield Blocker(cause, binding.node, "import it globally")
    for value, item, run in plan.pickled_with(lift):
        if what := obstacle(item, run):
            advice = "make that in the worker"
            if inherited_only(plan.program, item):
                advice = "hand it over in an initializer, or use a Manager's"
            cause = f"It needs `{text(value)}`, which holds {what} ({where(item)}) and cannot be pickled"
            yield Blocker(cause, advice=advice)
