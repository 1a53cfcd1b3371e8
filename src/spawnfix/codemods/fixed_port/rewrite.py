"""The edits: the parent picks a port, and the children stop overriding it."""

import ast
import re

from spawnfix.codemods.fixed_port.groups import Group
from spawnfix.codemods.fixed_port.rendezvous import JOINERS, PORT, Rendezvous, Setting
from spawnfix.codemods.fixed_port.spelled import pieces
from spawnfix.documents.edits import Edit
from spawnfix.editing.calls import add_argument, set_argument
from spawnfix.editing.imports import as_one_block, refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import define_before, edit, insert_at_top, insert_before, remove, replace
from spawnfix.editing.style import free_name, indent_unit, literal, quote, styled
from spawnfix.old import child_nodes, launches, program_of
from spawnfix.processes.markers import ENVIRON_KEY, is_free_port
from spawnfix.program import Program
from spawnfix.syntax.flow import always_bound, loops_around
from spawnfix.syntax.nodes import (
    Function,
    block_of,
    called_name,
    function_of,
    inside,
    parent,
    source_of,
    span,
    start,
    statement_of,
    text,
    top_statement,
)
from spawnfix.syntax.scopes import scope_of

_INLINE = """\
with {socket}() as {sock}:  # pick a free port for the ranks
    {sock}.bind(("", 0))
    {environ}["MASTER_PORT"] = str({sock}.getsockname()[1])"""
_FUNCTION = """\
def {name}():
    with {socket}() as sock:
        sock.bind(("", 0))
        return sock.getsockname()[1]"""
_TO_SERVER = """\
# a fork server keeps the environment of its first start
{process}()._config["{key}"] = {{"MASTER_PORT": {environ}["MASTER_PORT"]}}"""
_FROM_SERVER = '{environ}.update({process}()._config.get("{key}", {{}}))  # the port that the parent picked'


class _Rewrite:
    """Collects imports apart from other edits, because where both land at one place the imports must come first."""

    def __init__(self, program: Program, groups: list[Group]) -> None:
        self.program = program
        self.groups = groups
        self.imports: list[Edit] = []
        self.edits: list[Edit] = []
        self.callers: list[ast.stmt] = []

    def name(self, dotted: str, at: ast.AST) -> str:
        spelling, imports = refer_to(dotted, at)
        self.imports += imports
        return spelling

    def free_port(self, at: ast.AST) -> str:
        """A call of the function that picks: the one from an earlier fix, or a new one."""
        for binding in self.program.index.globals.all("free_port"):
            if is_free_port(binding.statement) and always_bound(binding, top_statement(at)):
                return "free_port()"
        self.callers.append(top_statement(at))
        return f"{free_name(self.program, 'free_port')}()"

    def finish(self) -> list[Edit]:
        definition = [self._define_free_port(min(self.callers, key=start))] if self.callers else []
        return [*as_one_block(self.imports), *definition, *dict.fromkeys(self.edits)]

    def _define_free_port(self, statement: ast.stmt) -> Edit:
        program = self.program
        block = block_of(statement)
        for earlier in reversed(block[: block.index(statement)]):
            if not isinstance(earlier, ast.Assign) or not stands_alone(earlier) or not program.in_kernel:
                break
            statement = earlier  # the launch keeps the variables that set it up
        socket = self.name("socket.socket", statement)
        code = styled(program, _FUNCTION).format(name=free_name(program, "free_port"), socket=socket)
        return define_before(statement, code)


def pick_ports(program: Program, groups: list[Group]) -> list[Edit]:
    rewrite = _Rewrite(program, groups)
    by_variable = []
    for group in groups:
        if group.launch.launcher.family == "accelerate":
            if not group.is_picked:
                port = rewrite.free_port(group.anchor)
                rewrite.edits += set_argument(group.launch.call, "use_port", 4, f"str({port})")
            _give_way(rewrite, group.meetings[0], group.overriding)
        elif sent := _sent_literal(group, groups):
            rewrite.edits.append(replace(sent, _with_port(sent, rewrite.free_port(sent))))
        else:
            by_variable.append(group)
    _pick_by_variable(rewrite, by_variable)
    return rewrite.finish()


def _sent_literal(group: Group, groups: list[Group]) -> ast.Constant | None:
    """The port or URL, if it is written once beside the launch and gets to the children as an argument."""
    choices = [choice for m in group.meetings for s in group.overriding for choice in m.spelled(s)]
    found = {choice.nodes[-1] for choice in choices}
    if len(found) != 1 or not all(choice.is_sent for choice in choices):
        return None
    node = found.pop()
    statement = statement_of(node)
    is_repeated = statement is group.anchor and group.launch.launcher.family == "process"
    is_beside = isinstance(statement, ast.Assign | ast.Expr) and block_of(statement) is block_of(group.anchor)
    is_shared = any(other is not group and other.ports & group.ports for other in groups) and statement != group.anchor
    return node if isinstance(node, ast.Constant) and is_beside and not is_repeated and not is_shared else None


