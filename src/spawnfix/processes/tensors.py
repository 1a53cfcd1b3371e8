"""Tensors that go to children: torch's pickler puts them in shared memory, where a fork would have made copies."""

import ast

from spawnfix.old import lineage, qualified_name, resolve_across_imports
from spawnfix.syntax.nodes import called_name

_UPDATES = ("step", "backward", "train", "load_state_dict")


def is_torch_state(item: ast.AST) -> bool:
    """A tensor, a model or an optimizer."""
    if not isinstance(item, ast.Call):
        return False
    made = [binding.node for binding in resolve_across_imports(item.func) if isinstance(binding.node, ast.ClassDef)]
    classes = [base for class_ in made for base in lineage(class_)]
    names = [qualified_name(item.func), *(qualified_name(base) for class_ in classes for base in class_.bases)]
    return any(
        name.startswith(("torch.nn.", "torch.optim.", "torchvision.models.", "timm.", "transformers.AutoModel"))
        or (name.count(".") == 1 and name.startswith("torch.") and name != "torch.device")
        for name in names
    )


def may_hold_tensors(item: ast.AST) -> bool:
    """Also datasets, loaders and all else that torch and its like make."""
    if isinstance(item, ast.ClassDef):
        return any(qualified_name(base).startswith("torch.nn") for class_ in lineage(item) for base in class_.bases)
    if not isinstance(item, ast.Call):
        return False
    name = qualified_name(item.func)
    is_torch = name.startswith(("torch", "timm.", "transformers.")) and "multiprocessing" not in name
    return is_torch and name not in ("torch.device", "torch.cuda.device_count", "torch.cuda.is_available")


def writes_in_place(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        word = called_name(node)
        is_collective = qualified_name(node.func).startswith("torch.distributed.") and word.startswith(
            ("all_", "broadcast", "re")
        )
        return is_collective or word in _UPDATES or (word[-1:] == "_" != word[:1])
    if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
        return qualified_name(node.value) != "os.environ"
    return isinstance(node, ast.AugAssign)
