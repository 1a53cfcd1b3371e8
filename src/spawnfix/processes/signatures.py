"""How many arguments a worker is given, and how many it takes."""

import ast
from dataclasses import dataclass

from spawnfix.libraries.workers import PAIR_MAKERS, ROW_MAKERS, SAME_SIGNATURE, SEQUENCE_BASES, SINGLE_RESULTS
from spawnfix.project.entry import Entry
from spawnfix.semantics.arguments import Invocation, plain_invocation
from spawnfix.semantics.classes import library_bases
from spawnfix.semantics.names import is_partial, qualified_name
from spawnfix.semantics.traces import Place
from spawnfix.semantics.values import classes_behind, origins, trace_of
from spawnfix.syntax.flow import Moment
from spawnfix.syntax.functions import Routine, function_with, is_generator, returned
from spawnfix.syntax.nodes import called_name, has_unpacking, last_word, parent
from spawnfix.syntax.parts import EACH, Keys
from spawnfix.syntax.scopes import defaults, scope_of

_Data = ast.Constant | ast.JoinedStr | ast.BinOp | ast.Compare | ast.Tuple | ast.List | ast.Dict | ast.ListComp


@dataclass(frozen=True)
class Arity:
    """The parameters of a worker that are left for the launcher to fill by position."""

    function: Routine
    names: tuple[str, ...]
    required: int
    is_open: bool
    """It has `*args`."""

    def accepts(self, count: int) -> bool:
        return self.required <= count and (self.is_open or count <= len(self.names))


def arity_of(entry: Entry, invocation: Invocation, at: Moment) -> Arity | None:
    """Returns None unless the callee is one function of the program, perhaps as a method or in a `partial`."""
    worker, held = invocation.callee, 0
    while True:
        match origins(entry, worker, at):
            case [ast.FunctionDef() | ast.Lambda() as function]:
                break
            case [ast.Call(args=[inner, *given]) as call] if is_partial(entry, call):
                if has_unpacking(call) or call in invocation.partials:
                    return None
                worker, held, invocation = inner, held + len(given), invocation.after_partial(call)
            case _:
                return None
    if isinstance(scope_of(function).node, ast.ClassDef):
        if not isinstance(worker, ast.Attribute) or not classes_behind(entry, worker.value, at):
            return None
        held += 1
    named = _keywords_given(invocation)
    if named is None or not _keeps_its_parameters(entry, function):
        return None
    return _left_to_fill(function, held, named)


def arity_of_callee(entry: Entry, call: ast.Call, at: Moment) -> Arity | None:
    """Works like `arity_of`, for the function that a call in the program names."""
    return arity_of(entry, plain_invocation(call), at)


def _keeps_its_parameters(entry: Entry, function: ast.FunctionDef | ast.Lambda) -> bool:
    if isinstance(function, ast.Lambda):
        return True
    return all(decorator_name(entry, decorator) in SAME_SIGNATURE for decorator in function.decorator_list)


def decorator_name(entry: Entry, decorator: ast.expr) -> str:
    """Returns the dotted name of a library's decorator, with or without parentheses."""
    return qualified_name(entry, decorator.func if isinstance(decorator, ast.Call) else decorator)


def _left_to_fill(function: Routine, held: int, named: set[str]) -> Arity:
    optional = {parameter.arg for parameter, _ in defaults(function)}
    left = [parameter.arg for parameter in (*function.args.posonlyargs, *function.args.args)][held:]
    required = [name for name in left if name not in optional | named]
    names = []
    for name in left:
        if name in named:
            break
        names.append(name)
    return Arity(function, tuple(names), len(required), function.args.vararg is not None)


def _keywords_given(invocation: Invocation) -> set[str] | None:
    """Returns the names by which arguments are given, or None if they are not all written out."""
    found = set()
    for name, part in invocation.keywords:
        if name is not None:
            found.add(name)
            continue
        if not isinstance(part.node, ast.Dict):
            return None
        for key in part.node.keys:
            if not isinstance(key, ast.Constant):
                return None
            found.add(str(key.value))
    return found


def argument_count(entry: Entry, invocation: Invocation, at: Moment) -> int | None:
    """Returns the number of positional arguments, if it is always the same and can be told."""
    if isinstance(invocation.site, ast.Call) and has_unpacking(invocation.site):
        return None
    count = 0
    for part, is_starred in invocation.positional:
        if not is_starred:
            count += 1
            continue
        length = length_of(entry, part.node, at, part.keys) if part else None
        if length is None:
            return None
        count += length
    return count


