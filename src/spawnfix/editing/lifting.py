"""Turn lambdas, nested functions and local classes into top-level definitions that are given what they captured."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from spawnfix.analysis.closures import computed_defaults, defaults, outer_reads, owner_of, references
from spawnfix.analysis.flow import resolve
from spawnfix.analysis.pickling import is_wraps
from spawnfix.analysis.scopes import Binding, parameters, scope_of
from spawnfix.analysis.tree import (
    Code,
    Definition,
    Function,
    ancestors,
    block_of,
    inside,
    parent,
    program_of,
    source_of,
    span,
    start,
    statement_of,
    text,
)
from spawnfix.analysis.values import class_of_self
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import import_line, refer_to
from spawnfix.editing.statements import (
    comment_start,
    dedented,
    edit,
    insert_after,
    insert_at_top,
    insert_before,
    line_end,
    line_start,
    remove,
    replace,
)
from spawnfix.editing.style import definition_gap, indent_of, indent_unit, literal


@dataclass(eq=False)
class Lift:
    code: Code
    references: list[ast.Name] | None
    """The mentions that will name the lifted definition. None if its value has to be made where the code stood."""
    name: str = ""
    stays: bool = False
    """A global `name = lambda ...` that becomes a `def` in its place."""
    captures: dict[str, ast.Name] = field(default_factory=dict)
    """The variables that become parameters, each with one of its reads."""
    imports: dict[str, Binding] = field(default_factory=dict)
    own_copies: list[str] = field(default_factory=list)
    """Captures whose `nonlocal` is dropped."""
    copied: list[str] = field(default_factory=list)
    """Captures that the function copies before it uses them."""

    @property
    def sites(self) -> list[ast.expr | ast.stmt]:
        return [self.code] if self.references is None else [*self.references]

    @property
    def keywords(self) -> list[str]:
        return [*(parameter.arg for parameter, _ in computed_defaults(self.code)), *self.captures]


def lift_all(lifts: list[Lift], anchor: ast.stmt) -> list[Edit]:
    """Moves the definitions before a top-level statement. Those that mention each other must be lifted together."""
    if lifts[0].stays and isinstance(code := lifts[0].code, ast.Lambda):
        statement = statement_of(code)
        return [replace(statement, as_definition(code, lifts[0].name, indent_of(statement))), *_set_apart(statement)]
    imports: list[Edit] = []
    mentions = [change for lift in lifts for change in _mentions(lift, imports)]
    lifts = sorted(lifts, key=lambda lift: start(lift.code))
    gap = definition_gap(program_of(anchor))
    definitions = gap.join(_definition(lift, mentions, imports) for lift in lifts)
    outside = [change for change in mentions if not any(_within(change, lift.code) for lift in lifts)]
    outside += [
        replace(lift.code, _value_in_place(lift, mentions, imports)) for lift in lifts if lift.references is None
    ]
    moved = [statement_of(lift.code) for lift in lifts if lift.references is not None]
    gone = remove([*moved, *_imports_left_unused(lifts)], comments=True)
    imports = sorted(dict.fromkeys(imports), key=lambda change: change.text.startswith("from"))
    return [*imports, *insert_before(anchor, room_above(anchor) + definitions + gap[1:]), *outside, *gone]


def room_above(statement: ast.stmt) -> str:
    """The blank lines that are missing for a definition to be put before a statement."""
    source, first = source_of(statement), comment_start(statement)
    if statement is block_of(statement)[0]:
        return ""
    gap = "\n\n" if indent_of(statement) else definition_gap(program_of(statement))
    return gap[first - len(source.text[:first].rstrip("\n")) :]


def _set_apart(statement: ast.stmt) -> Iterator[Edit]:
    block, source = block_of(statement), source_of(statement)
    for below in block[block.index(statement) :][:2]:
        if room := room_above(below):
            yield edit(source, comment_start(below), comment_start(below), room)


def _imports_left_unused(lifts: list[Lift]) -> Iterator[ast.stmt]:
    for binding in dict.fromkeys(binding for lift in lifts for binding in lift.imports.values()):
        is_unused = all(any(inside(read, lift.code) for lift in lifts) for read in references(binding))
        if is_unused and text(binding.statement) == import_line(binding):
            yield binding.statement


def call_of(node: ast.AST) -> ast.Call | None:
    holder = parent(node)
    return holder if isinstance(holder, ast.Call) and holder.func is node else None


def _mentions(lift: Lift, imports: list[Edit]) -> Iterator[Edit]:
    for reference in lift.references or ():
        call = call_of(reference)
        written = lift.name if call else _bound(lift, reference, [], imports)
        if written != reference.id:
            yield replace(reference, written)
        if call and lift.captures:
            yield from add_argument(call, ", ".join(f"{name}={name}" for name in lift.captures))


def _bound(lift: Lift, site: ast.AST, given: list[str], imports: list[Edit]) -> str:
    keywords = [*given, *(f"{name}={name}" for name in lift.captures)]
    if not keywords:
        return lift.name
    partial, needed = refer_to("functools.partial", site, statement="from functools import partial")
    imports += needed
    return f"{partial}({lift.name}, {', '.join(keywords)})"


def _value_in_place(lift: Lift, mentions: list[Edit], imports: list[Edit]) -> str:
    code = lift.code
    given = [f"{p.arg}={_edited(value, *span(value), mentions)}" for p, value in computed_defaults(code)]
    value = _bound(lift, code, given, imports)
    return value if isinstance(code, ast.Lambda) else f"{code.name} = {value}"


def _definition(lift: Lift, mentions: list[Edit], imports: list[Edit]) -> str:
    code = lift.code
    opening = [import_line(binding) for binding in lift.imports.values()]
    if lift.copied:
        deepcopy, needed = refer_to("copy.deepcopy", code)
        imports += needed
        names = ", ".join(lift.copied)
        value = names if len(lift.copied) == 1 else f"({names})"
        opening.append(f"{names} = {deepcopy}({value})  # or torch would share the memory between processes")
    if isinstance(code, ast.Lambda):
        return as_definition(code, lift.name, changes=[*mentions, *_signature(code, lift.captures)], opening=opening)
    changes = [*mentions, renamed(code, lift.name), *_dedented_docstrings(code)]
    if isinstance(code, ast.ClassDef):
        changes += _kept_as_attributes(code, list(lift.captures))
    else:
        changes += [*_signature(code, lift.captures), *_quoted_annotations(code)]
        changes += [edit(source_of(d), line_start(d), line_end(d) + 1, "") for d in code.decorator_list if is_wraps(d)]
        changes += insert_at_top(code, "\n".join(opening)) if opening else []
        changes += _without_nonlocal(code)
        opening = []
    first = span(code)[0] - len(indent_of(code)) if lift.references is None else comment_start(code)
    last = span(code)[1] if lift.references is None else line_end(code)
    before = "".join(f"{line}\n" for line in opening) + (definition_gap(program_of(code))[1:] if opening else "")
    return before + dedented(_edited(code, first, last, changes))


def _dedented_docstrings(definition: Definition) -> Iterator[Edit]:
    for node in ast.walk(definition):
        if isinstance(node, Definition) and ast.get_docstring(node):
            for margin in re.finditer(rf"(?<=\n){indent_of(definition)}", text(node.body[0])):
                first = span(node.body[0])[0]
                yield edit(source_of(node), first + margin.start(), first + margin.end(), "")


def _without_nonlocal(function: Function) -> list[Edit]:
    own = program_of(function).index.inner[function]
    lines = [n for n in ast.walk(function) if isinstance(n, ast.Nonlocal) and scope_of(n) is own]
    return remove(lines)


def as_definition(
    code: ast.Lambda, name: str, indent: str = "", changes: Iterable[Edit] = (), opening: Iterable[str] = ()
) -> str:
    """A lambda as a `def`. All lines but the first start with `indent`."""
    changes, source = list(changes), source_of(code)
    first, last = span(code)
    ends = [span(node)[1] for node in (*parameters(code), *(value for _, value in defaults(code)))]
    colon = source.parsed.python.index(":", max(ends, default=first))
    signature = _edited(code, first + len("lambda"), colon, changes).strip()
    body = _edited(code, colon + 1, last, changes).strip().removeprefix("\\").strip()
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


def _signature(code: Function | ast.Lambda, names: Iterable[str], *, drop_defaults: bool = True) -> Iterator[Edit]:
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


def _quoted_annotations(function: Function) -> Iterator[Edit]:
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


def _kept_as_attributes(class_: ast.ClassDef, names: list[str]) -> Iterator[Edit]:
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
    yield from _signature(init, names, drop_defaults=False)
    # A torch module takes no submodule before its base is set up.
    setup = next((s for s in init.body if isinstance(s, ast.Expr) and ".__init__(" in text(s)), None)
    yield from insert_after(setup, "\n".join(stores)) if setup else insert_at_top(init, "\n".join(stores))


def add_wraps(wrapper: Function | ast.Lambda, wrapped: str) -> list[Edit]:
    wraps, needed = refer_to("functools.wraps", wrapper, statement="from functools import wraps")
    if isinstance(wrapper, ast.Lambda):
        return [*needed, replace(wrapper, f"{wraps}({wrapped})({text(wrapper)})")]
    first = span(wrapper)[0]
    return [*needed, edit(source_of(wrapper), first, first, f"@{wraps}({wrapped})\n{indent_of(wrapper)}")]


def _within(change: Edit, node: ast.AST) -> bool:
    first, last = span(node)
    return change.cell == source_of(node).cell and first <= change.start and change.end <= last


def _edited(node: ast.AST, first: int, last: int, changes: Iterable[Edit]) -> str:
    """A stretch of the node's cell, with those of the changes that fall inside it."""
    source, pieces = source_of(node), []
    for change in sorted(changes, key=lambda change: (change.start, change.end)):
        if change.cell == source.cell and first <= change.start and change.end <= last:
            pieces += [source.text[first : change.start], change.text]
            first = change.end
    return "".join([*pieces, source.text[first:last]])
