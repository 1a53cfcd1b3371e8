"""Write a lambda as a `def`, and change a definition's name, parameters, annotations or decorators."""

import ast
import re
from collections.abc import Iterable, Iterator

from spawnfix.documents.edits import Edit, apply
from spawnfix.editing.imports import refer_to
from spawnfix.editing.lines import indent_of
from spawnfix.editing.statements import (
    edit,
    insert_after,
    insert_at_top,
    insert_before,
    replace,
)
from spawnfix.editing.style import indent_unit, literal
from spawnfix.semantics.values import class_of_self
from spawnfix.syntax.closures import computed_defaults, outer_reads
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.nodes import (
    Definition,
    Function,
    ancestors,
    inside,
    parent,
    program_of,
    source_of,
    span,
    text,
)
from spawnfix.syntax.scopes import defaults, owner_of, parameters


def as_definition(
    code: ast.Lambda, name: str, indent: str = "", changes: Iterable[Edit] = (), opening: Iterable[str] = ()
) -> str:
    """A lambda as a `def`. All lines but the first start with `indent`."""
    changes, source = list(changes), source_of(code)
    first, last = span(code)
    ends = [span(node)[1] for node in (*parameters(code), *(value for _, value in defaults(code)))]
    colon = source.parsed.python.index(":", max(ends, default=first))
    signature = edited(code, first + len("lambda"), colon, changes).strip()
    body = edited(code, colon + 1, last, changes).strip().removeprefix("\\").strip()
    inner = indent + indent_unit(program_of(code))
    if not any(isinstance(n, ast.Constant | ast.JoinedStr) and n.lineno != n.end_lineno for n in ast.walk(code)):
        body = re.sub(rf"\n{indent_of(code)}(?=.)", f"\n{inner}", body)
    try:
        ast.parse(f"x = {body}")
    except SyntaxError:
        body = f"(\n{inner}{inner[len(indent) :]}{body}\n{inner})"
    return f"\n{inner}".join([f"def {name}({signature}):", *opening, f"return {body}"])


def renamed(definition: Definition, name: str) -> Edit:
    source = source_of(definition)
    keyword = re.compile(r"(?:async\s+)?(?:def|class)\s+(\w+)")
    found = keyword.search(source.text, source.offset(definition.lineno, definition.col_offset))
    assert found
    return edit(source, *found.span(1), name)


def with_parameters(code: Function | ast.Lambda, names: Iterable[str], *, drop_defaults: bool = True) -> Iterator[Edit]:
    """Drops the computed defaults, and adds parameters that are given by keyword."""
    source, signature = source_of(code), code.args
    computed = dict(computed_defaults(code)) if drop_defaults else {}
    ends = {parameter: span(parameter)[1] for parameter in parameters(code)}
    has_default = False
    for parameter, value in defaults(code):
        first, last = ends[parameter], span(value)[1]
        for _ in range(source.text.count("(", first, span(value)[0])):
            last = source.text.index(")", last) + 1
        ends[parameter] = last
        is_positional = parameter not in signature.kwonlyargs
        if parameter in computed:
            yield edit(source, first, last, "=None" if has_default and is_positional else "")
        else:
            has_default |= is_positional
    if not (added := ", ".join(names)):
        return
    if has_default and not signature.vararg and not signature.kwonlyargs:
        added = f"*, {added}"
    if signature.kwarg:
        place, added = source.text.rindex("**", 0, span(signature.kwarg)[0]), f"{added}, "
    elif ends:
        place, added = max(ends.values()), f", {added}"
        if signature.posonlyargs and max(ends, key=ends.__getitem__) in signature.posonlyargs:
            place = source.text.index("/", place) + 1
    elif isinstance(code, ast.Lambda):
        place = span(code)[0] + len("lambda")
    else:
        place = source.text.index("(", renamed(code, "").end) + 1
    yield edit(source, place, place, added)


