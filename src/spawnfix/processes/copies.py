"""Where what a new process is sent differs from what a forked one has, and which cure makes up for that."""

import ast
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from spawnfix.libraries.containers import ONLY_LOOK
from spawnfix.libraries.pickling import FUNCTION_MAKERS, HOLD_GLOBAL_GENERATOR, PICKLABLE_PACKAGES, TORCH_GENERATORS
from spawnfix.libraries.tensors import TENSOR_VIEWS, VIEW_WORDS, WITHOUT_GRADIENTS
from spawnfix.processes.array_sizes import is_large_array
from spawnfix.processes.class_copies import classes_made, is_linked, rebuilt_otherwise
from spawnfix.processes.launches import Launch, Run
from spawnfix.processes.pickling import (
    modules_among,
    needs_cloudpickle,
    only_by_value,
    what_cannot_travel,
)
from spawnfix.processes.primitives import holds_shared_memory
from spawnfix.processes.shared_views import shared_view
from spawnfix.processes.tensors import is_torch_state, may_hold_tensors, uses_torch, writes_in_place, written_to
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import Contents, contents
from spawnfix.semantics.names import calls_to, qualified_name
from spawnfix.semantics.values import constant, origins
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    argument,
    call_of,
    called_name,
    last_word,
    parent,
    reading_order,
    root_name,
    text,
    walk,
)
from spawnfix.syntax.scopes import Binding, binding_at


class Takes(IntEnum):
    """The least that it takes to give children a value as a fork would."""

    ROOM = 1
    """Plain pickle is exact, but takes three times the value's memory."""
    HELPER = 2
    CLOUDPICKLE = 3
    FORK = 4


@dataclass(frozen=True)
class Sent:
    """A variable that children read, or an argument that they are given."""

    name: str
    node: ast.AST
    value: ast.expr | None
    held: Contents
    run: Run

    @property
    def makers(self) -> list[str]:
        """These are the dotted names of the library functions whose results the value may hold."""
        return [qualified_name(self.run.entry, item.func) for item in self.held.possible if isinstance(item, ast.Call)]

    @property
    def binding(self) -> Binding | None:
        """This gives the variable its value, also if an argument merely names it."""
        if isinstance(self.node, ast.Name) and isinstance(self.node.ctx, ast.Load):
            return next(iter(resolve(self.node, self.run.at)), None)
        return binding_at(self.node)

    @classmethod
    def of_variable(cls, binding: Binding, held: Contents, run: Run) -> "Sent":
        return cls(binding.name, binding.node, binding.value if binding.kind == "assign" else None, held, run)


@dataclass(frozen=True)
class Difference:
    name: str
    node: ast.AST
    what: str
    """The value holds this."""
    takes: Takes


def arguments_sent(run: Run) -> list[Sent]:
    """Returns what a process gets as it starts. What goes through a queue is pickled under fork too."""
    found = []
    if not run.send.is_queued:
        for given in (*run.send.functions, *run.send.data):
            for value in given.elts if isinstance(given, ast.Tuple | ast.List) else [given]:
                name = text(value).partition("\n")[0]
                found.append(Sent(name, value, value, contents(run.entry, [value], run.at), run))
    return found


def arguments_meant_for_a_fork(launch: Launch) -> list[Sent]:
    """Returns the arguments of a launch whose author has not asked for spawn, and so may never have pickled them."""
    return [sent for run in launch.runs for sent in arguments_sent(run)] if launch.start_method.is_default else []


def worst_difference(values: Iterable[Sent]) -> Difference | None:
    """Returns the difference that takes most to make up for, or None if plain pickle is exact."""
    values = list(values)
    found = [*_overlapping_arrays(values)]
    for sent in values:
        found += [Difference(sent.name, sent.node, what, takes) for what, takes in _differences(sent)]
    return max(found, key=lambda difference: difference.takes, default=None)


