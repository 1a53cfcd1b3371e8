"""Why some local code cannot be lifted, or only on a guess. Each reason is one sentence."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.codemods.unpicklable_worker.lifting import Lift, call_of
from spawnfix.codemods.unpicklable_worker.plan import Plan
from spawnfix.editing.definitions import self_at
from spawnfix.old import constant, contents, methods, origins, program_of, qualified_name
from spawnfix.processes.pickling import is_wraps, obstacle
from spawnfix.processes.signatures import length_of, passed_count
from spawnfix.syntax.closures import computed_defaults, late_binding, nonlocal_writes, outer_reads, runs_when_defined
from spawnfix.syntax.flow import always_bound, live, loops_around, resolve
from spawnfix.syntax.guards import under_main_guard
from spawnfix.syntax.nodes import (
    Code,
    Function,
    ancestors,
    block_of,
    function_of,
    has_magic,
    inside,
    name_of,
    parent,
    start,
    text,
    where,
)
from spawnfix.syntax.scopes import Binding, owner_of, parameters, scope_of

_PASSES_KEYWORDS = ("torch.", "contextlib.")
_PLAIN_BASES = ("object", "torch.utils.data.Dataset", "torch.utils.data.IterableDataset")


@dataclass(frozen=True)
class Blocker:
    sentence: str
    is_doubt: bool = False
    """The lift is possible, but may not be what the author meant."""


def blocker_of(plan: Plan) -> Blocker | None:
    found = [
        blocker
        for lift in plan.lifts.values()
        for look in (_ties, _definition, _class, _defaults, _sites, _cargo)
        for blocker in look(lift, plan)
    ]
    return min(found, key=lambda blocker: blocker.is_doubt, default=None)


def _ties(lift: Lift, plan: Plan) -> Iterator[Blocker]:
    code = lift.code
    for binding in nonlocal_writes(code):
        if binding.name not in lift.own_copies:
            yield Blocker(
                f"It assigns `{binding.name}` through `nonlocal` ({where(binding.node)}), which a top-level function "
                "cannot do: return the value instead."
            )
    if has_magic(code):
        yield Blocker("It holds IPython syntax, which a child cannot run: write that line in plain Python.")
    if not isinstance(code, ast.ClassDef) and any(isinstance(outer, ast.ClassDef) for outer in ancestors(code)):
        for node in ast.walk(code):
            word = getattr(node, "attr", None) or getattr(node, "id", "")
            if word in ("super", "__class__") or (word.startswith("__") and not word.endswith("__")):
                yield Blocker(f"It uses `{word}` ({where(node)}), which only works inside its class: make it a method.")
    if lift.keywords and (maker := _decorator_around(code)):
        yield Blocker(f"`{maker.name}` also serves as a decorator, so it must return a function: use it with `@` here.")
    for word in ("__name__", "__qualname__") if lift.keywords and not isinstance(code, ast.ClassDef) else ():
        for use in program_of(code).index.attributes.get(word, ()):
            held = contents([use.value], None).certain if isinstance(use.value, ast.Name | ast.Subscript) else ()
            if code in held or code in origins(use.value):
                yield Blocker(f"It would become a `partial`, which has no `{word}` ({where(use)}): do without that.")
    own = program_of(code).index.inner[code]
    for name in lift.captures.keys() & own.bindings.keys() if not isinstance(code, ast.ClassDef) else ():
        yield Blocker(f"`{name}` means two things in `{name_of(code)}` and the functions that it uses: rename one.")


def _decorator_around(code: Code) -> Function | None:
    for outer in ancestors(code):
        for read in program_of(code).index.reads.get(outer.name, ()) if isinstance(outer, Function) else ():
            use = call_of(read) or read
            if isinstance(outer, Function) and use in getattr(parent(use), "decorator_list", ()):
                return outer
    return None


def _definition(lift: Lift, plan: Plan) -> Iterator[Blocker]:
    """Decorators, bases and class bodies will run earlier, and only once."""
    code = lift.code
    decorators = [d for d in getattr(code, "decorator_list", ()) if not is_wraps(d)]
    for read in outer_reads(code):
        if runs_when_defined(read, code) and (
            isinstance(code, ast.ClassDef) or any(inside(read, d) for d in decorators)
        ):
            bindings = resolve(read)
            if owner_of(read).parent is None:
                is_late = any(b.position > start(plan.anchor) or under_main_guard(b.node) for b in bindings)
            else:
                is_late = read.id in lift.captures or not all(
                    b.kind == "import" or b.node in plan.lifts for b in bindings
                )
                is_late |= not isinstance(code, ast.ClassDef)
            if is_late:
                yield Blocker(
                    f"The definition of `{name_of(code)}` needs `{read.id}` ({where(read)}), which does not exist yet "
                    f"at the top level: define it there, and pass `{read.id}` as an argument."
                )
    for decorator in decorators if lift.keywords else ():
        if not qualified_name(getattr(decorator, "func", decorator)).startswith(_PASSES_KEYWORDS):
            yield Blocker(
                f"Its decorator `{text(decorator)}` may not pass `{lift.keywords[0]}` on: define `{name_of(code)}` at "
                "the top level, and give it that as an argument."
            )


def _class(lift: Lift, plan: Plan) -> Iterator[Blocker]:
    class_ = lift.code
    if not isinstance(class_, ast.ClassDef) or not lift.captures:
        return
    name = next(iter(lift.captures))
    has_init = any(inside(init, class_) for init in methods(class_, "__init__"))
    members = {getattr(node, "attr", None) for node in ast.walk(class_)}
    members |= {*program_of(class_).index.inner[class_].bindings}
    local_names = {p.arg for init in methods(class_, "__init__") for p in parameters(init)}
    reads = [read for read in outer_reads(class_) if read.id in lift.captures]
    if (
        lift.references is None
        or not all(call_of(reference) and not inside(reference, class_) for reference in lift.references)
        or not (has_init or all(qualified_name(base) in _PLAIN_BASES for base in class_.bases))
        or {"__slots__", "__new__", "__setattr__", *lift.captures} & members
        or local_names & lift.captures.keys()
        or {read.id for read in reads} != lift.captures.keys()
        or any(plan.lifts[other].captures for other in plan.lifts if _mentions(lift, plan.lifts[other]))
        or not all(self_at(read, class_) for read in reads)
    ):
        yield Blocker(
            f"`{class_.name}` reads `{name}` from the function around it ({where(lift.captures[name])}): pass that to "
            "its constructor, and define the class at the top level."
        )


def _mentions(lift: Lift, other: Lift) -> bool:
    return other is not lift and any(inside(reference, lift.code) for reference in other.references or ())


def _defaults(lift: Lift, plan: Plan) -> Iterator[Blocker]:
    """A default becomes a keyword of the partial, which clashes with a caller that gives it by position."""
    code = lift.code
    if isinstance(code, ast.ClassDef):
        return
    for parameter, _ in computed_defaults(code):
        counts = [passed_count(run.send, run.at) for run in plan.runs if code in run.workers]
        binding = getattr(code, "name", None) or getattr(getattr(parent(code), "targets", [code])[0], "id", "")
        counts += [len(call.args) for call in program_of(code).index.calls.get(binding, ())]
        positional = [*code.args.posonlyargs, *code.args.args]
        if parameter in positional:
            is_given = any(count is not None and count > positional.index(parameter) for count in counts)
            if is_given or parameter in code.args.posonlyargs:
                yield Blocker(
                    f"The default of `{parameter.arg}` is computed at {where(parameter)}, and callers can also give it "
                    "by position: always pass it, and drop the default."
                )


def _sites(lift: Lift, plan: Plan) -> Iterator[Blocker]:
    """A closure reads a variable when it is called, a partial when it is made."""
    until_start = all(run.send.launch.launcher.family == "process" for run in plan.runs)
    for site in lift.sites:
        holders = [other for other in plan.lifts if other is not site and inside(site, other)]
        for name, read in lift.captures.items():
            owner = owner_of(read)
            if scope_of(site).owner(name) is not owner:
                yield Blocker(f"`{name}` means something else at {where(site)}, where it would be passed: rename one.")
            if holders or (owner.function is not function_of(site) and len(owner.all(name)) == 1):
                continue
            is_direct = owner.function is function_of(site) and (owner.node is None or isinstance(owner.node, Code))
            if is_direct and not any(always_bound(b, site) or _is_after_loop(b, site) for b in live(owner, name, site)):
                yield Blocker(
                    f"`{name}` may have no value yet at {where(site)}, where it would be passed: assign it before.",
                    is_doubt=bool(live(owner, name, site)),
                )
            is_used_now = (call_of(site) and not isinstance(lift.code, ast.ClassDef)) or _is_sent_at_once(site, plan)
            if not is_used_now and (late := late_binding(site, owner, name, until_start=until_start)):
                yield _too_late(name, late.node, site)


def _is_after_loop(binding: Binding, site: ast.AST) -> bool:
    """Whether the binding is the variable of a loop that surely had a turn on the way to the site."""
    loop = binding.statement
    if not isinstance(loop, ast.For) or not inside(binding.node, loop.target):
        return False
    if not any(inside(site, later) for later in block_of(loop) if start(later) > start(loop)):
        return False
    if isinstance(loop.iter, ast.Call) and qualified_name(loop.iter.func) == "range" and len(loop.iter.args) < 3:
        limits = [limit for value in loop.iter.args if isinstance(limit := constant(value), int)]
        return len(limits) == len(loop.iter.args) > 0 and bool(range(*limits))
    return bool(length_of(loop.iter, None))


def _too_late(name: str, binding: ast.AST, site: ast.AST) -> Blocker:
    if isinstance(parent(binding), ast.comprehension) or any(inside(binding, loop) for loop in loops_around(site)):
        return Blocker(
            f"As written, every copy would see the last value of `{name}`; the fix gives each its own.",
            is_doubt=True,
        )
    return Blocker(
        f"`{name}` is assigned again at {where(binding)}, after the function is made: pass it as an argument instead."
    )


def _is_sent_at_once(site: ast.AST, plan: Plan) -> bool:
    for run in plan.runs:
        call, family = run.send.call, run.send.launch.launcher.family
        is_started = getattr(parent(call), "attr", "") == "start" or family not in ("process", "loader")
        if is_started and inside(site, call) and scope_of(site) is scope_of(call):
            return True
    return False


def _cargo(lift: Lift, plan: Plan) -> Iterator[Blocker]:
    for name, read in lift.captures.items():
        for binding in (b for b in resolve(read) if b.kind == "import" and isinstance(b.statement, ast.Import)):
            yield Blocker(
                f"`{name}` can be a module ({where(binding.node)}), which cannot be pickled: import it globally."
            )
    for value, item, run in plan.travelling(lift):
        if what := obstacle(item, run):
            is_shared = what.startswith(("a multiprocessing", "an Mp"))
            advice = "hand it over in an initializer, or use a Manager's" if is_shared else "make that in the worker"
            yield Blocker(
                f"It needs `{text(value)}`, which holds {what} ({where(item)}) and cannot be pickled: {advice}."
            )
