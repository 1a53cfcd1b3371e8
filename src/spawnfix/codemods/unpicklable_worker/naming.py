"""Names for lifted code."""

import ast
from typing import TypeGuard

from spawnfix.codemods.unpicklable_worker.descriptions import descriptions, snake_case
from spawnfix.cures.new_names import fit_for
from spawnfix.editing.style import free_name, is_free
from spawnfix.libraries.workers import NAME_BY_CALLEE, NAME_BY_KEYWORD, WORKER_KEYWORDS
from spawnfix.program import Program
from spawnfix.syntax.closures import binding_of, outer_reads
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import Code, Function, ancestors, argument, called_name, last_word, parent, statement_of
from spawnfix.syntax.scopes import BUILTINS, owner_of, parameters, scope_of


def global_name(program: Program, code: Code, taken: set[str], *, may_keep: bool) -> str:
    """Returns a top-level name for the code, and adds it to `taken`. With `may_keep`, it can be the code's own."""
    module, binding = module_of(code), binding_of(code)
    own = binding.name if binding and may_keep else ""
    if own and own == fit_for(program, module, own) and own not in taken and is_free_outside(code, own):
        name = own
    else:
        wanted = [fit_for(program, module, each) for each in _candidates(program, code)]
        free = [each for each in wanted if each not in taken and is_free(module, each)]
        name = free[0] if free else free_name(module, wanted[0], frozenset(taken))
    taken.add(name)
    return name


def is_free_outside(code: ast.AST, name: str) -> bool:
    """Tells whether a local name could be a global instead."""
    index, outer = module_of(code).index, scope_of(code).parent
    if name in BUILTINS or index.globals.all(name) or (outer and outer.owner(name).parent):
        return False
    return all(owner_of(read).parent for read in index.reads[name])


def _candidates(program: Program, code: Code) -> list[str]:
    """Returns names made of the code's own name or purpose and of its surroundings, the best first."""
    around = _words_around(code)
    if isinstance(code, ast.ClassDef):
        return [word.title().replace("_", "") + code.name for word in around] or [code.name]
    binding = binding_of(code)
    if binding:
        stems = [binding.name]
    else:
        assert isinstance(code, ast.Lambda)
        stems = _purposes(program, code)
    found = []
    for stem in stems:
        longer = [f"{word}_{stem.strip('_')}" for word in around]
        is_vague = stem == "worker" and around[:1] not in ([], ["main"])
        found += longer if is_vague else [stem, *longer]
    if branch := _branch_words(code):
        found += [f"{name}_{branch}" for name in found]
    return found


def _words_around(code: Code) -> list[str]:
    """Returns the name of the function around the code, and then that with the name of its class."""
    function = next((each.name.strip("_") for each in ancestors(code) if isinstance(each, Function)), "")
    class_ = next((snake_case(each.name) for each in ancestors(code) if isinstance(each, ast.ClassDef)), "")
    if function in ("", "init", "call"):
        return [class_] if class_ else []
    return [function, f"{class_}_{function}"] if class_ else [function]


def _branch_words(code: Code) -> str | None:
    """Returns `if_fast` or `unless_fast` for code in a branch of `if fast`."""
    statement = statement_of(code)
    branch = parent(statement)
    if not isinstance(branch, ast.If) or not last_word(branch.test):
        return None
    word = "if" if statement in branch.body else "unless"
    return f"{word}_{last_word(branch.test).strip('_')}"


def _purposes(program: Program, code: ast.Lambda) -> list[str]:
    """Returns what the lambda could be called for the place where it is given, what it does and what comes of it."""
    by_place = [_registered_name(program, code), _usual_name(code), _name_of_place(program, code)]
    found = [*filter(None, by_place), *descriptions(code)]
    match statement_of(code):
        case ast.Assign(targets=[target]) if last_word(target):
            found.append(f"compute_{last_word(target).strip('_').lower()}")
    found.append("worker")
    for parameter in parameters(code):
        found.append(f"process_{snake_case(parameter.arg)}")
    for read in outer_reads(code):
        found.append(f"use_{snake_case(read.id)}")
    return found


def _registered_name(program: Program, code: ast.Lambda) -> str | None:
    """Returns the name in `register("name", lambda ...)`. For that of a class, it is `make_name`."""
    holder = parent(code)
    call = parent(holder) if isinstance(holder, ast.keyword) else holder
    if not isinstance(call, ast.Call) or "register" not in called_name(call):
        return None
    key = program.constant(argument(call, "typeid", 0))
    if not _is_name(key):
        return None
    return key if key.islower() else f"make_{snake_case(key)}"


def _is_name(key: object) -> TypeGuard[str]:
    return isinstance(key, str) and key.isascii() and key.isidentifier()


def _usual_name(code: ast.Lambda) -> str | None:
    """Returns what people call a function that is given to this library call."""
    holder = parent(code)
    if isinstance(holder, ast.Call) and called_name(holder) == "Lambda":
        match parent(holder):
            case ast.Assign(targets=[ast.Name(id=variable)]):
                return f"apply_{variable}"
    if isinstance(holder, ast.keyword) and holder.arg in NAME_BY_KEYWORD:
        return NAME_BY_KEYWORD[holder.arg]
    callee = next((called_name(outer) for outer in ancestors(code) if isinstance(outer, ast.Call)), "")
    return NAME_BY_CALLEE.get(callee)


def _name_of_place(program: Program, code: ast.Lambda) -> str | None:
    """Returns the attribute, key or keyword under which the lambda is stored or given."""
    key: object = None
    match parent(code):
        case ast.Assign(targets=[ast.Attribute(attr=name)]) if not name.startswith("__"):
            return name
        case ast.Assign(targets=[ast.Subscript(slice=written)]):
            key = program.constant(written)
        case ast.Dict(keys=keys, values=values) if code in values:
            key = program.constant(keys[values.index(code)])
        case ast.keyword(arg=keyword) if keyword not in WORKER_KEYWORDS:
            return keyword
    return key if _is_name(key) else None
