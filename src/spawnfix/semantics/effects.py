"""What running an expression or a statement does, and so whether a child may run it again.

No answer here covers the variables that the code reads: the caller has to see that a child has the same ones.
"""

import ast
from collections.abc import Collection, Iterable

from spawnfix.libraries import effects as table
from spawnfix.libraries.effects import Effect
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import lineage, methods, own_code
from spawnfix.semantics.command_line import shifts_command_line
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.outside_stores import may_change_outside
from spawnfix.semantics.values import origins
from spawnfix.syntax.facts import fact
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import (
    Definition,
    argument,
    arguments,
    called_name,
    children,
    inside,
    is_definition,
    parent,
    statement_of,
    walk,
)
from spawnfix.syntax.scopes import defaults

_REPEATABLE = Effect.MUTABLE | Effect.CHANGES_OBJECT | Effect.SETS_UP
_DEEPEST_CALL = 2
"""Code that goes through more of the user's functions than this may do anything."""
_LARGEST_SIZE = 100_000
_Container = ast.Dict | ast.List | ast.Set | ast.DictComp | ast.ListComp | ast.SetComp


def effect_of(entry: Entry, node: ast.AST) -> Effect:
    """Returns all that running an expression or a statement does, also in the user's functions that it calls."""
    return _effect(entry, node, depth=0)


def is_repeatable(entry: Entry, node: ast.AST, *, surroundings: bool = False) -> bool:
    """Tells whether each child may run the code again: it is quick, gives equal values and leaves no trace outside.

    A child starts with its parent's command line, environment and folder. Pass `surroundings` where those are still
    what they were when the parent ran the code.
    """
    allowed = _REPEATABLE
    if surroundings:
        allowed |= Effect.READS_SURROUNDINGS
    return effect_of(entry, node) in allowed


def may_run_at_import(entry: Entry, call: ast.Call) -> bool:
    """Tells whether a call among `run_when_defined` may run in each process that imports the definition.

    That list also holds the call's arguments and the user's functions behind it, so neither is looked at here.
    """
    return call_effect(entry, call) in Effect.MUTABLE | Effect.READS_SURROUNDINGS


def only_shows(entry: Entry, node: ast.AST, harmless: Collection[str] = ()) -> bool:
    """Tells whether removing an expression loses nothing but its value and what it prints.

    Calls of the library functions in `harmless` count as having no effect. Each is a dotted name or a last word.
    """
    for inner in walk(node):
        if isinstance(inner, ast.Await | ast.NamedExpr | ast.Yield | ast.YieldFrom):
            return False
        if not isinstance(inner, ast.Call):
            continue
        if qualified_name(entry, inner.func) not in harmless and called_name(inner) not in harmless:
            effect = call_effect(entry, inner) | callee_effect(entry, inner, depth=0)
            if effect not in Effect.MUTABLE | Effect.READS_SURROUNDINGS | Effect.PRINTS:
                return False
    return True


def looks_outside(entry: Entry, definition: Definition) -> bool:
    """Tells whether a default or a class attribute is computed from more than the program's variables."""
    return _defining_effect(entry, definition, depth=0) not in _REPEATABLE


# Expressions and statements


def _effect(entry: Entry, node: ast.AST, depth: int) -> Effect:
    """Returns the effect of a node that is `depth` calls of the user's functions deep."""
    if shifts_command_line(entry, node):
        return Effect.OTHER
    if isinstance(node, ast.stmt):
        return _statement_effect(entry, node, depth)
    if isinstance(node, ast.Lambda):
        return _effect_of_all(entry, (value for _, value in defaults(node)), depth)
    if isinstance(node, ast.Call):
        parts: list[ast.AST] = [*arguments(node)]
        if not qualified_name(entry, node.func):
            parts.append(node.func)
        return _own_effect(entry, node) | callee_effect(entry, node, depth) | _effect_of_all(entry, parts, depth)
    if is_library_setting(entry, node):
        # Assigning to `os.environ[key]` does not read the environment.
        keys = [node.slice] if isinstance(node, ast.Subscript) else []
        return Effect.SETS_UP | _effect_of_all(entry, keys, depth)
    return _own_effect(entry, node) | _effect_of_all(entry, children(node), depth)


