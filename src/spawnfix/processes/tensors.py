"""Tensors that go to children: torch's pickler puts them in shared memory, where a fork would have made copies."""

import ast

from spawnfix.libraries.tensors import (
    BUILT_ON_TORCH,
    MODEL_MAKERS,
    PREPROCESSORS,
    UPDATES,
    WITHOUT_TENSORS,
    WRITING_COLLECTIVES,
)
from spawnfix.project.entry import Entry
from spawnfix.semantics.classes import lineage
from spawnfix.semantics.imports import resolve_across_imports
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.references import modules_naming
from spawnfix.syntax.facts import fact
from spawnfix.syntax.nodes import argument, called_name
from spawnfix.syntax.scopes import imported_name


def is_torch_state(entry: Entry, item: ast.AST) -> bool:
    """Tells whether the item is a call that makes a tensor, a model or an optimizer."""
    if not isinstance(item, ast.Call):
        return False
    names = [qualified_name(entry, item.func)]
    for binding in resolve_across_imports(entry, item.func):
        if isinstance(binding.node, ast.ClassDef):
            names += _base_names(entry, binding.node)
    for name in names:
        makes_tensor = name.rpartition(".")[0] == "torch" and name not in WITHOUT_TENSORS
        if makes_tensor or name.startswith(MODEL_MAKERS):
            return True
    return False


@fact
def uses_torch(entry: Entry) -> bool:
    """Tells whether the entry's module, or one of the user's that it imports, has torch or a library built on it."""
    for module in modules_naming(entry, "torch", *(prefix.removesuffix(".") for prefix in BUILT_ON_TORCH)):
        imported = [imported_name(binding) for binding in module.index.imports]
        imported += [star.module or "" for star in module.index.star_imports]
        packages = {name.partition(".")[0] for name in imported}
        if "torch" in module.index.reads or any("torch" in name or f"{name}." in BUILT_ON_TORCH for name in packages):
            return True
    return False


def may_hold_tensors(entry: Entry, item: ast.AST) -> bool:
    """Tells whether the item is a model's class, or a call that makes anything of torch's, such as a dataset."""
    if isinstance(item, ast.ClassDef):
        return any(name.startswith("torch.nn") for name in _base_names(entry, item))
    if not isinstance(item, ast.Call):
        return False
    name = qualified_name(entry, item.func)
    if PREPROCESSORS.search(name):
        return False
    return name.startswith(("torch", *BUILT_ON_TORCH)) and "multiprocessing" not in name and name not in WITHOUT_TENSORS


def _base_names(entry: Entry, class_: ast.ClassDef) -> list[str]:
    names = []
    for ancestor in lineage(entry, class_):
        names += [qualified_name(entry, base) for base in ancestor.bases]
    return names


def writes_in_place(entry: Entry, node: ast.AST) -> bool:
    """Tells whether the node would change a tensor, if it were applied to one."""
    if isinstance(node, ast.Call):
        word = called_name(node)
        if word in UPDATES or (word.endswith("_") and not word.startswith("_")):
            return True
        if _is_told_in_place(entry, node):
            return True
        is_collective = qualified_name(entry, node.func).startswith("torch.distributed.")
        return is_collective and word.startswith(WRITING_COLLECTIVES)
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return qualified_name(entry, node.value) != "os.environ"
    return isinstance(node, ast.AugAssign)


def _is_told_in_place(entry: Entry, call: ast.Call) -> bool:
    if not call.args or not qualified_name(entry, call.func).startswith("torch.nn.functional."):
        return False
    flag = argument(call, "inplace", 1 if called_name(call) == "relu" else None)
    return isinstance(flag, ast.Constant) and flag.value is True


def written_to(entry: Entry, node: ast.AST) -> ast.expr | None:
    """Returns the value that the node changes, if `writes_in_place` holds for it."""
    match node:
        case ast.Call(args=[target, *_]) if _is_told_in_place(entry, node):
            return target
        case ast.Subscript(value=target) | ast.AugAssign(target=target) | ast.Call(func=ast.Attribute(value=target)):
            return target
    return None
