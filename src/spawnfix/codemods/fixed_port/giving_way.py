"""The edits after which the children use their own port only where MASTER_PORT is not set."""

import ast
import re

from spawnfix.codemods.fixed_port.rendezvous import PORT, Origin
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument
from spawnfix.editing.imports import refer_to
from spawnfix.editing.statements import edit, replace
from spawnfix.editing.style import literal, quote
from spawnfix.semantics.strings import pieces
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import arguments, called_name, function_of, inside, source_of, span, statement_of, text
from spawnfix.syntax.scopes import scope_of

_END_OF_F_STRING = re.compile(r"""(?:\{(?P<name>[\w.]+)\}|(?<=:)(?P<number>\d+))(?P<quote>["'])$""")
_OTHER_QUOTE = {"'": '"', '"': "'"}


def is_whole_statement(origin: Origin) -> bool:
    """Tells whether the statement sets this variable and does nothing else."""
    match statement_of(origin.node):
        case ast.Assign(targets=[target]):
            return target is origin.node
        case ast.Expr(value=ast.Call() as call):
            return call is origin.node and called_name(call) != "update"
    return False


def give_way(origin: Origin, environ: str, port: str) -> list[Edit]:
    """`environ` is how the code there spells `os.environ`, and `port` is the number in a URL."""
    node, value = origin.node, origin.value
    if not isinstance(value, ast.expr):
        return []
    if origin.is_url:
        return [_url_from_variable(value, environ, port)]
    if is_whole_statement(origin):
        return [_as_setdefault(origin, environ)]
    variable = literal(module_of(node), PORT)
    if not isinstance(node, ast.Call) or inside(value, function_of(node) or statement_of(node)):
        return [replace(value, f"{environ}.get({variable}, {text(value)})")]
    # This updates the environment from a table that others may use too.
    return add_argument(node, f"{PORT}={environ}.get({variable}, {text(arguments(node)[0])}[{variable}])")


def as_default(origin: Origin) -> list[Edit]:
    """Turns a whole statement that sets the variable into a call of `setdefault`, with any import that it needs."""
    environ, imports = refer_to("os.environ", origin.node)
    return [*imports, _as_setdefault(origin, environ)]


def _as_setdefault(origin: Origin, environ: str) -> Edit:
    node, module = origin.node, module_of(origin.node)
    key = literal(module, PORT)
    if isinstance(node, ast.Subscript):
        key = text(node.slice)
    value = text(origin.value) if isinstance(origin.value, ast.expr) else literal(module, origin.value or "")
    return replace(statement_of(node), f"{environ}.setdefault({key}, {value})")


def with_port(old: ast.Constant, port: str) -> str:
    """Returns a literal port or URL with an expression in the place of its number."""
    if isinstance(old.value, int):
        return port
    head = str(old.value).rstrip("0123456789")
    if not head:
        return f"str({port})"
    return "f" + literal(module_of(old), head + "{}").replace("{}", f"{{{port}}}")


def _url_from_variable(url: ast.expr, environ: str, port: str) -> Edit:
    module = module_of(url)
    if isinstance(url, ast.Name) and function_of(url):
        match scope_of(url).bindings.get(url.id):
            case [binding] if binding.kind == "assign" and binding.value:
                return _url_from_variable(binding.value, environ, port)
    if isinstance(url, ast.Constant):
        inner = _OTHER_QUOTE[quote(module)]
        return replace(url, with_port(url, f"{environ}.get({inner}{PORT}{inner}, {port})"))
    if isinstance(url, ast.JoinedStr):
        change = _end_of_f_string_from_variable(url, environ)
    else:
        change = _last_piece_from_variable(url, environ)
    if change:
        return change
    old = text(url)
    if not isinstance(url, ast.Name | ast.Attribute | ast.Subscript | ast.Call):
        old = f"({old})"
    colon = literal(module, ":")
    lookup = f"{environ}.get({literal(module, PORT)}, {literal(module, port)})"
    return replace(url, f"{old}.rpartition({colon})[0] + {colon} + {lookup}")


def _end_of_f_string_from_variable(url: ast.JoinedStr, environ: str) -> Edit | None:
    """Edits the literal's text, because before Python 3.12 the parts of an f-string have no exact place."""
    ending = _END_OF_F_STRING.search(text(url))
    if ending is None:
        return None
    inner, first = _OTHER_QUOTE[ending["quote"]], span(url)[0]
    lookup = f"{{{environ}.get({inner}{PORT}{inner}, {ending['name'] or ending['number']})}}"
    return edit(source_of(url), first + ending.start(), first + ending.start("quote"), lookup)


def _last_piece_from_variable(url: ast.expr, environ: str) -> Edit | None:
    """Edits a URL that `+`, `%` or `.format` puts together."""
    module = module_of(url)

    def lookup(default: str) -> str:
        return f"{environ}.get({literal(module, PORT)}, {default})"

    match pieces(url)[-2:]:
        case [ast.Constant(value=str(before)) | str(before), ast.expr() as port] if before.endswith(":"):
            if _formats_number_last(url):
                return replace(port, f"int({lookup(text(port))})")
            return replace(port, lookup(text(port)))
        case [ast.BinOp(op=ast.Add(), right=ast.Constant(value=":")), ast.expr() as port]:
            return replace(port, lookup(text(port)))
        case [_, ast.Constant(value=str(tail)) | str(tail)] if ending := re.search(r":(\d+)$", tail):
            head, count = re.subn(rf"""(?<=:){ending[1]}(?=["'])""", "", text(url))
            if count == 1:
                return replace(url, f"{head} + {lookup(literal(module, ending[1]))}")
    return None


def _formats_number_last(url: ast.expr) -> bool:
    match url:
        case ast.BinOp(left=ast.Constant(value=str(template)), op=ast.Mod()):
            return template.endswith(("%d", "%i"))
    return False