def with_first_parameter(function: Function | ast.Lambda, name: str) -> Edit:
    source, has_others = source_of(function), bool(ast.unparse(function.args))
    if isinstance(function, ast.Lambda):
        place, added = span(function)[0] + len("lambda"), f" {name}{',' * has_others}"
    else:
        opening = re.compile(r"\((\s*)").search(source.text, renamed(function, "").end)
        assert opening
        place, added = opening.end(), f"{name},{opening[1] or ' '}" if has_others else name
    return edit(source, place, place, added)


def quoted_annotations(function: Function) -> Iterator[Edit]:
    """Annotations are evaluated with the definition, which will run before the names in some of them exist."""
    for annotation in filter(None, [*(p.annotation for p in parameters(function)), function.returns]):
        reads = [node for node in ast.walk(annotation) if isinstance(node, ast.Name)]
        if any(owner_of(r).parent or any(b.kind != "import" for b in resolve(r)) for r in reads):
            yield replace(annotation, literal(program_of(function), ast.unparse(annotation)))


def self_at(node: ast.AST, class_: ast.ClassDef) -> str | None:
    """What the instance is called at a place in one of the class's methods."""
    for method in ancestors(node):
        if isinstance(method, Function) and parent(method) is class_ and not inside(node, method.args):
            scope = program_of(node).index.inner[method]
            is_plain = not {"staticmethod", "classmethod"} & {*map(text, method.decorator_list)}
            return next((n for n, bs in scope.bindings.items() if is_plain and class_of_self(bs[0])), None)
    return None


def kept_as_attributes(class_: ast.ClassDef, names: list[str]) -> Iterator[Edit]:
    """Makes the class take these outer variables in its constructor, and read them from the instance."""
    if not names:
        return
    init = next((s for s in class_.body if isinstance(s, Function) and s.name == "__init__"), None)
    for read in outer_reads(class_):
        if read.id in names and not (init and inside(read, init)):
            yield replace(read, f"{self_at(read, class_)}.{read.id}")
    this = self_at(init.body[0], class_) if init else "self"
    stores = [f"{this}.{name} = {name}" for name in names]
    if init is None:
        lines = f"\n{indent_unit(program_of(class_))}".join([f"def __init__(self, {', '.join(names)}):", *stores])
        yield from insert_before(next(s for s in class_.body if isinstance(s, Function)), lines + "\n")
        return
    yield from with_parameters(init, names, drop_defaults=False)
    # A torch module takes no submodule before its base is set up.
    setup = next((s for s in init.body if isinstance(s, ast.Expr) and ".__init__(" in text(s)), None)
    yield from insert_after(setup, "\n".join(stores)) if setup else insert_at_top(init, "\n".join(stores))


def add_wraps(wrapper: Function | ast.Lambda, wrapped: str) -> list[Edit]:
    wraps, needed = refer_to("functools.wraps", wrapper, statement="from functools import wraps")
    if isinstance(wrapper, ast.Lambda):
        return [*needed, replace(wrapper, f"{wraps}({wrapped})({text(wrapper)})")]
    first = span(wrapper)[0]
    return [*needed, edit(source_of(wrapper), first, first, f"@{wraps}({wrapped})\n{indent_of(wrapper)}")]


def edited(node: ast.AST, first: int, last: int, changes: Iterable[Edit]) -> str:
    """A stretch of the node's cell, with those of the changes that fall inside it."""
    source = source_of(node)
    return apply(source.text, (change for change in changes if change.cell == source.cell), first, last)


def dedented_docstrings(definition: Definition) -> Iterator[Edit]:
    for node in ast.walk(definition):
        if isinstance(node, Definition) and ast.get_docstring(node):
            for margin in re.finditer(rf"(?<=\n){indent_of(definition)}", text(node.body[0])):
                first = span(node.body[0])[0]
                yield edit(source_of(node), first + margin.start(), first + margin.end(), "")