def _effect_of_all(entry: Entry, nodes: Iterable[ast.AST], depth: int) -> Effect:
    effect = Effect.NONE
    for node in nodes:
        effect |= _effect(entry, node, depth)
    return effect


def _statement_effect(entry: Entry, statement: ast.stmt, depth: int) -> Effect:
    if isinstance(statement, Definition):
        # Children cannot do without a definition. It is held back only if theirs would surely be another.
        effect = _defining_effect(entry, statement, depth) | _effect_of_all(entry, _head_of(statement), depth)
        if registers_clean_up(entry, statement):
            return Effect.OTHER
        return effect & Effect.VARIES
    if is_definition(statement):
        return Effect.NONE  # the value of a type alias is computed only when it is used
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass():
            return Effect.NONE
        case ast.Delete(targets=targets) if all(isinstance(target, ast.Name) for target in targets):
            return Effect.NONE
        case ast.Try(body=[ast.Import() | ast.ImportFrom(), *_], orelse=[], finalbody=[]):
            return _effect_of_all(entry, statement.body, depth)  # the handlers complain, or make do without the package
        case ast.AnnAssign(target=target, value=value):
            return _effect_of_all(entry, filter(None, [target, value]), depth)
        case ast.Assign() | ast.AugAssign() | ast.Expr() | ast.If() | ast.Return() | ast.Try():
            return _effect_of_all(entry, children(statement), depth)
        case ast.For() | ast.While():
            return Effect.SLOW | _effect_of_all(entry, children(statement), depth)
    return Effect.OTHER | _effect_of_all(entry, children(statement), depth)


def registers_clean_up(entry: Entry, definition: Definition) -> bool:
    """Tells whether each process that runs the definition would act on it, as it does after `@atexit.register`."""
    return any(qualified_name(entry, each) in table.REGISTERING_DECORATORS for each in definition.decorator_list)


def _defining_effect(entry: Entry, definition: Definition, depth: int) -> Effect:
    """Returns the effect of computing a function's defaults, or of running a class's body."""
    if not isinstance(definition, ast.ClassDef):
        return _effect_of_all(entry, (value for _, value in defaults(definition)), depth)
    effect = Effect.NONE
    for statement in definition.body:
        if isinstance(statement, Definition):
            effect |= _defining_effect(entry, statement, depth)
        effect |= _effect(entry, statement, depth)
    return effect


def _head_of(definition: Definition) -> list[ast.AST]:
    if isinstance(definition, ast.ClassDef):
        return [*definition.decorator_list, *definition.bases, *definition.keywords]
    return [*definition.decorator_list]


def _own_effect(entry: Entry, node: ast.AST) -> Effect:
    """Returns the effect of one node of an expression, without that of its parts."""
    if may_change_outside(entry, node):
        return Effect.OTHER
    match node:
        case ast.Call(args=sizes) if qualified_name(entry, node.func) == "range" and any(
            _is_large(entry, size) for size in sizes
        ):
            return Effect.SLOW
        case ast.Call():
            return call_effect(entry, node)
        case ast.Attribute(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()):
            return Effect.CHANGES_OBJECT
        case ast.Name() | ast.Attribute():
            return table.value_effect(qualified_name(entry, node))
        case ast.BinOp(op=ast.Mult(), left=ast.List(), right=size) if _is_large(entry, size):
            return Effect.SLOW
        case ast.Await() | ast.Yield() | ast.YieldFrom():
            return Effect.OTHER
        case ast.GeneratorExp() if not isinstance(parent(node), ast.Call):
            return Effect.OTHER  # the parent may have used some of it up
    if sets_lined_up(entry, node):
        return Effect.VARIES
    if isinstance(node, _Container):
        return Effect.MUTABLE
    return Effect.NONE


