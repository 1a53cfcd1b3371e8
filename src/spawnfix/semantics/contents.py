"""What a value can hold: the functions, classes and library objects that travel with it."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from spawnfix.analysis.program import Program, fact
from spawnfix.libraries.containers import ADDERS
from spawnfix.semantics.graph import gather
from spawnfix.semantics.names import qualified_name, resolve_across_imports
from spawnfix.semantics.values import class_of_self, given, methods, origins, returned, subclasses
from spawnfix.syntax.flow import Moment, live, may_precede
from spawnfix.syntax.nodes import (
    Code,
    Function,
    arguments,
    called_name,
    function_of,
    parent,
    program_of,
    root_name,
    statement_of,
    walk,
)
from spawnfix.syntax.scopes import Binding, Scope, owner_of

_PLAIN_DATA = frozenset(
    {"len", "int", "float", "str", "bool", "repr", "range", "round", "isinstance", "print", "any", "all", "hash", "id"}
    | {"item", "tolist", "numpy", "read", "readlines", "format", "join", "split", "fetchall", "fetchone", "state_dict"}
)
# These use up what they are given: their result holds what it returns or yields, not the thing itself.
_CONSUMERS = frozenset(
    {"sorted", "min", "max", "sum", "list", "tuple", "set", "next", "reduce", "apply", "applymap", "progress_apply"}
    | {"map", "starmap", "imap", "imap_unordered", "map_async", "starmap_async", "apply_async", "submit", "filter"}
    | {"process_map", "thread_map"}
)
_WRAPPERS = frozenset(
    {"dict", "defaultdict", "deque", "partial", "deepcopy", "copy", "zip", "enumerate", "iter", "tqdm", "prepare"}
    | {"random_split", "with_transform", "to", "cuda", "cpu", "train", "eval", "share_memory", "cursor", "cycle"}
    | {"values"}
)
_ADDERS = ADDERS | {"set_transform", "add_module"}

CLASS_FACTORIES = frozenset(
    {"collections.namedtuple", "typing.NamedTuple", "dataclasses.make_dataclass"}
    | {"enum.Enum", "enum.IntEnum", "enum.StrEnum", "enum.Flag", "enum.IntFlag"}
)
# What these are given runs in other processes, never in the one that holds them.
_PROCESSES = frozenset({"Process", "Pool", "ProcessPoolExecutor"})
_Container = ast.List | ast.Tuple | ast.Dict | ast.ListComp | ast.DictComp

Item = Code | ast.Call | ast.GeneratorExp
_Held = tuple[Item, bool]
_Variable = tuple[Binding, bool, bool]


@dataclass(frozen=True)
class Contents:
    """A call stands for the object that a library made, or the generator that a function did."""

    possible: frozenset[Item] = frozenset()
    certain: frozenset[Item] = frozenset()
    """Those that got there only through containers, constructors and other things known to keep them."""


def contents(nodes: Iterable[ast.AST], at: Moment) -> Contents:
    walk = _Walk(at)
    for node in nodes:
        walk.value(node, certain=True)
    return _collect(walk.items, walk.variables, at)


def contents_of_variable(binding: Binding, at: Moment) -> Contents:
    return _collect(set(), {(binding, True, False)}, at)


def _collect(items: set[_Held], variables: set[_Variable], at: Moment) -> Contents:
    for variable in variables:
        items |= gather(variable, _expand, _gathered(variable[0].scope.program.project.main))
    present = [(item, certain) for item, certain in items if may_precede(item, at)]
    return Contents(frozenset(item for item, _ in present), frozenset(item for item, certain in present if certain))


@fact
def _gathered(program: Program) -> dict[_Variable, frozenset[_Held]]:
    return {}


def _expand(variable: _Variable) -> tuple[set[_Held], set[_Variable]]:
    binding, certain, used = variable
    walk = _Walk(None if binding.is_outer_write or not binding.is_global else binding.statement)
    walk.bound(binding, certain, used)
    return walk.items, walk.variables


class _Walk:
    """Follows expressions through locals and calls, and stops at global variables, whose contents are cached.

    A value is `used` when it is called or iterated: then only what comes out of it counts.
    """

    def __init__(self, at: Moment) -> None:
        self.at = at
        self.items: set[_Held] = set()
        self.variables: set[_Variable] = set()
        self._seen: set[tuple[object, bool, bool]] = set()
        self._depth = 0

    def value(self, node: ast.AST, certain: bool, used: bool = False) -> None:
        match node:
            case ast.Constant() | ast.JoinedStr() | ast.Compare():
                pass
            case ast.Name():
                for binding in resolve_across_imports(node, self.at):
                    self._variable(binding, certain, used)
            case ast.Attribute():
                self._attribute(node, certain, used)
            case ast.Subscript():
                self._item(node, certain, used)
            case ast.Call():
                self._call(node, certain, used)
            case ast.Lambda() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self._code(node, certain, used)
            case ast.GeneratorExp() | ast.ListComp() | ast.SetComp():
                if isinstance(node, ast.GeneratorExp) and not used:
                    self.items.add((node, certain))
                self.value(node.elt, certain)
            case ast.DictComp():
                self.value(node.key, certain)
                self.value(node.value, certain)
            case ast.IfExp():
                self.value(node.body, certain, used)
                self.value(node.orelse, certain, used)
            case _:
                for child in ast.iter_child_nodes(node):
                    if isinstance(child, ast.expr):
                        self.value(child, certain)

    def _variable(self, binding: Binding, certain: bool, used: bool) -> None:
        if binding.kind == "import":
            return
        if (binding.is_global and not isinstance(binding.node, Code)) or self._depth > 25:
            self.variables.add((binding, certain, used))
        elif (binding, certain, used) not in self._seen:
            self._seen.add((binding, certain, used))
            self._depth += 1
            self.bound(binding, certain, used)
            self._depth -= 1

    def bound(self, binding: Binding, certain: bool, used: bool) -> None:
        if isinstance(binding.node, Code):
            self._code(binding.node, certain, used)
        elif class_ := class_of_self(binding):
            self.items |= {(class_, certain), *((subclass, False) for subclass in subclasses(class_))}
        elif binding.kind == "parameter":
            for value in given(binding, self.at):
                self.value(value, certain, used)
        elif binding.value is not None:
            self.value(binding.value, certain, used or binding.kind == "loop")
            if isinstance(binding.statement, ast.AugAssign):
                for earlier in live(binding.scope, binding.name, binding.node):
                    self._variable(earlier, certain, used)
        at, self.at = self.at, None if binding.is_global else self.at
        for target, value, kept in _additions(binding.scope.program).get((binding.scope, binding.name), ()):
            if binding in resolve_across_imports(target):
                self.value(value, certain and kept)
        self.at = at

    def _code(self, code: Code, certain: bool, used: bool) -> None:
        if isinstance(code, ast.ClassDef) or not used:
            self.items.add((code, certain))
        elif (code, certain, used) not in self._seen:
            self._seen.add((code, certain, used))
            for value in returned(code):
                self.value(value, certain)
            if is_generator(code):
                self.items.add((code, False))

    def _attribute(self, node: ast.Attribute, certain: bool, used: bool) -> None:
        if behind := resolve_across_imports(node, self.at):
            for binding in behind:
                self._variable(binding, certain, used)
        elif (node, certain, used) not in self._seen:
            self._seen.add((node, certain, used))
            found = [origin for origin in origins(node, self.at) if origin is not node]
            is_method = any(isinstance(o, Function) and isinstance(parent(o), ast.ClassDef) for o in found)
            self.value(node.value, certain and is_method and not used)
            for origin in found:
                if used or not is_method:
                    self.value(origin, certain, used)

    def _item(self, node: ast.Subscript, certain: bool, used: bool) -> None:
        if isinstance(node.slice, ast.Slice):
            self.value(node.value, certain, used)
        elif (node, certain, used) not in self._seen:
            self._seen.add((node, certain, used))
            entries = [origin for origin in origins(node, self.at) if origin is not node]
            is_table = not entries and all(isinstance(o, _Container) for o in origins(node.value, self.at))
            self.value(node.value, certain and is_table)
            for entry in entries:
                self.value(entry, certain, used)

    def _call(self, call: ast.Call, certain: bool, used: bool) -> None:
        word = called_name(call)
        own = [b.node for b in resolve_across_imports(call.func, self.at) if isinstance(b.node, Code)]
        if word in _PLAIN_DATA and not own:
            return
        library = "" if own else qualified_name(call.func, self.at)
        word = library.rpartition(".")[2] or word
        makes_generator = any(not isinstance(code, ast.ClassDef) and is_generator(code) for code in own)
        if library in CLASS_FACTORIES or (not used and (library or makes_generator or word[:1].isupper())):
            self.items.add((call, certain))
        if word in _PROCESSES and not own:
            return
        if used and any(isinstance(code, ast.ClassDef) for code in own):
            certain = False  # what an instance returns or yields is rarely the instance
        if own:
            keeps = any(isinstance(code, ast.ClassDef) and _keeps_arguments(code) for code in own)
            consumes = False
        else:
            is_lazy = library in ("map", "filter") and not used
            keeps = is_lazy or word in _WRAPPERS or word[:1].isupper()
            consumes = word in _CONSUMERS and not is_lazy
        if isinstance(call.func, ast.Attribute) and word in _WRAPPERS and not own:
            self.value(call.func.value, certain and word != "dict")  # a manager's `dict()` is only a proxy
        elif not library:
            self.value(call.func, certain, used=True)
        is_copy = library in ("list", "tuple", "sorted", "set")
        for value in arguments(call):
            self.value(value, certain and (keeps or is_copy), used=consumes or (used and not own))


def _keeps_arguments(class_: ast.ClassDef) -> bool:
    """False if `__init__` only reads from what it is given, as in `self.lines = file.readlines()`."""
    for init in methods(class_, "__init__"):
        names = {parameter.arg for parameter in [*init.args.args[1:], *init.args.kwonlyargs]}
        reads = [n for n in program_of(init).index.reads_in[init] if n.id in names]
        return bool(init.args.vararg or init.args.kwarg) or any(
            not isinstance(parent(name), ast.Attribute | ast.For | ast.comprehension) for name in reads
        )
    return True


def is_generator(function: Function | ast.Lambda) -> bool:
    return function in _generators(program_of(function))


@fact
def _generators(program: Program) -> set[ast.AST | None]:
    trees = [s.parsed.tree for s in program.sources if "yield" in s.text and s.parsed.tree]
    return {function_of(n) for tree in trees for n in walk(tree) if isinstance(n, ast.Yield | ast.YieldFrom)}


_Addition = tuple[ast.Name, ast.AST, bool]


@fact
def _additions(program: Program) -> dict[tuple[Scope, str], list[_Addition]]:
    """What is put into each variable after it is bound: the variable, the value, and whether it is surely kept."""
    found: list[tuple[ast.Name | None, ast.AST, bool]] = []
    for store in program.index.stores:
        if value := getattr(statement_of(store), "value", None):
            found.append((root_name(store), value, True))
    for word, calls in program.index.calls.items():
        for call in calls:
            if not isinstance(parent(call), ast.Expr) or word in _PLAIN_DATA or word in _CONSUMERS:
                continue
            values = [value for value in arguments(call) if not isinstance(value, ast.Constant)]
            if isinstance(call.func, ast.Attribute):
                found += [(root_name(call.func), value, word in _ADDERS) for value in values]
            elif word == "setattr" and values:
                found.append((root_name(values[0]), values[-1], True))
    additions: defaultdict[tuple[Scope, str], list[_Addition]] = defaultdict(list)
    for target, value, kept in found:
        for name in _sharers(target) if target else ():
            additions[owner_of(name), name.id].append((name, value, kept and name is target))
    return additions


def _sharers(name: ast.Name) -> list[ast.Name]:
    """The variable, and those that it is an alias or a part of, or that are passed for it."""
    found = [name]
    for current in found if name.id != "self" else ():
        for binding in resolve_across_imports(current) if len(found) < 12 else ():
            for value in given(binding) if binding.kind == "parameter" else [binding.value]:
                is_part = isinstance(value, ast.Name | ast.Attribute | ast.Subscript)
                if value and is_part and (root := root_name(value)) and root not in found:
                    found.append(root)
    return found
