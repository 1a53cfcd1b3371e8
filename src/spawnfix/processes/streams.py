"""Statements that replace, close or rewrap `sys.stdout` and `sys.stderr`."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from spawnfix.old import (
    callers,
    constant,
    lineage,
    methods,
    origins,
    program_of,
    qualified_name,
    resolve_across_imports,
)
from spawnfix.program import Program
from spawnfix.settings import Platform
from spawnfix.syntax.facts import fact
from spawnfix.syntax.guards import is_main_guard
from spawnfix.syntax.nodes import (
    Function,
    ancestors,
    argument,
    block_of,
    function_of,
    outermost_code,
    parent,
    start,
    statement_of,
    text,
)

Kind = Literal["none", "close", "rewrap", "bytes", "unbuffered", "read-only", "no-flush", "redirect"]


@dataclass(frozen=True)
class StreamChange:
    kind: Kind
    """A "redirect" is any other assignment, and does no harm."""
    stream: ast.Attribute
    culprit: ast.AST
    """The None, the call or the attribute that is at fault; for "no-flush", the class."""

    @property
    def statement(self) -> ast.stmt:
        return statement_of(self.stream)

    @property
    def name(self) -> str:
        return f"sys.{self.stream.attr}"

    def others(self) -> list["StreamChange"]:
        """The other assignments to the same stream."""
        program = program_of(self.stream)
        return [
            change
            for module in dict.fromkeys([program, program.project.main_program])
            for change in stream_changes(module)
            if change.name == self.name and change is not self and isinstance(change.stream.ctx, ast.Store)
        ]

    @property
    def is_undone(self) -> bool:
        """Whether the stream is assigned again further on in the same function, class or program."""
        home = outermost_code(self.stream)
        return any(
            outermost_code(other.stream) is home and start(other.stream) > start(self.stream) for other in self.others()
        )

    @property
    def is_printed_to(self) -> bool:
        """Whether a plain `print` follows in the same block, before anything can have replaced the stream."""
        block = block_of(self.statement)
        for later in block[block.index(self.statement) + 1 :] if self.name == "sys.stdout" else ():
            match later:
                case ast.Expr(value=ast.Call(func=ast.Name(id="print")) as call) if not argument(call, "file"):
                    return True
            if "stdout" in text(later) or any(isinstance(node, ast.Call) for node in ast.walk(later)):
                break
        return False

    @property
    def follows_redirect(self) -> bool:
        """Whether the stream may be a file of the program's own by now."""
        if any(
            isinstance(outer, ast.With) and any("redirect_std" in text(item.context_expr) for item in outer.items)
            for outer in ancestors(self.stream)
        ):
            return True
        return any(
            other.kind in ("redirect", "no-flush")
            and (function_of(other.stream) is not function_of(self.stream) or start(other.stream) < start(self.stream))
            for other in self.others()
        )


@fact
def stream_changes(program: Program) -> list[StreamChange]:
    if not program.mentions(".stdout", ".stderr"):
        return []
    uses = [use for name in ("stdout", "stderr") for use in program.index.attributes.get(name, ())]
    changes = (_change(use) for use in sorted(uses, key=start) if qualified_name(use.value) == "sys")
    return [change for change in changes if change]


def _change(stream: ast.Attribute) -> StreamChange | None:
    match statement_of(stream):
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner) as method)) if owner is stream:
            if method.attr in ("close", "reconfigure"):
                return StreamChange("close" if method.attr == "close" else "rewrap", stream, method)
        case ast.Expr(
            value=ast.Call(func=ast.Attribute(value=ast.Attribute(attr="buffer") as inner) as method) as call
        ):
            if inner.value is stream and (method.attr, len(call.args)) in (("write", 1), ("flush", 0)):
                return StreamChange("bytes", stream, call)
        case ast.Assign(value=value) if isinstance(stream.ctx, ast.Store):
            group = parent(stream)
            if isinstance(group, ast.Tuple) and isinstance(value, ast.Tuple) and len(group.elts) == len(value.elts):
                value = value.elts[group.elts.index(stream)]
            kind, culprit = _fault(value)
            return StreamChange(kind, stream, culprit)
    return None