def _differences(sent: Sent) -> Iterator[tuple[str, Takes]]:
    entry, held, at = sent.run.entry, sent.held, sent.run.at
    if view := shared_view(entry, sent.value, held):
        yield view.words, Takes.FORK if view.needs_fork else Takes.HELPER
    if refused := what_cannot_travel(entry, held.certain, at):
        yield refused[1], Takes.FORK
    if item := needs_cloudpickle(entry, held.certain, at):
        yield only_by_value(entry, item, at) or "a lambda or a nested definition", Takes.CLOUDPICKLE
    for code in held.code:
        if isinstance(code, ast.ClassDef) and (how := rebuilt_otherwise(entry, code)):
            yield f"a `{code.name}`, {how}", Takes.HELPER
    for class_ in classes_made(entry, held):
        if is_linked(entry, class_):
            yield f"`{class_.name}` objects that hold each other, on which pickle may fail", Takes.HELPER
    if modules_among(entry, held, at):
        yield "a module", Takes.HELPER
    for item in sorted(held.certain, key=reading_order):
        if isinstance(item, ast.Call) and _is_unlisted_standard(name := qualified_name(entry, item.func)):
            yield f"what `{name}` makes, which pickle may refuse", Takes.HELPER
    if "MISSING" in sent.run.launch.words and entry.main.mentions("dataclasses"):
        yield "`dataclasses.MISSING`, perhaps, whose copy is another object", Takes.HELPER
    if _is_its_own_factory(sent):
        yield "a `defaultdict` whose factory leads back to it", Takes.HELPER
    marks = [each for word in ("writeable", "setflags") for each in entry.main.index.attributes[word]]
    if any(root and root.id == sent.name for root in map(root_name, marks)) or "numpy.broadcast_to" in sent.makers:
        yield "an array whose flags pickle would reset", Takes.HELPER
    if sent.value and any(_is_method_of_global_generator(entry, node) for node in walk(sent.value)):
        yield "a function of `random`, whose copy would have a generator of its own", Takes.HELPER
    makers = sent.makers
    if "seed" in sent.run.launch.words and any(name.startswith(HOLD_GLOBAL_GENERATOR) for name in makers):
        yield "NumPy's global generator, whose copy no seed would reach", Takes.HELPER
    if not TORCH_GENERATORS.isdisjoint(makers):
        yield "a generator of torch, whose state torch's own pickling loses", Takes.HELPER
    if any(isinstance(item, ast.Call) and qualified_name(entry, item.func) in FUNCTION_MAKERS for item in held.certain):
        yield "a function that a library has made", Takes.CLOUDPICKLE
    if _is_computed_with_gradients(sent):
        yield "what a model has computed, perhaps outside `no_grad`, and torch would then refuse", Takes.HELPER
    if _may_hold_gradients(sent):
        yield "the parent's gradients, perhaps, which torch does not pickle", Takes.HELPER
    if _would_share_tensors(sent):
        yield "tensors that the children may change, which torch would share between them", Takes.HELPER
    if any(is_large_array(entry, item) for item in [sent.value, *held.certain]):
        yield "a large array, which pickle would copy twice", Takes.ROOM


