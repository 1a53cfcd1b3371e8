"""What a program does with its port, apart from letting the ranks meet on it."""

import ast
import re
from collections.abc import Iterable

from spawnfix.codemods.fixed_port.rendezvous import JOINERS, PORT, RPC_OPTIONS, Origin, Rendezvous
from spawnfix.program import Program
from spawnfix.syntax.facts import fact
from spawnfix.syntax.index import Table
from spawnfix.syntax.module import Module
from spawnfix.syntax.nodes import Source, called_name, last_word, parent, reading_order, statement_of

_CARRIER = re.compile(r"(?i)port|url|addr|init_method|endpoint")
"""Variables and fields with such names are looked at even where no assignment says that they hold the port."""
_PASS_ON = frozenset({"str", "int", "format", "dict", "partial", "Namespace", "SimpleNamespace"})
_GET_WITH_DEFAULT = frozenset({"get", "getenv"})
_Read = ast.Name | ast.Attribute | ast.Subscript


def other_uses(meetings: list[Rendezvous], origins: list[Origin]) -> list[ast.Call]:
    """Returns the library calls that are given the port, or a text that holds it, and are no part of the meeting."""
    first = meetings[0]
    program = first.program
    modules = list(dict.fromkeys([program.main, *first.child_modules]))
    pending: list[ast.AST] = [*_literals(meetings, origins)]
    for module in modules:
        pending += program.environment_reads(PORT, module)
    reads = _reads_by_word(modules)
    waiting: dict[ast.expr, None] = {}
    for word in filter(_CARRIER.search, reads):
        waiting |= dict.fromkeys(reads[word])

    carriers: set[ast.AST] = set()
    found = set()
    while pending:
        for node in pending:
            chain = _built_from(node)
            carriers.update(chain)
            if (call := _call_given(chain[-1])) and not _serves_meeting(program, call, origins):
                found.add(call)
            for word in _words_for(chain):
                waiting |= dict.fromkeys(reads.get(word, ()))
        pending = [read for read in waiting if read not in carriers and not carriers.isdisjoint(program.origins(read))]
    return sorted(found, key=reading_order)


def _literals(meetings: list[Rendezvous], origins: list[Origin]) -> list[ast.Constant]:
    """Returns the literals that spell the port, without those that only give a URL its host."""
    found = []
    for meeting in meetings:
        for origin in origins:
            ports = tuple(meeting.ports(origin))
            for text in meeting.texts_of(origin):
                found += [node for node in text.nodes if isinstance(node, ast.Constant) and _ends_in(node, ports)]
    return found


def _ends_in(literal: ast.Constant, ports: tuple[str, ...]) -> bool:
    return str(literal.value).endswith(ports)


def _reads_by_word(modules: Iterable[Module]) -> dict[str, list[ast.expr]]:
    found: Table[str, ast.expr] = Table()
    for module in modules:
        for cell in module.indexed_cells:
            found.merge(_reads_in_cell(cell))
    return found


@fact
def _reads_in_cell(cell: Source) -> dict[str, list[ast.expr]]:
    found: dict[str, list[ast.expr]] = {}
    for node in cell.nodes:
        if isinstance(node, _Read) and isinstance(node.ctx, ast.Load):
            found.setdefault(_word(node), []).append(node)
    return found


def _word(node: ast.AST) -> str:
    match node:
        case ast.Subscript(slice=ast.Constant(value=str(key))):
            return key
    return last_word(node)


def _built_from(node: ast.AST) -> list[ast.AST]:
    """Returns the node, and the ever larger expressions around it that still hold its value."""
    chain = [node]
    while _passes_on(parent(chain[-1])):
        chain.append(parent(chain[-1]))
    return chain


def _passes_on(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        is_lookup = called_name(node) in _GET_WITH_DEFAULT and len(node.args) == 2
        return is_lookup or called_name(node) in _PASS_ON
    is_text = isinstance(node, ast.FormattedValue | ast.JoinedStr | ast.BinOp)
    return is_text or isinstance(node, ast.Tuple | ast.List | ast.Dict | ast.keyword | ast.IfExp | ast.BoolOp)


def _words_for(chain: list[ast.AST]) -> list[str]:
    """Returns the names under which a value is kept."""
    found = [node.arg for node in chain if isinstance(node, ast.keyword) and node.arg]
    match parent(chain[-1]):
        case ast.Assign(targets=targets):
            found += map(_word, targets)
        case ast.AnnAssign(target=target) | ast.AugAssign(target=target):
            found.append(_word(target))
    return list(filter(None, found))


def _call_given(value: ast.AST) -> ast.Call | None:
    holder = parent(value)
    if isinstance(holder, ast.Attribute):
        holder = parent(holder)  # The value is the object of a method, as a path is of `write_text`.
    return holder if isinstance(holder, ast.Call) else None


def _serves_meeting(program: Program, call: ast.Call, origins: list[Origin]) -> bool:
    """Tells whether a call joins or launches, sets the variable, or is one of the program's own."""
    if called_name(call) in JOINERS or called_name(call).endswith(RPC_OPTIONS):
        return True
    if any(call is launch.call or call in launch.tasks for launch in program.launch_calls()):
        return True
    if any(statement_of(call) is statement_of(origin.node) for origin in origins):
        return True
    return bool(program.code_behind(call.func))