def _fault(value: ast.expr) -> tuple[Kind, ast.AST]:
    for choice in [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]:
        if isinstance(choice, ast.Constant) and choice.value is None:
            return "none", choice
    if isinstance(value, ast.Call) and qualified_name(value.func) in ("open", "io.open", "os.fdopen"):
        file, mode = argument(value, "file", 0), argument(value, "mode", 1)
        if file and mode is None and (qualified_name(file) == "os.devnull" or constant(file) == "/dev/null"):
            return "read-only", value
        is_own = file and re.fullmatch(r"\w+\.std(out|err)\.fileno\(\)", text(file))
        if is_own and constant(mode) == "w" and constant(argument(value, "buffering", 2)) == 0:
            return "unbuffered", value
    for part in ast.walk(value) if isinstance(value, ast.Call) else ():
        is_inner = isinstance(part, ast.Attribute) and part.attr in ("buffer", "detach")
        if is_inner and isinstance(part, ast.Attribute) and qualified_name(part.value) in ("sys.stdout", "sys.stderr"):
            return "rewrap", part
    for made in origins(value):
        for binding in resolve_across_imports(made.func) if isinstance(made, ast.Call) else ():
            if isinstance(binding.node, ast.ClassDef) and _lacks_flush(binding.node):
                return "no-flush", binding.node
    return "redirect", value


def _lacks_flush(class_: ast.ClassDef) -> bool:
    classes = lineage(class_)
    if sum(text(base) != "object" for c in classes for base in c.bases) >= len(classes):
        return False  # a library's base class may bring it
    has_it = any(re.search(r"\bflush\s*=[^=T]|def (flush|__getattr\w*)\b", text(c)) for c in classes)
    return bool(methods(class_, "write")) and not has_it


def files_written(write: Function) -> list[ast.expr]:
    """The attributes of `self` that a `write` method always passes its text on to."""
    own = [parameter.arg for parameter in write.args.args[:1]]
    found: list[ast.expr] = []
    for statement in write.body:
        match statement:
            case ast.Expr(value=call) | ast.Return(value=call):
                match call:
                    case ast.Call(func=ast.Attribute(attr="write", value=ast.Attribute(value=ast.Name(id=name)) as to)):
                        found += [to] if name in own else []
    return found


def is_guarded(change: StreamChange) -> bool:
    """Whether the author has already allowed for a stream that is no real file."""
    is_windows = program_of(change.stream).target.platform is Platform.WINDOWS
    for outer in ancestors(change.stream):
        if isinstance(outer, ast.Try) and outer.handlers:
            return True
        test = text(outer.test) if isinstance(outer, ast.If) else ""
        if re.search(r"(?i)std(out|err)|ipy|notebook|jupyter|colab|version", test):
            return True
        if not is_windows and re.search(r"""(?i)["'](win|nt\b)""", test):
            return True
    return False


def is_unconditional(statement: ast.stmt, depth: int = 0) -> bool:
    """Whether every process that gets near the statement runs it, rather than some ranks only."""
    function = function_of(statement)
    for outer in ancestors(statement):
        if outer is function:
            break
        if not isinstance(outer, ast.With | ast.Try) and not is_main_guard(outer):
            return False
    if not isinstance(function, Function):
        return function is None
    if any(isinstance(node, ast.Return) and start(node) < start(statement) for node in ast.walk(function)):
        return False
    return depth < 4 and all(is_unconditional(statement_of(call), depth + 1) for call in callers(function))


def is_last(statement: ast.stmt, function: ast.AST) -> bool:
    """Whether the function has nothing left to do after this statement, but to close the other stream."""
    while statement is not function:
        block = block_of(statement)
        if not all(text(later).endswith(".close()") for later in block[block.index(statement) + 1 :]):
            return False
        owner = parent(statement)
        if not isinstance(owner, ast.If | ast.With | ast.Try | Function):
            return False
        statement = owner
    return True