def _with_port(old: ast.Constant, port: str) -> str:
    """A literal port or URL, with an expression in the place of its number."""
    if isinstance(old.value, int):
        return port
    head = str(old.value).rstrip("0123456789")
    return "f" + literal(program_of(old), head + "{}").replace("{}", f"{{{port}}}") if head else f"str({port})"


def _pick_by_variable(rewrite: _Rewrite, groups: list[Group]) -> None:
    program = rewrite.program
    picking = [group for group in groups if not group.is_picked]
    inherited = dict.fromkeys(setting for group in picking for setting in group.inherited)
    dropped = [setting for setting in inherited if _is_replaced_by_picks(setting, rewrite.groups)]
    for group in groups:
        after_pick = [*group.overriding, *(s for s in group.inherited if inside(s.node, group.anchor))]
        _give_way(rewrite, group.meetings[0], tuple(s for s in after_pick if s not in dropped))
    # Had the program set the variable itself, a test for it could not tell that from the user's choice.
    keeps_outside_port = (
        len(dropped) == len(inherited) and len({port for group in picking for port in group.ports}) == 1
    )
    may_overlap = picking[1:] or any(loops_around(group.anchor) or function_of(group.anchor) for group in picking)
    keeps_outside_port &= not may_overlap or all(group.is_awaited for group in picking)
    optional: list[ast.stmt] = []
    has_server = any(_server_may_be_running(group) for group in picking)
    doomed = [statement_of(setting.node) for setting in dropped]
    for group in picking:
        is_command = not program.in_kernel and any(run.at is not None for run in group.launch.runs)
        is_optional = keeps_outside_port and (is_command or not (program.in_kernel or group.overriding))
        if is_optional and not has_server and any(_leads_to(earlier, group.anchor) for earlier in optional):
            continue  # the variable is set by now, so this pick would do nothing
        optional += [group.anchor] if is_optional else []
        code = _pick(rewrite, group, is_optional=is_optional)
        if has_server:
            code += "\n" + _for_server(rewrite, _TO_SERVER, group.anchor)
            for worker in (w for m in group.meetings for w in m.launch.workers if isinstance(w, Function)):
                rewrite.edits += insert_at_top(worker, _for_server(rewrite, _FROM_SERVER, worker.body[-1]))
        block = block_of(group.anchor)
        near = [s for s in doomed if s in block and stands_alone(s) and not _launches_between(s, group)]
        if near:
            doomed.remove(near[-1])
            rewrite.edits.append(replace(near[-1], indented(code, indent_of(near[-1])).lstrip()))
        else:
            rewrite.edits += insert_before(group.anchor, code)
    rewrite.edits += remove(doomed)


def _leads_to(earlier: ast.stmt, later: ast.stmt) -> bool:
    """Whether the place before `earlier` is always passed on the way to `later`."""
    is_within = any(inside(later, sibling) for sibling in block_of(earlier))
    return is_within and start(earlier) < start(later) and function_of(earlier) is function_of(later)


def _pick(rewrite: _Rewrite, group: Group, *, is_optional: bool) -> str:
    program, environ = rewrite.program, rewrite.name("os.environ", group.anchor)
    variable = literal(program, PORT)
    if len(rewrite.groups) > 1 or program.mentions("return sock.getsockname()[1]"):
        port = f"str({rewrite.free_port(group.anchor)})"
        return f"{environ}.setdefault({variable}, {port})" if is_optional else f"{environ}[{variable}] = {port}"
    socket = rewrite.name("socket.socket", group.anchor)
    code = styled(program, _INLINE).format(socket=socket, sock=free_name(program, "sock"), environ=environ)
    return f"if {variable} not in {environ}:\n{indented(code, indent_unit(program))}" if is_optional else code


def _for_server(rewrite: _Rewrite, template: str, at: ast.AST) -> str:
    process, environ = rewrite.name("multiprocessing.current_process", at), rewrite.name("os.environ", at)
    return styled(program_of(at), template).format(process=process, key=ENVIRON_KEY, environ=environ)


def _server_may_be_running(group: Group) -> bool:
    program = program_of(group.launch.call)
    is_first = len(launches(program)) == len(group.meetings) and not loops_around(group.anchor)
    is_once = is_first and not program.in_kernel and not function_of(group.anchor) and not program.mentions("Manager")
    return group.launch.method == "forkserver" and not is_once


def _launches_between(statement: ast.stmt, group: Group) -> bool:
    return any(start(statement) < start(other.call) < start(group.anchor) for other in launches(program_of(statement)))