def _is_method_of_global_generator(entry: Entry, node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and called_name(node) == "getattr" and node.args and not call_of(node):
        return qualified_name(entry, node.args[0]) in ("random", "numpy.random")
    if not isinstance(node, ast.Name | ast.Attribute) or call_of(node) or isinstance(parent(node), ast.Attribute):
        return False
    return qualified_name(entry, node).rpartition(".")[0] in ("random", "numpy.random")


def _is_unlisted_standard(name: str) -> bool:
    package, dot, _ = name.partition(".")
    return bool(dot) and package in sys.stdlib_module_names - PICKLABLE_PACKAGES


def _is_its_own_factory(sent: Sent) -> bool:
    factories = sent.run.entry.main.index.attributes["default_factory"]
    owners = [root_name(each) for each in factories if isinstance(each.ctx, ast.Store)]
    return any(owner and owner.id == sent.name for owner in owners)


def _is_computed_with_gradients(sent: Sent) -> bool:
    entry, call = sent.run.entry, sent.value
    if not isinstance(call, ast.Call) or not uses_torch(entry):
        return False
    around: list[ast.expr] = [*calls_to(entry, "torch.set_grad_enabled")]
    for outer in ancestors(call):
        if isinstance(outer, ast.With):
            around += [item.context_expr for item in outer.items]
        elif isinstance(outer, Function):
            around += outer.decorator_list
    if any(last_word(each.func if isinstance(each, ast.Call) else each) in WITHOUT_GRADIENTS for each in around):
        return False
    return any(is_torch_state(entry, model) for model in origins(entry, call.func, sent.run.at))


def _may_hold_gradients(sent: Sent) -> bool:
    launch = sent.run.launch
    if launch.words.isdisjoint(("backward", "grad")) or "zero_grad" in launch.words:
        return False
    is_computed = any(launch.first_steps(call, parent_only=False) for call in launch.entry.main.index.calls["backward"])
    return is_computed and any(name.startswith("torch.") for name in sent.makers)


def _would_share_tensors(sent: Sent) -> bool:
    """torch moves each tensor that is pickled for a process into memory that all have in common."""
    entry, launch = sent.run.entry, sent.run.launch
    if not uses_torch(entry):
        return False
    tensors = {item for item in sent.held.possible if may_hold_tensors(entry, item)}
    if not tensors and not sent.held.unknown:
        return False
    if sent.value and _is_shared_on_purpose(sent, sent.value):
        return False
    if launch.launcher.loads_data:
        return any(tensors & contents(entry, [target], sent.run.inside).possible for target in _written(launch))
    nodes = [node for needs in sent.run.needs for node in needs.nodes()]
    # A model changes its running statistics even in a forward pass.
    has_statistics = any(isinstance(item, ast.Call) and "BatchNorm" in called_name(item) for item in tensors)
    return has_statistics or any(writes_in_place(entry, node) for node in (*nodes, *launch.child_nodes))


def surely_writes_to_tensors(run: Run) -> bool:
    """Tells whether the children write to a part of a tensor that the parent has made and sends, unshared."""
    entry = run.entry
    made = {item for sent in arguments_sent(run) for item in sent.held.certain if is_torch_state(entry, item)}
    made = {item for item in made if not run.launch.children_run(item) and not holds_shared_memory(entry, item, run.at)}
    for target in _written(run.launch) if made else ():
        wholes = [
            each.value if isinstance(each, ast.Subscript) else each for each in origins(entry, target, run.inside)
        ]
        if any(made.intersection(origins(entry, whole, run.inside)) for whole in wholes):
            return True
    return False


def _is_shared_on_purpose(sent: Sent, value: ast.expr) -> bool:
    """Tells whether all the value's own tensors are shared, and not only some that it holds beside others."""
    entry, at = sent.run.entry, sent.run.at
    made = origins(entry, value, at)
    if all(isinstance(origin, ast.Call) for origin in made):
        return holds_shared_memory(entry, value, at)
    own = [item for item in sent.held.certain if is_torch_state(entry, item)]
    return bool(own) and all(holds_shared_memory(entry, item, at) for item in own)


def _written(launch: Launch) -> Iterator[ast.expr]:
    for node in launch.child_nodes:
        if (target := written_to(launch.entry, node)) and writes_in_place(launch.entry, node):
            yield target


def _writes_to_arrays(launch: Launch) -> bool:
    """Any call that is made for its effect may, as `rows.sort()` and `np.put(rows, ...)` do."""
    for node in launch.child_nodes:
        if isinstance(node, ast.Call):
            is_for_effect = isinstance(parent(node), ast.Expr) and called_name(node) not in ONLY_LOOK
            if is_for_effect or argument(node, "out"):
                return True
    return any(_written(launch))


def _overlapping_arrays(values: list[Sent]) -> Iterator[Difference]:
    """Yields each array or tensor that is a view of another among the values, if the children write to any."""
    by_name = {sent.name: sent for sent in values}
    for sent in values:
        entry = sent.run.entry
        for origin in origins(entry, sent.value, sent.run.at) if sent.value else ():
            root, crosses = _viewed_by(entry, origin)
            whole = by_name.get(root.id) if root and root.id != sent.name else None
            if whole is None or not (crosses or any(name.startswith("numpy.") for name in sent.makers + whole.makers)):
                continue
            if _writes_to_arrays(sent.run.launch) and not shared_view(entry, sent.value, sent.held):
                # The helper joins only the views of a plain array of numbers.
                takes = Takes.FORK if crosses or _is_array_of_objects(whole) else Takes.HELPER
                yield Difference(sent.name, sent.node, f"a view of `{whole.name}`, which pickle would part", takes)


def _viewed_by(entry: Entry, origin: ast.AST) -> tuple[ast.Name | None, bool]:
    """Returns the variable of which this may be a view, and whether the helper cannot join the two."""
    word = last_word(origin.func if isinstance(origin, ast.Call) else origin)
    if isinstance(origin, ast.Call) and origin.args:
        name, copies = qualified_name(entry, origin.func), constant(entry, argument(origin, "copy"))
        if name in (*TENSOR_VIEWS, "numpy.frombuffer"):
            return root_name(origin.args[0]), True
        if copies is False or (name.startswith("numpy.") and word in VIEW_WORDS):
            return root_name(origin.args[0]), False
    if isinstance(origin, ast.Subscript) or word in VIEW_WORDS:
        return root_name(origin), word == "numpy"
    return None, False


def _is_array_of_objects(sent: Sent) -> bool:
    kinds = [argument(item, "dtype") for item in [sent.value, *sent.held.certain] if isinstance(item, ast.Call)]
    return any(kind and text(kind).strip("'\"") in ("object", "O") for kind in kinds)