def length_of(entry: Entry, value: ast.AST, at: Moment, keys: Keys = ()) -> int | None:
    """Returns the length that a sequence always has, or with `keys` that of a part of it."""
    lengths = lengths_of(entry, value, at, keys)
    return lengths.pop() if len(lengths) == 1 else None


def lengths_of(entry: Entry, value: ast.AST, at: Moment, keys: Keys = ()) -> set[int]:
    """Returns all the lengths that a sequence can have. There is none if one of them cannot be told."""
    found = trace_of(entry, value, at, keys)
    if found.unknown or found.additions:
        return set()
    lengths = [_row_length(whole) for whole in found.wholes]
    # For a part, `nodes` also has stand-ins, such as one for a shuffle, which changes no row.
    made = [origin.node for origin in found.origins] if keys else list(found.nodes)
    for node in made:
        may_have_grown = isinstance(node, ast.List) and bool(found.variables)
        lengths.append(None if may_have_grown else _written_length(node))
    if None in lengths:
        return set()
    return {length for length in lengths if length is not None}


def _written_length(node: ast.AST) -> int | None:
    if isinstance(node, ast.Tuple | ast.List) and not any(isinstance(element, ast.Starred) for element in node.elts):
        return len(node.elts)
    return None


def _row_length(rows: Place) -> int | None:
    call = rows.node
    if not isinstance(call, ast.Call) or rows.keys != (EACH,):
        return None
    if called_name(call) in PAIR_MAKERS:
        return 2
    if called_name(call) in ROW_MAKERS and not call.keywords and not has_unpacking(call):
        return len(call.args)
    return None


def is_single_value(entry: Entry, value: ast.AST, at: Moment) -> bool:
    """Tells whether the value is surely not a sequence of arguments."""
    return all(_is_single(entry, origin, at) for origin in origins(entry, value, at))


def _is_single(entry: Entry, origin: ast.AST, at: Moment) -> bool:
    match origin:
        case ast.Constant(value=str(word)):
            return len(word) > 1
        case ast.Constant(value=value):
            return value is not None
        case ast.Call() if classes := classes_behind(entry, origin, at):
            return not any(_is_sequence_class(entry, class_) for class_ in classes)
        case ast.Call():
            word = called_name(origin)
            is_library_class = word[:1].isupper() and bool(qualified_name(entry, origin.func, at))
            return is_library_class or word in SINGLE_RESULTS
        case ast.Name(ctx=ast.Store()) if isinstance(loop := parent(origin), ast.For | ast.comprehension):
            return isinstance(loop.iter, ast.Call) and qualified_name(entry, loop.iter.func) == "range"
    return isinstance(origin, ast.Dict | ast.JoinedStr | ast.FunctionDef | ast.ClassDef | ast.Lambda)


def _is_sequence_class(entry: Entry, class_: ast.ClassDef) -> bool:
    for base in library_bases(entry, class_):
        for origin in origins(entry, base):
            if last_word(origin.func if isinstance(origin, ast.Call) else origin) in SEQUENCE_BASES:
                return True
    return False


def is_packed_arguments(entry: Entry, value: ast.AST, at: Moment) -> bool:
    """Tells whether the value can be what a `*args` or a `*rest` has collected, or a slice of that."""
    pending = origins(entry, value, at)
    for origin in pending:
        match origin:
            case ast.arg() if origin is function_with(origin).args.vararg:
                return True
            case ast.Starred():
                return True
            case ast.Subscript(value=whole, slice=ast.Slice()):
                pending += [each for each in origins(entry, whole, at) if each not in pending]
    return False


def returns_plain_data(entry: Entry, call: ast.Call, at: Moment) -> bool:
    """Tells whether this is a call of the program's own function, whose result is surely nothing to call."""
    for function in origins(entry, call.func, at):
        if not isinstance(function, ast.FunctionDef) or function.decorator_list or is_generator(function):
            return False
        if any(isinstance(statement, ast.Raise) for statement in function.body):
            return False  # A subclass overrides it.
        for value in returned(function):
            if not all(isinstance(origin, _Data) for origin in origins(entry, value, at)):
                return False
    return True