def _is_replaced_by_picks(setting: Setting, groups: list[Group]) -> bool:
    """Whether the parent's setting is a statement of its own that nothing but these launches can need."""
    program, statement = program_of(groups[0].anchor), statement_of(setting.node)
    if program_of(statement) is not program or plain_value(setting) is None:
        return False
    children = [child_nodes(meeting.launch) for group in groups for meeting in group.meetings]
    readers: list[ast.AST] = [call for word in (*JOINERS, "Trainer") for call in program.index.calls.get(word, ())]
    for use in (*program.index.attributes.get("environ", ()), *program.index.reads.get("environ", ())):
        item = parent(use)
        if isinstance(item, ast.Subscript) and isinstance(item.ctx, ast.Load) and PORT in text(item):
            readers.append(item)
    if any(setting.node in nodes for nodes in children) or program.mentions(f"${PORT}", "!python", "%run"):
        return False
    return all(any(reader in nodes for nodes in children) for reader in readers)


def plain_value(setting: Setting) -> ast.expr | str | None:
    """The value, if the setting is a whole statement that sets nothing else."""
    match statement_of(setting.node):
        case ast.Assign(targets=[target]) if target is setting.node:
            return setting.value
        case ast.Expr(value=ast.Call() as call) if call is setting.node and called_name(call) != "update":
            return setting.value
    return None


def _give_way(rewrite: _Rewrite, meeting: Rendezvous, settings: tuple[Setting, ...]) -> None:
    """Makes settings use their own port only where MASTER_PORT is not set."""
    for setting in settings:
        node, value = setting.node, setting.value
        if isinstance(value, str):
            continue
        environ, variable = rewrite.name("os.environ", node), literal(program_of(node), PORT)
        if setting.is_url:
            rewrite.edits.append(_url_from_variable(value, environ, min(meeting.ports(setting), default="")))
        elif plain_value(setting):
            rewrite.edits.append(as_default(setting)[-1])
        elif inside(value, function_of(node) or statement_of(node)) or not isinstance(node, ast.Call):
            rewrite.edits.append(replace(value, f"{environ}.get({variable}, {text(value)})"))
        else:
            rewrite.edits += add_argument(node, f"{PORT}={environ}.get({variable}, {text(node.args[0])}[{variable}])")


def as_default(setting: Setting) -> list[Edit]:
    """Any import that is needed, then a plain setting as a call of `setdefault`."""
    node, value = setting.node, setting.value
    environ, imports = refer_to("os.environ", node)
    key = text(node.slice) if isinstance(node, ast.Subscript) else literal(program_of(node), PORT)
    written = literal(program_of(node), value) if isinstance(value, str) else text(value)
    return [*imports, replace(statement_of(node), f"{environ}.setdefault({key}, {written})")]


def _url_from_variable(url: ast.expr, environ: str, port: str) -> Edit:
    program = program_of(url)
    if isinstance(url, ast.Name):
        local = scope_of(url).bindings.get(url.id, []) if function_of(url) else []
        if len(local) == 1 and local[0].kind == "assign" and local[0].value:
            return _url_from_variable(local[0].value, environ, port)
    if isinstance(url, ast.Constant):
        inner = "'" if quote(program) == '"' else '"'
        return replace(url, _with_port(url, f"{environ}.get({inner}{PORT}{inner}, {port})"))
    if isinstance(url, ast.JoinedStr) and (end := re.search(r"""(?:\{([\w.]+)\}|(?<=:)(\d+))(["'])$""", text(url))):
        inner, first = "'" if end[3] == '"' else '"', span(url)[0]
        lookup = f"{{{environ}.get({inner}{PORT}{inner}, {end[1] or end[2]})}}"
        return edit(source_of(url), first + end.start(), first + end.start(3), lookup)
    variable = literal(program, PORT)
    if not isinstance(url, ast.JoinedStr) and (change := _last_piece_from_variable(url, f"{environ}.get({variable}")):
        return change
    old = text(url) if isinstance(url, ast.Name | ast.Attribute | ast.Subscript | ast.Call) else f"({text(url)})"
    colon = literal(program, ":")
    return replace(url, f"{old}.rpartition({colon})[0] + {colon} + {environ}.get({variable}, {literal(program, port)})")


def _last_piece_from_variable(url: ast.expr, lookup: str) -> Edit | None:
    """For a URL that `+`, `%` or `.format` puts together. `lookup` is the call of `get` up to its default."""
    program = program_of(url)
    match pieces(url)[-2:]:
        case [ast.Constant(value=str(before)) | str(before), ast.expr() as port] if before.endswith(":"):
            number = f"{lookup}, {text(port)})"
            return replace(port, f"int({number})" if re.search(r":%[di]\W", text(url)) else number)
        case [ast.BinOp(op=ast.Add(), right=ast.Constant(value=":")), ast.expr() as port]:
            return replace(port, f"{lookup}, {text(port)})")
        case [_, ast.Constant(value=str(tail)) | str(tail)] if end := re.search(r":(\d+)$", tail):
            head, found = re.subn(rf"""(?<=:){end[1]}(?=["'])""", "", text(url))
            return replace(url, f"{head} + {lookup}, {literal(program, end[1])})") if found == 1 else None
    return None