def is_library_setting(entry: Entry, node: ast.AST) -> bool:
    """Tells whether this is the target of an assignment into an imported module."""
    match node:
        case ast.Attribute(ctx=ast.Store(), value=owner) | ast.Subscript(ctx=ast.Store(), value=owner):
            return bool(qualified_name(entry, owner))
    return False


def _is_large(entry: Entry, size: ast.AST, depth: int = 0) -> bool:
    """Tells whether a size is computed from a power or from a big number."""
    for node in walk(size):
        match node:
            case ast.BinOp(op=ast.Pow()):
                return True
            case ast.Constant(value=int(number) | float(number)) if number > _LARGEST_SIZE:
                return True
            case ast.Name() if depth < 2:
                values = [origin for origin in origins(entry, node) if isinstance(origin, ast.expr)]
                if any(_is_large(entry, value, depth + 1) for value in values):
                    return True
    return False


def sets_lined_up(entry: Entry, node: ast.AST) -> list[ast.expr]:
    """Returns the sets whose items the node lines up, in an order that is different in each process."""
    match node:
        case ast.Call() if called_name(node) in table.KEEP_ORDER:
            iterables = node.args
        case ast.DictComp() | ast.GeneratorExp() | ast.ListComp():
            iterables = [clause.iter for clause in node.generators]
        case ast.List() | ast.Tuple():
            iterables = [item.value for item in node.elts if isinstance(item, ast.Starred)]
        case _:
            return []
    user = parent(node)
    if isinstance(user, ast.Call) and qualified_name(entry, user.func) in table.IGNORE_ORDER:
        return []
    return [iterable for iterable in iterables if may_be_set(entry, iterable)]


def may_make_sets(module: Module) -> bool:
    """Tells whether `may_be_set` can find the making of a set in this module. It only spares work."""
    index = module.index
    if any(index.reads[word] or index.attributes[word] for word in ("set", "frozenset")) or module.mentions("builtins"):
        return True
    if any(isinstance(parent(call), ast.BinOp) for call in (*index.calls["keys"], *index.calls["items"])):
        return True
    return not {ast.Set, ast.SetComp}.isdisjoint(map(type, module.nodes))


def may_be_set(entry: Entry, value: ast.AST, depth: int = 0) -> bool:
    for origin in origins(entry, value):
        match origin:
            case ast.Set() | ast.SetComp():
                return True
            case ast.Call() if qualified_name(entry, origin.func) in ("set", "frozenset"):
                return True
            case ast.Call(func=ast.Attribute(value=left, attr=word)) if word in table.SET_METHODS and depth < 2:
                if may_be_set(entry, left, depth + 1):
                    return True
            case ast.BinOp(left=left, right=right) if depth < 2:
                if any(isinstance(side, ast.Call) and called_name(side) in ("keys", "items") for side in (left, right)):
                    return True
                if may_be_set(entry, left, depth + 1) or may_be_set(entry, right, depth + 1):
                    return True
    return False


# Calls


def call_effect(entry: Entry, call: ast.Call) -> Effect:
    """Returns the effect of a call, without that of its arguments or of the user's code that it runs."""
    if definitions := own_code(entry, call.func):
        if all(_runs_only_own_code(entry, definition) for definition in definitions):
            return Effect.MUTABLE
        effect = None
    else:
        effect = _library_effect(entry, call)
    if effect is not None:
        return effect
    if _is_in_decorator(call):
        return Effect.MUTABLE  # as with `@torch.no_grad()`, it is part of the definition
    return Effect.OTHER


def _library_effect(entry: Entry, call: ast.Call) -> Effect | None:
    """Returns what the table says of this call as it is written, or None if the table does not have it."""
    name = qualified_name(entry, call.func)
    word = called_name(call)
    if table.TENSOR_TYPES.fullmatch(name):
        match call.args:
            case [ast.List() | ast.Tuple()]:
                return Effect.MUTABLE
        return Effect.OTHER
    if name:
        effect = table.function_effect(name)
    elif isinstance(call.func, ast.Attribute) and len(call.args) >= table.FEWEST_ARGUMENTS.get(word, 0):
        effect = table.method_effect(word)
    else:
        effect = None
    if argument(call, table.WRITING_KEYWORDS.get(name)):
        return Effect.OTHER
    if (name or word) in table.FOLDER_READERS and _reads_own_path(call):
        return Effect.NONE
    if effect in (Effect.CHANGES_OBJECT, Effect.SETS_UP) and not isinstance(parent(call), ast.Expr):
        return None  # the calls that the table means are made only for their effect
    if sets_lined_up(entry, call):
        return Effect.VARIES
    return effect


def _reads_own_path(call: ast.Call) -> bool:
    return any(isinstance(node, ast.Name) and node.id == "__file__" for node in walk(call))


def _is_in_decorator(call: ast.Call) -> bool:
    statement = statement_of(call)
    if not isinstance(statement, Definition):
        return False
    return any(inside(call, decorator) for decorator in statement.decorator_list)


def _runs_only_own_code(entry: Entry, definition: Definition) -> bool:
    """Tells whether a call of the definition runs no decorator's wrapper, and no unknown base's constructor."""
    if not isinstance(definition, ast.ClassDef):
        return isinstance(definition, ast.FunctionDef) and not definition.decorator_list
    for class_ in lineage(entry, definition):
        for base in class_.bases:
            name = qualified_name(entry, base)
            if name and not own_code(entry, base) and table.function_effect(name) not in (Effect.NONE, Effect.MUTABLE):
                return False
    return True


def callee_effect(entry: Entry, call: ast.Call, depth: int) -> Effect:
    """Returns the effect of the user's code that a call runs, and of the `key` function that it is given."""
    effect = Effect.NONE
    for definition in own_code(entry, call.func):
        effect |= _effect_of_running(entry, definition, depth + 1)
    key = argument(call, "key")
    if key and qualified_name(entry, call.func) in ("max", "min", "sorted"):
        effect |= _callback_effect(entry, key, depth)
    return effect


def _callback_effect(entry: Entry, callback: ast.expr, depth: int) -> Effect:
    """Returns the effect of a library's call of this value."""
    if isinstance(callback, ast.Lambda):
        return _effect(entry, callback.body, depth)
    effect = table.function_effect(qualified_name(entry, callback)) or Effect.NONE
    for definition in own_code(entry, callback):
        effect |= _effect_of_running(entry, definition, depth + 1)
    return effect


@fact
def _effect_of_running(entry: Entry, definition: Definition, depth: int) -> Effect:
    """Returns the effect of a function's body, or of making an instance of a class."""
    if depth > _DEEPEST_CALL:
        return Effect.OTHER
    if not isinstance(definition, ast.ClassDef):
        return _effect_of_all(entry, definition.body, depth)
    if methods(entry, definition, "__del__"):
        return Effect.OTHER  # It runs as the process ends.
    effect = Effect.NONE
    for name in ("__new__", "__init__", "__post_init__"):
        for method in methods(entry, definition, name):
            effect |= _effect_of_all(entry, method.body, depth)
            if method.decorator_list:
                effect |= Effect.OTHER
    for factory in _default_factories(entry, definition):
        effect |= _callback_effect(entry, factory, depth)
    return effect


def _default_factories(entry: Entry, class_: ast.ClassDef) -> list[ast.expr]:
    """Returns the functions that a dataclass calls to fill the fields of a new instance."""
    found = []
    for owner in lineage(entry, class_):
        for statement in owner.body:
            match statement:
                case ast.AnnAssign(value=ast.Call() as field) if factory := argument(field, "default_factory"):
                    found.append(factory)
    return found
